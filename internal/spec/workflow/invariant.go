package workflow

import (
	"fmt"
	"strings"
)

// An Invariant is a rule that holds whatever the workflow grants. It is about a
// Tool or a Mount, and has Never or else any of OnlyIn, OnlyAfter, Require, Asked and Limit.
type Invariant struct {
	// Tool is a glob. With Paths, only calls that name a matching path are meant.
	Tool  string   `json:"tool,omitempty"`
	Paths []string `json:"paths,omitempty"`
	Mount string   `json:"mount,omitempty"`
	// When narrows the rule to some calls. If it cannot be worked out, the rule applies.
	When Conditions `json:"when,omitempty"`

	Never     bool     `json:"never,omitempty"`
	OnlyIn    []string `json:"onlyIn,omitempty"`
	OnlyAfter Approval `json:"onlyAfter,omitzero"`
	// OrAfter holds the alternatives to OnlyAfter. Approvals returns all of them.
	OrAfter []Approval `json:"orAfter,omitempty"`
	// MaxCalls bounds the calls that one approval allows; 0 is no bound.
	MaxCalls int `json:"maxCalls,omitempty"`
	// Require must hold for each call.
	Require Conditions `json:"require,omitempty"`
	// Asked demands that a person approves each call, through a grant's ask.
	Asked bool   `json:"asked,omitempty"`
	Limit *Limit `json:"limit,omitempty"`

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

// Approvals returns the approvals of which any one satisfies the rule, or none if it needs none.
func (i Invariant) Approvals() []Approval {
	if !i.NeedsApproval() {
		return nil
	}
	return append([]Approval{i.OnlyAfter}, i.OrAfter...)
}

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
	subject := SubjectOf(i)
	if len(i.When) > 0 {
		subject += " when " + i.When.String()
	}
	if i.Never {
		return "never " + subject
	}
	var limits []string
	if len(i.OnlyIn) > 0 {
		limits = append(limits, "only in '"+strings.Join(i.OnlyIn, "' or '")+"'")
	}
	if i.NeedsApproval() {
		after := "only after " + i.OnlyAfter.String()
		for _, other := range i.OrAfter {
			after += " or " + other.String()
		}
		limits = append(limits, after)
	}
	if i.MaxCalls == 1 {
		limits = append(limits, "at most once")
	} else if i.MaxCalls > 1 {
		limits = append(limits, fmt.Sprintf("at most %d times", i.MaxCalls))
	}
	if len(i.Require) > 0 {
		limits = append(limits, "only if "+i.Require.String())
	}
	if i.Asked {
		limits = append(limits, "only if a person approves the call")
	}
	if i.Limit != nil {
		limits = append(limits, "with a limit: "+i.Limit.String())
	}
	if len(i.When) > 0 {
		subject += ","
	}
	return subject + " " + strings.Join(limits, ", ")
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
