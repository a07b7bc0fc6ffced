package platform

import (
	"context"
	"errors"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An OfferedTrigger is one that the environment's MCP endpoint has as a tool.
type OfferedTrigger struct {
	Workflow string
	*workflow.Trigger
}

// OfferedTriggers gives each as a call would find it: in a listen window, that is as the draft has it.
func (e *EnvironmentScope) OfferedTriggers(ctx context.Context) ([]OfferedTrigger, error) {
	return reading(ctx, e, func(s *site) (offered []OfferedTrigger, err error) {
		deployments, err := triggers.List(s.tx, s.ID)
		if err != nil {
			return nil, err
		}
		for _, d := range deployments {
			mode := sessions.Production
			if d.Listening(s.tx.Now) {
				mode = sessions.Testing
			}
			if d.Type != triggers.MCP || !d.Live && mode == sessions.Production {
				continue
			}
			_, w, err := s.target(d.Workflow, mode)
			if _, told := errors.AsType[*problem.Problem](err); told {
				continue // a draft that does not load must not take the other tools with it
			} else if err != nil {
				return nil, err
			}
			if t := w.Trigger(d.TriggerID); t != nil {
				offered = append(offered, OfferedTrigger{d.Workflow, t})
			}
		}
		return offered, nil
	})
}

// LatestFiring finds the last that a busy session has accepted, or else the last that changed the session.
func (e *EnvironmentScope) LatestFiring(ctx context.Context, sessionID string) (Receipt, error) {
	return reading(ctx, e, func(s *site) (Receipt, error) {
		if strings.ContainsRune(sessionID, 0) { // which PostgreSQL would not compare
			return Receipt{}, problem.NotFound("session", sessionID)
		}
		row, err := sessions.Find(s.tx, s.ID, sessionID)
		latest := Receipt{row.Name, row.Firings, row}
		for ; err == nil && !row.Busy() && latest.Firing > 1; latest.Firing-- {
			if f, err := row.Firing(s.tx, latest.Firing); err != nil || f.Started() {
				return latest, err
			}
		}
		return latest, err
	})
}

// A Result is what an endpoint's client learns of an outcome.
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

// AwaitResult gives one that is running if ctx ends, the session is postponed or this node stops first. A firing that was refused has failed.
func (e *EnvironmentScope) AwaitResult(ctx context.Context, r Receipt) (Result, error) {
	o, err := e.platform().Await(ctx, r)
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		return Result{SessionID: r.SessionID, Status: string(engine.Failed), Code: refusal.Code, Reason: refusal.Detail}, nil
	}
	if err != nil && ctx.Err() == nil {
		return Result{}, err
	}
	if o == nil {
		return Result{SessionID: r.SessionID, Status: string(session.Running), Reason: e.platform().WhyPostponed(context.WithoutCancel(ctx), r)}, nil
	}
	result := Result{SessionID: r.SessionID, Status: string(o.Kind), Reply: o.Reply, Pending: o.Pending, Reason: o.Rejected}
	if o.Kind == engine.Completed {
		result.Returns, err = reading(context.WithoutCancel(ctx), e, func(s *site) (map[string]any, error) { return s.returnsOf(r.row, o) })
	} else if o.Exit != nil {
		result.Code, result.Reason = o.Exit.Code, o.Exit.Reason
	}
	return result, err
}

// returnsOf takes every trigger that the session has had, since the one that ends a wait is not the caller's.
func (s *site) returnsOf(row sessions.Row, o *Outcome) (map[string]any, error) {
	w, err := s.workflowAt(row.Commit, row.Workflow)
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

var errSettled = errors.New("the firing is settled")

// FollowFiring sends the events of one firing, from its first, and none while it waits.
func (p *Platform) FollowFiring(ctx context.Context, r Receipt, send func([]engine.Event) error) error {
	// A repeated firing has begun before its receipt, so the settlings are counted from the start.
	r.row.Events = 0
	var settled int64
	err := p.Events(r)(ctx, func(stored []sessions.Event) error {
		var own []engine.Event
		for _, raw := range stored {
			var event struct {
				engine.Event
				Firing int64 `json:"firing"`
			}
			if err := value.Unmarshal(raw.Data, &event); err != nil {
				return err
			}
			if event.Type == EventSettled {
				settled = event.Firing
			} else if settled == r.Firing-1 {
				own = append(own, event.Event)
			}
		}
		if err := send(own); err != nil || settled < r.Firing {
			return err
		}
		return errSettled
	})
	if errors.Is(err, errSettled) {
		return nil
	}
	return err
}
