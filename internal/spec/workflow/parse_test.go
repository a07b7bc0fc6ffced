package workflow

import (
	"crypto/sha256"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/base/value"
)

const smallest = "instructions: Be brief.\nstates:\n  desk:\n    triggers: { manual: }\n    instructions: Answer.\n    budget: { maxTurns: 3 }\n"

func mustParse(t *testing.T, text string) *Workflow {
	t.Helper()
	w, findings := Parse("harbour", text, "")
	if w == nil {
		t.Fatalf("does not load: %+v", findings)
	}
	return w
}

// everything uses each key of the format.
func everything(t testing.TB) string {
	text, err := os.ReadFile("testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestDefaults(t *testing.T) {
	w := mustParse(t, smallest)
	same(t, "settings", w.Settings, Settings{ScriptTimeout: 15 * time.Second, ScriptMemory: 64 << 20, ScriptToolCalls: 256, ScriptConsoleMax: 4000})
	same(t, "tests", w.Tests, Tests{CaseTimeout: 2 * time.Minute})
	same(t, "state", *w.State("desk"), State{Slug: "desk", Type: Agent, Instructions: "Answer.", Budget: Budget{MaxTurns: 3}})
	for version, calls := range map[string]int{"": 0, "version: 1": 50, "version: '2'": 50, "version: 3": 0} {
		same(t, version, mustParse(t, smallest+"runtime: {"+version+"}").MaxModelCalls, calls)
	}
	same(t, "unknown ttl", mustParse(t, smallest+"settings: {prompt_cache: {ttl: 1d}}").Settings.PromptCacheTTL, "5m")
	same(t, "empty judge", mustParse(t, smallest+"tests: {judge: {}}").Tests.Judge, &Judge{})
	if timeout := mustParse(t, smallest+"settings: {timeoutMs: 9007199254740991}").Settings.ScriptTimeout; timeout < time.Hour {
		t.Errorf("a huge timeout became %v", timeout)
	}
}

func TestEveryKeyIsRead(t *testing.T) {
	w, findings := Parse("harbour", everything(t), "")
	if len(findings) > 0 {
		t.Fatalf("%+v", findings)
	}
	same(t, "root", []any{w.Title, w.MaxModelCalls, w.MaxConcurrentSessions, w.HookKinds, w.Contract}, []any{"Berth requests", 30, 4, []string{"tide"}, 0})
	same(t, "settings", w.Settings, Settings{"quick", time.Second, 1000000, -1, 100, new(false), "1h"})
	same(t, "tests", w.Tests, Tests{5 * time.Second, &Judge{"strict", new(0.0), 200}})
	same(t, "triggers", w.Triggers, []*Trigger{
		{ID: "radio", State: "request", Session: value.Path{"call", "sign"}, Message: value.Path{"call", "text"}, Connection: "vhf", Description: "A ship calls.",
			Requires: Signature{{Name: "call"}, {Name: "draught", Type: "number", Description: "In metres.", Rules: Rules{Minimum: "0.5"}}},
			Returns:  Signature{{Name: "berth"}}, Host: map[string]any{"cron": "0 * * * *"}},
		{ID: "manual", State: "request", NoMessage: true},
	})
	request := w.State("request")
	same(t, "hooks", slices.Concat(request.Before, request.After), []Hook{
		{Kind: "tide", Value: "high"}, {Kind: "script", Value: "hooks/depth.js", MaxIterations: 2}, {"rubric", "A berth is named.", "strict", 1},
	})
	same(t, "request", []any{request.Title, request.Summary, request.Requires, request.Locks, request.OnError, request.Model, request.Budget},
		[]any{"Request", "Takes the call.", []string{"berth"}, []string{"berth"}, "done", "careful", Budget{4, 2, 9 * time.Second}})
	entry := request.Access.AllowTools[0]
	same(t, "grant", []any{entry.Tool, entry.Connection, entry.Paths[0].Source, entry.Args[0].Name, entry.Args[0].Globs[1].Template.References()},
		[]any{"reserve", "port", "plans/**", "ship.sign", []value.Path{{"call", "sign"}}})
	request.Access.AllowTools = nil
	same(t, "access", request.Access, Access{
		ForbidTools: []ToolEntry{{Tool: "grep"}}, AllowSkills: []string{"charts"}, ForbidSkills: []string{"tides"},
		AllowMounts: []MountGrant{{"quay/logs", MountReadWrite}}, ForbidMounts: []string{"fees"},
	})
	same(t, "root access", w.Access, Access{
		[]ToolEntry{{Tool: "ls"}}, []ToolEntry{{Tool: "remove_file"}}, []string{"tides"}, []string{"customs"}, []MountGrant{{Mount: "fees"}}, []string{"crew"},
	})
	same(t, "code", *w.State("fits"), State{Slug: "fits", Type: Code, Script: "scripts/fits.mjs", Transitions: []Transition{{To: "review"}}})
	same(t, "grader", w.State("review").Budget, Budget{MaxTurns: 400})
	master := w.State("master")
	same(t, "human", []any{master.Evidence, master.Approvers, master.Transitions},
		[]any{[]string{"scratchpad/plan.md"}, []string{"harbour master"}, []Transition{{To: "done", Description: "Allow", Type: "approve"}}})
	same(t, "order", []string{w.States[0].Slug, w.States[5].Slug}, []string{"request", "done"})
}

func TestWorkflowWideGrant(t *testing.T) {
	for text, want := range map[string][]string{
		"":                               DefaultTools,
		"tools: {forbid_always: [ls]}":   DefaultTools,
		"tools: {allow_always: []}":      nil,
		"tools: {allow_always: [radio]}": {"radio"},
		"runtime: {version: 3}\ntools: {allow_always: [radio]}":     {"radio"},
		"runtime: {version: 2}\ntools: {allow_always: [radio]}":     append([]string{"radio"}, DefaultTools...),
		"runtime: {version: 1}\ntools: {allow_always: []}":          DefaultTools,
		"runtime: {version: 2}\ntools: {allow_always: [radio, ls]}": {"radio", "ls"},
	} {
		var got []string
		for _, entry := range mustParse(t, smallest+text).Access.AllowTools {
			got = append(got, entry.Tool)
		}
		same(t, text, got, want)
	}
}

func TestInstructionsStandInForADescription(t *testing.T) {
	w := mustParse(t, `
states:
  a: { triggers: { manual: }, instructions: First., transitions: [{ to: b, description: " " }] }
  b: { instructions: Second., transitions: [{ to: a }, { to: c, description: Written. }] }
  c: { instructions: Third., transitions: [{ to: c }] }`)
	same(t, "only edge", w.State("a").Transitions, []Transition{{To: "b"}})
	same(t, "several", w.State("b").Transitions, []Transition{{To: "a", Description: "First."}, {To: "c", Description: "Written."}})
	same(t, "to itself", w.State("c").Transitions, []Transition{{To: "c", Description: "Third."}})
}

func TestHashAndSnapshot(t *testing.T) {
	w := mustParse(t, `
metadata: { zoom: 2 }
states:
  z:
    metadata: { x: 1 }
    triggers: { manual: { examples: [{ metadata: 12345678901234567890 }] } }
    after: [{ rubric: { instructions: <Short>., metadata: { y: 1 } } }]
  a:`)
	sum := sha256.Sum256([]byte(`{"states":{"a":{},"z":{"after":[{"rubric":{"instructions":"<Short>."}}],"triggers":{"manual":{"examples":[{"metadata":12345678901234567890}]}}}}}`))
	same(t, "hash", w.Hash, fmt.Sprintf("%x", sum[:16]))
	if !strings.HasPrefix(string(w.Snapshot), `{"metadata":{"zoom":2},"states":{"z":{"metadata":{"x":1},`) {
		t.Errorf("snapshot %s", w.Snapshot)
	}
	same(t, "hash of the snapshot", mustParse(t, string(w.Snapshot)).Hash, w.Hash)
	same(t, "hash with BOM and CRLF", mustParse(t, "\uFEFF"+strings.ReplaceAll(smallest, "\n", "\r\n")).Hash, mustParse(t, smallest).Hash)
}

func TestProse(t *testing.T) {
	for prose, want := range map[string]string{
		"\uFEFFOne\r\n<!-- a\r\nnote -->Two<!-- b -->\r\n": "One\nTwo",
		"Open <!-- only":       "Open <!-- only",
		"---\nA rule above":    "---\nA rule above",
		"Text\n---\nmore\n---": "Text\n---\nmore\n---",
	} {
		w, _ := Parse("harbour", smallest, prose)
		same(t, prose, w.Prose, want)
	}
}

func TestValidSlug(t *testing.T) {
	for slug, want := range map[string]bool{"a": true, "7-up-2": true, "": false, "-a": false, "a-": false, "a--b": false, "A": false, "a_b": false, "a/b": false, "aéa": false} {
		same(t, slug, ValidSlug(slug), want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(smallest, "---\na\n---\n<!-- b -->")
	f.Add(everything(f), "")
	f.Add(`{states: {a: {triggers: {m: {requires: [{name: a, type: string, pattern: '^[\w-]\p{L}(?<n>b){2}'}, {name: b, type: date-time, minimum: now, maximum: '2040-01-01T00:00:60Z'}]}}}}}`, "2040-01-01t00:00:00z")
	f.Fuzz(func(t *testing.T, text, prose string) {
		w, findings := Parse("harbour", text, prose)
		if (w == nil) != slices.ContainsFunc(findings, stopsLoading) {
			t.Fatalf("workflow %v with %+v", w, findings)
		}
		for _, d := range findings {
			if d.Code == "" || d.File == "" || d.Message == "" || strings.ContainsAny(d.Message, "\x1b\n") {
				t.Fatalf("bad finding %#v", d)
			}
		}
		if w == nil {
			return
		}
		Mermaid(w)
		for _, state := range w.States {
			if state.Type == "" || slices.ContainsFunc(state.Transitions, func(edge Transition) bool { return w.State(edge.To) == nil }) {
				t.Fatalf("incomplete state %+v", state)
			}
		}
		for _, trigger := range w.Triggers {
			if _, err := value.Object(trigger.Requires.Schema()); err != nil {
				t.Fatal(err)
			}
			for _, param := range trigger.Requires {
				_ = param.Check(prose, CheckEnv{}) // must not panic
			}
		}
	})
}

// BenchmarkParse shows linear growth as an even ns/state.
func BenchmarkParse(b *testing.B) {
	for _, states := range []int{1, 100, 1000} {
		text := smallest
		for i := 1; i < states; i++ {
			text += fmt.Sprintf("    transitions: [{ to: s%d, description: Done. }]\n  s%[1]d:\n    instructions: Work.\n    locks: [v%[1]d]\n    tools: { allow: [{ tool: ls, paths: [a/**] }] }\n", i)
		}
		b.Run(fmt.Sprint(states), func(b *testing.B) {
			for b.Loop() {
				if _, findings := Parse("harbour", text, ""); len(findings) > 0 {
					b.Fatal(findings)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*states), "ns/state")
		})
	}
}
