package release

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
	"github.com/archmax/archmax/internal/testenv/conditions"
)

// A desk is a workflow with conditions everywhere. It may pay at once, in a sub-workflow, after either
// of two decisions, or after their timeouts.
type desk struct {
	dice
	// pool holds the conditions that it draws from, which are few so that one often proves another.
	pool []string
	// lists has the grants and denials, by state and key.
	lists map[[2]string][]object
	rules []object
	// onward is the condition of the transition to the first decision.
	onward []string
}

var deskLists = [][2]string{{"open", "allow"}, {"open", "forbid"}, {"paid", "allow"}, {"late", "allow"}, {"child", "allow"}, {"", "forbid_always"}}

func newDesk(seed uint64) *desk {
	d := &desk{dice: newDice(seed, 0), lists: map[[2]string][]object{}, onward: []string{"true"}}
	draw := conditions.Dice{Rand: d.Rand}
	base := draw.Condition()
	d.pool = []string{base, base, "!(" + base + ")", "!(" + base + ")", draw.Comparison(), draw.Condition()}
	for _, list := range deskLists {
		if list[1] == "allow" && !d.oneIn(3) || d.oneIn(4) {
			d.lists[list] = append(upTo(d.dice, d.IntN(2), func() object { return d.entry(list) }), d.entry(list))
		}
	}
	d.rules = []object{d.rule(), d.rule()}
	return d
}

func (d *desk) when() []string {
	return append(upTo(d.dice, d.IntN(2), func() string { return pick(d.dice, d.pool...) }), pick(d.dice, d.pool...))
}

func (d *desk) entry(list [2]string) object {
	entry := object{"tool": "pay", "when": d.when()}
	if d.oneIn(8) {
		entry["args"] = object{"m": "2*"}
	}
	if list[1] == "allow" && d.oneIn(2) {
		entry["ask"] = object{"when": d.when(), "quorum": 1 + d.IntN(2)}
	}
	return entry
}

func (d *desk) rule() object {
	first, second := object{"state": "first", "edge": "approve"}, object{"state": "second", "edge": "approve"}
	rule := pick(d.dice, object{"never": true}, object{"onlyIn": "paid"}, object{"asked": true}, object{"require": d.when()},
		object{"onlyAfter": first}, object{"onlyAfter": []object{first, second}})
	if rule["tool"] = "pay"; rule["require"] == nil || d.oneIn(2) {
		rule["when"] = d.when()
	}
	return rule
}

func (d *desk) files() files {
	tools := func(state string, more ...object) object {
		return object{"allow": append(more, d.lists[[2]string{state, "allow"}]...), "forbid": append([]object{}, d.lists[[2]string{state, "forbid"}]...)}
	}
	human := func(timeoutTo string) object {
		return object{
			"type": "human", "instructions": "Pay?", "timeout": object{"after": "1h", "to": timeoutTo},
			"transitions": []object{{"to": "paid", "type": "approve", "description": "Pay"}},
		}
	}
	idle, start := object{"tool": "ls"}, object{"manual": nil}
	facts := object{"first": object{"from": "look", "once": true}, "last": object{"from": "look"}}
	top := object{"facts": facts, "tools": object{"allow_always": []string{"look"}, "forbid_always": append([]object{}, d.lists[deskLists[5]]...)}, "states": object{
		"open":  object{"triggers": start, "tools": tools("open", object{"tool": "archmax_workflow_aide"}), "transitions": []object{{"to": "first", "description": "Ask", "when": d.onward}}},
		"first": human("second"), "second": human("late"),
		"paid": object{"tools": tools("paid", idle)}, "late": object{"tools": tools("late", idle)},
	}}
	aide := object{"facts": facts, "tools": object{"allow_always": []string{"look"}}, "states": object{"child": object{"triggers": start, "tools": tools("child", idle)}}}
	return files{
		"workflows/top/workflow.yaml": string(value.JSON(top)), "workflows/aide/workflow.yaml": string(value.JSON(aide)),
		"workflows/top/invariants.yaml": string(value.JSON(d.rules)),
	}
}

// approvedAt is the trail of a session in which one human state, or none, has approved.
type approvedAt string

func (a approvedAt) Decided(state, _ string) (string, int) {
	if state == string(a) {
		return "approve", 0
	}
	return "", 0
}

