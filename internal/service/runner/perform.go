package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

// withWorkflow loads the workflow that a firing runs on, and keeps it open while work runs.
func (r *Run) withWorkflow(ctx context.Context, row sessions.Row, f sessions.Firing, work func(*engine.Executor) error) error {
	replay, err := row.Replay(r.service.DB.Live(ctx))
	var shared *SharedSetup
	if err == nil {
		shared, err = r.service.openSessionSetup(ctx, row)
	}
	if err != nil {
		r.AbandonOnError(ctx, err)
		return err
	}
	defer shared.Release()
	var m *engine.Executor
	switch {
	case row.Workflow == sessions.DesignWorkflow:
		m, err = r.service.Designer.LoadDesignAgent(ctx, r, shared, row, f)
	case replay.Dry():
		r.dryReplay = true
		m, err = r.loadForReplay(ctx, shared, *replay)
	case replay != nil: // even a live replay starts no session
		m, err = r.loadWorkflow(ctx, shared, row.Workflow, nil)
	default:
		m, err = r.loadWorkflow(ctx, shared, row.Workflow, r.launch)
	}
	if err != nil {
		return err
	}
	limits, err := r.limitsOn(ctx, m.Workflow, shared)
	if err != nil {
		r.AbandonOnError(ctx, err)
		return err
	}
	if err := r.takeSlots(row, f, limits); err != nil {
		return err
	}
	return work(m)
}

// perform carries out a firing, or what is left of it after a crash.
// Its error is a refusal, unless it is an *engine.AbortError, which is in the journal already.
func (r *Run) perform(ctx context.Context, row sessions.Row, f sessions.Firing) error {
	s, release, err := r.sessionWithRoom(ctx, row, f)
	if err != nil {
		return err
	}
	defer release()
	if err := r.storeMarks(row, s); err != nil {
		r.Lease.Abandon(err)
		return err
	}
	cancelled := session.End{Status: session.Failed, Code: session.CodeCancelled, Reason: "The session was cancelled."}
	switch midTurn := s.Status == session.Running; {
	case f.Kind == sessions.Mark || f.Kind == sessions.Vote:
		return nil // it is stored by now
	case f.Started() && !midTurn && !cutOffByOutage(row, f, s):
		return nil // only its settling was cut off
	case f.Kind == sessions.Evaluate:
		return r.service.Evaluator.Run(ctx, r, f)
	case f.Kind == sessions.Cancel && s.End != nil && (!s.End.Resumable || s.End.Code == session.CodeCancelled):
		return nil
	case f.Kind == sessions.Cancel || f.Started() && row.CancelBefore > f.Number:
		return r.Lease.End(cancelled)
	case row.CancelBefore > f.Number:
		return context.Canceled
	case f.Started() && row.Recoveries > maxRecoveries:
		return r.Lease.End(session.End{Status: session.Failed, Code: session.CodeInterrupted, Resumable: true, Reason: "The session was recovered three times without making progress."})
	case row.Recoveries > maxRecoveries+1: // the first claim counts too
		return fmt.Errorf("%w: the firing was taken up four times and never began", engine.ErrRefused)
	}
	r.tried = true
	return r.withWorkflow(ctx, row, f, func(m *engine.Executor) error {
		if f.Started() || f.Kind == sessions.Resume {
			_, err := m.Resume(ctx, row.Name)
			return err
		}
		return r.Invoke(ctx, m, f, s)
	})
}

// Invoke hands a firing that has not started to the engine.
func (r *Run) Invoke(ctx context.Context, m *engine.Executor, f sessions.Firing, s *session.Session) (err error) {
	var in sessions.Input
	if err := value.Unmarshal(f.Input, &in); err != nil {
		return err
	}
	firing := engine.Firing{SessionID: s.ID, Trigger: in.Trigger, Message: in.Message, Variables: in.VariablesFor(s), By: requesterOf(f, in)}
	for _, file := range in.Files {
		content, err := r.service.Blobs.Open(ctx, r.Lease.OrganizationID, file.Hash)
		if err != nil {
			return err
		}
		defer content.Close()
		firing.Files = append(firing.Files, engine.File{Variable: file.Variable, Name: file.Name, Content: content})
	}
	switch f.Kind {
	case sessions.Send:
		if in.Origin != nil {
			return r.sendStarted(ctx, m, firing, in)
		}
		_, err = m.Send(ctx, firing)
	case sessions.Decide:
		_, err = m.Decide(ctx, s.ID, r.choiceOf(f, in, s))
	case sessions.Reply:
		_, err = m.Reply(ctx, s.ID, in.Message)
	case sessions.Deliver:
		_, err = m.Deliver(ctx, s.ID, engine.Delivery{Trigger: in.Trigger, Message: in.Message, Variables: firing.Variables, Files: firing.Files, By: firing.By})
	default:
		err = errors.New("a newer release stored this firing")
	}
	return err
}
