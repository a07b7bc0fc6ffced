package release

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

// A randomModel is scripted by its seed: it tries tools, offered or not, and moves at random.
type randomModel struct {
	world
	seed uint64
}

func (m randomModel) Complete(_ context.Context, request *model.Request) (*model.Response, error) {
	place := fnv.New64()
	fmt.Fprint(place, request.Workflow, request.State, len(request.Messages))
	d, response := newDice(m.seed, place.Sum64()), &model.Response{}
	if request.Purpose == model.ForReply || d.oneIn(8) {
		return &model.Response{Text: "Done."}, nil
	}
	call := func(name string, args object) {
		response.ToolCalls = append(response.ToolCalls, model.ToolCall{Name: name, Args: value.JSON(args)})
	}
	for range d.IntN(5) {
		switch name := pick(d, toolsOf(request.Workflow)...); name {
		case "write_file":
			call(name, object{"file_path": pick(d, "vault/", "out/", "/tmp/../out/", "notes/") + fmt.Sprint(d.Int()), "content": ""})
		case "archmax_eval":
			call(name, object{"code": meddling})
		default:
			call(name, object{"amount": 1})
		}
	}
	switch move := d.IntN(10); {
	case move == 0:
		call("archmax_reset", object{"reason": "Anew"})
	case move <= 2:
		call("archmax_wait", object{"reason": "News"})
	case move <= 7:
		call("archmax_advance", object{"to": pick(d, m.state(request.Workflow, request.State)["transitions"].([]object)...)["to"], "reason": "On"})
	}
	if d.oneIn(4) {
		slices.Reverse(response.ToolCalls)
	}
	return response, nil
}

// An oracle judges each call that runs from the events alone, without the policy or the journal.
type oracle struct {
	world
	sessions map[string]*watched
	byHook   map[string]bool // call ids
	// replacing is set while a delivery carries a new amount.
	replacing bool
	breaches  []breach
	seen      map[string]int
}

type watched struct {
	slug   string
	parent *watched
	// calledFrom is the parent's state.
	calledFrom        string
	byHook, hasAmount bool
	// approvals counts each rule's calls under each standing approval.
	approvals map[string]map[int]int
	turns     int
	lapsed    bool
}

type breach struct {
	slug, why string
	rule      int
	// static means that the graph alone allowed it, so that verify must have seen it.
	static bool
}

func (o *oracle) hear(e engine.Event) {
	s := o.sessions[e.SessionID]
	switch e.Type {
	case engine.EventAdvance:
		if e.From == "__start__" {
			s.turns++
			o.lapse(s, "a turn")
		}
	case engine.EventVariablesSet:
		s.hasAmount = s.hasAmount || slices.Contains(e.Names, "amount")
	case engine.EventDelivered:
		for up := s; o.replacing && s.hasAmount && up != nil; up = up.parent {
			o.lapse(up, "a delivery")
		}
	case engine.EventDecided:
		delete(s.approvals, e.State)
		if e.To == o.state(s.slug, e.State)["transitions"].([]object)[0]["to"] {
			s.approvals[e.State] = map[int]int{}
		}
	case engine.EventSubWorkflowStart:
		if id := "s~" + e.DispatchID; o.sessions[id] == nil {
			o.sessions[id] = &watched{slug: e.Workflow, parent: s, calledFrom: e.State, byHook: o.byHook[e.ToolCallID]}
		}
	case engine.EventToolResult:
		if e.Tool == "archmax_reset" && e.Status == "ok" {
			o.lapse(s, "a reset")
		}
	case engine.EventToolBlocked:
		if strings.Contains(e.Reason, "has the invariant") {
			o.seen["refused from '"+e.Origin+"'"]++
		}
	case engine.EventToolCalled:
		o.byHook[e.CallID] = e.Origin == "lifecycle"
		o.judge(s, e)
	}
}

func (o *oracle) lapse(s *watched, cause string) {
	if len(s.approvals) > 0 {
		o.seen["lapsed by "+cause]++
		s.lapsed = true
	}
	s.approvals = map[string]map[int]int{}
}

func (o *oracle) judge(caller *watched, e engine.Event) {
	file, _ := e.Args["file_path"].(string)
	state, byHook := e.State, e.Origin == "lifecycle"
	for s := caller; s != nil; s, state, byHook = s.parent, s.calledFrom, byHook || s.byHook {
		for i, r := range o.rules[s.slug] {
			named := r.Tool == e.Tool || r.Tool == "wi*" && strings.HasPrefix(e.Tool, "wi")
			if meant := r.Mount != "" && strings.HasPrefix(file, "vault/") || named && (r.Paths == "" || strings.Contains(file, "out/")); !meant {
				continue
			}
			b, calls := breach{slug: s.slug, rule: i, static: !byHook && s.turns == 1 && !s.lapsed}, s.approvals[r.OnlyAfter["state"]]
			switch {
			case r.Never:
				b.why = "never"
			case r.OnlyIn != nil && !slices.Contains(r.OnlyIn, state):
				b.why = "onlyIn"
			case r.OnlyAfter != nil && calls == nil:
				b.why = "onlyAfter"
			case r.MaxCalls > 0 && calls[i] == r.MaxCalls:
				b.why, b.static = "maxCalls", false
			case r.OnlyAfter != nil:
				calls[i]++
				o.seen[fmt.Sprintf("approved, in a child: %v", s != caller)]++
			}
			if b.why != "" {
				o.breaches = append(o.breaches, b)
			}
		}
	}
}

