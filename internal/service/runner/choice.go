package runner

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// requesterOf returns the member who sent a firing. It is empty for a webhook or a schedule. A tenant's message
// counts as its sponsor's, or a member could get round a notBy by asking with a token that they made themselves.
func requesterOf(f sessions.Firing, in sessions.Input) string {
	switch {
	case strings.HasPrefix(f.Actor, sessions.TenantActor), f.Actor == sessions.StartActor:
		return in.Sponsor
	case strings.Contains(f.Actor, "@"):
		return f.Actor
	}
	return ""
}

// choiceOf gives the engine's form of a Decide firing. It counts as made when it was stored, so a wait in the inbox cannot make it late.
func (r *Run) choiceOf(f sessions.Firing, in sessions.Input, s *session.Session) engine.Choice {
	choice := engine.Choice{To: in.To, Comment: in.Comment, Seq: in.Seq, Variables: in.Variables, By: in.By, At: f.CreatedAt.Time, TimeOut: in.TimeOut}
	// A rehearsal or a replay repeats a decision on other files, and lets nothing happen. If those files ask for other
	// people than the ones who decided, it goes on without their names, so that the rest can still be compared.
	if asked := session.PendingAt(s.Summary(), in.Seq); asked != nil && (r.dryReplay || r.Lease.Mode == sessions.Evaluating) {
		barred := slices.ContainsFunc(in.By, func(member string) bool { return asked.BarredAs(member) != "" })
		rejects := slices.ContainsFunc(asked.Transitions, func(t workflow.Transition) bool { return t.To == in.To && t.Type == session.Reject })
		if barred || len(in.By) < asked.Quorum && !rejects {
			choice.By = nil
		}
	}
	return choice
}
