package local

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
)

// showReply prints an invocation's result on stdout.
func (w *workspace) showReply(outcome *archmax.Outcome) {
	said := outcome.Reply
	switch {
	case outcome.Kind == archmax.Rejected || outcome.Kind == archmax.Failed:
		said = outcome.LastSaid
	case outcome.Kind == archmax.Parked && said == "" && outcome.Invocation != "turn" && outcome.Invocation != "reply":
		said = fmt.Sprintf("Session %s parked again in the '%s' state.", outcome.SessionID, parkedState(outcome))
	}
	if said = strings.TrimRight(said, "\r\n"); said == "" {
		return
	}
	w.Err.BlankLine()
	w.Out.Paragraph(nil, term.Plain(said))
	w.Err.ForgetBlankLine()
}

func parkedState(outcome *archmax.Outcome) string {
	if outcome.Decision != nil {
		return outcome.Decision.State
	}
	return outcome.Wait.State
}

// showOutcome says why a turn failed, or how a parked one goes on.
func (w *workspace) showOutcome(outcome *archmax.Outcome) error {
	id := outcome.SessionID
	w.showUnknownEffects(w.Err, id, outcome.UnknownEffects)
	if outcome.Kind != archmax.Completed {
		w.Err.BlankLine()
	}
	switch {
	case outcome.Kind == archmax.Rejected:
		w.Err.Line(term.Red("✖ rejected"))
		w.Err.Paragraph(term.Indent, term.Plain(outcome.Rejected))
		return command.ErrReported
	case outcome.Kind == archmax.Failed:
		w.Err.Line(term.Red("✖ failed"))
		w.Err.Paragraph(term.Indent, term.Plain(fmt.Sprintf("Session %s failed in the '%s' state with code '%s': %s", id, outcome.State, outcome.Exit.Code, outcome.Exit.Reason)))
		return command.ErrReported
	case outcome.Decision != nil:
		status := "awaits a decision"
		if outcome.Invocation == "reply" {
			status = "still awaits a decision"
		}
		w.Err.Paragraph(term.Row{term.Yellow("◆ ")}, term.Bold(cmp.Or(outcome.Decision.Title, outcome.Decision.State)), term.Plain(" "+status))
		w.showQuestion(w.Err, id, outcome.Delegation, outcome.Decision)
		w.suggestDecision(w.Err, id, outcome.Decision)
	case outcome.Wait != nil:
		w.showWait(outcome.Wait)
		w.suggestDelivery(w.Err, id)
	}
	w.showOtherDecisions(w.Err, id, outcome.OtherDecisions)
	return nil
}

// showOtherDecisions prints the questions of further sub-workflows that wait at the same time.
func (w *workspace) showOtherDecisions(s *term.Screen, id string, others []*archmax.Decision) {
	for _, decision := range others {
		s.BlankLine()
		s.Paragraph(term.Row{term.Yellow("◆ ")}, term.Bold(cmp.Or(decision.Title, decision.State)), term.Plain(" also awaits a decision"))
		w.showQuestion(s, id, nil, decision)
		w.suggestChoices(s, id, decision)
	}
}

func (w *workspace) showWait(wait *archmax.Wait) {
	w.Err.Paragraph(term.Row{term.Yellow("◇ ")}, term.Bold(cmp.Or(wait.Title, wait.State)), term.Plain(" waits for input"))
	w.Err.Paragraph(term.Indent, term.Plain(wait.Reason))
	if !wait.ResumeAt.IsZero() {
		w.Err.Line(term.Dim("  due  "), term.Plain(wait.ResumeAt.String()))
	}
}

// showQuestion prints what a person needs in order to decide.
func (w *workspace) showQuestion(s *term.Screen, id string, child *archmax.Delegation, decision *archmax.Decision) {
	s.Paragraph(term.Indent, term.Plain(strings.TrimSpace(decision.Instructions)))
	if child = cmp.Or(child, &archmax.Delegation{}); decision.AskedBy+child.Workflow != "" {
		id = cmp.Or(decision.AskedIn, child.SessionID)
		s.Paragraph(term.Row{term.Dim("  asked by   ")}, term.Plain("the sub-workflow "+term.OneLine(cmp.Or(decision.AskedBy, child.Workflow))))
	}
	if len(decision.Approvers) > 0 {
		s.Paragraph(term.Row{term.Dim("  approvers  ")}, term.Plain(strings.Join(decision.Approvers, ", ")))
	}
	for _, path := range decision.Evidence {
		s.Line(term.Dim("  evidence   "), term.Plain(term.OneLine(w.onDisk(id, path))))
	}
	view.Terms(s, decision)
}
