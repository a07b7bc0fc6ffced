package archmax_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/examples"
)

const (
	batchFile  = "workflows/batch/workflow.yaml"
	batchRules = "workflows/batch/invariants.yaml"
	// startsTwo looks up a ceiling, and starts item for the keys a and b. Each item pays 10.
	startsTwo = `replies:
  - { purpose: reply, say: Waiting. }
  - { state: go, after: [user, decision], call: [{ ceiling: {} }] }
  - { state: go, after: ceiling, call: [{ archmax_start_item: { key: a } }, { archmax_start_item: { key: b } }] }
  - { state: pay, after: user, call: [{ pay: { amount: 10 } }] }
  - { say: Done., usage: { input: 100, output: 5 } }`
	batchStates = "states:\n  go: { triggers: { manual: }, instructions: Go., tools: { allow: [ceiling, archmax_start_item] } }\n"
	gatedStates = `states:
  ask: { type: human, triggers: { manual: }, instructions: Start?, transitions: [{ to: go, type: approve, description: Yes }] }
  go: { instructions: Go., tools: { allow: [ceiling, archmax_start_item] } }
`
	itemWorkflow = "states:\n  pay: { triggers: { manual: }, instructions: Pay., tools: { allow: [pay, archmax_start_batch] } }\n"
)

// A payer records the sessions that have paid.
type payer struct {
	mu   sync.Mutex
	paid []string
}

func (p *payer) config(replies string, more ...string) archmax.Config {
	return archmax.Config{
		Workflow: "batch", Store: archmax.MemoryStore(), Model: scripted(replies),
		FS: files(append([]string{batchFile, batchStates, "workflows/item/workflow.yaml", itemWorkflow}, more...)...),
		Tools: []archmax.Tool{
			{Name: "ceiling", ReadOnly: true, Run: func(context.Context, archmax.ToolCall) (string, error) { return "20", nil }},
			{Name: "pay", Run: func(_ context.Context, call archmax.ToolCall) (string, error) {
				p.mu.Lock()
				defer p.mu.Unlock()
				p.paid = append(p.paid, call.SessionID)
				return "Paid.", nil
			}},
		},
	}
}

func transcriptOf(t *testing.T, agent *archmax.Agent, id string) string {
	return fmt.Sprint(must(agent.Transcript(t.Context(), id)).Messages)
}

func TestAStartedSessionKeepsItsStartersRules(t *testing.T) {
	const ceiling = "facts: { ceiling: { from: ceiling%s } }\n"
	const approved = "- { tool: pay, onlyAfter: { state: ask, edge: approve }"
	for name, c := range map[string]struct {
		workflow, rules string
		paid            int
		told            string
	}{
		"no rule":                  {batchStates, "[]", 2, "Paid."},
		"a denial":                 {"tools: { forbid_always: [pay] }\n" + batchStates, "[]", 0, "forbids this call"},
		"never":                    {batchStates, "- { tool: pay, never: true }", 0, "'batch' has the invariant"},
		"a variable that allows":   {batchStates, "- { tool: pay, require: args.amount <= vars.most }", 2, "Paid."},
		"a variable that refuses":  {batchStates, "- { tool: pay, require: args.amount < vars.most }", 0, "does not hold"},
		"a fact that allows":       {fmt.Sprintf(ceiling, "") + batchStates, "- { tool: pay, require: args.amount < facts.ceiling }", 2, "Paid."},
		"a fact that refuses":      {fmt.Sprintf(ceiling, "") + batchStates, "- { tool: pay, require: args.amount > facts.ceiling }", 0, "does not hold"},
		"a fact that can go stale": {fmt.Sprintf(ceiling, ", outdatedBy: [other]") + batchStates, "- { tool: pay, require: args.amount < facts.ceiling }", 0, "cannot be checked"},
		"a call that outdates one": {fmt.Sprintf(ceiling, ", outdatedBy: [pay]") + batchStates, "[]", 0, "would outdate the fact 'ceiling'"},
		"a total per day":          {batchStates, "- { tool: pay, limit: { sum: args.amount, max: 15, per: day } }", 1, "The total stands at 10"},
		"a total per session":      {batchStates, "- { tool: pay, limit: { max: 5, per: session } }", 0, "cannot be counted there"},
		"an approval":              {gatedStates, approved + " }", 2, "Paid."},
		"an approval for one call": {gatedStates, approved + ", maxCalls: 1 }", 0, "cannot be counted there"},
		"an approval not given":    {gatedStates, "- { tool: pay, onlyAfter: { state: ask, edge: reject } }", 0, "has not decided so"},
	} {
		t.Run(name, func(t *testing.T) {
			var p payer
			agent := newAgent(t, p.config(startsTwo, batchFile, c.workflow, batchRules, c.rules))
			outcome := must(agent.Send(t.Context(), archmax.Firing{SessionID: "s", Message: "Go", Variables: map[string]any{"most": 10}}))
			if outcome.Decision != nil {
				outcome = must(agent.Decide(t.Context(), "s", archmax.Choice{To: "go"}))
			}
			var told string
			for _, started := range outcome.Started {
				told += transcriptOf(t, agent, started.SessionID)
			}
			if len(outcome.Started) != 2 || len(p.paid) != c.paid || !strings.Contains(told, c.told) {
				t.Errorf("%d sessions paid %d times, and were told %s", len(outcome.Started), len(p.paid), told)
			}
		})
	}
}

