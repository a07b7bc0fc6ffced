package local

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
)

func (w *workspace) sessionsCommand() *cobra.Command {
	var slug string
	var asJSON, transcript, remove bool
	cmd := &cobra.Command{
		Use:               "sessions [session] [options]",
		Short:             "List the sessions, or show or delete one",
		Long:              "List the stored sessions, the most recently changed last, or show one in full. It needs no model settings.",
		Example:           "archmax sessions\narchmax sessions inv-1042 --transcript",
		GroupID:           command.GroupSessions,
		Args:              command.Args("[session]"),
		ValidArgsFunction: command.CompleteFirst(w.sessionIDs(nil)),
	}
	command.TextFlag(cmd, &slug, "workflow", "The workflow's `slug`; a listing then has only its sessions")
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print JSON")
	cmd.Flags().BoolVar(&transcript, "transcript", false, "Print the session's conversation and its trail")
	cmd.Flags().BoolVar(&remove, "delete", false, "Delete the session, its files and its sub-workflows' sessions")
	_ = cmd.RegisterFlagCompletionFunc("workflow", command.CompleteAny(w.workflowNames))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 && (transcript || remove):
			return command.Usagef("[session] is missing: --transcript and --delete act on one session")
		case remove && (transcript || asJSON):
			return command.Usagef("--delete goes with neither --transcript nor --json")
		}
		if slug != "" || len(args) > 0 && !transcript && !remove {
			if _, err := w.workflow(slug); err != nil {
				return err
			}
		}
		switch ctx := cmd.Context(); {
		case len(args) == 0:
			return w.listSessions(ctx, slug, asJSON)
		case remove:
			return w.deleteSession(ctx, args[0])
		case transcript:
			return w.showTranscript(ctx, args[0], asJSON)
		default:
			return w.showSession(ctx, args[0], asJSON)
		}
	}
	return cmd
}

func (w *workspace) deleteSession(ctx context.Context, id string) error {
	err := w.archive().Delete(ctx, id)
	if err == nil {
		w.Out.Line(term.Plain("Deleted session " + id + "."))
	}
	return err
}

// listSessions prints those that can be read before it reports the others.
func (w *workspace) listSessions(ctx context.Context, slug string, asJSON bool) error {
	sessions, err := w.archive().Sessions(ctx)
	if slug != "" {
		sessions = startedBy(slug, sessions)
	}
	switch {
	case asJSON:
		w.Out.JSON(sessions)
	case len(sessions) == 0 && err == nil:
		w.Err.Line(term.Dim("There are no sessions."))
	default:
		w.showListing(sessions)
	}
	return err
}

// startedBy keeps a workflow's sessions with their descendants, and those that
// were refused before they had a workflow.
func startedBy(slug string, sessions []archmax.SessionSummary) []archmax.SessionSummary {
	byID := map[string]archmax.SessionSummary{}
	for _, session := range sessions {
		byID[session.SessionID] = session
	}
	return slices.DeleteFunc(sessions, func(session archmax.SessionSummary) bool {
		for session.Workflow != slug && session.ParentSessionID != "" {
			session = byID[session.ParentSessionID]
		}
		if by := session.StartedBy; by != nil && byID[by.SessionID].Workflow == slug {
			return false
		}
		return session.Workflow != slug && session.Workflow != ""
	})
}

func (w *workspace) showListing(sessions []archmax.SessionSummary) {
	column := func(cell func(archmax.SessionSummary) string) []string {
		cells := make([]string, len(sessions))
		for i, session := range sessions {
			cells[i] = cmp.Or(cell(session), "-")
		}
		return term.Pad(cells)
	}
	ids := column(func(s archmax.SessionSummary) string { return s.SessionID })
	statuses := column(func(s archmax.SessionSummary) string { return string(s.Status) })
	classes := column(func(s archmax.SessionSummary) string { return s.Classification })
	states := column(func(s archmax.SessionSummary) string { return term.OneLine(s.WorkflowState) })
	for i, session := range sessions {
		line := term.Row{term.Bold(ids[i] + "  "), statusTint(session.Status)(statuses[i] + "  "), term.Dim(classes[i] + "  "), term.Plain(states[i])}
		if session.State != "" {
			line = append(line, term.Yellow("  awaiting="+term.OneLine(session.State)))
		}
		if !session.ResumeAt.IsZero() {
			line = append(line, term.Yellow("  due="+session.ResumeAt.String()))
		}
		if count := len(session.UnknownEffects); count > 0 {
			line = append(line, term.Red("  unknown-effects="+strconv.Itoa(count)))
		}
		if children := view.Children(session.Children); session.Children.Failed > 0 {
			line = append(line, term.Red("  children="+children))
		} else if children != "" {
			line = append(line, term.Plain("  children="+children))
		}
		if session.Exit != nil {
			line = append(line, term.Red("  exit="+session.Exit.Code))
		}
		if len(session.Variables) > 0 {
			line = append(line, term.Note("variables="+strings.Join(slices.Sorted(maps.Keys(session.Variables)), ",")))
		}
		w.Out.Line(line...)
		if context := parkContext(session); context != "" {
			w.Out.Paragraph(term.Row{term.Dim("  └ ")}, term.Plain(context))
		}
	}
}

func parkContext(session archmax.SessionSummary) string {
	if session.Decision == nil {
		return term.Shorten(session.WaitReason, term.QuoteColumns)
	}
	var targets []string
	for _, edge := range session.Decision.Choices() {
		targets = append(targets, edge.To)
	}
	return term.Shorten(session.Decision.Instructions, term.QuoteColumns) + " → " + term.OneLine(strings.Join(targets, " | "))
}

func statusTint(status archmax.Status) func(string) term.Span {
	switch status {
	case "completed":
		return term.Green
	case "rejected", "failed":
		return term.Red
	case "running":
		return term.Cyan
	}
	return term.Yellow
}
