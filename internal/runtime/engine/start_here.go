package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/runtime/session"
)

// launchHere is the Launcher under Config.StartHere. It opens the session's turn in the engine's own store. r is the root session.
func (r *run) launchHere(ctx context.Context, s Start) (Started, error) {
	started := Started{SessionID: session.StartedID(s.LastingSlug, s.Origin.Key)}
	executor, err := r.engine.Load(ctx, s.Workflow)
	if err != nil {
		return started, err
	}
	held, err := executor.hold(ctx, started.SessionID)
	if errors.Is(err, session.ErrBusy) {
		return started, nil
	} else if errors.Is(err, ErrRefused) {
		// The workflow has used the key under an earlier slug.
		if earlier, _ := session.Load(ctx, r.engine.config.Store, started.SessionID); earlier != nil && earlier.Origin != nil {
			started.Own = earlier.Origin.SessionID == r.session.ID
			return started, nil
		}
	}
	if err != nil {
		return started, err
	}
	defer held.release()
	switch origin := held.session.Origin; {
	case held.session.Status == "":
		if err := r.refuseIfRenamed(ctx, executor.Workflow, s.Origin.Key); err != nil {
			return started, err
		}
		held.startedBy, started.New = r.session.ID, true
		if err := held.openStarted(ctx, s.Firing, s.Origin); err != nil {
			return started, err
		}
		if err := held.sync(ctx); err != nil {
			return started, err
		}
	case origin == nil:
		return started, fmt.Errorf("the id %q is taken by a session that no workflow started", started.SessionID)
	}
	started.Own = held.session.Origin.SessionID == r.session.ID
	if started.New || stopped(held.session) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.toRun = append(r.toRun, started.SessionID)
	}
	return started, nil
}

// stopped reports whether a session has yet to run, or was cut off by the end of its process.
func stopped(s *session.Session) bool {
	return s.End != nil && s.End.Resumable && (s.End.Code == session.CodeInterrupted || s.End.Code == session.CodeCancelled)
}

// runStarted runs the sessions that launchHere has opened, a few at a time, and says how each one stands then.
// The starter has been released, so its own outcome does not depend on them.
func (r *run) runStarted(ctx context.Context) []session.Summary {
	ids := r.toRun
	if r.invocation == invokeResume && r.engine.config.StartHere { // a crash came before they ran
		ids = slices.Concat(r.session.Starts[len(r.session.Starts)-r.session.StartsInTurn:], ids)
	}
	if len(ids) == 0 {
		return nil
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	found, slots := make([][]session.Summary, len(ids)), make(chan struct{}, r.engine.config.MaxChildren)
	var running sync.WaitGroup
	for i, id := range ids {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			found[i] = r.runOneStarted(ctx, id)
		})
	}
	running.Wait()
	return slices.Concat(found...)
}

// runOneStarted returns the session, and then those that it has started in turn.
func (r *run) runOneStarted(ctx context.Context, id string) []session.Summary {
	store := r.engine.config.Store
	s, err := session.Load(context.WithoutCancel(ctx), store, id)
	var below []session.Summary
	if err == nil && stopped(s) && ctx.Err() == nil {
		if below, err = r.resumeStarted(ctx, s); err == nil {
			s, err = session.Load(context.WithoutCancel(ctx), store, id)
		}
	}
	if err != nil {
		r.emit(warning("session", fmt.Sprintf("The started session %s did not run: %v.", id, err)))
	}
	if s == nil {
		return below
	}
	return append([]session.Summary{s.Summary()}, below...)
}

// resumeStarted fails only if the session does not tell what went wrong.
func (r *run) resumeStarted(ctx context.Context, s *session.Session) ([]session.Summary, error) {
	executor, err := r.engine.Load(ctx, s.Workflow)
	if err != nil {
		return nil, err
	}
	outcome, err := executor.invokeExisting(ctx, s.ID, func(ctx context.Context, started *run) error {
		started.startedBy = r.session.ID
		return started.resume(ctx)
	})
	if _, aborted := errors.AsType[*AbortError](err); aborted {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return outcome.Started, nil
}
