package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

const (
	labFile    = "workflows/lab/workflow.yaml"
	grantsLab  = "tools: { allow: [archmax_workflow_lab] }"
	callsLab   = `archmax_workflow_lab {}`
	signedLab  = `states: { test: { instructions: Test., triggers: { manual: { requires: [{ name: depth, type: integer }, { name: sample, type: file }], returns: [{ name: chart, type: file }, ph] } } } }`
	writesSoil = `write_file {"file_path":"scratchpad/soil.csv","content":"loam"}`
)

func TestAChildGetsTypedInputsAndHandsFilesBack(t *testing.T) {
	r := newRig(t, beds(grantsLab, ""), labFile, signedLab)
	outcome := r.fire(Firing{Variables: map[string]any{"cm": 30}}, do(writesSoil),
		do(`archmax_workflow_lab {"depth":"deep","sample":"scratchpad/soil.csv"}`, `archmax_workflow_lab {"depth":1}`, `archmax_workflow_lab {"depth":"${{cm}}","sample":"scratchpad/soil.csv"}`),
		do(`write_file {"file_path":"scratchpad/chart.txt","content":"bars"}`, set(`{"chart":"scratchpad/chart.txt"}`)), say("Tested."), say("Sown."))
	r.ends(outcome, "completed in sow")
	r.results(outcome, "soil.csv", "invalid-param", "missing-param",
		`{"message":"Tested.","returns":{"chart":"scratchpad/attachments/chart.txt","note":"The sub-workflow did not set 'ph'.","ph":null}}`)
	r.has(texts(r.requests[2]), "depth: 30", "!cm")
	r.same([]string{r.file("s~3", "scratchpad/attachments/soil.csv"), r.file("s", "scratchpad/attachments/chart.txt"), outcome.Reply}, []string{"loam", "bars", "Sown."})
	r.same(len(outcome.Variables), 2)
}

func TestAFailedChildFailsItsCallerUnlessALaterCallSucceeds(t *testing.T) {
	for ends, replies := range map[string][]reply{
		"rejected in sow":  {do(callsLab), do(raise), say("")},
		"completed in sow": {do(callsLab), do(raise), do(callsLab), say("Tested."), say("")},
	} {
		r := newRig(t, beds(grantsLab, ""), labFile, beds("", ""))
		outcome := r.send(replies...)
		r.ends(outcome, ends)
		r.has(outcome.Messages, "raised 'blight' in its state 'sow': All lost")
	}
}

func TestDenialsReachEveryDescendantAndCallsStayShallow(t *testing.T) {
	r := newRig(t, "tools: { forbid_always: [write_file] }\n"+beds(grantsLab, ""),
		labFile, beds("tools: { allow: [archmax_workflow_nursery, archmax_workflow_assay, archmax_workflow_gone] }", ""),
		"workflows/assay/workflow.yaml", beds("tools: { allow: [write_file, archmax_workflow_deeper] }", ""), "workflows/deeper/workflow.yaml", beds("", ""))
	r.config.MaxDepth = 2
	r.send(do(callsLab), do("archmax_workflow_nursery {}", "archmax_workflow_gone {}", "archmax_workflow_assay {}"), do(writesSoil, "archmax_workflow_deeper {}"), say(""), say(""), say(""))
	r.has(r.stored("s~1").Messages, "(cycle)", "nursery → lab", "(unknown-workflow)")
	r.has(r.stored("s~1~3").Messages, "BLOCKED", "(depth-exceeded)")
	r.same(r.file("s~1~3", "scratchpad/soil.csv"), "(missing)")
}

func TestOnlySoManyChildrenRunAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, beds(grantsLab, ""), labFile, beds("", ""))
		var running atomic.Int32
		takesAnHour := func(ctx context.Context, request *model.Request) (*model.Response, error) {
			r.same(running.Add(1) <= defaultMaxChildren, true)
			defer running.Add(-1)
			time.Sleep(time.Hour)
			return say("Tested.")(ctx, request)
		}
		started := time.Now()
		r.send(slices.Concat([]reply{do(slices.Repeat([]string{callsLab}, 9)...)}, slices.Repeat([]reply{takesAnHour}, 9), []reply{say("")})...)
		r.same(time.Since(started), 3*time.Hour)
	})
}

func TestParkedChildrenArePresentedOneAtATime(t *testing.T) {
	r := newRig(t, beds(grantsLab, ""), labFile, beds("", ""))
	asks := do(`archmax_advance {"to":"review","reason":"r","message":"Asked."}`)
	outcome := r.send(do(callsLab, callsLab), asks, asks, say("Waiting."))
	r.ends(outcome, "awaiting_decision in sow")
	r.same([]any{outcome.Decision.State, outcome.Delegation.SessionID, outcome.Reply}, []any{"review", "s~1", "Waiting."})

	outcome = r.decide("done", say("First passed."), say("Waiting again."))
	r.same([]any{outcome.Decision.Seq, outcome.Delegation.SessionID}, []any{2, "s~2"})

	// An outage after the decision was taken loses neither it nor the child.
	ctx, cancel := context.WithCancel(t.Context())
	_, err := r.executor(func(context.Context, *model.Request) (*model.Response, error) {
		cancel()
		return nil, ctx.Err()
	}).Decide(ctx, "s", Choice{To: "done"})
	r.same(errors.Is(err, context.Canceled), true)
	outcome = r.resume(say("Second passed."), say("Both."))
	r.ends(outcome, "completed in sow")
	r.has(outcome.Messages, "[sub-workflow: lab] First passed.", "[sub-workflow: lab] Second passed.")

	r.same(session.Delete(t.Context(), r.config.Store, "s"), nil)
	r.same(strings.Join(must(r.config.Store.List(t.Context())), ""), "")
}

func TestAScriptCannotWaitForAChild(t *testing.T) {
	r := newRig(t, beds(grantsLab, ""), labFile, beds("", ""))
	outcome := r.send(do(`archmax_eval {"code":"await tools.archmaxWorkflowLab()"}`), sayAndDo("Soon.", wait), say(""))
	r.ends(outcome, "completed in sow")
	r.results(outcome, "(parked)")
}
