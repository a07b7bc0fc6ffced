package platform

import (
	"cmp"
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Stream sends a session's events until there are no more. It calls send with
// none while it waits. A slow reader holds up nothing, since it reads what is stored.
type Stream func(ctx context.Context, send func([]sessions.Event) error) error

// Events streams those after a number, until the session has ended, or unless follow is set until it parks.
func (e *EnvironmentScope) Events(ctx context.Context, name string, after int64, follow bool) (Stream, error) {
	row, err := reading(ctx, e, func(s *site) (sessions.Row, error) { return s.caller.reaches(sessions.Find(s.tx, s.ID, name)) })
	return e.platform().stream(row, after, follow), err
}

// Events streams a session's from when a firing was accepted, which may include those of firings ahead of it.
func (p *Platform) Events(r Receipt) Stream { return p.stream(r.row, r.row.Events, false) }

func (p *Platform) stream(row sessions.Row, after int64, follow bool) Stream {
	return func(ctx context.Context, send func([]sessions.Event) error) error {
		watcher := p.node.Watch(row, true)
		defer watcher.Close()
		for !p.runs.stopping() {
			current, err := row.Current(p.db.Live(ctx))
			if problem.Missing(err) {
				return nil
			}
			events, failed := watcher.After(ctx, after)
			if err = cmp.Or(err, failed); err == nil {
				err = send(events)
			}
			for _, event := range events {
				after = max(after, event.Number)
			}
			switch {
			case err != nil:
				return err
			case after < current.Events:
			case !follow && current.Asleep(p.db.Now()):
				return nil
			case !current.Busy() && (!follow || !current.Status.Parked()) || watcher.Wait(ctx) != nil:
				return nil
			}
		}
		return nil
	}
}
