package editor

import (
	"cmp"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Graph is what it takes to draw a workflow and to start it.
type Graph struct {
	Title    string         `json:"title,omitempty"`
	Disabled bool           `json:"disabled,omitempty"`
	States   []GraphState   `json:"states" nullable:"false"`
	Triggers []GraphTrigger `json:"triggers" nullable:"false"`

	Facts      []GraphFact     `json:"facts,omitempty" nullable:"false"`
	ToolRules  []GraphToolRule `json:"toolRules,omitempty" nullable:"false" doc:"Those that hold in every state."`
	Invariants []string        `json:"invariants,omitempty" nullable:"false" doc:"Each rule of invariants.yaml, in words."`
}

// A GraphState without transitions is terminal.
type GraphState struct {
	Slug         string      `json:"slug"`
	Type         string      `json:"type" enum:"agent,human,grader,code"`
	Title        string      `json:"title,omitempty"`
	Summary      string      `json:"summary,omitempty"`
	Instructions string      `json:"instructions,omitempty"`
	Script       string      `json:"script,omitempty"`
	Transitions  []GraphEdge `json:"transitions" nullable:"false"`
	OnError      string      `json:"onError,omitempty"`
	Tools        []string    `json:"tools,omitempty" nullable:"false" doc:"Those that the state itself grants."`
	Inherited    []string    `json:"inherited,omitempty" nullable:"false" doc:"The other tools that it has, which the workflow grants to every state."`
	Delegates    []string    `json:"delegates,omitempty" nullable:"false" doc:"The workflows that it grants as tools."`
	Hooks        int         `json:"hooks,omitempty"`
	Position     *[2]float64 `json:"position,omitempty" doc:"Where it was dragged to, from metadata.positions."`

	ToolRules []GraphToolRule `json:"toolRules,omitempty" nullable:"false"`
	Facts     []string        `json:"facts,omitempty" nullable:"false" doc:"The facts that its own tools set."`
	Quorum    int             `json:"quorum,omitempty"`
	Timeout   *GraphTimeout   `json:"timeout,omitempty"`
}

// A GraphEdge is a transition.
type GraphEdge struct {
	To          string           `json:"to"`
	Description string           `json:"description,omitempty"`
	Type        string           `json:"type,omitempty"`
	When        []GraphCondition `json:"when,omitempty" nullable:"false"`
}

// A GraphTrigger starts a session in its State.
type GraphTrigger struct {
	ID       string       `json:"id"`
	State    string       `json:"state"`
	Type     string       `json:"type,omitempty"`
	Cron     string       `json:"cron,omitempty"`
	Guard    string       `json:"guard,omitempty" doc:"The connection that checks who calls a webhook."`
	Served   bool         `json:"served" doc:"The server fires it, so it can be listened to."`
	Requires []GraphInput `json:"requires" nullable:"false"`
}

// A GraphInput is a variable that each firing must supply.
type GraphInput struct {
	Name        string   `json:"name"`
	Type        string   `json:"type,omitempty"`
	Description string   `json:"description,omitempty"`
	Enum        []string `json:"enum,omitempty" nullable:"false"`
	Accept      []string `json:"accept,omitempty" nullable:"false"`
}

func graphOf(doc *workflow.Document) *Graph {
	w := doc.Partial
	if w == nil {
		return nil
	}
	g := &Graph{Title: w.Title, Disabled: w.Disabled, States: []GraphState{}, Triggers: []GraphTrigger{}}
	g.Facts, g.ToolRules = graphFacts(w), graphToolRules(w.Access)
	for _, rule := range w.Invariants {
		g.Invariants = append(g.Invariants, rule.String())
	}
	positions := positionsIn(doc.Field(nil, "metadata", "positions"))
	rules := policy.New(w, policy.Host{})
	for _, state := range w.States {
		drawn := graphState(w, rules, state)
		drawn.Position = positions[state.Slug]
		g.States = append(g.States, drawn)
	}
	for _, t := range w.Triggers {
		declared := triggers.Read(t)
		drawn := GraphTrigger{ID: t.ID, State: t.State, Type: declared.Type, Cron: declared.Cron, Guard: t.Connection, Served: declared.Type != "" && declared.Reason == "", Requires: []GraphInput{}}
		for _, p := range t.Requires {
			drawn.Requires = append(drawn.Requires, GraphInput{p.Name, p.Type, p.Description, p.Rules.Enum, p.Rules.Accept})
		}
		g.Triggers = append(g.Triggers, drawn)
	}
	return g
}

// graphState draws a state whose type is malformed, as it is while someone types it, as an agent state.
func graphState(w *workflow.Workflow, rules *policy.Policy, s *workflow.State) GraphState {
	drawn := GraphState{
		Slug: s.Slug, Type: string(cmp.Or(s.Type, workflow.Agent)), Title: s.Title, Summary: s.Summary, Instructions: s.Instructions, Script: s.Script,
		OnError: s.OnError, Hooks: len(s.Before) + len(s.After), Transitions: []GraphEdge{},
		ToolRules: graphToolRules(s.Access), Facts: factsSetIn(w, s), Quorum: s.Quorum, Timeout: graphTimeout(s.Timeout),
	}
	for _, t := range s.Transitions {
		if target := w.State(t.To); target != nil && target.Instructions == t.Description {
			t.Description = "" // it stands in for one that was not written
		}
		drawn.Transitions = append(drawn.Transitions, GraphEdge{To: t.To, Description: t.Description, Type: t.Type, When: graphConditions(t.When())})
	}
	seen := map[string]bool{}
	for _, grant := range s.Access.AllowTools {
		switch target, delegates := workflow.DelegationTarget(grant.Tool); {
		case seen[grant.Tool]:
		case delegates:
			drawn.Delegates = append(drawn.Delegates, target)
		default:
			drawn.Tools = append(drawn.Tools, grant.Tool)
		}
		seen[grant.Tool] = true
	}
	for _, grant := range w.Access.AllowTools {
		tool := policy.Granted(grant)
		denied := rules.DeniesTool(s.Slug, tool) != "" || rules.DeniesReading(s.Slug, tool) != ""
		if !seen[grant.Tool] && s.Type != workflow.Human && !s.Type.Withholds(grant.Tool) && !denied {
			drawn.Inherited = append(drawn.Inherited, grant.Tool)
		}
		seen[grant.Tool] = true
	}
	return drawn
}

// positionsIn skips what is not [x, y], since metadata is free in form.
func positionsIn(field *yamldoc.Field) map[string]*[2]float64 {
	positions := map[string]*[2]float64{}
	if !field.Is(yamldoc.Mapping) {
		return positions
	}
	for _, entry := range field.Node.Entries {
		var at []float64
		if value.Unmarshal(entry.Value.AppendJSON(nil), &at) == nil && len(at) == 2 {
			positions[entry.Key] = (*[2]float64)(at)
		}
	}
	return positions
}
