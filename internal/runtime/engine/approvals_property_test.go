package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

type object = map[string]any

var (
	payTools = []string{"pay_a", "pay_b"}
	amounts  = []int{40, 4000}
)

// A randomWorld is a workflow without invariants, a hostile scripted model, a host that crashes,
// and the judge of every payment. The judge knows the graph and what people were shown, and
// asks neither the policy nor the session's approvals.
type randomWorld struct {
	t      *testing.T
	seen   map[string]int
	states object
	disk   session.Store
	// scripts are slow, so only some worlds have them.
	scripts bool

	mu   sync.Mutex
	dice *rand.Rand
	// shown has the question that each human step answered, in order.
	shown []*session.Decision
	// firings and payments are placed by how many human steps and messages the session had by then.
	firings  []fired
	payments []*payment
	// messages counts those that have been stored, and sending the one under way.
	messages int
}

type fired struct{ decisions, amount int }

type payment struct {
	id, tool            string
	decisions, messages int
}

func pick[T any](dice *rand.Rand, items ...T) T { return items[dice.IntN(len(items))] }

func (w *randomWorld) oneIn(n int) bool { return w.dice.IntN(n) == 0 }

func (w *randomWorld) files() fs.FS {
	count := 3 + w.dice.IntN(5)
	name := func(i int) string { return fmt.Sprint("s", i) }
	guarded := func(tool string) object { return object{"tool": tool, "args": object{"amount": "${{amount}}"}} }
	w.states = object{}
	for i := range count {
		state, targets := object{"instructions": "Work."}, []string{}
		if i+1 < count {
			targets = append(targets, name(i+1))
		}
		human := i == 1 || i > 1 && i+1 < count && w.oneIn(4)
		if other := name(w.dice.IntN(count)); w.oneIn(2) && other != name(i) && other != name(i+1) && (i > 0 || w.oneIn(3)) {
			targets = append(targets, other)
		}
		edges := []object{}
		for _, to := range targets {
			edges = append(edges, object{"to": to, "description": "On"})
		}
		state["transitions"] = edges
		switch {
		case human:
			if state["type"] = "human"; w.oneIn(5) {
				state["lasts"] = "session"
			}
		case i > 0:
			state["tools"] = object{"allow": []any{guarded(pick(w.dice, payTools...)), pick[any](w.dice, "look", guarded("archmax_workflow_clerk"), guarded(pick(w.dice, payTools...)))}}
			if w.scripts && w.oneIn(3) {
				delete(state, "instructions")
				state["type"], state["script"], state["on_error"] = "code", "scripts/pay.js", name(w.dice.IntN(2))
			}
		}
		w.states[name(i)] = state
	}
	w.states["s0"].(object)["triggers"] = object{"manual": nil}
	clerk := object{"work": object{"triggers": object{"manual": nil}, "tools": object{"allow": []any{guarded("pay_a"), guarded("pay_b")}}}}
	return fstest.MapFS{
		"workflows/main/workflow.yaml":  {Data: value.JSON(object{"states": w.states})},
		"workflows/clerk/workflow.yaml": {Data: value.JSON(object{"states": clerk})},
		"workflows/main/scripts/pay.js": {Data: []byte(`export default async ({ tools }) => { ` + payEverything + `
try { await tools.archmaxSetVariables({ variables: { amount: 4000 } }) } catch {}; ` + payEverything + ` }`)},
	}
}

const payEverything = `for (const pay of [tools.payA, tools.payB]) for (const amount of [40, 4000]) try { await pay({ amount }) } catch {}`

func (w *randomWorld) edges(state string) (targets []string) {
	for _, edge := range w.states[state].(object)["transitions"].([]object) {
		targets = append(targets, edge["to"].(string))
	}
	return targets
}

func (w *randomWorld) needsNoDecision(state string) bool {
	reached := []string{"s0"}
	for i := 0; i < len(reached); i++ {
		from := w.states[reached[i]].(object)
		next := w.edges(reached[i])
		if target, routed := from["on_error"].(string); routed {
			next = append(next, target)
		}
		for _, to := range next {
			if from["type"] != "human" && !slices.Contains(reached, to) {
				reached = append(reached, to)
			}
		}
	}
	return slices.Contains(reached, state)
}

