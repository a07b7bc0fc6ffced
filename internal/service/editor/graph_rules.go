package editor

import (
	"slices"

	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A GraphCondition is one item of a when.
type GraphCondition struct {
	That string `json:"that"`
	Else string `json:"else,omitempty" doc:"What the model is told if it does not hold."`
}

// A GraphToolRule is a grant or a denial that has conditions, or a grant that asks a person.
type GraphToolRule struct {
	Tool   string           `json:"tool"`
	Denies bool             `json:"denies,omitempty"`
	When   []GraphCondition `json:"when,omitempty" nullable:"false"`
	Ask    *GraphAsk        `json:"ask,omitempty"`
}

// A GraphAsk makes a call wait for a person.
type GraphAsk struct {
	When      []GraphCondition `json:"when,omitempty" nullable:"false" doc:"Absent if every call is asked about."`
	Approvers []string         `json:"approvers,omitempty" nullable:"false"`
	Quorum    int              `json:"quorum,omitempty"`
	NotBy     []string         `json:"notBy,omitempty" nullable:"false"`
	Timeout   string           `json:"timeout,omitempty" doc:"A duration such as 24h, after which the call is rejected."`
}

// A GraphTimeout is where a human state leads if nobody decides in time.
type GraphTimeout struct {
	After string `json:"after" doc:"A duration such as 24h."`
	To    string `json:"to"`
}

// A GraphFact is a tool's result that the runtime keeps for conditions.
type GraphFact struct {
	Name       string   `json:"name"`
	From       []string `json:"from,omitempty" nullable:"false"`
	Value      string   `json:"value,omitempty"`
	Key        string   `json:"key,omitempty"`
	Once       bool     `json:"once,omitempty"`
	OutdatedBy []string `json:"outdatedBy,omitempty" nullable:"false"`
	MaxAge     string   `json:"maxAge,omitempty"`
}

func graphConditions(conditions workflow.Conditions) (drawn []GraphCondition) {
	for _, condition := range conditions {
		drawn = append(drawn, GraphCondition{condition.That.String(), condition.Else})
	}
	return drawn
}

func graphToolRules(access workflow.Access) (drawn []GraphToolRule) {
	for i, entry := range slices.Concat(access.AllowTools, access.ForbidTools) {
		if len(entry.When) > 0 || entry.Ask != nil {
			drawn = append(drawn, GraphToolRule{Tool: entry.Tool, Denies: i >= len(access.AllowTools), When: graphConditions(entry.When), Ask: graphAsk(entry.Ask)})
		}
	}
	return drawn
}

func graphAsk(ask *workflow.Ask) *GraphAsk {
	if ask == nil {
		return nil
	}
	drawn := &GraphAsk{When: graphConditions(ask.When), Approvers: ask.Approvers, Quorum: ask.Quorum, NotBy: ask.NotBy}
	if ask.Timeout.After > 0 {
		drawn.Timeout = workflow.FormatDuration(ask.Timeout.After)
	}
	return drawn
}

func graphTimeout(timeout workflow.Timeout) *GraphTimeout {
	if timeout.To == "" || timeout.After == 0 {
		return nil
	}
	return &GraphTimeout{workflow.FormatDuration(timeout.After), timeout.To}
}

func graphFacts(w *workflow.Workflow) (drawn []GraphFact) {
	for _, f := range w.Facts {
		fact := GraphFact{Name: f.Name, From: f.From, Value: sourceOf(f.Value), Key: sourceOf(f.Key), Once: f.Once, OutdatedBy: f.OutdatedBy}
		if f.MaxAge > 0 {
			fact.MaxAge = workflow.FormatDuration(f.MaxAge)
		}
		drawn = append(drawn, fact)
	}
	return drawn
}

func sourceOf(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	return e.String()
}

// factsSetIn names the facts that come from a tool which the state itself grants.
func factsSetIn(w *workflow.Workflow, s *workflow.State) (names []string) {
	for _, fact := range w.Facts {
		if slices.ContainsFunc(s.Access.AllowTools, func(grant workflow.ToolEntry) bool { return slices.Contains(fact.From, grant.Tool) }) {
			names = append(names, fact.Name)
		}
	}
	return names
}
