package local

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

// showStarted prints one line for each started session: its id, how it stands, its cost and why it failed.
func showStarted(s *term.Screen, started []archmax.SessionSummary) {
	if len(started) == 0 {
		return
	}
	s.Heading("Started sessions")
	ids, statuses := make([]string, len(started)), make([]string, len(started))
	for i, session := range started {
		ids[i], statuses[i] = session.SessionID, string(session.Status)
	}
	ids, statuses = term.Pad(ids), term.Pad(statuses)
	for i, session := range started {
		line := term.Row{term.Plain("  " + ids[i] + "  "), statusTint(session.Status)(statuses[i] + "  "), term.Plain(term.OneLine(session.WorkflowState))}
		if cost := costOf(session.Usage) + costOf(session.Children.Usage); cost > 0 {
			line = append(line, term.Note(fmt.Sprintf("$%.4f", cost)))
		}
		if why := cmp.Or(session.Rejected, cmp.Or(session.Exit, &archmax.Exit{}).Reason); why != "" {
			line = append(line, term.Note(term.Shorten(why, term.QuoteColumns)))
		}
		s.Line(line...)
	}
}

func costOf(usage *archmax.Usage) float64 {
	if usage == nil || usage.CostUSD == nil {
		return 0
	}
	return *usage.CostUSD
}

// reportStarted prints the sessions that an invocation has run. It fails if one of them has, so that a nightly job's exit code tells.
func (w *workspace) reportStarted(started []archmax.SessionSummary) error {
	showStarted(w.Err, started)
	if at := slices.IndexFunc(started, awaitsDecision); at >= 0 {
		w.Err.BlankLine()
		w.Err.Suggest("See what a session asks", w.commandLine("sessions", []string{started[at].SessionID}, "--workflow", started[at].Workflow))
	}
	if slices.ContainsFunc(started, func(s archmax.SessionSummary) bool { return s.Status == "failed" || s.Status == "rejected" }) {
		return command.ErrReported
	}
	return nil
}
