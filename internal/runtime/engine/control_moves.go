package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// mayMove refuses a caller's second move, and one that would leave a parked child or an asked call behind.
func (r *run) mayMove(c *call) error {
	switch {
	case c.by.moved && c.by.automated != nil:
		return fmt.Errorf("the state '%s' has already decided", c.by.state.Slug)
	case c.by.moved:
		return fmt.Errorf("this response has already moved or paused the session, which now stands in '%s'", r.session.Position)
	case c.by.isAgent() && len(r.session.Children) > 0:
		return fmt.Errorf("the sub-workflow '%s' is parked, and the session stays in '%s' until it ends", r.session.Children[0].Workflow, r.session.Position)
	}
	if ask := r.otherAsk(c); ask != nil {
		return fmt.Errorf("the call of %s waits for a person's approval, and the session stays in '%s' until it has ended", ask.Tool, r.session.Position)
	}
	return nil
}

// A move is an accepted advance.
type move struct {
	by       *caller
	to       *workflow.State
	reason   string
	evidence []string
}

func (m *move) event() Event {
	return Event{Type: EventAdvance, From: m.by.state.Slug, To: m.to.Slug, Reason: m.reason}
}

func (r *run) advance(ctx context.Context, c *call) (result, error) {
	evidence, err := r.checkAdvance(ctx, c)
	if err != nil {
		return result{}, err
	}
	m := &move{by: c.by, to: r.Workflow.State(c.text("to")), reason: c.text("reason"), evidence: evidence}
	res := succeeded(fmt.Sprintf("Advanced to state '%s'.", m.to.Slug))
	if err := r.checkMove(ctx, &res.change, c, m.to); err != nil {
		return res, err
	}
	// The hooks may have outdated a fact, or have taken so long that one has expired.
	if err := r.checkConditions(ctx, c.by.state, m.to.Slug); err != nil {
		return res, err
	}
	c.by.moved = true
	if asked := c.by.automated; asked != nil {
		asked.advance = m
		return res, nil
	}
	if m.to.Type == workflow.Human {
		res.text += " A person decides there."
	}
	closing := handedDirective
	if res.said = c.text("message"); !blank(res.said) {
		closing = ""
	}
	res.emit(m.event())
	r.arrive(&res.afterResult, m, closing)
	return res, nil
}

// arrive enters a move's target state. At a human state the session parks, and
// the directive tells the agent what to say last.
func (r *run) arrive(c *change, m *move, closing string) {
	c.store(r.step(m.by.step, m.to.Slug, m.reason))
	c.emit(crossing(m.by.state.Slug, m.to.Slug)...)
	if len(m.to.Before) > 0 {
		c.store(session.Entry{Admitted: true})
	}
	if m.to.Type == workflow.Human {
		c.park(r.askPerson(m.to, m.evidence))
		r.closing = closing
	}
}

// checkAdvance returns the evidence of an advance that may go ahead.
func (r *run) checkAdvance(ctx context.Context, c *call) ([]string, error) {
	if err := r.mayMove(c); err != nil {
		return nil, err
	}
	from, to := c.by.state, c.text("to")
	listed, _ := c.args["evidence"].([]any)
	evidence, err := checkEvidence(listed, r.Workflow.State(to))
	if err != nil {
		return nil, err
	}
	for i, path := range evidence {
		if !r.policy.Readable(r.governed(c))(path) {
			return nil, fmt.Errorf("evidence[%d] is a file that the state '%s' may not read", i, from.Slug)
		}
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
	if err := r.checkConditions(ctx, from, to); err != nil {
		return nil, err
	}
	return evidence, r.checkWorthAsking(r.Workflow.State(to))
}

func checkEvidence(listed []any, target *workflow.State) ([]string, error) {
	switch {
	case len(listed) == 0:
		return nil, nil
	case target == nil || target.Type != workflow.Human:
		return nil, errors.New("'evidence' is only for a move to a human state, so leave it out")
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
		// An edit has removed the first state, so start where a new session would.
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
	if err := r.mayMove(c); err != nil {
		return result{}, err
	}
	c.by.moved = true
	end := &session.End{Status: session.Failed, Code: code, Reason: c.text("reason")}
	res := succeeded(fmt.Sprintf("Raised '%s'. The session has failed.", code))
	if asked := c.by.automated; asked != nil {
		asked.raise = end
		return res, nil
	}
	res.said = c.text("message")
	res.afterResult.raise(c.by.state, end)
	return res, nil
}

func (c *change) raise(state *workflow.State, end *session.End) {
	c.store(session.Entry{End: end})
	c.emit(Event{Type: EventRaised, State: state.Slug, Code: end.Code, Reason: end.Reason}, Event{Type: EventStateLeave, State: state.Slug, Next: state.Slug})
}
