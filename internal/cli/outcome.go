package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/archmax/archmax"
)

// showSaid prints an invocation's result on stdout.
func (a *app) showSaid(outcome *archmax.Outcome) {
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
	a.err.gap()
	a.out.hang(nil, plain(said))
	a.err.spaced = false
}

func parkedState(outcome *archmax.Outcome) string {
	if outcome.Decision != nil {
		return outcome.Decision.State
	}
	return outcome.Wait.State
}

// showOutcome says why a turn failed, or how a parked one goes on.
func (a *app) showOutcome(outcome *archmax.Outcome) error {
	id := outcome.SessionID
	a.showUnknownEffects(a.err, id, outcome.UnknownEffects)
	if outcome.Kind != archmax.Completed {
		a.err.gap()
	}
	switch {
	case outcome.Kind == archmax.Rejected:
		a.err.line(red("✖ rejected"))
		a.err.hang(indent, plain(outcome.Rejected))
		return errReported
	case outcome.Kind == archmax.Failed:
		a.err.line(red("✖ failed"))
		a.err.hang(indent, plain(fmt.Sprintf("Session %s failed in the '%s' state with code '%s': %s", id, outcome.State, outcome.Exit.Code, outcome.Exit.Reason)))
		return errReported
	case outcome.Decision != nil:
		status := "awaits a decision"
		if outcome.Invocation == "reply" {
			status = "still awaits a decision"
		}
		a.err.hang(row{yellow("◆ ")}, bold(cmp.Or(outcome.Decision.Title, outcome.Decision.State)), plain(" "+status))
		a.showQuestion(a.err, id, outcome.Delegation, outcome.Decision)
		a.offerDecision(a.err, id, outcome.Decision)
	case outcome.Wait != nil:
		a.showWait(outcome.Wait)
		a.offerDelivery(a.err, id)
	}
	return nil
}

func (a *app) showWait(wait *archmax.Wait) {
	a.err.hang(row{yellow("◇ ")}, bold(cmp.Or(wait.Title, wait.State)), plain(" waits for input"))
	a.err.hang(indent, plain(wait.Reason))
	if !wait.ResumeAt.IsZero() {
		a.err.line(dim("  due  "), plain(wait.ResumeAt.String()))
	}
}

// showQuestion prints what a person needs in order to decide.
func (a *app) showQuestion(s *screen, id string, child *archmax.Delegation, decision *archmax.Decision) {
	s.hang(indent, plain(strings.TrimSpace(decision.Instructions)))
	if child != nil {
		id = child.SessionID
		s.hang(row{dim("  asked by   ")}, plain("the sub-workflow "+child.Workflow))
	}
	if len(decision.Approvers) > 0 {
		s.hang(row{dim("  approvers  ")}, plain(strings.Join(decision.Approvers, ", ")))
	}
	for _, path := range decision.Evidence {
		s.line(dim("  evidence   "), plain(oneLine(a.onDisk(id, path))))
	}
	showFrozen(s, decision)
}
