package engine

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
)

const (
	spray      = `spray {}`
	callHelper = `archmax_workflow_helper {"dose":1}`
	lapsed     = "has not decided so in this turn"
	usedUp     = "used up"
)

// approved is a rig that stands before the decision which allows one call of spray.
func approved(t *testing.T) (r *rig, sprayed *atomic.Int64) {
	r = newRig(t, beds("locks: [plot], tools: { allow: [spray] }", "tools: { allow: [spray, archmax_workflow_helper] }"),
		"workflows/nursery/invariants.yaml", "- { tool: spray, onlyAfter: { state: review, edge: approve }, maxCalls: 1 }",
		"workflows/helper/workflow.yaml", "states: { help: { triggers: { manual: }, tools: { allow: [spray] } } }")
	sprayed = new(atomic.Int64)
	r.tool("spray", func(context.Context, ToolCall) (string, error) {
		sprayed.Add(1)
		return "Sprayed", nil
	})
	r.fire(Firing{Variables: map[string]any{"dose": 1}}, do(set(`{"plot":7}`), advance("review")), say(""))
	return r, sprayed
}

func (r *rig) lastResult(id string) string {
	calls := session.Calls(r.stored(id).Messages)
	return calls[len(calls)-1].Result
}

func TestASecondTurnCannotReuseAnApproval(t *testing.T) {
	r, sprayed := approved(t)
	r.ends(r.decide("done", say("Approved, and not yet sprayed.")), "completed in done")
	r.fire(Firing{Variables: map[string]any{"dose": 100}}, do(spray), say(""))
	r.has(r.lastResult("s"), "BLOCKED", "spray only after 'approve' at 'review', at most once", lapsed)

	r.send(do(reset), do(advance("review")), say(""))
	r.decide("done", do(spray), say(""))
	r.same(sprayed.Load(), int64(1))
}

func TestWhatEndsAnApproval(t *testing.T) {
	deliver := func(name string) func(*rig) {
		return func(r *rig) {
			r.decide("done", sayAndDo("Waiting.", wait))
			r.fire(Firing{Trigger: "rain", Variables: map[string]any{name: 2}}, do(spray), say(""))
		}
	}
	for name, c := range map[string]struct {
		then func(*rig)
		want string
	}{
		"its use":              {func(r *rig) { r.decide("done", do(spray), do(spray), say("")) }, usedUp},
		"a reset":              {func(r *rig) { r.decide("done", do(reset), do(spray), say("")) }, lapsed},
		"another choice":       {func(r *rig) { r.decide("sow", do(spray), say("")) }, lapsed},
		"a new host variable":  {deliver("dose"), lapsed},
		"a new owned variable": {deliver("plot"), lapsed},
		"not other news":       {deliver("weather"), "Sprayed"},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := approved(t)
			c.then(r)
			r.has(r.lastResult("s"), c.want)
		})
	}
}

func TestParallelCallsAndChildrenShareOneApproval(t *testing.T) {
	r, sprayed := approved(t)
	r.decide("done", do(slices.Repeat([]string{spray}, 50)...), do(callHelper), do(spray), say(""), say(""))
	r.same(sprayed.Load(), int64(1))
	r.has(r.lastResult("s~1"), "'nursery' has the invariant", usedUp)

	r, sprayed = approved(t)
	r.decide("done", do(callHelper), do(spray), say(""), do(spray), say(""))
	r.same(sprayed.Load(), int64(1))
	r.has(r.lastResult("s"), usedUp)
}

func TestTwoCallsAreNeverDecidedOnTheSameCount(t *testing.T) {
	r, _ := approved(t)
	r.write("workflows/nursery/invariants.yaml", "- { tool: archmax_workflow_helper, onlyAfter: { state: review, edge: approve }, maxCalls: 1 }")
	r.config.Mocks = []Mock{{Tool: "archmax_workflow_helper", Result: "Helped"}}
	r.config.Now = func() time.Time { // a delegation reads the clock between its decision and its count
		for range 100 {
			runtime.Gosched()
		}
		return noon
	}
	r.decide("done", do(slices.Repeat([]string{callHelper}, 20)...), say(""))
	r.same(strings.Count(r.told(), string(EventSubWorkflowStart)), 1)
}