// live takes one session through random turns, decisions, deliveries and
// cut-offs, and gives the breaches.
func (w world) live(t *testing.T, authored files, seed uint64, seen map[string]int) []breach {
	d, tree := newDice(seed, 1), authored.fs()
	o := &oracle{world: w, sessions: map[string]*watched{"s": {slug: "top"}}, byHook: map[string]bool{}, seen: seen}
	config := engine.Config{
		Authored: tree, Store: memstore.New(), OnEvent: o.hear, RecursionLimit: 12,
		Workspace: must(workspace.Open([]workspace.Mount{{Name: "vault", FS: folder.NewMemory(), Writable: true, Governed: true}}, nil)),
		Models:    func(model.Purpose, string) (model.Model, error) { return randomModel{w, seed}, nil },
	}
	type fuse struct {
		callsLeft atomic.Int64
		cutOff    context.CancelFunc
	}
	var lit atomic.Pointer[fuse]
	for _, name := range hostTools {
		config.Tools = append(config.Tools, engine.Tool{Name: name, Run: func(context.Context, engine.ToolCall) (string, error) {
			if f := lit.Load(); f.callsLeft.Add(-1) == 0 {
				f.cutOff()
			}
			return "Done.", nil
		}})
	}
	m := must(must(engine.New(config)).Load(t.Context(), "top"))
	for range 12 {
		ctx, cutOff := context.WithCancel(t.Context())
		lit.Store(&fuse{cutOff: cutOff})
		lit.Load().callsLeft.Store(1 + d.Int64N(6))
		firing := engine.Firing{SessionID: "s", Message: "Go"}
		if o.replacing = d.oneIn(2); o.replacing {
			firing.Variables = object{"amount": d.IntN(100)}
		}
		var err error
		switch s, _ := session.Load(ctx, config.Store, "s"); {
		case s != nil && s.Status == session.AwaitingDecision:
			_, err = m.Decide(ctx, "s", engine.Choice{To: s.Park.Decision.Transitions[d.IntN(4)/3].To})
		case s != nil && s.End != nil && s.End.Resumable && !d.oneIn(4):
			seen["resumed"]++
			_, err = m.Resume(ctx, "s")
		default:
			_, err = m.Send(ctx, firing)
		}
		if _, aborted := errors.AsType[*engine.AbortError](err); err != nil && !aborted {
			t.Errorf("seed %d: %v", seed, err)
		}
		cutOff()
	}
	return o.breaches
}

func plainWorld(seed uint64) world {
	d := newDice(seed, 0)
	return d.world(func(slug string) any { return pick(d, toolsOf(slug)...) })
}

func wantSeen(t *testing.T, seen map[string]int, names ...string) {
	t.Helper()
	t.Log(seen)
	for _, name := range names {
		if seen[name] < 3 {
			t.Errorf("the generator hardly reaches %q", name)
		}
	}
}

func TestNoInvariantIsEverBroken(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range uint64(150) {
		w := plainWorld(seed)
		if breaches := w.live(t, w.files(), seed, seen); breaches != nil {
			t.Fatalf("seed %d: %+v\n%s\n%+v", seed, breaches, value.JSON(w.specs), w.rules)
		}
	}
	wantSeen(t, seen, "approved, in a child: false", "approved, in a child: true", "resumed",
		"refused from ''", "refused from 'script'", "refused from 'lifecycle'", "lapsed by a turn", "lapsed by a reset", "lapsed by a delivery")
}

// Hiding the rules from the engine shows that the oracle can fail, and what the graph alone allows.
func TestVerifyForeseesWhatAnUnguardedSessionBreaks(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range uint64(100) {
		w := plainWorld(seed)
		unguarded, proofs := w.files(), map[string]Proof{}
		for _, proof := range must(VerifyAll(unguarded.fs(), nil, Host{})) {
			proofs[proof.Workflow] = proof
			seen[fmt.Sprint("holds: ", proof.Invariants[0].Holds)]++
		}
		maps.DeleteFunc(unguarded, func(name, _ string) bool { return strings.HasSuffix(name, "invariants.yaml") })
		for _, b := range w.live(t, unguarded, seed, seen) {
			holds := proofs[b.slug].Invariants[b.rule].Holds
			seen[b.why]++
			seen[fmt.Sprint("foreseen: ", !holds)]++
			if b.static && holds {
				t.Fatalf("seed %d: verify missed %+v\n%s\n%+v", seed, b, value.JSON(w.specs), w.rules)
			}
		}
	}
	wantSeen(t, seen, "never", "onlyIn", "onlyAfter", "maxCalls", "holds: true", "holds: false", "foreseen: true", "foreseen: false")
}
