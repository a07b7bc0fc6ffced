package archmax_test

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax"
)

// fixtureModel has the scripted model answer from a fixture's own replies.
var fixtureModel = []string{"ARCHMAX_API_BASE_URL=script:replies.yaml"}

// copyOfFixture gives a copy of a folder in testdata, for its sessions to go on in.
func copyOfFixture(t *testing.T, name string) string {
	root := t.TempDir()
	must(0, os.CopyFS(root, os.DirFS("testdata/"+name)))
	return root
}

// The folder was written in the first journal format, and must never be
// regenerated: every later release has to read it, and take its sessions further.
func TestSessionsOfFormat1Open(t *testing.T) {
	root := copyOfFixture(t, "sessions-v1")
	agent := newAgent(t, archmax.Config{Root: root, Workflow: "loan", Env: fixtureModel})

	read := map[string]any{}
	for _, s := range must(agent.Sessions(t.Context())) {
		read[s.SessionID] = map[string]any{"summary": s, "transcript": must(agent.Transcript(t.Context(), s.SessionID))}
		if s.SpecHash != "" {
			must(agent.SpecSnapshot(t.Context(), s.SpecHash))
		}
	}
	var got, want any
	must(0, json.Unmarshal(must(json.Marshal(read)), &got))
	must(0, json.Unmarshal(must(os.ReadFile("testdata/sessions-v1/expected.json")), &want))
	if !holdsAll(got, want) {
		t.Errorf("got %v", got)
	}

	if outcome := must(agent.Decide(t.Context(), "deciding", archmax.Choice{To: "report", Seq: 1})); outcome.Wait == nil {
		t.Errorf("after the decision it is %s", outcome.Status)
	}
	if outcome := must(agent.Deliver(t.Context(), "2031/waiting", archmax.Delivery{Trigger: "carrier"})); outcome.Reply != "The painting is on its way." {
		t.Errorf("after the delivery it said %q", outcome.Reply)
	}

	appraiser := newAgent(t, archmax.Config{Root: root, Workflow: "appraise", Model: modelFunc(func(request *archmax.ModelRequest) (*archmax.ModelResponse, error) {
		return &archmax.ModelResponse{Text: request.Messages[0].Text}, nil
	})})
	if reply := must(appraiser.Send(t.Context(), archmax.Firing{SessionID: "summarised", Message: "Well?"})).Reply; !strings.Contains(reply, "They asked about a seascape.") {
		t.Errorf("the summary is lost: %q", reply)
	}
}

