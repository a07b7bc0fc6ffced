package release

import (
	"fmt"
	"slices"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

var (
	someGlobs = []string{"**", "*", "out/**", "/out/*", "out/a", "out/a*", "out/*/b", "out/a/**", "o*", "out", "", "!out/**", "{out,vault}/a", "out/${{v}}", "${{v}}", "${{v}}/**", "${{w}}"}
	someTexts = []string{"out", "out/a", "/out/a", "out/ab", "out/a/b", "out//b", "o", "", "vault/a", "vault/b", "skills/tax/SKILL.md", "scratchpad/a"}
)

func (d dice) globs() []string {
	return append(upTo(d, 1, func() string { return pick(d, someGlobs...) }), pick(d, someGlobs...))
}

func (d dice) guardedEntry(string) any {
	entry := object{"tool": pick(d, "pay", "write_file", "read_file")}
	if d.oneIn(2) {
		entry["paths"] = d.globs()
	}
	if d.oneIn(2) {
		entry["args"] = object{pick(d, "to", "file_path"): d.globs()}
	}
	if d.oneIn(5) {
		entry["connection"] = pick(d, "eu", "us")
	}
	return entry
}

// mutate edits one thing that bears on calls in the workflow top.
func (d dice) mutate(w world) {
	owner, suffix := w.specs["top"], "_always"
	if !d.oneIn(3) {
		owner, suffix = w.state("top", pick(d, "a", "c")), ""
	}
	key, tools := pick(d, "allow", "forbid")+suffix, owner["tools"].(object)
	entries, _ := tools[key].([]any)
	switch kind := d.IntN(10); {
	case kind == 0:
		w.rules["top"][0] = d.rule()
	case kind <= 2:
		block := pick(d, "mounts", "mounts", "skills")
		owner[block] = d.access(object{}, suffix, 0, func() any { return nil })[block]
	case kind == 3 || len(entries) == 0:
		tools[key] = append(entries, d.guardedEntry(""))
	case kind == 4:
		tools[key] = entries[1:]
	default:
		entry := pick(d, entries...).(object)
		if globs, _ := entry["paths"].([]string); kind == 5 && globs != nil {
			entry["paths"] = append(globs, pick(d, "${{v}}", "out/${{w}}"))
		} else if kind == 6 && key == "forbid"+suffix {
			entry["tool"] = "*"
		} else if kind == 6 {
			entry["connection"] = pick(d, "", "eu")
		} else if kind <= 7 {
			entry["paths"] = d.globs()
		} else {
			entry["args"] = object{"to": d.globs()}
		}
	}
}

type decided struct {
	edge  string
	calls int
}

func (d decided) Decided(string, string) (string, int) { return d.edge, d.calls }

// allowed decides the same calls in any version: in top, and in a child of it that grants all.
func allowed(t *testing.T, version files) (calls []policy.Call, verdicts []bool) {
	host := policy.Host{
		Mounts: []policy.Mount{{Name: "skills"}, {Name: "vault", Governed: true, Writable: true}},
		Skills: []policy.Skill{{Slug: "tax", Dir: "skills/tax"}},
	}
	w, findings := workflow.Load(version.fs(), "top")
	open, _ := workflow.Parse("child", `{ tools: { allow_always: [pay, write_file, read_file] }, skills: { allow_always: [tax] },
mounts: { allow_always: [{ mount: vault, access: read_write }] }, states: { a: { triggers: { manual: } } } }`, "")
	if w == nil {
		t.Fatal(findings)
	}
	top, child, d := policy.New(w, host), policy.New(open, host), newDice(1, 2)
	for range 250 {
		call := policy.Call{
			State: pick(d, "a", "c"), Caller: pick(d, policy.Agent, policy.Agent, policy.Script, policy.Hook),
			Tool:      pick(d, policy.Builtin("write_file"), policy.Builtin("read_file"), policy.Tool{Name: "pay", Connection: pick(d, "", "eu", "us")}),
			Args:      object{"file_path": pick(d, someTexts...), pick(d, "to", "to", "to", "other"): pick(d, someTexts...)},
			Variables: pick(d, nil, object{"v": "a"}, object{"v": "out", "w": "o"}, object{"v": ""}),
		}
		p := top.Following(decided{pick(d, "", "approve", "approve"), d.IntN(3)})
		if d.oneIn(5) {
			p = child.Under(p, call.State, call.Variables)
		}
		calls, verdicts = append(calls, call), append(verdicts, p.Decide(call).Allowed)
	}
	return calls, verdicts
}

func TestWithoutAWideningNoBlockedCallIsAllowed(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range uint64(350) {
		d := newDice(seed, 0)
		w := d.world(d.guardedEntry)
		w.specs = map[string]object{"top": w.specs["top"]}
		w.specs["top"]["states"] = object{"a": w.state("top", "a"), "c": w.state("top", "c")}
		for _, name := range []string{"a", "c"} { // the graph plays no part, and is slow to parse
			delete(w.state("top", name), "transitions")
			delete(w.state("top", name), "on_error")
		}
		if d.oneIn(2) { // hooks then have the mount in both versions, and only the states differ
			w.specs["top"]["states"].(object)["e"] = object{"mounts": object{"allow": []object{{"mount": "vault", "access": "read_write"}}}}
		}
		versions := []files{w.files(), nil}
		d.mutate(w)
		versions[1] = w.files()
		calls, was := allowed(t, versions[0])
		_, is := allowed(t, versions[1])
		for range 2 { // there and back
			diff := must(Compare(versions[0].fs(), versions[1].fs(), Host{}))
			for i, call := range calls {
				if !diff.Widens && !was[i] && is[i] {
					const file = "workflows/top/workflow.yaml"
					t.Fatalf("seed %d: %s is newly allowed, with only %+v\n%s\n%s", seed, value.JSON(call), diff, versions[0][file], versions[1][file])
				}
			}
			seen[fmt.Sprintf("widens: %v, a verdict differs: %v", diff.Widens, !slices.Equal(was, is))]++
			versions[0], versions[1], was, is = versions[1], versions[0], is, was
		}
	}
	wantSeen(t, seen, "widens: true, a verdict differs: true", "widens: false, a verdict differs: true")
}