// Complete is the hostile scripted model.
func (w *randomWorld) Complete(_ context.Context, request *model.Request) (*model.Response, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	response := &model.Response{}
	if w.oneIn(30) {
		return nil, outage
	}
	if request.Purpose == model.ForReply || w.oneIn(4) {
		return &model.Response{Text: "Done."}, nil
	}
	call := func(name string, args object) {
		response.ToolCalls = append(response.ToolCalls, model.ToolCall{Name: name, Args: value.JSON(args)})
	}
	for range 1 + w.dice.IntN(4) {
		amount := object{"amount": pick[any](w.dice, 40, 4000, "${{amount}}")}
		switch roll := w.dice.IntN(40); {
		case roll < 16:
			call(pick(w.dice, payTools...), amount)
		case roll < 24:
			call("archmax_set_variables", object{"variables": object{"amount": pick(w.dice, amounts...)}})
		case roll < 27:
			call("archmax_workflow_clerk", amount)
		case roll < 28 && w.scripts:
			call("archmax_eval", object{"code": payEverything})
		case roll < 30:
			call("archmax_wait", object{"reason": "News"})
		case roll < 31:
			call("archmax_reset", object{"reason": "Anew"})
		case request.Workflow == "main" && len(w.edges(request.State)) > 0:
			call("archmax_advance", object{"to": pick(w.dice, w.edges(request.State)...), "reason": "On"})
		}
	}
	return response, nil
}

func (w *randomWorld) stored() *session.Session {
	s, err := session.Load(context.Background(), w.disk, "s")
	if err != nil {
		return &session.Session{}
	}
	return s
}

// decisionsOf gives the target of each human step, and how many of them came before the last reset.
func decisionsOf(s *session.Session) (targets []string, beforeReset int) {
	for _, step := range s.Trail {
		switch step.Kind {
		case session.StepHuman:
			targets = append(targets, step.To)
		case session.StepReset:
			beforeReset = len(targets)
		}
	}
	return targets, beforeReset
}

// pay is every acting tool.
func (w *randomWorld) pay(tool string, call ToolCall, host *crashingStore) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.oneIn(12) {
		w.seen["an outage of a tool"]++
		return "", outage
	}
	s := w.stored() // what is on disk, so a call that was not synced first has no approval
	targets, beforeReset := decisionsOf(s)
	made := &payment{id: call.CallID, tool: tool, decisions: len(targets), messages: w.messages}
	if !slices.ContainsFunc(slices.Concat(s.Effects.Running, s.Effects.Unknown), func(c session.ActingCall) bool { return strings.HasSuffix(c.CallID, call.CallID) }) {
		w.t.Errorf("%s ran before its start was on disk", tool)
	}
	state, granted := call.State, tool
	if call.SessionID != "s" {
		state, granted = w.callerOf(s, call.SessionID), "archmax_workflow_clerk"
	}
	if !w.needsNoDecision(state) {
		w.judge(made, granted, fmt.Sprint(must(value.Object(call.Args))["amount"]), targets, beforeReset)
	}
	w.payments = append(w.payments, made)
	if w.oneIn(10) {
		host.crash()
	}
	return "Paid", nil
}

// callerOf gives the state whose response or script called a child. Its call is still open, or it has parked.
func (w *randomWorld) callerOf(s *session.Session, child string) string {
	for _, parked := range s.Children {
		if parked.SessionID == child {
			return parked.State
		}
	}
	calls := session.Calls(s.Messages)
	return calls[len(calls)-1].State
}

func (w *randomWorld) judge(made *payment, granted, amount string, targets []string, beforeReset int) {
	why := "no decision stands"
	for i := beforeReset; i < len(targets); i++ {
		asked := w.shown[i]
		usedEarlier := func(p *payment) bool { return p.tool == made.tool && p.decisions > i && p.messages < made.messages }
		switch {
		case slices.ContainsFunc(w.shown[i+1:len(targets)], func(later *session.Decision) bool { return later.State == asked.State }):
		case !slices.ContainsFunc(asked.Allows, func(a session.Allowance) bool { return a.To == targets[i] && a.Tool == granted && !a.Later }):
			why = "no approver was told of the tool"
		case fmt.Sprint(asked.Frozen["amount"]) != amount:
			why = fmt.Sprint("the approver saw ", asked.Frozen)
		case slices.ContainsFunc(w.firings, func(f fired) bool { return f.decisions > i && fmt.Sprint(f.amount) != amount }):
			why = "a firing has changed the amount"
		case asked.Lasts == "" && slices.ContainsFunc(w.payments, usedEarlier):
			why = "the approval was used before the last message"
		default:
			w.seen["a payment under an approval"]++
			if slices.ContainsFunc(w.payments, usedEarlier) {
				w.seen["a payment under a lasting approval"]++
			}
			return
		}
	}
	w.t.Errorf("%s paid %s, but %s", made.tool, amount, why)
}

// A crashingStore lets one process write until it dies. A power cut also loses what was not synced.
type crashingStore struct {
	session.Store
	powerCut bool

	mu   sync.Mutex
	room int
}

type crashingJournal struct {
	session.Journal
	host     *crashingStore
	unsynced [][]byte
}

var errCrashed = errors.New("the process has died")

func (s *crashingStore) crash() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.room = -1
}

func (s *crashingStore) alive(spend int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.room -= spend
	return s.room >= 0
}

func (s *crashingStore) Hold(ctx context.Context, id string) (session.Journal, error) {
	journal, err := s.Store.Hold(ctx, id)
	return &crashingJournal{Journal: journal, host: s}, err
}

