package workflow

import (
	"fmt"
	"strings"
)

// An Invariant is a rule that holds whatever the workflow grants. It is about a
// Tool or a Mount, and has Never or else one or both of OnlyIn and OnlyAfter.
type Invariant struct {
	// Tool is a glob. With Paths, only calls that name a matching path are meant.
	Tool  string   `json:"tool,omitempty"`
	Paths []string `json:"paths,omitempty"`
	Mount string   `json:"mount,omitempty"`

	Never     bool     `json:"never,omitempty"`
	OnlyIn    []string `json:"onlyIn,omitempty"`
	OnlyAfter Approval `json:"onlyAfter,omitzero"`
	// MaxCalls bounds the calls that one approval allows; 0 is no bound.
	MaxCalls int `json:"maxCalls,omitempty"`

	Line int `json:"line"`
}

// An Approval is a person's choice, at State, of an edge of the type Edge.
type Approval struct {
	State string `json:"state"`
	Edge  string `json:"edge"`
}

// String describes the approval, to follow the word "after" in a sentence.
func (a Approval) String() string { return fmt.Sprintf("'%s' at '%s'", a.Edge, a.State) }

// NeedsApproval reports whether the rule has OnlyAfter.
func (i Invariant) NeedsApproval() bool { return i.OnlyAfter != Approval{} }

// SubjectOf names what the rule is about.
func SubjectOf(i Invariant) string {
	switch {
	case i.Mount != "":
		return "the mount " + i.Mount
	case len(i.Paths) > 0:
		return i.Tool + " on " + strings.Join(i.Paths, " or ")
	}
	return i.Tool
}

// String words the rule: "bank__transfer only after 'approve' at 'treasurer', at most once".
func (i Invariant) String() string {
	if i.Never {
		return "never " + SubjectOf(i)
	}
	var limits []string
	if len(i.OnlyIn) > 0 {
		limits = append(limits, "only in '"+strings.Join(i.OnlyIn, "' or '")+"'")
	}
	if i.NeedsApproval() {
		limits = append(limits, "only after "+i.OnlyAfter.String())
	}
	if i.MaxCalls == 1 {
		limits = append(limits, "at most once")
	} else if i.MaxCalls > 1 {
		limits = append(limits, fmt.Sprintf("at most %d times", i.MaxCalls))
	}
	return SubjectOf(i) + " " + strings.Join(limits, ", ")
}

// Gives reports whether the workflow can give an approval: it has that human state, with an edge of that type.
func (w *Workflow) Gives(a Approval) bool {
	if state := w.State(a.State); state != nil && state.Type == Human {
		for _, edge := range state.Transitions {
			if edge.Type == a.Edge {
				return true
			}
		}
	}
	return false
}
