package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
)

func (a *app) showSession(ctx context.Context, id string, asJSON bool) error {
	session, err := a.archive().Session(ctx, id)
	if err != nil {
		return err
	}
	if asJSON {
		a.out.json(session)
		return nil
	}
	a.out.line(bold(session.SessionID+"  "), statusTint(session.Status)(string(session.Status)), aside(session.Classification))
	a.showFacts(session)
	a.showVariables(session.Variables)
	if session.Decision != nil {
		a.out.heading("Decision: " + oneLine(cmp.Or(session.Decision.Title, session.Decision.State)))
		a.showQuestion(a.out, session.SessionID, nil, session.Decision)
	}
	a.showUnknownEffects(a.out, session.SessionID, session.UnknownEffects)
	// A sub-workflow's session is driven through its root.
	switch root, _, isChild := strings.Cut(session.SessionID, "~"); {
	case session.Decision != nil:
		a.offerDecision(a.out, root, session.Decision)
	case awaitsInput(session):
		a.offerDelivery(a.out, root)
	case session.Resumable && !isChild:
		a.offerResume(a.out, root)
	}
	return nil
}

func (a *app) showFacts(session archmax.SessionSummary) {
	var labels, facts []string
	add := func(label, fact string) {
		if fact != "" {
			labels, facts = append(labels, label), append(facts, fact)
		}
	}
	add("workflow", session.Workflow)
	add("called by", session.ParentSessionID)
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
	add("spec", session.SpecHash)
	add("updated", session.UpdatedAt.String())
	for i, label := range padded(labels) {
		a.out.hang(row{dim("  " + label + "  ")}, plain(facts[i]))
	}
}

func (a *app) showVariables(variables map[string]archmax.Variable) {
	if len(variables) == 0 {
		return
	}
	a.out.heading("Variables")
	names := slices.Sorted(maps.Keys(variables))
	for i, label := range padded(names) {
		variable, lock := variables[names[i]], "unlocked"
		if variable.LockedBy != "" {
			lock = "locked by the " + variable.LockedBy
		} else if variable.Locked {
			lock = "locked"
		}
		a.out.hang(row{cyan("  " + label + "  ")}, plain(string(value.JSON(variable.Value))), aside(lock))
	}
}
