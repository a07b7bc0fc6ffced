package local

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
)

func (w *workspace) showSession(ctx context.Context, id string, asJSON bool) error {
	session, err := w.archive().Session(ctx, id)
	if err != nil {
		return err
	}
	if asJSON {
		w.Out.JSON(session)
		return nil
	}
	w.Out.Line(term.Bold(session.SessionID+"  "), statusTint(session.Status)(string(session.Status)), term.Note(session.Classification))
	w.showOverview(session)
	w.showVariables(session.Variables)
	w.showFacts(session.Facts)
	started, err := w.archive().Started(ctx, id)
	if err != nil {
		return err
	}
	showStarted(w.Out, started)
	if session.Decision != nil {
		w.Out.Heading("Decision: " + term.OneLine(cmp.Or(session.Decision.Title, session.Decision.State)))
		w.showQuestion(w.Out, session.SessionID, nil, session.Decision)
	}
	w.showUnknownEffects(w.Out, session.SessionID, session.UnknownEffects)
	// A sub-workflow's session is driven through its root.
	root, _, isChild := strings.Cut(session.SessionID, "~")
	switch {
	case session.Decision != nil:
		w.suggestDecision(w.Out, root, session.Decision)
	case awaitsInput(session):
		w.suggestDelivery(w.Out, root)
	case session.Resumable && !isChild:
		w.suggestResume(w.Out, root)
	}
	if !isChild {
		w.showOtherDecisions(w.Out, root, session.OtherDecisions)
	}
	return nil
}

func (w *workspace) showOverview(session archmax.SessionSummary) {
	var labels, texts []string
	add := func(label, text string) {
		if text != "" {
			labels, texts = append(labels, label), append(texts, text)
		}
	}
	add("workflow", session.Workflow)
	add("called by", session.ParentSessionID)
	if by := session.StartedBy; by != nil {
		add("started by", by.SessionID)
	}
	add("state", session.WorkflowState)
	add("awaiting", session.State)
	add("waits for", session.WaitReason)
	if !session.ResumeAt.IsZero() {
		add("due", session.ResumeAt.String())
	}
	add("rejected", session.Rejected)
	if exit := session.Exit; exit != nil {
		add("exit", "raised "+exit.Code+": "+exit.Reason)
	}
	if session.Usage != nil {
		add("usage", usageLine(*session.Usage))
	}
	add("children", view.Children(session.Children))
	add("spec", session.SpecHash)
	add("updated", session.UpdatedAt.String())
	for i, label := range term.Pad(labels) {
		w.Out.Paragraph(term.Row{term.Dim("  " + label + "  ")}, term.Plain(texts[i]))
	}
}

func (w *workspace) showVariables(variables map[string]archmax.Variable) {
	if len(variables) == 0 {
		return
	}
	w.Out.Heading("Variables")
	names := slices.Sorted(maps.Keys(variables))
	for i, label := range term.Pad(names) {
		variable, lock := variables[names[i]], "unlocked"
		if variable.LockedBy != "" {
			lock = "locked by the " + variable.LockedBy
		} else if variable.Locked {
			lock = "locked"
		}
		w.Out.Paragraph(term.Row{term.Cyan("  " + label + "  ")}, term.Plain(string(value.JSON(variable.Value))), term.Note(lock))
	}
}
