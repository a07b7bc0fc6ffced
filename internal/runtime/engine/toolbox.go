package engine

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A lane says how a call is ordered among the other calls of its batch.
type lane int

const (
	concurrentLane lane = iota
	orderedLane
	controlLane
)

// A tool is anything that can be called, built in or the host's.
type tool struct {
	policy.Tool
	// spec is what a model is shown, or nil if the tool is never offered.
	// graderSpec, if set, replaces it for a grader.
	spec, graderSpec *model.Tool
	lane             lane
	// changes means that the tool may change something besides the journal. A scratchpad file counts.
	changes bool
	// host means that it is not built in.
	host bool
	// idempotent means that it changes something, and does so once for each idempotency key.
	idempotent bool
	// bounded means that it limits its own output, which is then offloaded only for a small window.
	bounded bool
	// files means that it is one of the built-in file tools.
	files bool
	// evaluates means that it runs the agent's JavaScript.
	evaluates bool
	delegate  *delegate
	run       func(context.Context, *run, *call) result
}

// A toolbox is every tool of a workflow, in the order they are offered.
type toolbox struct {
	all []*tool
	// byName has several tools for a name that several connections serve.
	byName map[string][]*tool
}

// builtinTools are shared by all workflows, since writing their schemas takes as long as reading a small workflow.
var builtinTools = sync.OnceValue(func() []*tool {
	return slices.Concat(fileTools(), []*tool{todosTool}, scriptTools(), controlTools())
})

func newToolbox(delegates []*tool, host []Tool) *toolbox {
	box := &toolbox{all: slices.Concat(builtinTools(), delegates), byName: map[string][]*tool{}}
	for _, own := range host {
		box.all = append(box.all, hostTool(own))
	}
	for _, t := range box.all {
		box.byName[t.Name] = append(box.byName[t.Name], t)
	}
	return box
}

// onlyReads reports whether there are tools of a name, and none of them changes anything.
func (box *toolbox) onlyReads(name string) bool {
	return box.byName[name] != nil && !slices.ContainsFunc(box.byName[name], func(t *tool) bool { return t.changes })
}

// fullName returns the one tool that is called <collection>__<name>, or else name.
func (box *toolbox) fullName(name string) string {
	if box.byName[name] != nil {
		return name
	}
	var matches []string
	for full := range box.byName {
		if strings.HasSuffix(full, "__"+name) {
			matches = append(matches, full)
		}
	}
	if len(matches) == 1 {
		return matches[0]
	}
	return name
}

// mayName reports whether a tool exists at all for this kind of caller.
// Governance decides the rest.
func (by *caller) mayName(t *tool) bool {
	switch by.role {
	case rubricRole:
		return slices.Contains(rubricTools, t.Name)
	case hookRole, agentScriptRole:
		return t.lane != controlLane && !t.evaluates
	}
	return true
}

// lookup resolves a name as it was written, or gives nil.
func (r *run) lookup(by *caller, name string) *tool {
	candidates := r.tools.byName[r.tools.fullName(name)]
	if len(candidates) > 0 {
		granted := slices.IndexFunc(candidates, func(t *tool) bool { return r.policy.Offers(by.state.Slug, t.Tool) })
		if t := candidates[max(0, granted)]; by.mayName(t) {
			return t
		}
		return nil
	}
	if _, delegation := workflow.DelegationTarget(name); by.authority == policy.Agent && (delegation || name == "eval" || name == "task") {
		// Models often try these names, and the policy has a more helpful answer than "no such tool".
		return &tool{Tool: policy.Tool{Name: name}, lane: orderedLane, run: func(context.Context, *run, *call) result {
			return failed("Error: '%s' is not a tool.", name)
		}}
	}
	return nil
}
