package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/model"
	"github.com/archmax/archmax/internal/policy"
	"github.com/archmax/archmax/internal/workflow"
)

// A lane says what a call waits for within its batch.
type lane int

const (
	concurrentLane lane = iota
	orderedLane
	controlLane
)

// A tool is anything that can be called, built in or the host's.
type tool struct {
	policy.Tool
	spec *model.Tool
	lane lane
	// acts means that it may change something outside the journal.
	acts bool
	// bounded means that it limits its own output, which is then never offloaded.
	bounded bool
	run     func(context.Context, *run, *call) result
}

// A toolbox is every tool of a workflow, in the order they are offered.
type toolbox struct {
	all []*tool
	// byName has several tools for a name that several connections serve.
	byName map[string][]*tool
}

func newToolbox(host []Tool) *toolbox {
	box := &toolbox{all: slices.Concat(fileTools(), []*tool{todosTool}, controlTools()), byName: map[string][]*tool{}}
	for _, own := range host {
		box.all = append(box.all, hostTool(own))
	}
	for _, t := range box.all {
		box.byName[t.Name] = append(box.byName[t.Name], t)
	}
	return box
}

// lookup resolves a name as a model wrote it, which may lack its collection.
func (r *run) lookup(state *workflow.State, name string) *tool {
	if name == "eval" || name == "task" {
		// Models try these from habit, and governance has a better answer than "no such tool".
		return &tool{Tool: policy.Tool{Name: name}, lane: orderedLane}
	}
	if r.tools.byName[name] == nil {
		var matches []string
		for full := range r.tools.byName {
			if strings.HasSuffix(full, "__"+name) {
				matches = append(matches, full)
			}
		}
		if len(matches) != 1 {
			return nil
		}
		name = matches[0]
	}
	candidates := r.tools.byName[name]
	granted := slices.IndexFunc(candidates, func(t *tool) bool { return r.policy.Offers(state.Slug, t.Tool) })
	return candidates[max(0, granted)]
}

// An offer is the tools that a model is shown in one state.
type offer struct {
	specs []*model.Tool
	names []string
	chars int
}

func (r *run) offered(state *workflow.State) *offer {
	if known, ok := r.offers.Load(state.Slug); ok {
		return known.(*offer)
	}
	made := &offer{}
	for _, t := range r.tools.all {
		if r.policy.Offers(state.Slug, t.Tool) && r.lookup(state, t.Name) == t {
			made.specs, made.names = append(made.specs, t.spec), append(made.names, t.Name)
			made.chars += len(t.Name) + len(t.spec.Description) + len(t.spec.Parameters)
		}
	}
	r.offers.Store(state.Slug, made)
	return made
}
