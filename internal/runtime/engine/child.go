package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// statusParked is the status of a sub-workflow-result whose child waits.
const statusParked = "parked"

// A report says how an invocation of a child session ended: with an answer, parked or failed.
type report struct {
	text    string
	returns []string
	park    *session.Park
	err     error
	// standing is nil for a mock. subject names the child to the people whom it asks.
	standing *session.ChildReport
	subject  string
}

// waitsFor returns the outage or spend cap that has stopped a child, unless its caller can park for it.
func (got report) waitsFor(by *caller) error {
	if park := got.park; park != nil && park.Wait != nil && park.Wait.Deferred && !by.isAgent() {
		return &model.Deferral{Reason: park.Wait.Reason, Until: park.Wait.ResumeAt.Time}
	}
	if mustWait(got.err) {
		return got.err
	}
	return nil
}

func runChild(ctx context.Context, r *run, c *call) result {
	d := c.tool.delegate
	child := session.Child{
		Attempt: session.Attempt{Workflow: d.slug, Args: c.args, Response: c.by.response},
		Number:  c.dispatch, SessionID: session.ChildID(r.session.ID, c.dispatch), ToolCallID: c.id, State: c.by.state.Slug,
	}
	select {
	case r.childSlots <- struct{}{}:
		defer func() { <-r.childSlots }()
	case <-ctx.Done():
		return notRun()
	}
	started := r.announceChild(child)
	var got report
	if mock := r.mockFor(c); mock != nil {
		got = r.mockedReport(d, mock)
	} else if got.err = r.sync(ctx); got.err == nil { // the child's number must never be given out again
		got = r.withChild(ctx, child, func(held *run) report {
			held.within = append(slices.Clip(r.stepsAround(c.by)), r.childStep(child))
			return r.reportOn(ctx, held, r.startChild(d, c.args))
		})
	}

	if wait := got.waitsFor(c.by); wait != nil {
		res := waiting(wait)
		r.record(&res.change, child, report{park: &session.Park{}, standing: got.standing}, started, false)
		return res
	}
	res := succeeded(got.text)
	switch {
	case got.err != nil:
		res = failed("Error: %s", childFailure(child, got.err))
	case got.park != nil && c.by.isAgent():
		res.text = fmt.Sprintf("The workflow '%s' is parked in its state '%s'. This session waits for it, and you will be told how it ends.", d.slug, got.park.State())
		res.store(session.Entry{ChildParked: &child})
		res.goesOn = true
	case got.park != nil:
		res = failed("Error: the workflow '%s' stopped to wait in its state '%s' (parked), and only the agent can wait for a sub-workflow.", d.slug, got.park.State())
	}
	// If the caller has already moved on, there is no state left to fail.
	r.record(&res.change, child, got, started, c.by.isAgent() && !c.by.moved && ctx.Err() == nil)
	return res
}

func childFailure(child session.Child, err error) string {
	return fmt.Sprintf("The sub-workflow '%s' failed: %s.", child.Workflow, strings.TrimSuffix(err.Error(), "."))
}

func (r *run) childEvent(kind EventType, child session.Child) Event {
	return Event{Type: kind, State: child.State, Workflow: child.Workflow, DispatchID: session.DispatchID(child.SessionID), ToolCallID: child.ToolCallID, CallID: child.ToolCallID}
}

func (r *run) announceChild(child session.Child) time.Time {
	event, chain := r.childEvent(EventSubWorkflowStart, child), r.chain()
	event.Depth, event.Chain = len(chain), append(chain, child.Workflow)
	r.emit(event)
	return r.now()
}

// record adds a child's report to c. If it counts, a failed child leaves a pending
// failure, and a successful one cancels an earlier failure.
func (r *run) record(c *change, child session.Child, got report, started time.Time, counts bool) {
	event := r.ended(r.childEvent(EventSubWorkflowResult, child), started, got.err == nil)
	event.Returns = got.returns
	if got.standing != nil {
		c.store(session.Entry{ChildReport: got.standing})
	}
	switch {
	case got.park != nil:
		event.Status = statusParked
		c.emit(event)
		return
	case got.err != nil:
		event.Reason = childFailure(child, got.err)
		if counts {
			c.store(session.Entry{Failure: &session.Failure{Reason: event.Reason, Attempt: &child.Attempt}})
		}
	case counts:
		c.store(session.Entry{Retried: &child.Attempt})
	}
	step := r.step(session.StepSubWorkflow, child.State, event.Reason)
	step.Step.Workflow, step.Step.Status = child.Workflow, event.Status
	c.store(step)
	c.emit(event)
}

