package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A fillingStore takes only so many more records, as a disk does that is nearly full.
type fillingStore struct {
	session.Store
	room *atomic.Int64
}

type fillingJournal struct {
	session.Journal
	room *atomic.Int64
}

func (s fillingStore) Hold(ctx context.Context, id string) (session.Journal, error) {
	journal, err := s.Store.Hold(ctx, id)
	return fillingJournal{journal, s.room}, err
}

func (j fillingJournal) Append(ctx context.Context, record []byte) error {
	if j.room.Add(-1) < 0 {
		return syscall.ENOSPC
	}
	return j.Journal.Append(ctx, record)
}

func (r *rig) limitStore() (room *atomic.Int64) {
	room = new(atomic.Int64)
	room.Store(1 << 30)
	r.config.Store = fillingStore{r.config.Store, room}
	return room
}

func TestACallThatWasStartedIsNeverRunAgain(t *testing.T) {
	for name, c := range map[string]struct {
		spec    string
		first   []reply
		resumed []reply
		ends    string
	}{
		"by the agent": {beds("tools: { allow: [water] }", ""), []reply{do("water {}")}, []reply{say("")}, "completed in sow"},
		"by a hook":    {beds("before: { script: hooks/water.js }", ""), nil, nil, "rejected in sow"},
		"by a code state": {`states:
  sow: { type: code, script: scripts/water.js, triggers: { manual: }, tools: { allow: [water] }, on_error: done }
  done: { instructions: Report. }`, nil, []reply{say("")}, "completed in done"},
	} {
		t.Run(name, func(t *testing.T) {
			const script = "await tools.water(); undefined"
			r := newRig(t, c.spec, "workflows/nursery/hooks/water.js", script, "workflows/nursery/scripts/water.js", script)
			room, runs := r.limitStore(), 0
			r.tool("water", func(context.Context, ToolCall) (string, error) {
				runs++
				room.Store(0)
				return "", nil
			})
			_, err := r.executor(c.first...).Send(t.Context(), Firing{SessionID: "s"})
			r.same(errors.Is(err, syscall.ENOSPC), true)
			r.same(r.stored("s").End.Code, session.CodeInterrupted)

			room.Store(1 << 30)
			outcome := r.resume(c.resumed...)
			r.ends(outcome, c.ends)
			r.same(runs, 1)
			if c.first != nil {
				r.results(outcome, "its effect is unknown")
			}
		})
	}
}

func TestACodeStateThatOnlyUsedControlsStartsAfresh(t *testing.T) {
	r := newRig(t, `states: { sow: { type: code, script: scripts/count.js, triggers: { manual: } } }`,
		"workflows/nursery/scripts/count.js", `await tools.archmaxSetVariables({ variables: { trays: 3 } }); await tools.archmaxAddMessage({ text: "Counted." })`)
	room := r.limitStore()
	room.Store(2)
	_, err := r.executor().Send(t.Context(), Firing{SessionID: "s"})
	r.has(err, "no space left")
	room.Store(1 << 30)
	r.same(r.resume().Reply, "Counted.")
}

func TestResumeGoesOnAfterAnOutageOrACancel(t *testing.T) {
	r := newRig(t, beds("on_error: review", ""))
	ctx, cancel := context.WithCancel(t.Context())
	_, err := r.executor(do(advance("done")), fails(errors.New("outage"))).Send(ctx, Firing{SessionID: "s"})
	r.same(err.(*AbortError).Code, session.CodeError) //nolint:errorlint // it must not be wrapped

	_, err = r.executor(func(ctx context.Context, request *model.Request) (*model.Response, error) {
		request.Progress.Text("Half a sen")
		cancel()
		return hangs(ctx, request)
	}).Resume(ctx, "s")
	r.same([]any{errors.Is(err, context.Canceled), r.stored("s").End.Code}, []any{true, session.CodeCancelled})
	r.same(r.events[len(r.events)-1].Partial, true)

	outcome := r.resume(say("Whole."))
	r.ends(outcome, "completed in done")
	r.same([]int{len(outcome.Messages), len(outcome.AuditTrail)}, []int{4, 2})
}

func TestARaiseIsNotResumableWhateverItsCode(t *testing.T) {
	r := newRig(t, beds("", ""))
	r.send(do(`archmax_raise {"code":"turn-interrupted","reason":"r"}`))
	_, err := r.executor().Resume(t.Context(), "s")
	r.same(errors.Is(err, ErrRefused), true)
}

func TestARunningSessionRefusesASecondInvocation(t *testing.T) {
	r := newRig(t, beds("", ""))
	var x *Executor
	x = r.executor(func(ctx context.Context, request *model.Request) (*model.Response, error) {
		_, err := x.Send(ctx, Firing{SessionID: "s"})
		r.same([]any{errors.Is(err, session.ErrBusy), r.stored("s").Status}, []any{true, session.Running})
		return say("")(ctx, request)
	})
	r.ok(x.Send(t.Context(), Firing{SessionID: "s"}))
}
