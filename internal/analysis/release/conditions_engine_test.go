package release

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/testenv/conditions"
)

// A restlessModel is scripted by its seed. Between payments it keeps changing the variables and the facts.
type restlessModel uint64

func (m restlessModel) Complete(_ context.Context, request *model.Request) (*model.Response, error) {
	d, response := newDice(uint64(m), uint64(len(request.Messages)*100+len(request.State))), &model.Response{}
	if request.Purpose == model.ForReply || len(request.Messages) > 40 || request.State != "open" && d.oneIn(3) {
		return &model.Response{Text: "Done."}, nil
	}
	call := func(name string, args object) {
		response.ToolCalls = append(response.ToolCalls, model.ToolCall{Name: name, Args: value.JSON(args)})
	}
	draw := conditions.Dice{Rand: d.Rand}
	call("look", draw.Values())
	call("archmax_set_variables", object{"variables": draw.Values()})
	for range 3 {
		call("pay", draw.Values())
	}
	if request.State == "open" && d.oneIn(3) {
		call("archmax_workflow_aide", object{})
	} else if request.State == "open" {
		call("archmax_advance", object{"to": "first", "reason": "On"})
	}
	return response, nil
}

// refusals takes a session through one turn, with random decisions and timeouts, and returns why calls were blocked.
func (d *desk) refusals(t *testing.T, seed uint64, seen map[string]int) string {
	var reasons strings.Builder
	var lock sync.Mutex
	echo := func(_ context.Context, call engine.ToolCall) (string, error) {
		return string(value.JSON(call.Args)), nil
	}
	config := engine.Config{
		Authored: d.files().fs(), Store: memstore.New(), Workspace: must(workspace.Open(nil, nil)),
		Tools:  []engine.Tool{{Name: "look", Run: echo, ReadOnly: true}, {Name: "pay", Run: echo}},
		Models: func(model.Purpose, string) (model.Model, error) { return restlessModel(seed), nil },
		OnEvent: func(e engine.Event) {
			lock.Lock()
			defer lock.Unlock()
			if e.Type == engine.EventToolBlocked {
				reasons.WriteString(e.Reason)
			} else if e.Type == engine.EventToolCalled && e.Tool == "pay" {
				seen["paid in "+e.State]++
			}
		},
	}
	m := must(must(engine.New(config)).Load(t.Context(), "top"))
	_, err := m.Send(t.Context(), engine.Firing{SessionID: "s", Message: "Go"})
	for range 8 {
		s := must(session.Load(t.Context(), config.Store, "s"))
		if err != nil || s.Status != session.AwaitingDecision {
			break
		}
		pending := s.Park.Decision
		_, err = m.Decide(t.Context(), "s", engine.Choice{To: pending.Transitions[0].To, TimeOut: pending.Call == nil && !d.oneIn(3)})
	}
	if err != nil {
		t.Errorf("seed %d: %v", seed, err)
	}
	return reasons.String()
}

func TestTheEngineNeverBlocksForARuleThatIsProved(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range uint64(120) {
		d := newDesk(seed)
		if seed%2 == 1 { // only a transition's condition stands between the session and the rule
			read := pick(d.dice, "facts.first.n", "facts.last.n", "vars.n") + pick(d.dice, " < 3", " != 2", " >= 1.5")
			d.onward, d.rules = []string{read}, []object{{"tool": "pay", "require": read}}
			d.lists = map[[2]string][]object{{"paid", "allow"}: {{"tool": "pay"}}, {"late", "allow"}: {{"tool": "pay"}}}
		}
		refusals := d.refusals(t, seed, seen)
		for _, finding := range must(Verify(d.files().fs(), "top", nil, Host{})).Invariants {
			blocked := strings.Contains(refusals, `has the invariant "`+finding.Text+`"`)
			if blocked && finding.Holds {
				t.Fatalf("seed %d: %s is proved, yet blocks a call\n%v", seed, finding.Text, d.files())
			}
			seen[fmt.Sprintf("by a transition: %v, %s, blocks: %v", seed%2 == 1, finding.Status, blocked)]++
		}
	}
	wantSeen(t, seen, "paid in open", "paid in child", "paid in paid", "paid in late",
		"by a transition: false, proved, blocks: false", "by a transition: false, broken, blocks: true",
		"by a transition: true, proved, blocks: false", "by a transition: true, broken, blocks: true")
}