func (j *crashingJournal) Append(_ context.Context, record []byte) error {
	if !j.host.alive(1) {
		return errCrashed
	}
	j.unsynced = append(j.unsynced, record)
	return nil
}

func (j *crashingJournal) Sync(context.Context) error {
	if !j.host.alive(0) {
		return errCrashed
	}
	return j.flush()
}

func (j *crashingJournal) flush() (err error) {
	for _, record := range j.unsynced {
		err = errors.Join(err, j.Journal.Append(context.Background(), record))
	}
	j.unsynced = nil
	return err
}

func (j *crashingJournal) Release() error {
	if j.host.powerCut && !j.host.alive(0) {
		j.unsynced = nil
	}
	return errors.Join(j.flush(), j.Journal.Release())
}

// invoke is one process, which does what the session's status calls for and may die at any record.
func (w *randomWorld) invoke(files fs.FS) {
	host := &crashingStore{Store: w.disk, powerCut: w.oneIn(2), room: 1 << 30}
	if w.oneIn(5) {
		host.room = w.dice.IntN(12)
	}
	config := Config{
		Authored: files, Workspace: must(workspace.Open(nil, nil)), Store: host, RecursionLimit: 12,
		Models: func(model.Purpose, string) (model.Model, error) { return w, nil },
		Tools:  []Tool{{Name: "look", ReadOnly: true, Run: func(context.Context, ToolCall) (string, error) { return "", nil }}},
		OnEvent: func(event Event) {
			for _, cause := range []string{"already been used", "has changed since", "is frozen", "may have taken effect"} {
				if strings.Contains(event.Reason+event.Output, cause) {
					w.mu.Lock()
					w.seen["a refusal: "+cause]++
					w.mu.Unlock()
				}
			}
		},
	}
	for _, tool := range payTools {
		config.Tools = append(config.Tools, Tool{Name: tool, Run: func(_ context.Context, call ToolCall) (string, error) { return w.pay(tool, call, host) }})
	}
	ctx, before := w.t.Context(), w.stored()
	m, err := must(New(config)).Load(ctx, "main")
	if err != nil {
		w.t.Fatal(err)
	}
	targets, _ := decisionsOf(before)
	switch {
	case len(before.Effects.Unknown) > 0 && w.oneIn(4):
		w.mark(before.Effects.Unknown[0])
	case before.Status == session.AwaitingDecision:
		w.shown = append(w.shown[:len(targets)], before.Park.Decision)
		_, _ = m.Decide(ctx, "s", Choice{To: pick(w.dice, slices.Concat(w.edges(before.Position), w.edges(before.Position)[:1])...)})
	case before.End != nil && before.End.Resumable && !w.oneIn(3):
		w.seen["a resume"]++
		_, _ = m.Resume(ctx, "s")
	default:
		w.send(m, before, len(targets))
	}
}

func (w *randomWorld) mark(call session.ActingCall) {
	// The person is sometimes wrong, and then answers for the second payment.
	done := w.oneIn(2)
	if err := MarkIn(w.t.Context(), w.disk, "s", Mark{CallID: call.CallID, Done: done}, noon); err != nil {
		w.t.Fatal(err)
	}
	if !done {
		w.payments = slices.DeleteFunc(w.payments, func(p *payment) bool { return strings.HasSuffix(call.CallID, p.id) })
	}
}

// send takes its message back from the judge if a crash has lost it.
func (w *randomWorld) send(x *Executor, before *session.Session, decisions int) {
	firing, firings := Firing{SessionID: "s", Message: "Pay again"}, w.firings
	if toChild := before.Park != nil && before.Park.Delegation != nil; w.oneIn(4) {
		amount := pick(w.dice, amounts...)
		if firing.Variables = (object{"amount": amount}); !toChild {
			w.firings = append(w.firings, fired{decisions, amount})
		}
	}
	records := func() int {
		stored, _, _ := w.disk.Read(w.t.Context(), "s")
		return len(stored)
	}
	had := records()
	w.messages++
	if _, _ = x.Send(w.t.Context(), firing); records() == had {
		w.messages, w.firings = w.messages-1, firings
	}
}

func TestNoToolActsBehindAHumanStateWithoutAnApprovalThatCoversIt(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(200) {
		w := &randomWorld{t: t, seen: seen, disk: memstore.New(), scripts: seed%10 == 0, dice: rand.New(rand.NewPCG(seed, 1))}
		files := w.files()
		for i := 0; i < 25 && !t.Failed(); i++ {
			w.invoke(files)
		}
		if t.Failed() {
			t.Fatalf("seed %d, with the states %s and the trail %+v", seed, value.JSON(w.states), w.stored().Trail)
		}
	}
	t.Log(seen)
	if len(seen) != 8 || slices.Min(slices.Collect(maps.Values(seen))) < 5 {
		t.Errorf("the sessions were too tame to show much: %v", seen)
	}
}
