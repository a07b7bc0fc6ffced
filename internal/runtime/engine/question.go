package engine

import (
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// askPerson puts the question of a human state.
func (r *run) askPerson(state *workflow.State, attached []string) *session.Park {
	values := r.values()
	decision := r.newDecision(state, state.Approvers, state.Quorum, state.NotBy, state.Timeout)
	decision.Title, decision.Instructions, decision.Transitions = state.Title, fillQuestion(state.Instructions, values), []workflow.Transition{}
	decision.FilledIn = decision.Instructions != state.Instructions
	for _, edge := range state.Transitions {
		decision.Transitions = append(decision.Transitions, workflow.Transition{To: edge.To, Description: edge.Description, Type: edge.Type})
		if when := edge.When(); when != nil {
			if decision.Conditions == nil {
				decision.Conditions = map[string]string{}
			}
			decision.Conditions[edge.To] = when.String()
		}
	}
	for _, path := range slices.Concat(state.Evidence, attached) {
		if canonical, err := policy.Canonical(path); err == nil && !slices.Contains(decision.Evidence, canonical) {
			decision.Evidence = append(decision.Evidence, canonical)
		}
	}
	for _, field := range state.Fields {
		decision.Fields = append(decision.Fields, session.Field{
			Name: field.Name, Type: field.Type, Description: field.Description, Rules: session.FieldRules(field.Rules), Value: values[field.Name],
		})
	}
	r.describeApproval(decision)
	return &session.Park{Decision: decision}
}

// newDecision starts the session's next question with who may answer it, and until when.
func (r *run) newDecision(state *workflow.State, approvers []string, quorum int, notBy []string, timeout workflow.Timeout) *session.Decision {
	now := r.now().Truncate(time.Millisecond) // as the journal keeps it
	decision := &session.Decision{
		State: state.Slug, Seq: r.session.Decisions + 1, CreatedAt: session.Instant{Time: now},
		Approvers: approvers, NotBy: notBy, Requester: r.root().session.Requester, TimeoutTo: timeout.To,
	}
	if quorum > 1 {
		decision.Quorum = quorum
	}
	if timeout.After > 0 {
		decision.DueAt.Time = now.Add(timeout.After)
	}
	for _, name := range notBy {
		var people []string
		if name == workflow.Requester {
			people = r.root().requesters()
		} else if earlier := r.session.Approval(name); earlier != nil {
			people = earlier.By
		}
		for _, person := range people {
			decision.Barred = append(decision.Barred, session.Barred{Member: person, As: name})
		}
	}
	return decision
}

// requesters lists who has had a part in the request: whoever started the turn, or woke the session since. r is the root session.
func (r *run) requesters() []string {
	if r.session.Requester == "" {
		return r.session.Senders
	}
	return append([]string{r.session.Requester}, r.session.Senders...)
}

// noteSender returns the entry that makes a delivery's sender a requester, if they are not one yet. Only a root session keeps them.
func (r *run) noteSender(f Firing) []session.Entry {
	if r.parent != nil || f.By == "" || slices.Contains(r.requesters(), f.By) {
		return nil
	}
	return []session.Entry{{Sender: f.By}}
}

// fillQuestion replaces the references in a human state's instructions. It never fails, since
// the person can still decide, and must see that a value is missing.
func fillQuestion(instructions string, variables map[string]any) string {
	template, err := value.ParseTemplate(instructions)
	if err != nil {
		return instructions
	}
	filled, _ := template.Fill(func(path value.Path) (string, error) {
		found, set := path.In(variables)
		if !set {
			return "(not set)", nil
		}
		text, scalar := value.Text(found)
		if !scalar {
			text = string(value.JSON(found))
		}
		return clip(text, maxQuestionValue), nil
	})
	return filled
}