// withChild holds a child's session under this one's denials and invariants.
func (r *run) withChild(ctx context.Context, child session.Child, work func(*run) report) report {
	executor, err := r.engine.Load(ctx, child.Workflow)
	if err != nil {
		return report{err: err}
	}
	held, err := executor.hold(ctx, child.SessionID)
	if err != nil {
		return report{err: err}
	}
	defer held.release()
	held.parent, held.emitting, held.policy = r, r.emitting, held.policy.Under(r.policy, child.State, r.values())
	held.within = append(slices.Clip(r.within), r.childStep(child))
	held.calledFrom = child.State
	got := work(held)
	got.standing = &session.ChildReport{SessionID: child.SessionID, Status: held.session.Status, Usage: held.session.TotalUsage()}
	if got.err != nil {
		got.standing.Status = session.Failed
	}
	got.subject = subjectOf(child, held.session)
	return got
}

// subjectOf names a sub-workflow by its title, or else by its inputs, so that people can tell it from its siblings.
func subjectOf(child session.Child, s *session.Session) string {
	about, _ := s.Values[workflow.TitleVariable].(string)
	if about == "" {
		var inputs []string
		for _, name := range slices.Sorted(maps.Keys(child.Args)) {
			if text, scalar := value.Text(child.Args[name]); scalar {
				inputs = append(inputs, name+" "+strings.Join(strings.Fields(head(text, maxTitleChars)), " "))
			}
		}
		about = clip(strings.Join(inputs, ", "), maxTitleChars)
	}
	return child.Workflow + ": " + cmp.Or(about, "call "+session.DispatchID(child.SessionID))
}

// reportOn invokes a child and reports how that ended. With a nil open, it only reports the child's status.
func (r *run) reportOn(ctx context.Context, child *run, open opening) report {
	if open != nil {
		if _, err := child.drive(ctx, open); err != nil && child.session.Park == nil {
			if abort, ok := errors.AsType[*AbortError](err); ok {
				err = abort.Err
			}
			return report{err: err}
		}
	}
	switch s := child.session; {
	case s.Park != nil:
		return report{park: s.Park}
	case s.Status == session.Completed:
		return r.collect(child)
	case s.Status == session.Failed:
		return report{err: fmt.Errorf("it raised '%s' in its state '%s': %s", s.End.Code, s.Position, s.End.Reason)}
	case s.Status == session.Rejected:
		return report{err: errors.New(s.End.Reason)}
	}
	return report{err: fmt.Errorf("its session %q is gone", child.session.ID)}
}

// collect takes a completed child's answer, and copies the files it returns.
func (r *run) collect(child *run) report {
	signature := child.triggerNamed(workflow.ManualTrigger).Returns
	values := map[string]any{}
	var copied []string
	for _, param := range signature {
		returned, set := child.session.Values[param.Name]
		if !set {
			continue
		}
		err := param.Check(returned, child.checkEnv(child.session.Position, child.session.Values))
		if err == nil && param.Type == workflow.TypeFile {
			var path string
			path, err = r.copyFrom(child, returned.(string))
			returned, copied = path, append(copied, path)
		}
		if err != nil {
			r.detach(copied)
			return report{err: fmt.Errorf("invalid-return: '%s' %w", param.Name, err)}
		}
		values[param.Name] = returned
	}
	return answer(child.outcome().LastSaid, signature, values)
}

func (r *run) copyFrom(child *run, path string) (string, error) {
	file, err := child.tree.Open(strings.TrimPrefix(path, "/"))
	if err != nil {
		return "", err
	}
	defer file.Close()
	return r.tree.Attach(path, file)
}

// answer is what the caller reads: the message, or JSON if the child declares returns.
func answer(message string, signature workflow.Signature, values map[string]any) report {
	if len(signature) == 0 {
		return report{text: cmp.Or(message, "(The sub-workflow finished without a message.)")}
	}
	returns := map[string]any{}
	var set, unset []string
	for _, param := range signature {
		var given bool
		if returns[param.Name], given = values[param.Name]; given {
			set = append(set, param.Name)
		} else {
			unset = append(unset, param.Name)
		}
	}
	if len(unset) > 0 {
		returns["note"] = "The sub-workflow did not set " + quoted(unset) + "."
	}
	return report{text: string(value.JSON(map[string]any{"message": message, "returns": returns})), returns: slices.Clip(set)}
}
