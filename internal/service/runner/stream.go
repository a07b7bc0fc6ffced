package runner

import (
	"context"
	"errors"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
)

// Events streams a session's events after a number. The stream ends with the session, or when it parks unless follow is set.
func (s *Service) Events(ctx context.Context, ref *content.EnvironmentRef, name string, after int64, follow bool) (sessions.Stream, error) {
	row, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (sessions.Row, error) {
		return env.FindSession(name)
	})
	return s.stream(row, after, follow), err
}

// EventsSince streams a session's events from the moment that a firing was accepted. Some may be of firings ahead of it.
func (s *Service) EventsSince(r sessions.Receipt) sessions.Stream {
	return s.stream(r.Row, r.Row.Events, false)
}

func (s *Service) stream(row sessions.Row, after int64, follow bool) sessions.Stream {
	return func(ctx context.Context, send func([]sessions.Event) error) error {
		watcher := s.Node.WatchEvents(row, after)
		defer watcher.Close()
		var current sessions.Row
		for changed := true; !s.runs.stopping(); {
			events, err := watcher.Fragments(after), error(nil)
			if changed {
				var stored []sessions.Event
				if current, err = watcher.Row(); err == nil && after < current.Events {
					if stored, err = watcher.After(ctx, after); err == nil && len(stored) == 0 {
						return nil // the session is being deleted
					}
				}
				events = append(events, stored...)
			}
			if problem.Missing(err) {
				return nil
			}
			if err != nil {
				return err
			}
			if err := send(events); err != nil {
				return err
			}
			for _, event := range events {
				after = max(after, event.Number)
			}
			if changed = after < current.Events; changed { // more are stored already
				continue
			}
			if !follow && current.Asleep(s.DB.Now()) || !current.Busy() && (!follow || !current.Status.Parked()) {
				return nil
			}
			if changed, err = watcher.Wait(ctx, s.runs.stop); err != nil {
				return nil //nolint:nilerr // the reader has gone
			}
		}
		return nil
	}
}

var errSettled = errors.New("the firing is settled")

// FollowFiring sends the events of one firing, from its first to its last. While it waits it calls send with none.
func (s *Service) FollowFiring(ctx context.Context, r sessions.Receipt, send func([]engine.Event) error) error {
	settled := r.Firing - 1
	if r.Repeated || r.Row.Settled < settled { // the receipt does not say where its events begin, so the settlings are counted from the start
		r.Row.Events, settled = 0, 0
	}
	err := s.EventsSince(r)(ctx, func(stored []sessions.Event) error {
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