func TestAStartersApprovalEndsWithTheFirstTurn(t *testing.T) {
	var p payer
	c := p.config(startsTwo, batchFile, gatedStates, batchRules, "- { tool: pay, onlyAfter: { state: ask, edge: approve } }")
	batch := newAgent(t, c)
	must(batch.Send(t.Context(), archmax.Firing{SessionID: "s", Message: "Go"}))
	id := must(batch.Decide(t.Context(), "s", archmax.Choice{To: "go"})).Started[0].SessionID
	c.Workflow = "item"
	item := newAgent(t, c)
	must(item.Send(t.Context(), archmax.Firing{SessionID: id, Message: "Again"}))
	if told := transcriptOf(t, item, id); len(p.paid) != 2 || !strings.Contains(told, "has not decided so") {
		t.Errorf("it paid %d times, and was told %s", len(p.paid), told)
	}
}

func TestAKeyStartsOneSessionEvenIfTheFirstRunWasCutOff(t *testing.T) {
	var p payer
	c := p.config(startsTwo, batchRules, "- { tool: archmax_start_item, limit: { max: 3, per: day } }")
	ctx, cancel := context.WithCancel(t.Context())
	c.OnEvent = func(e archmax.Event) {
		if e.Type == "state-leave" && e.SessionID == "first" {
			cancel()
		}
	}
	agent := newAgent(t, c)
	if must(agent.Send(ctx, archmax.Firing{SessionID: "first", Message: "Go"})); len(p.paid) != 0 {
		t.Fatalf("%v have paid already", p.paid)
	}
	for _, id := range []string{"second", "third"} {
		must(agent.Send(t.Context(), archmax.Firing{SessionID: id, Message: "Go"}))
		if told := transcriptOf(t, agent, id); len(p.paid) != 2 || strings.Count(told, `"started":false`) != 2 {
			t.Errorf("%v have paid, and %s was told %s", p.paid, id, told)
		}
	}
	children := must(agent.Session(t.Context(), "first")).Children
	if children.Total != 2 || children.Open+children.Failed != 0 || children.Usage.InputTokens != 200 || len(must(agent.Started(t.Context(), "second"))) != 0 {
		t.Errorf("the first run has the children %+v", children)
	}
}

func TestAScriptThatWasCutOffBetweenStartsCanRunAgain(t *testing.T) {
	var p payer
	c := p.config(`replies:
  - { state: go, matching: all started, say: Done. }
  - { state: go, call: [{ archmax_eval: { code: "for (const key of ['a', 'b', 'c']) await tools.archmaxStartItem({ key }); 'all started'" } }] }
  - { state: pay, after: user, call: [{ pay: { amount: 10 } }] }
  - say: Done.`)
	ctx, cancel := context.WithCancel(t.Context())
	c.OnEvent = func(e archmax.Event) {
		if e.Type == "tool-result" && e.Tool == "archmax_start_item" {
			cancel()
		}
	}
	agent := newAgent(t, c)
	if _, err := agent.Send(ctx, archmax.Firing{SessionID: "s", Message: "Go"}); err == nil {
		t.Fatal("the turn was not cut off")
	}
	outcome := must(agent.Resume(t.Context(), "s"))
	if outcome.Kind != archmax.Completed || len(outcome.UnknownEffects) > 0 || len(outcome.Started) != 3 || len(p.paid) != 3 {
		t.Errorf("%v have paid, after %+v", p.paid, outcome)
	}
}

func TestEachStartCountsTowardsALimit(t *testing.T) {
	var p payer
	agent := newAgent(t, p.config(startsTwo, batchRules, "- { tool: archmax_start_item, limit: { max: 1, per: session } }"))
	if started := must(agent.Send(t.Context(), archmax.Firing{Message: "Go"})).Started; len(started) != 1 {
		t.Errorf("%d sessions were started", len(started))
	}
}

func TestTheStartersRequesterMayNotDecideInAStartedSession(t *testing.T) {
	var p payer
	c := p.config(startsTwo, "workflows/item/workflow.yaml", `states:
  ask: { type: human, triggers: { manual: }, instructions: Pay?, notBy: [requester], transitions: [{ to: pay, description: Yes }] }
  pay: { instructions: Pay. }`)
	started := must(newAgent(t, c).Send(t.Context(), archmax.Firing{Message: "Go", By: "ann"})).Started
	if as := started[0].Decision.BarredAs("ann"); as != "requester" {
		t.Errorf("ann is barred as %q", as)
	}
}

func TestStartsCannotGoRoundInACircle(t *testing.T) {
	var p payer
	agent := newAgent(t, p.config(strings.Replace(startsTwo, "pay: { amount: 10 }", "archmax_start_batch: { key: again }", 1)))
	started := must(agent.Send(t.Context(), archmax.Firing{Message: "Go"})).Started
	if told := transcriptOf(t, agent, started[0].SessionID); len(started) != 2 || !strings.Contains(told, "(cycle): it is already running in the chain batch → item") {
		t.Errorf("%d sessions were started, and one was told %s", len(started), told)
	}
}