func TestASubWorkflowThatMeetsAnOutageKeepsItsUse(t *testing.T) {
	r, sprayed := approved(t)
	r.write("workflows/nursery/invariants.yaml", "- { tool: archmax_workflow_helper, onlyAfter: { state: review, edge: approve }, maxCalls: 1 }")
	uses := func() int { return r.stored("s").Approval("review").Calls("archmax_workflow_helper") }
	_, err := r.executor(do(callHelper), do(spray), fails(outage)).Decide(t.Context(), "s", Choice{To: "done"})
	r.has(err, "the bank is down")
	r.same(uses(), 1)

	r.results(r.resume(say("Helped."), do(callHelper), say("")), "Set", "Advanced", "Helped.", usedUp)
	r.same([]int{uses(), int(sprayed.Load())}, []int{1, 1})
}

func TestADeliveryToAChildEndsItsCallersApproval(t *testing.T) {
	r, _ := approved(t)
	r.decide("done", do(callHelper), sayAndDo("Waiting.", wait), say(""))
	r.fire(Firing{Trigger: "rain", Variables: map[string]any{"dose": 100}}, do(spray), say(""), do(spray), say(""))
	r.has(r.lastResult("s~1"), lapsed)
	r.has(r.lastResult("s"), lapsed)
}

// A syncingStore copies to disk only what is synced, which is what a power cut would leave.
type syncingStore struct {
	session.Store
	disk session.Store
	cut  *atomic.Bool
}

type syncingJournal struct {
	session.Journal
	disk    session.Journal
	cut     *atomic.Bool
	mu      sync.Mutex
	pending [][]byte
}

func (s syncingStore) Hold(ctx context.Context, id string) (session.Journal, error) {
	return &syncingJournal{Journal: must(s.Store.Hold(ctx, id)), disk: must(s.disk.Hold(ctx, id)), cut: s.cut}, nil
}

func (j *syncingJournal) Append(ctx context.Context, record []byte) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pending = append(j.pending, record)
	return j.Journal.Append(ctx, record)
}

func (j *syncingJournal) Sync(ctx context.Context) (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for ; len(j.pending) > 0 && err == nil && !j.cut.Load(); j.pending = j.pending[1:] {
		err = j.disk.Append(ctx, j.pending[0])
	}
	return err
}

func (j *syncingJournal) Release() error { return errors.Join(j.disk.Release(), j.Journal.Release()) }

func TestAUseOutlivesAPowerCutDuringItsCall(t *testing.T) {
	for name, replies := range map[string][]reply{"by the agent": {do(spray), say("")}, "by a child": {do(callHelper), do(spray), say(""), say("")}} {
		t.Run(name, func(t *testing.T) {
			r, _ := approved(t)
			store := syncingStore{Store: memstore.New(), disk: r.config.Store, cut: new(atomic.Bool)}
			journal := must(store.Store.Hold(t.Context(), "s"))
			records, _, _ := store.disk.Read(t.Context(), "s")
			for _, record := range records {
				r.same(journal.Append(t.Context(), record), nil)
			}
			r.same(journal.Release(), nil)
			r.config.Store, r.config.Tools[0].Run = store, func(context.Context, ToolCall) (string, error) {
				store.cut.Store(true)
				return "Sprayed", nil
			}
			r.decide("done", replies...)

			r.config.Store = store.disk
			r.resume(do(spray), say(""))
			r.has(r.lastResult("s"), usedUp)
		})
	}
}

func TestAListingLeavesOutWhatAnInvariantCloses(t *testing.T) {
	r := newRig(t, beds("", ""), "AGENTS.md", "rare seed", ".platform/notes.md", "rare soil", "workflows/nursery/invariants.yaml", `
- { mount: .platform, onlyIn: done }
- { tool: "*", paths: AGENTS.md, onlyIn: done }`)
	const search = `grep {"pattern":"rare","path":"/"}`
	calls := session.Calls(r.send(do(search, `read_file {"file_path":".platform/notes.md"}`), do(advance("done")), do(search), say("")).Messages)
	r.has(calls[0].Result, "!notes.md", "!AGENTS.md")
	r.has(calls[1].Result, "BLOCKED", "The call comes from 'sow'")
	r.has(calls[3].Result, "notes.md", "AGENTS.md")
}
