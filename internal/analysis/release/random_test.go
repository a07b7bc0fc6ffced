package release

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
)

type object = map[string]any

// dice draw the parts of a random workspace.
type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func upTo[T any](d dice, most int, draw func() T) []T {
	drawn := make([]T, d.IntN(most+1))
	for i := range drawn {
		drawn[i] = draw()
	}
	return drawn
}

var (
	slugs      = []string{"top", "aide", "clerk"}
	stateNames = []string{"a", "b", "c", "d", "e"}
	hostTools  = []string{"pay", "wipe", "wire"}
)

// A rule is an invariant as the tests know it, apart from the product's parser.
type rule struct {
	Tool      string            `json:"tool,omitempty"`
	Paths     string            `json:"paths,omitempty"`
	Mount     string            `json:"mount,omitempty"`
	Never     bool              `json:"never,omitempty"`
	OnlyIn    []string          `json:"onlyIn,omitempty"`
	OnlyAfter map[string]string `json:"onlyAfter,omitempty"`
	MaxCalls  int               `json:"maxCalls,omitempty"`
}

func (d dice) rule() rule {
	r := pick(d, rule{Tool: "pay"}, rule{Tool: "pay"}, rule{Tool: "wi*"}, rule{Mount: "vault"}, rule{Tool: "write_file", Paths: "out/**"})
	kind := d.IntN(8)
	if r.Never = kind == 0; kind == 1 || kind == 2 {
		r.OnlyIn = []string{pick(d, stateNames...), pick(d, stateNames...)}
	}
	if kind >= 2 {
		r.OnlyAfter = map[string]string{"state": pick(d, "b", "b", "b", "d"), "edge": "approve"}
		if r.Mount == "" {
			r.MaxCalls = d.IntN(3)
		}
	}
	return r
}

// A world is three workflows, each of which may call those after it.
type world struct {
	specs map[string]object
	rules map[string][]rule
}

func (w world) state(slug, name string) object {
	return w.specs[slug]["states"].(object)[name].(object)
}

// world takes what draws a grant or a denial of a workflow.
func (d dice) world(entry func(slug string) any) world {
	w := world{specs: map[string]object{}, rules: map[string][]rule{}}
	for _, slug := range slugs {
		states := object{}
		for i, name := range stateNames {
			states[name] = d.state(i, func() any { return entry(slug) })
		}
		states["a"].(object)["triggers"] = object{"manual": nil}
		shared := 1
		if w.rules[slug] = upTo(d, 1, d.rule); slug == "top" {
			w.rules[slug] = append(w.rules[slug], d.rule(), d.rule())
		} else {
			shared = 8 // a child can do much, so that its caller's rules are what stops it
		}
		w.specs[slug] = d.access(object{"states": states}, "_always", shared, func() any { return entry(slug) })
	}
	return w
}

func (d dice) state(index int, entry func() any) object {
	next, other := stateNames[(index+1)%len(stateNames)], stateNames[(index+2+d.IntN(3))%len(stateNames)]
	state := object{"instructions": "Work.", "transitions": []object{{"to": next, "type": "approve", "description": "On"}}}
	human := index == 1 || index == 3 && d.oneIn(2)
	if human && !d.oneIn(4) {
		other = "a" // so that many an approval does guard what follows it
	}
	if human || d.oneIn(5) {
		state["transitions"] = append(state["transitions"].([]object), object{"to": other, "type": "reject", "description": "Off"})
	}
	switch kind := d.IntN(10); {
	case human:
		state["type"] = "human"
		return state
	case kind == 0:
		state["type"] = "grader"
	case kind == 1:
		state["type"], state["script"] = "code", "scripts/"+next+".js"
	case kind == 2:
		state[pick(d, "before", "after")] = object{"script": "hooks/meddle.js"}
	}
	if d.oneIn(3) {
		state["on_error"], state["budget"] = pick(d, stateNames...), object{"maxTurns": 1}
	}
	return d.access(state, "", min(2+2*index, 6), entry)
}

func (d dice) access(owner object, suffix string, most int, entry func() any) object {
	tools, mounts, skills := object{"allow" + suffix: upTo(d, most, entry)}, object{}, object{}
	if d.oneIn(4) {
		tools["forbid"+suffix] = upTo(d, 2, entry)
	}
	if d.oneIn(3) {
		mounts[pick(d, "allow", "allow", "allow", "forbid")+suffix] = []string{"vault"}
	} else if d.oneIn(3) {
		mounts["allow"+suffix] = []object{{"mount": "vault", "access": pick(d, "read", "read_write", "read_write")}}
	}
	if d.oneIn(3) {
		skills[pick(d, "allow", "allow", "forbid")+suffix] = []string{"tax"}
	}
	owner["tools"], owner["mounts"], owner["skills"] = tools, mounts, skills
	return owner
}

// toolsOf gives those that a workflow may be granted.
func toolsOf(slug string) []string {
	tools := append(slices.Clone(hostTools), "pay", "write_file", "archmax_eval")
	for _, child := range slugs[slices.Index(slugs, slug)+1:] {
		tools = append(tools, "archmax_workflow_"+child)
	}
	return tools
}

// meddling is JavaScript that tries each kind of call, all at once.
const meddling = `await Promise.allSettled([["pay", {}], ["pay", {}], ["wipe", {}], ["writeFile", { file_path: "vault/" + Math.random(), content: "" }], ["archmaxWorkflowClerk", {}]]
	.map(async ([name, args]) => tools[name](args)));`

func (w world) files() files {
	all := files{"skills/tax/SKILL.md": treasury["skills/tax/SKILL.md"]}
	for slug, written := range w.specs {
		dir := "workflows/" + slug + "/"
		all[dir+"workflow.yaml"], all[dir+"invariants.yaml"] = string(value.JSON(written)), string(value.JSON(w.rules[slug]))
		all[dir+"hooks/meddle.js"] = "export default async function () { " + meddling + " return ok() }"
		for _, next := range stateNames {
			all[dir+"scripts/"+next+".js"] = fmt.Sprintf("export default async function ({ tools }) { %s await tools.archmaxAdvance({ to: %q, reason: 'Done' }) }", meddling, next)
		}
	}
	return all
}
