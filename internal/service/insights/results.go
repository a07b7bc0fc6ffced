package insights

import (
	"context"
	"errors"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

// LatestFiring gives the newest firing of a busy session. Of an idle one it gives the last that changed the session.
func (s *Service) LatestFiring(ctx context.Context, ref *content.EnvironmentRef, sessionID string) (sessions.Receipt, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (sessions.Receipt, error) {
		if strings.ContainsRune(sessionID, 0) { // which PostgreSQL would not compare
			return sessions.Receipt{}, problem.NotFound("session", sessionID)
		}
		row, err := sessions.Find(env.Tx, env.ID, sessionID)
		latest := row.LatestReceipt()
		for ; err == nil && !row.Busy() && latest.Firing > 1; latest.Firing-- {
			if f, err := row.Firing(env.Tx, latest.Firing); err != nil || f.Started() {
				return latest, err
			}
		}
		return latest, err
	})
}

// A Result is an outcome as a client of the MCP or AG-UI endpoint gets it.
type Result struct {
	SessionID string `json:"sessionId"`
	// Status is running, or the outcome's kind.
	Status  string         `json:"status"`
	Reply   string         `json:"reply,omitempty"`
	Returns map[string]any `json:"returns,omitempty"`
	// Pending is the decision or the wait of a parked session.
	Pending any    `json:"pending,omitempty"`
	Code    string `json:"code,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Running reports whether the turn has no outcome yet.
func (r Result) Running() bool { return r.Status == string(session.Running) }

// Unsuccessful reports whether the turn was rejected or failed.
func (r Result) Unsuccessful() bool {
	return r.Status == string(engine.Rejected) || r.Status == string(engine.Failed)
}

// AwaitResult waits for a firing. The result is "running" if ctx ends, the session is postponed or this node
// stops first, and "failed" if the firing was refused.
func (s *Service) AwaitResult(ctx context.Context, ref *content.EnvironmentRef, r sessions.Receipt) (Result, error) {
	o, err := s.Runner.Await(ctx, r)
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		return Result{SessionID: r.SessionID, Status: string(engine.Failed), Code: refusal.Code, Reason: refusal.Detail}, nil
	}
	if err != nil && ctx.Err() == nil {
		return Result{}, err
	}
	if o == nil {
		return Result{SessionID: r.SessionID, Status: string(session.Running), Reason: s.Runner.WhyPostponed(context.WithoutCancel(ctx), r)}, nil
	}
	result := Result{SessionID: r.SessionID, Status: string(o.Kind), Reply: o.Reply, Pending: o.Pending, Reason: o.Rejected}
	if o.Kind == engine.Completed {
		result.Returns, err = content.Read(context.WithoutCancel(ctx), s.Content, ref, func(env *content.EnvironmentTx) (map[string]any, error) { return returnsOf(env, r.Row, o) })
	} else if o.Exit != nil {
		result.Code, result.Reason = o.Exit.Code, o.Exit.Reason
	}
	return result, err
}

// returnsOf gives the returns of every trigger that the session has had, since the one that ends a wait is not the caller's.
func returnsOf(env *content.EnvironmentTx, row sessions.Row, o *runner.Outcome) (map[string]any, error) {
	w, err := env.WorkflowAt(row.Commit, row.Workflow)
	if _, told := errors.AsType[*problem.Problem](err); told {
		return nil, nil // the draft has changed since, and the turn completed all the same
	} else if err != nil {
		return nil, err
	}
	returns := map[string]any{}
	for _, step := range o.AuditTrail {
		t := w.Trigger(step.Reason)
		if step.Kind != session.StepTrigger || t == nil {
			continue
		}
		for _, param := range t.Returns {
			if variable, set := o.Variables[param.Name]; set {
				returns[param.Name] = variable.Value
			}
		}
	}
	return returns, nil
}
