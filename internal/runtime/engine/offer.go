package engine

import (
	"slices"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An offer is the tools that one kind of caller is shown in one state.
type offer struct {
	specs []*model.Tool
	names []string
	chars int
}

func (o *offer) add(spec *model.Tool) {
	o.specs, o.names = append(o.specs, spec), append(o.names, spec.Name)
	o.chars += len(spec.Name) + len(spec.Description) + len(spec.Parameters)
}

type offerKey struct {
	*role
	state string
}

// An agentOffersKey finds the agent's *agentOffers among the offers.
type agentOffersKey struct{}

// keptOffer makes a value once for all sessions that have the same policy.
func keptOffer[T any](r *run, key any, build func() *T) *T {
	offers := r.rootOffers
	if r.parent != nil || r.starters != nil {
		offers = &r.childOffers
	}
	known, found := offers.Load(key)
	if !found {
		known, _ = offers.LoadOrStore(key, build())
	}
	return known.(*T)
}

// offeredTo returns the tools that a caller may call in its state.
func (r *run) offeredTo(by *caller) *offer {
	return keptOffer(r, offerKey{by.role, by.state.Slug}, func() *offer {
		made := &offer{}
		if by.role == rubricRole {
			made.add(verdictTool)
		}
		for _, t := range r.tools.all {
			if t.spec == nil || r.lookup(by, t.Name) != t || by.authority != policy.Hook && !r.policy.Offers(by.state.Slug, t.Tool) {
				continue
			}
			if by.role == graderRole && t.graderSpec != nil {
				made.add(t.graderSpec)
			} else {
				made.add(t.spec)
			}
		}
		return made
	})
}

// agentOffers are the tool lists of the agent's requests.
type agentOffers struct {
	byState map[string]*offer
	// all has every tool of those lists. It is nil if two of them have the same name.
	all []*model.Tool
}

func (r *run) agentOffers() *agentOffers {
	return keptOffer(r, agentOffersKey{}, func() *agentOffers {
		made := &agentOffers{byState: map[string]*offer{}}
		var moving []*offer
		for _, state := range r.Workflow.States {
			if state.Type == workflow.Human || state.Automated() {
				continue
			}
			made.byState[state.Slug] = r.offeredTo(&caller{role: agentRole, state: state})
			if !state.Terminal() {
				moving = append(moving, made.byState[state.Slug])
			}
		}
		offered := map[*model.Tool]bool{}
		for slug, own := range made.byState {
			// Taking archmax_advance away in a terminal state would cost the cache, although no grant has changed.
			if at := slices.IndexFunc(moving, own.lacksOnlyAdvance); at >= 0 && r.Workflow.State(slug).Terminal() {
				made.byState[slug] = moving[at]
			}
			for _, spec := range own.specs {
				offered[spec] = true
			}
		}
		made.all = r.tools.inOrder(offered)
		return made
	})
}

func (o *offer) lacksOnlyAdvance(other *offer) bool {
	return slices.Equal(o.specs, slices.DeleteFunc(slices.Clone(other.specs), func(spec *model.Tool) bool { return spec.Name == workflow.ToolAdvance }))
}

// inOrder lists some of the tools, or gives nil if two of them have the same name.
func (box *toolbox) inOrder(wanted map[*model.Tool]bool) (specs []*model.Tool) {
	names := map[string]bool{}
	for _, t := range box.all {
		if !wanted[t.spec] {
			continue
		}
		if names[t.Name] {
			return nil
		}
		specs, names[t.Name] = append(specs, t.spec), true
	}
	return specs
}

// agentTools returns the tools of the agent's next request, and all that any of its requests can have. No call runs
// while the session is parked, so the list then stays that of the state which the agent was last told of.
func (r *run) agentTools(by *caller) (now *offer, all []*model.Tool) {
	offers := r.agentOffers()
	if now = offers.byState[r.conversation.told.state]; now != nil {
		return now, offers.all
	}
	return r.offeredTo(by), nil
}
