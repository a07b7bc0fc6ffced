package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/notifications"
)

// awaitsApproval reports whether a second member has to act. While a required check fails, it is the author's turn.
func (r Review) awaitsApproval() bool {
	pending := slices.ContainsFunc(r.Checks, func(c CheckResult) bool {
		return c.Name == Approval && c.Status == checkPending && (c.Required || r.Way == ByDescendant)
	})
	failed := slices.ContainsFunc(r.Checks, func(c CheckResult) bool { return c.Required && c.Status == checkFailed })
	return r.Gate.Enforced() && pending && !failed && r.Outdated == "" && r.Override == nil
}

// askForApproval tells the environment's channels of a stored candidate that awaits approval. They hear of each only once.
func (s *Service) askForApproval(ctx context.Context, ref *content.EnvironmentRef, r Review) error {
	if !r.awaitsApproval() {
		return nil
	}
	return s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error { return s.notifyOf(env, r) })
}

func (s *Service) notifyOf(env *content.EnvironmentTx, r Review) error {
	var widenings []string
	for _, change := range r.Permissions.Changes {
		if change.Direction == release.Widened {
			place := strings.Trim(change.Workflow+"/"+change.State, "/")
			widenings = append(widenings, strings.TrimPrefix(place+": "+change.Message, ": "))
		}
	}
	return s.Notifications.Notify(env, notifications.Event{
		Type: notifications.ReleaseRequested, Topic: fmt.Sprint(r.ID, " ", r.CreatedAt.UnixMilli()),
		Data: notifications.Data{Candidate: r.ID, Authors: r.Authors, Text: strings.Join(widenings, "\n")},
	}, "/gate/"+r.ID)
}
