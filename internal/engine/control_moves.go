package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/policy"
	"github.com/archmax/archmax/internal/session"
	"github.com/archmax/archmax/internal/workflow"
)

// mayMove refuses a second move in one response.
func (r *run) mayMove(c *call) error {
	if c.by.moved {
		return fmt.Errorf("this response has already moved or paused the session, which now stands in '%s'", r.session.Position)
	}
	return nil
}

func (r *run) advance(_ context.Context, c *call) (result, error) {
	from, to, reason := c.by.state, c.text("to"), c.text("reason")
	evidence, err := r.checkAdvance(c)
	if err != nil {
		return result{}, err
	}
	c.by.moved = true
	res := succeeded(fmt.Sprintf("Advanced to state '%s'.", to))
	res.said = c.text("message")
	res.store(r.step(session.StepAgent, to, reason))
	res.emit(Event{Type: EventAdvance, From: from.Slug, To: to, Reason: reason})
	res.afterResult.emit(crossing(from.Slug, to)...)
	if target := r.Workflow.State(to); target.Type == workflow.Human {
		res.text += " A person decides there."
		res.afterResult.park(r.askPerson(target, evidence))
		if blank(res.said) {
			r.closing = handedDirective
		}
	}
	return res, nil
}

// checkAdvance returns the evidence of an advance that may go ahead.
func (r *run) checkAdvance(c *call) ([]string, error) {
	if err := r.mayMove(c); err != nil {
		return nil, err
	}
	from, to := c.by.state, c.text("to")
	listed, _ := c.args["evidence"].([]any)
	evidence, err := checkEvidence(listed, r.Workflow.State(to))
	if err != nil {
		return nil, err
	}
	values := r.values()
	missing := slices.DeleteFunc(slices.Clone(from.Requires), func(name string) bool {
		_, set := values[name]
		return set
	})
	if len(missing) > 0 {
		return nil, fmt.Errorf("the state '%s' cannot be left until %s is set; use %s", from.Slug, quoted(missing), workflow.ToolSetVariables)
	}
	var valid []string
	for _, edge := range from.Transitions {
		valid = append(valid, edge.To)
	}
	switch {
	case from.Terminal():
		return nil, fmt.Errorf("the state '%s' is terminal and has no transitions", from.Slug)
	case !slices.Contains(valid, to):
		return nil, fmt.Errorf("'%s' is not a transition of the state '%s'; choose one of %s", to, from.Slug, quoted(valid))
	}
	return evidence, nil
}

func checkEvidence(listed []any, target *workflow.State) ([]string, error) {
	switch {
	case len(listed) == 0:
		return nil, nil
	case target == nil || target.Type != workflow.Human:
		return nil, errors.New("'evidence' is only for a move to a human state")
	case len(listed) > maxEvidencePaths:
		return nil, fmt.Errorf("'evidence' takes at most %d paths", maxEvidencePaths)
	}
	paths := make([]string, len(listed))
	for i, item := range listed {
		path, _ := item.(string)
		canonical, err := policy.Canonical(path)
		if err != nil || blank(canonical) || policy.Internal(canonical) {
			return nil, fmt.Errorf("evidence[%d] must be the path of a file in the workspace", i)
		}
		paths[i] = canonical
	}
	return paths, nil
}

func (r *run) reset(_ context.Context, c *call) (result, error) {
	if err := r.mayMove(c); err != nil {
		return result{}, err
	}
	entry := r.session.EntryState
	if r.Workflow.State(entry) == nil {
		// An edit has removed it, so start where a new session would.
		if entry = r.trigger().State; entry == "" {
			return result{}, errors.New("the workflow no longer has this session's first state")
		}
	}
	c.by.moved = true
	res := succeeded(fmt.Sprintf("Reset to state '%s'.", entry))
	res.store(r.step(session.StepReset, entry, c.text("reason")))
	res.afterResult.emit(crossing(c.by.state.Slug, entry)...)
	return res, nil
}

func (r *run) wait(_ context.Context, c *call) (result, error) {
	if err := r.mayMove(c); err != nil {
		return result{}, err
	}
	state, now := c.by.state, r.now()
	wait := &session.Wait{State: state.Slug, Title: state.Title, Reason: c.text("reason"), ParkedAt: session.Instant{Time: now}}
	res := succeeded(fmt.Sprintf("Waiting in state '%s'.", state.Slug))
	if until := c.text("until"); !blank(until) {
		due, err := parseUntil(until, now)
		if err != nil {
			return result{}, err
		}
		wait.ResumeAt.Time = due
		res.text += fmt.Sprintf(" Due at %s.", wait.ResumeAt)
	}
	if limit := state.Budget.MaxParks; limit > 0 && r.session.Waits[state.Slug] >= limit {
		reason := fmt.Sprintf("The state '%s' has waited as often as it may (maxParks: %d).", state.Slug, limit)
		res.store(session.Entry{Failure: &session.Failure{Reason: reason}})
		return res, errors.New(reason)
	}
	c.by.moved = true
	res.said = c.text("message")
	res.afterResult.park(&session.Park{Wait: wait})
	if blank(res.said) && !r.session.HasSpoken() {
		r.closing = waitingDirective(wait.Reason)
	}
	return res, nil
}

func (r *run) raise(_ context.Context, c *call) (result, error) {
	code, ok := oneLine(c.text("code"), maxRaiseCode)
	switch {
	case !ok:
		return result{}, fmt.Errorf("'code' must be 1 to %d characters on one line", maxRaiseCode)
	case c.siblings > 0:
		return result{}, errors.New("it must be the only call of its response")
	}
	state, reason := c.by.state.Slug, c.text("reason")
	res := succeeded(fmt.Sprintf("Raised '%s'. The session has failed.", code))
	res.said = c.text("message")
	res.store(session.Entry{End: &session.End{Status: session.Failed, Code: code, Reason: reason}})
	res.afterResult.emit(Event{Type: EventRaised, State: state, Code: code, Reason: reason}, Event{Type: EventStateLeave, State: state, Next: state})
	return res, nil
}
