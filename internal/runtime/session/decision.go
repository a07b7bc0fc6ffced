package session

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// How a decision can end. Approve and Reject are types of edges, and the two choices about a call.
const (
	Approve  = "approve"
	Reject   = "reject"
	TimedOut = "timeout"
)

// A Decision is a question that waits for a person.
type Decision struct {
	State        string   `json:"state"`
	Title        string   `json:"title,omitempty"`
	Instructions string   `json:"instructions"`
	Approvers    []string `json:"approvers,omitempty"`
	// Seq counts the session's decisions from 1.
	Seq         int                   `json:"seq"`
	Transitions []workflow.Transition `json:"transitions"`
	// Evidence lists paths in the session's files.
	Evidence []string `json:"evidence,omitempty"`
	// Frozen has the values that guards behind the decision refer to, by reference, with nil for one that is not set.
	// The agent cannot change them.
	Frozen map[string]any `json:"frozen,omitempty"`
	// Allows lists, for each choice, the tools that act and that the choice leads to.
	Allows []Allowance `json:"allows,omitempty"`
	// Lasts is "session" if the choice holds for later turns too.
	Lasts     string  `json:"lasts,omitempty"`
	CreatedAt Instant `json:"createdAt"`

	// AskedBy names the sub-workflow that asks, with its title or its inputs. A model may have written those.
	AskedBy string `json:"askedBy,omitempty"`
	// AskedIn is the id of that sub-workflow's session.
	AskedIn string `json:"askedIn,omitempty"`

	// FilledIn means that Instructions holds variables' values, which a model may have written. It must then be shown as plain text.
	FilledIn bool `json:"filledIn,omitempty"`
	// Fields are the variables that the person may change.
	Fields []Field `json:"fields,omitempty"`
	// Conditions has, by target, what must hold for a choice to be taken.
	Conditions map[string]string `json:"conditions,omitempty"`
	// Call is set if the question is about one call. The choices are then Approve and Reject.
	Call *AskedCall `json:"call,omitempty"`

	// Quorum is how many different people must make the same choice, if that is more than one.
	Quorum int `json:"quorum,omitempty"`
	// NotBy is as the workflow has it, and Barred lists the people whom it names.
	NotBy  []string `json:"notBy,omitempty"`
	Barred []Barred `json:"barred,omitempty"`
	// Requester started the turn. It is empty where the host knows no people.
	Requester string `json:"requester,omitempty"`

	// DueAt is zero without a timeout. TimeoutTo is the state that a timeout leads to, and is empty for a call.
	DueAt     Instant `json:"dueAt,omitzero"`
	TimeoutTo string  `json:"timeoutTo,omitempty"`
}

// An Allowance is a tool that acts, which a choice lets the agent call.
type Allowance struct {
	// To is the target of the choice.
	To   string `json:"to"`
	Tool string `json:"tool"`
	// Where describes the limits on the tool's arguments, with the frozen
	// values filled in. It is empty if there are none.
	Where string `json:"where,omitempty"`
	// Later means that the call needs another decision too.
	Later bool `json:"later,omitempty"`
}

// A Field is a variable that a person may change with their decision.
type Field struct {
	Name        string     `json:"name"`
	Type        string     `json:"type,omitempty"`
	Description string     `json:"description,omitempty"`
	Rules       FieldRules `json:"rules,omitzero"`
	// Value is nil if the variable is not set.
	Value any `json:"value,omitempty"`
}

// FieldRules are workflow.Rules, with the names that they have in JSON.
type FieldRules struct {
	Format    string   `json:"format,omitempty"`
	Pattern   string   `json:"pattern,omitempty"`
	Enum      []string `json:"enum,omitempty"`
	MinLength *int     `json:"minLength,omitempty"`
	MaxLength *int     `json:"maxLength,omitempty"`
	Minimum   string   `json:"minimum,omitempty"`
	Maximum   string   `json:"maximum,omitempty"`
	MinItems  *int     `json:"minItems,omitempty"`
	MaxItems  *int     `json:"maxItems,omitempty"`
	Accept    []string `json:"accept,omitempty"`
	MaxSize   *int     `json:"maxSize,omitempty"`
	Content   string   `json:"content,omitempty"`
}

// ParamOf returns a field as the workflow declares it.
func ParamOf(f Field) workflow.Param {
	return workflow.Param{Name: f.Name, Type: f.Type, Description: f.Description, Rules: workflow.Rules(f.Rules)}
}

// A Barred person may not decide.
type Barred struct {
	Member string `json:"member"`
	// As is "requester", or the state at which they decided.
	As string `json:"as"`
}

// BarredAs says why a person may not decide, as in [Barred]. It is empty if they may.
func (d *Decision) BarredAs(member string) string {
	for _, barred := range d.Barred {
		if strings.EqualFold(barred.Member, member) {
			return barred.As
		}
	}
	return ""
}

// Choices returns the transitions that a person can choose. It leaves out one back to the same state.
func (d *Decision) Choices() []workflow.Transition {
	return slices.DeleteFunc(slices.Clone(d.Transitions), func(edge workflow.Transition) bool { return d.Call == nil && edge.To == d.State })
}

// Editable returns a copy of what the person may change: the call's arguments, or the fields with nil for one that is not set.
func (d *Decision) Editable() map[string]any {
	values := map[string]any{}
	if d.Call != nil {
		maps.Copy(values, d.Call.Args)
	}
	for _, field := range d.Fields {
		values[field.Name] = field.Value
	}
	return values
}

// Due reports whether a choice made at that time comes too late.
func (d *Decision) Due(at time.Time) bool { return !d.DueAt.IsZero() && !at.Before(d.DueAt.Time) }

// A Decided entry says what kind of choice was made at a human state.
type Decided struct {
	State string `json:"state"`
	// Edge is the type of the chosen transition.
	Edge string `json:"edge"`
	// By names the people who decided, where the host knows them.
	By []string `json:"by,omitempty"`
	// Fields has the state's fields as the decision left them.
	Fields map[string]any `json:"fields,omitempty"`
}
