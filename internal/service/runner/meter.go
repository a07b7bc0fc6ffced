package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/infra/meters"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
)

// reserveCost enters the most that an attempt can cost in the ledger, and syncs the journal, before the attempt is sent. If
// the spend cap has no room for that, the error is a [*model.Deferral], which parks the session.
func (r *Run) reserveCost(ctx context.Context, attempt assemble.PricedAttempt) (transport.Settle, error) {
	call := spend.Call{EnvironmentID: r.Lease.EnvironmentID, Workflow: r.Lease.Workflow, SessionID: r.Lease.ID, Tenant: r.Lease.Tenant, Fence: r.Lease.Fence, Model: attempt.Model}
	if err := r.chargeToBatch(ctx, &call); err != nil {
		r.AbandonOnError(ctx, err)
		return nil, err
	}
	refusal, err := r.reserve(ctx, &call, attempt)
	if err != nil {
		r.AbandonOnError(ctx, err)
		return nil, err
	}
	if refusal != nil {
		return nil, refusal
	}
	if err := r.Lease.Sync(); err != nil {
		r.recordCall(call, false)
		return nil, err
	}
	began := time.Now()
	return func(consumed transport.Consumed) {
		measured := meters.ModelCall{Provider: attempt.Provider, Model: attempt.Model, Took: time.Since(began), Failed: !consumed.Billable || consumed.BrokeOff}
		if consumed.Usage != nil {
			measured.InputTokens, measured.OutputTokens = consumed.Usage.InputTokens, consumed.Usage.OutputTokens
		}
		r.service.Meters.ModelCalled(measured)
		r.settleCost(call, attempt, consumed)
	}, nil
}

// reserve goes by the worst case if the model has a rate. Without one there is no worst case,
// so it goes by what the endpoint has reported for earlier calls, if it has.
func (r *Run) reserve(ctx context.Context, call *spend.Call, attempt assemble.PricedAttempt) (*model.Deferral, error) {
	call.Cost = spend.USD(attempt.MaxCost())
	if !attempt.Rated {
		outlook, err := spend.OutlookOf(r.service.DB.Live(ctx), *call)
		if err != nil || outlook.Period == "" {
			return nil, err
		}
		if attempt.NeedsRate != "" {
			return r.refuse(outlook.Cap, fmt.Sprintf("cannot be enforced for %s, which has no rate in the connection %s: %s. Add a rate for it.",
				attempt.Model, attempt.Connection, attempt.NeedsRate)), nil
		}
		if call.Cost = outlook.Usual; call.Cost == 0 {
			return nil, nil
		}
	}
	// The step before is stored meanwhile, so that the session waits for both commits at once.
	wait := r.service.Ledger.StartReserving(ctx, call)
	_ = r.Lease.Sync() // the lease keeps its failure
	exceeded, err := wait()
	if err != nil || exceeded == nil {
		return nil, err
	}
	return r.refuse(*exceeded, fmt.Sprintf("has no room for a call that could cost $%.4f.", call.Cost.Dollars())), nil
}

func (r *Run) refuse(limit spend.Cap, why string) *model.Deferral {
	r.refusedBy.Store(&limit)
	_, end := limit.Span(r.service.Now())
	return &model.Deferral{Until: end, Reason: fmt.Sprintf("The spend cap of %s, %s, %s", limit.Workflow, limit, why)}
}

// chargeToBatch puts the call of a started session under its starter's cap, unless only its own workflow has one.
func (r *Run) chargeToBatch(ctx context.Context, call *spend.Call) error {
	if !r.Lease.WasStarted() {
		return nil
	}
	caps, err := spend.Caps(r.service.DB.Live(ctx), call.EnvironmentID)
	capped := func(workflow string) bool {
		return slices.ContainsFunc(caps, func(c spend.Cap) bool { return c.Workflow == workflow && (c.Per == "" || call.Tenant != "") })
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
	case usage != nil && (attempt.Rated || usage.CostUSD != nil):
		call.State, call.Cost = spend.Measured, spend.USD(attempt.Cost(*usage))
	case !attempt.Rated && (usage != nil || call.Cost == 0):
		call.State, call.Cost = spend.Unrated, 0
	case attempt.Rated && consumed.BrokeOff && r.Lease.Err() == nil:
		call.State, call.Cost = spend.Estimated, spend.USD(attempt.MaxCostOf(consumed.OutputBytes))
	default:
		call.State = spend.Estimated
	}
	r.recordCall(call, consumed.Billable)
}

// recordCall settles a call in the ledger, or drops it if it is not billable. If that fails, the
// lease is given up, and the reservation is charged in full.
func (r *Run) recordCall(call spend.Call, billable bool) {
	switch ledger := r.service.Ledger; {
	case !billable:
		r.AbandonOnError(context.Background(), ledger.Drop(call))
	case call.ID == "" || r.Lease.Mode == sessions.Evaluating: // An evaluation shows its results before its firing ends.
		r.AbandonOnError(context.Background(), ledger.Settle(call))
	default: // Its reservation counts against the caps meanwhile, so the session need not wait.
		wait := ledger.StartSettling(call)
		r.settling.RLock()
		go func() {
			defer r.settling.RUnlock()
			r.AbandonOnError(context.Background(), wait())
		}()
	}
}

// awaitSettling returns once the ledger has the cost of every call so far.
func (r *Run) awaitSettling() {
	r.settling.Lock()
	defer r.settling.Unlock()
}
