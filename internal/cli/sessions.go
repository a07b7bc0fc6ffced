package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax"
)

func (a *app) sessionsCommand() *cobra.Command {
	var slug string
	var asJSON, transcript, remove bool
	cmd := &cobra.Command{
		Use:               "sessions [session] [options]",
		Short:             "List the sessions, or show or delete one",
		Long:              "List the stored sessions, the most recently changed last, or show one in full. It needs no model settings.",
		Example:           "archmax sessions\narchmax sessions inv-1042 --transcript",
		GroupID:           groupSessions,
		Args:              takes("[session]"),
		ValidArgsFunction: firstArgument(a.sessionIDs(nil)),
	}
	textFlag(cmd, &slug, "workflow", "The workflow's `slug`; a listing then has only its sessions")
	cmd.Flags().BoolVar(&asJSON, "json", false, "Print JSON")
	cmd.Flags().BoolVar(&transcript, "transcript", false, "Print the session's conversation and its trail")
	cmd.Flags().BoolVar(&remove, "delete", false, "Delete the session, its files and its sub-workflows' sessions")
	_ = cmd.RegisterFlagCompletionFunc("workflow", anyArgument(a.workflowNames))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 && (transcript || remove):
			return usagef("[session] is missing: --transcript and --delete act on one session")
		case remove && (transcript || asJSON):
			return usagef("--delete goes with neither --transcript nor --json")
		}
		if slug != "" || len(args) > 0 && !transcript && !remove {
			if _, err := a.workflow(slug); err != nil {
				return err
			}
		}
		switch ctx := cmd.Context(); {
		case len(args) == 0:
			return a.listSessions(ctx, slug, asJSON)
		case remove:
			return a.deleteSession(ctx, args[0])
		case transcript:
			return a.showTranscript(ctx, args[0], asJSON)
		default:
			return a.showSession(ctx, args[0], asJSON)
		}
	}
	return cmd
}

func (a *app) deleteSession(ctx context.Context, id string) error {
	err := a.archive().Delete(ctx, id)
	if err == nil {
		a.out.line(plain("Deleted session " + id + "."))
	}
	return err
}

// listSessions prints those that can be read before it reports the others.
func (a *app) listSessions(ctx context.Context, slug string, asJSON bool) error {
	sessions, err := a.archive().Sessions(ctx)
	if slug != "" {
		sessions = startedBy(slug, sessions)
	}
	switch {
	case asJSON:
		a.out.json(sessions)
	case len(sessions) == 0 && err == nil:
		a.err.line(dim("There are no sessions."))
	default:
		a.showListing(sessions)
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
		return session.Workflow != slug && session.Workflow != ""
	})
}

func (a *app) showListing(sessions []archmax.SessionSummary) {
	column := func(cell func(archmax.SessionSummary) string) []string {
		cells := make([]string, len(sessions))
		for i, session := range sessions {
			cells[i] = cmp.Or(cell(session), "-")
		}
		return padded(cells)
	}
	ids := column(func(s archmax.SessionSummary) string { return s.SessionID })
	statuses := column(func(s archmax.SessionSummary) string { return string(s.Status) })
	classes := column(func(s archmax.SessionSummary) string { return s.Classification })
	states := column(func(s archmax.SessionSummary) string { return oneLine(s.WorkflowState) })
	for i, session := range sessions {
		line := row{bold(ids[i] + "  "), statusTint(session.Status)(statuses[i] + "  "), dim(classes[i] + "  "), plain(states[i])}
		if session.State != "" {
			line = append(line, yellow("  awaiting="+oneLine(session.State)))
		}
		if !session.ResumeAt.IsZero() {
			line = append(line, yellow("  due="+session.ResumeAt.String()))
		}
		if count := len(session.UnknownEffects); count > 0 {
			line = append(line, red("  unknown-effects="+strconv.Itoa(count)))
		}
		if session.Exit != nil {
			line = append(line, red("  exit="+session.Exit.Code))
		}
		if len(session.Variables) > 0 {
			line = append(line, aside("variables="+strings.Join(slices.Sorted(maps.Keys(session.Variables)), ",")))
		}
		a.out.line(line...)
		if context := parkContext(session); context != "" {
			a.out.hang(row{dim("  └ ")}, plain(context))
		}
	}
}

func parkContext(session archmax.SessionSummary) string {
	if session.Decision == nil {
		return brief(session.WaitReason, briefColumns)
	}
	var targets []string
	for _, edge := range choices(session.Decision) {
		targets = append(targets, edge.To)
	}
	return brief(session.Decision.Instructions, briefColumns) + " → " + oneLine(strings.Join(targets, " | "))
}

func statusTint(status archmax.Status) func(string) span {
	switch status {
	case "completed":
		return green
	case "rejected", "failed":
		return red
	case "running":
		return cyan
	}
	return yellow
}