func TestTheChecksFollowAStart(t *testing.T) {
	var p payer
	c := p.config(startsTwo, "workflows/item/workflow.yaml", strings.Replace(itemWorkflow, ", archmax_start_batch", "", 1),
		batchRules, "- { tool: pay, limit: { max: 5, per: session } }\n- { tool: pay, never: true }")
	if found := fmt.Sprint(must(archmax.Validate(c))); !strings.Contains(found, "start.rule") {
		t.Errorf("validate found %s", found)
	}
	if found := fmt.Sprint(must(archmax.Validate(p.config(startsTwo)))); !strings.Contains(found, "delegate.chain") {
		t.Errorf("for a circle, validate found %s", found)
	}
}

func TestARowShowsTheFailuresAndTheUsageOfSubWorkflows(t *testing.T) {
	var p payer
	c := p.config(startsTwo,
		batchFile, "states:\n  go: { type: code, script: scripts/go.js, triggers: { manual: }, tools: { allow: [archmax_workflow_item] } }",
		"workflows/batch/scripts/go.js", "export default () => Promise.allSettled([1, 2, 3].map(() => tools.archmaxWorkflowItem({})))")
	c.Model = modelFunc(func(*archmax.ModelRequest) (*archmax.ModelResponse, error) {
		raise := archmax.ModelToolCall{ID: "1", Name: "archmax_raise", Args: []byte(`{"code":"no","reason":"No."}`)}
		return &archmax.ModelResponse{ToolCalls: []archmax.ModelToolCall{raise}, Usage: &archmax.Usage{InputTokens: 100}}, nil
	})
	agent := newAgent(t, c)
	must(agent.Send(t.Context(), archmax.Firing{SessionID: "s", Message: "Go"}))
	if row := must(agent.Session(t.Context(), "s")); row.Status != "completed" || row.Children.Failed != 3 || row.Children.Usage.InputTokens != 300 {
		t.Errorf("got %+v", row)
	}
}

func TestACaseWorksOnACopyOfStorageAndStartsNothing(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, examples.FS); err != nil {
		t.Fatal(err)
	}
	c := archmax.Config{Root: filepath.Join(dir, "payables"), Workflow: "nightly", Env: []string{}}
	var started []string
	c.OnEvent = func(e archmax.Event) {
		if e.Type == "tool-result" && e.Tool == "archmax_start_invoice" {
			started = append(started, e.Output)
		}
	}
	report := must(archmax.RunCases(t.Context(), c, archmax.CaseOptions{}))
	if report.ExitCode != 0 || len(started) != 4 || !strings.Contains(fmt.Sprint(started), "invoices-late-pdf") {
		t.Errorf("it started %v, and reports %+v", started, report)
	}
	if sessions := must(archmax.OpenArchive(c).Sessions(t.Context())); len(sessions) != 1 {
		t.Errorf("there are %d sessions", len(sessions))
	}
	if _, err := os.Stat(filepath.Join(c.Root, "storage/invoices/late.pdf")); err == nil {
		t.Error("the case's file is in the real folder")
	}
}

func TestARenamedWorkflowKeepsItsKeysAndTotals(t *testing.T) {
	var p payer
	store := archmax.MemoryStore()
	// night runs the batch on two keys, with the started workflow under a slug. Three payments fit into a day.
	night := func(id, slug, header, secondKey string) string {
		renamed := strings.NewReplacer("start_item", "start_"+slug, "key: b", "key: "+secondKey).Replace
		c := p.config(renamed(startsTwo))
		c.Store, c.Now = store, func() time.Time { return time.Date(2031, time.May, 4, 9, 0, 0, 0, time.UTC) }
		c.FS = files(batchFile, renamed(batchStates), "workflows/"+slug+"/workflow.yaml", header+itemWorkflow,
			"workflows/"+slug+"/invariants.yaml", "- { tool: pay, limit: { max: 3, per: day } }")
		agent := newAgent(t, c)
		must(agent.Send(t.Context(), archmax.Firing{SessionID: id, Message: "Go"}))
		return transcriptOf(t, agent, id)
	}
	for i, c := range []struct {
		slug, header, secondKey string
		paid                    int
		told                    string
	}{
		{"item", "", "b", 2, `"started":true`},
		{"piece", "", "b", 2, "add originalSlug: item to workflows/piece/workflow.yaml"},
		{"piece", "originalSlug: item\n", "c", 3, `"started":false`},
		{"part", "originalSlug: item\n", "d", 3, `"started":true`},
		{"other", "originalSlug: other\n", "b", 5, `"started":true`},
	} {
		if told := night(fmt.Sprint("night", i), c.slug, c.header, c.secondKey); len(p.paid) != c.paid || !strings.Contains(told, c.told) {
			t.Errorf("night %d: %d payments, and the starter was told %s", i, len(p.paid), told)
		}
	}
}