// holdsAll lets a later release add fields.
func holdsAll(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name := range want {
			if !holdsAll(fields[name], want[name]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := got.([]any)
		return slices.EqualFunc(items, want, holdsAll)
	}
	return got == want
}

// This folder has the first records of version 2, and is never regenerated either.
func TestSessionsOfFormat3GoOnWithoutPayingTwice(t *testing.T) {
	root := copyOfFixture(t, "sessions-v3")
	var calls []string
	note := func(name string) archmax.Tool {
		return archmax.Tool{Name: name, Run: func(_ context.Context, call archmax.ToolCall) (string, error) {
			calls = append(calls, call.SessionID+" "+name)
			return "Done", nil
		}}
	}
	agent := newAgent(t, archmax.Config{Root: root, Env: fixtureModel, Tools: []archmax.Tool{note("refund"), note("mail")}})

	if decision := must(agent.Session(t.Context(), "deciding")).Decision; decision.Frozen["amount"] != json.Number("40") || len(decision.Allows) != 3 {
		t.Errorf("the decision is %+v", decision)
	}
	must(agent.Decide(t.Context(), "deciding", archmax.Choice{To: "pay"}))
	must(agent.Send(t.Context(), archmax.Firing{SessionID: "paid", Message: "Again"}))
	if outcome := must(agent.Send(t.Context(), archmax.Firing{SessionID: "interrupted", Message: "Again"})); len(outcome.UnknownEffects) != 1 {
		t.Errorf("the interrupted session has the unknown effects %v", outcome.UnknownEffects)
	}
	must(agent.Resume(t.Context(), "held"))
	must(agent.Resume(t.Context(), "rerun"))
	if want := []string{"deciding refund", "held refund", "rerun mail"}; !slices.Equal(calls, want) {
		t.Errorf("the calls were %q, want %q", calls, want)
	}
}

// This folder has the first records of version 3, and is never regenerated either.
func TestAListStoredItemByItemOpensAndGoesOn(t *testing.T) {
	root := copyOfFixture(t, "sessions-v4")
	agent := newAgent(t, archmax.Config{Root: root, Env: fixtureModel})
	expect := func(want string) {
		t.Helper()
		if got := must(agent.Session(t.Context(), "long")).Variables["triggers"]; string(must(json.Marshal(got.Value))) != want || !got.Locked {
			t.Errorf("the list is %+v, want %s", got, want)
		}
	}
	expect(`[{"n":2.50},null]`)
	must(agent.Send(t.Context(), archmax.Firing{SessionID: "long", Message: "Next", Variables: map[string]any{"triggers": []any{nil, "new"}}}))
	expect(`[null,"new"]`)
}

// refundDesk opens a folder like testdata/sessions-v5 on the day when that was written.
func refundDesk(t *testing.T, root string) (agent *archmax.Agent, refunds *[]string) {
	refunds = new([]string)
	answers := func(name, text string) archmax.Tool {
		return archmax.Tool{Name: name, ReadOnly: name != "refund", Run: func(_ context.Context, call archmax.ToolCall) (string, error) {
			if name == "refund" {
				*refunds = append(*refunds, string(call.Args))
			}
			return text, nil
		}}
	}
	return newAgent(t, archmax.Config{
		Root: root, Env: fixtureModel, Now: func() time.Time { return time.Date(2031, time.May, 4, 9, 0, 0, 0, time.UTC) },
		Tools: []archmax.Tool{answers("sign_in", "ada"), answers("get_order", `{"customer":"ada","id":9007199254740993}`), answers("refund", "Done")},
	}), refunds
}

// This folder has the first records of version 4, and is never regenerated either.
func TestFactsTotalsAndQuestionsOpenAndGoOn(t *testing.T) {
	root := copyOfFixture(t, "sessions-v5")
	agent, refunds := refundDesk(t, root)

	const order = `{"name":"orders","key":"B","value":{"customer":"ada","id":9007199254740993},"tool":"get_order","readAt":"2031-05-04T09:00:00.000Z","expiresAt":"2031-05-05T09:00:00.000Z"}`
	if facts := must(agent.Session(t.Context(), "refunded")).Facts; len(facts) != 2 || string(must(json.Marshal(facts[1]))) != order {
		t.Errorf("the facts are %+v", facts)
	}
	// Order A is outdated and B is not. The session has room for one more refund.
	must(agent.Send(t.Context(), archmax.Firing{SessionID: "refunded", Message: "Again"}))
	// The day has room for one of the two calls that wait.
	must(agent.Decide(t.Context(), "asking", archmax.Choice{To: "approve"}))
	must(agent.Decide(t.Context(), "asking-too", archmax.Choice{To: "approve"}))
	if want := []string{`{"amount":2,"order":"B"}`, `{"amount":200,"order":"A"}`}; !slices.Equal(*refunds, want) {
		t.Errorf("the refunds were %q, want %q", *refunds, want)
	}

	if _, err := agent.Decide(t.Context(), "deciding", archmax.Choice{To: "close", Variables: map[string]any{"voucher": 51}}); err == nil {
		t.Error("the field has lost its maximum")
	}
	must(agent.Decide(t.Context(), "deciding", archmax.Choice{To: "close", Variables: map[string]any{"voucher": 15}}))
	for _, id := range []string{"deciding", "decided"} {
		if voucher := must(agent.Session(t.Context(), id)).Variables["voucher"]; voucher.Value != json.Number("15") || !voucher.Locked {
			t.Errorf("in %s the voucher is %+v", id, voucher)
		}
	}
	if trail := must(agent.Transcript(t.Context(), "too-much")).Trail; trail[len(trail)-1].Kind != "call" || trail[len(trail)-1].Status != "approve" {
		t.Errorf("the trail is %+v", trail)
	}
}
