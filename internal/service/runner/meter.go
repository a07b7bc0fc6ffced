package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/service/spend"
)

// reserveCost enters the most that an attempt can cost in the ledger, before it is sent. If
// the spend cap has no room for that, the error is a [*model.Deferral], which parks the session.
func (r *Run) reserveCost(ctx context.Context, attempt assemble.PricedAttempt) (transport.Settle, error) {
	call := spend.Call{EnvironmentID: r.Lease.EnvironmentID, Workflow: r.Lease.Workflow, SessionID: r.Lease.ID, Fence: r.Lease.Fence, Model: attempt.Model}
	if err := r.chargeToBatch(ctx, &call); err != nil {
		r.AbandonOnError(ctx, err)
		return nil, err
	}
	if attempt.Rated() {
		call.Cost = spend.USD(attempt.MaxCost())
		exceeded, err := r.service.Ledger.Reserve(ctx, &call)
		if err != nil {
			r.AbandonOnError(ctx, err)
			return nil, err
		}
		if exceeded != nil {
			r.refusedBy.Store(exceeded)
			_, end := exceeded.Span(r.service.Now())
			return nil, &model.Deferral{Until: end, Reason: fmt.Sprintf("The spend cap of %s, $%g a %s, has no room for a call that could cost $%.4f.",
				exceeded.Workflow, exceeded.Amount.Dollars(), exceeded.Period, call.Cost.Dollars())}
		}
	}
	return func(consumed transport.Consumed) { r.settleCost(call, attempt, consumed) }, nil
}

// chargeToBatch puts the call of a started session under its starter's cap, unless only its own workflow has one.
func (r *Run) chargeToBatch(ctx context.Context, call *spend.Call) error {
	if !r.Lease.WasStarted() {
		return nil
	}
	caps, err := spend.Caps(r.service.DB.Live(ctx), call.EnvironmentID)
	capped := func(workflow string) bool {
		return slices.ContainsFunc(caps, func(c spend.Cap) bool { return c.Workflow == workflow })
	}
	if capped(r.Lease.BatchWorkflow) || !capped(call.Workflow) {
		call.Workflow, call.BatchID = r.Lease.BatchWorkflow, r.Lease.BatchID
	}
	return err
}

// settleCost replaces a reservation with what the attempt has cost.
func (r *Run) settleCost(call spend.Call, attempt assemble.PricedAttempt, consumed transport.Consumed) {
	usage := consumed.Usage
	if usage != nil {
		call.InputTokens, call.OutputTokens = usage.InputTokens, usage.OutputTokens
	}
	switch {
	case !attempt.Rated():
		call.State = spend.Unrated
	case usage != nil:
		call.State, call.Cost = spend.Measured, spend.USD(attempt.Cost(*usage))
	case consumed.BrokeOff && r.Lease.Err() == nil:
		call.State, call.Cost = spend.Estimated, spend.USD(attempt.MaxCostOf(consumed.OutputBytes))
	default:
		call.State = spend.Estimated
	}
	r.recordCall(call, consumed.Billable)
}

// recordCall settles a call in the ledger, or drops it if it is not billable.
func (r *Run) recordCall(call spend.Call, billable bool) {
	write := r.service.Ledger.Settle
	if !billable {
		write = r.service.Ledger.Drop
	}
	// Without its lease, a reservation that could not be settled is charged in full.
	r.AbandonOnError(context.Background(), write(call))
}
