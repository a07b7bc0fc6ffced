package policy_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

var comparedGlobs = []string{
	"**", "*", "a", "", "a*", "a/*", "/a/*", "a/**", "a/b", "a/b*", "a/*/b", "a/b/**", "**/b", "a?", "a[^b]b", "!a/**", "{a,b}/b", "a/{b,b/b}",
	"${{v}}", "a/${{v}}", "a${{v}}", "${{v}}/**", "a/.${{v}}/b",
}

// comparedEntries gives guarded entries of a tool, as YAML.
func comparedEntries(tool string) []string {
	entries := []string{fmt.Sprintf("{ tool: %q }", tool)}
	for _, g := range comparedGlobs {
		for _, guard := range []string{"paths: %q", "paths: [%q, 'b/${{v}}']", "args: { file_path: %q }", "args: { to: %q }"} {
			entries = append(entries, fmt.Sprintf("{ tool: %q, "+guard+" }", tool, g))
		}
	}
	return entries
}

func comparedCalls() (calls []policy.Call) {
	for _, text := range []any{nil, "", "a", "b", "ab", "/a", "a/", "a/b", "a//b", "/a/b", "a/bb", "a/b/b", "b/b", "b/../a/b", "scratchpad/b"} {
		for _, variables := range []map[string]any{nil, {"v": ""}, {"v": "b"}, {"v": "/b"}} {
			for _, arg := range []string{"file_path", "to"} {
				calls = append(calls, policy.Call{State: "stage", Caller: policy.Agent, Tool: tool("send"), Args: map[string]any{arg: text}, Variables: variables})
			}
		}
	}
	return calls
}

// Each entry is tried on each call, and then every pair of entries is compared.
func TestAnEntryIsWithinAnotherOnlyIfItsCallsAre(t *testing.T) {
	calls := comparedCalls()
	for _, denials := range []bool{false, true} {
		texts, list, within := comparedEntries("send"), "allow: [%s]", policy.GrantWithin
		if denials {
			texts, list, within = append(texts, comparedEntries("*")...), "allow: [send], forbid: [%s]", policy.DenialGlobsWithin
		}
		entries, matched := make([]workflow.ToolEntry, len(texts)), make([][]bool, len(texts))
		for i, text := range texts {
			w := parse(t, "show", machine("", "tools: { "+fmt.Sprintf(list, text)+" }"))
			written, p := append(w.State("stage").Access.AllowTools, w.State("stage").Access.ForbidTools...), policy.New(w, theatre)
			entries[i] = written[len(written)-1]
			for _, call := range calls {
				matched[i] = append(matched[i], p.Decide(call).Allowed != denials)
			}
		}
		shown := 0
		for i := range texts {
			for j := range texts {
				if !within(entries[i], entries[j]) {
					continue
				}
				shown++
				for k, call := range calls {
					if matched[i][k] && !matched[j][k] {
						t.Fatalf("%s is taken to be within %s, but only it matches %+v", texts[i], texts[j], call)
					}
				}
			}
		}
		if shown < 3*len(texts) {
			t.Errorf("only %d pairs of %d entries are within each other", shown, len(texts))
		}
	}
}

func TestAGrantIsClosedToAnInvariantOnlyIfNoCallMeetsBoth(t *testing.T) {
	calls, closed := comparedCalls(), 0
	for _, text := range comparedEntries("send") {
		w := parse(t, "show", machine("", "tools: { allow: ["+text+"] }"))
		for _, g := range []string{"a", "a/**", "a/b", "/a/b/**", "b/**", "ab*", "**/b"} {
			w.Invariants = []workflow.Invariant{{Tool: "send", Paths: []string{g}, Never: true}}
			p := policy.New(w, theatre)
			if slices.Collect(p.Openings("stage", policy.NewInvariant(w.Invariants[0]), tool)) != nil {
				continue
			}
			closed++
			for _, call := range calls {
				if p.Decide(call).Rule == policy.RuleNever {
					t.Fatalf("%s is taken to keep out of %s, but allows %+v", text, g, call)
				}
			}
		}
	}
	if closed < 50 {
		t.Errorf("only %d grants are closed", closed)
	}
}
