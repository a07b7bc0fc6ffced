package tenants

import (
	"cmp"
	"context"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/sessions"
)

// FollowFiring is the runner's, with the events narrowed as in [View.Stream].
func (v *View) FollowFiring(ctx context.Context, r sessions.Receipt, send func([]engine.Event) error) error {
	rules, err := v.rulesFor(ctx, r.SessionID, nil)
	if err != nil {
		return err
	}
	filter := tenantFilter{rules: rules}
	return v.service.Runner.FollowFiring(ctx, r, func(events []engine.Event) error {
		var shown []engine.Event
		for _, whole := range events {
			for _, passed := range filter.pass(sessions.Event{Data: value.JSON(whole)}) {
				var narrow engine.Event
				if err := value.Unmarshal(passed.Data, &narrow); err != nil {
					return err
				}
				shown = append(shown, narrow)
			}
		}
		return send(shown)
	})
}

// AwaitResult gives what a tenant may know of a firing's result.
func (v *View) AwaitResult(ctx context.Context, r sessions.Receipt) (insights.Result, error) {
	outcome, err := v.Await(ctx, r)
	if err != nil {
		return insights.Result{}, err
	}
	if outcome == nil {
		return insights.Result{SessionID: r.SessionID, Status: string(session.Running), Reason: postponedDetail}, nil
	}
	if outcome, err = v.outcome(ctx, outcome); err != nil {
		return insights.Result{}, err
	}
	result := insights.Result{SessionID: r.SessionID, Status: string(outcome.Kind), Reply: outcome.Reply, Returns: map[string]any{}}
	for name, variable := range outcome.Variables {
		result.Returns[name] = variable.Value
	}
	if result.Unsuccessful() {
		result.Code, result.Reason = cmp.Or(outcome.Exit, &session.Exit{}).Code, cmp.Or(outcome.Rejected, "The agent could not answer.")
	}
	return result, nil
}