// rulings has the real policy judge the same calls in any version, at the end of each path. keep chooses the invariants.
func rulings(t *testing.T, version files, keep func([]workflow.Invariant) []workflow.Invariant) (all []policy.Ruling, calls []policy.Call) {
	top, findings := workflow.Load(version.fs(), "top")
	aide, more := workflow.Load(version.fs(), "aide")
	if top == nil || aide == nil {
		t.Fatal(findings, more)
	}
	top.Invariants = keep(top.Invariants)
	parent, child, draw := policy.New(top, policy.Host{}), policy.New(aide, policy.Host{}), conditions.Dice{Rand: newDice(1, 2).Rand}
	for range 30 {
		for _, end := range [][2]string{{"open"}, {"child"}, {"late"}, {"paid", "first"}, {"paid", "second"}} {
			p := parent.Following(approvedAt(end[1]))
			if end[0] == "child" {
				p = child.Under(p, "open", draw.Values())
			}
			call := policy.Call{State: end[0], Caller: policy.Agent, Tool: policy.Tool{Name: "pay"}, Args: draw.Values(), Variables: draw.Values()}
			all, calls = append(all, p.Judge(call)), append(calls, call)
		}
	}
	return all, calls
}

func TestARuleThatIsProvedNeverBlocksACall(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range uint64(250) {
		d := newDesk(seed)
		version := d.files()
		for i, finding := range must(Verify(version.fs(), "top", nil, Host{})).Invariants {
			all, calls := rulings(t, version, func(rules []workflow.Invariant) []workflow.Invariant { return rules[i : i+1] })
			blocked := slices.IndexFunc(all, func(r policy.Ruling) bool { return strings.HasPrefix(r.Rule, "invariant.") })
			if blocked >= 0 && finding.Holds {
				t.Fatalf("seed %d: %s is proved, yet blocks %s\n%v", seed, finding.Text, value.JSON(calls[blocked]), version)
			}
			if finding.Holds && slices.ContainsFunc(all, func(r policy.Ruling) bool { return r.Allowed || r.Ask != nil }) {
				for key := range d.rules[i] {
					seen["proved with "+key]++
				}
			} else if blocked >= 0 {
				seen[all[blocked].Rule]++
			}
		}
	}
	wantSeen(t, seen, "proved with never", "proved with onlyIn", "proved with onlyAfter", "proved with require", "proved with asked",
		policy.RuleNever, policy.RuleOnlyIn, policy.RuleOnlyAfter, policy.RuleRequire, policy.RuleAsked)
}

// edit changes one rule, entry or condition.
func (d *desk) edit() {
	list := pick(d.dice, deskLists...)
	entries, rule := d.lists[list], pick(d.dice, d.rules...)
	switch kind := d.IntN(10); {
	case kind == 0:
		d.rules[0] = d.rule()
	case kind == 1 && rule["require"] != nil:
		rule["require"] = d.when()
	case kind <= 2:
		rule["when"] = d.when()
	case kind == 3 || len(entries) == 0:
		d.lists[list] = append([]object{d.entry(list)}, entries...)
	case kind <= 6 && list[1] == "allow":
		entries[0]["ask"] = object{"when": d.when(), "quorum": 1 + d.IntN(2)}
	default:
		entries[0]["when"] = d.when()
	}
}

// ease ranks a ruling by how little stands between the call and its running.
func ease(r policy.Ruling) int {
	switch {
	case r.Allowed:
		return 3
	case r.Ask != nil:
		return 3 - r.Ask.Quorum
	}
	return 0
}

func TestWithoutAWideningNoCallHasItEasier(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range uint64(300) {
		d := newDesk(seed)
		before := d.files()
		d.edit()
		after := d.files()
		was, calls := rulings(t, before, slices.Clone)
		is, _ := rulings(t, after, slices.Clone)
		for range 2 { // there and back
			diff := must(Compare(before.fs(), after.fs(), Host{}))
			changes := map[string]bool{}
			for i := range calls {
				if !diff.Widens && ease(is[i]) > ease(was[i]) {
					t.Fatalf("seed %d: %s goes from %+v to %+v, with only %+v\n%v\n%v", seed, value.JSON(calls[i]), was[i], is[i], diff, before, after)
				}
				changes[fmt.Sprintf("widens: %v, %d to %d", diff.Widens, ease(was[i]), ease(is[i]))] = true
			}
			for change := range changes {
				seen[change]++
			}
			before, after, was, is = after, before, is, was
		}
	}
	wantSeen(t, seen, "widens: true, 0 to 3", "widens: true, 0 to 2", "widens: true, 1 to 2", "widens: false, 3 to 0", "widens: false, 3 to 2")
}
