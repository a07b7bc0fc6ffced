package runner

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/rehearsal"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/policy"
)

// NewRecord starts a record of the outside effects of a session on a setup.
func NewRecord(setup assemble.Setup, use string) *rehearsal.Record {
	record := &rehearsal.Record{Use: use, Tools: setup.Tools}
	for _, mount := range setup.Mounts() {
		if mount.Governed {
			record.Mounts = append(record.Mounts, mount.Name)
		}
	}
	return record
}

// ReadEvents passes a session's stored events to note, up to the end of lastFiring. If that is 0, it passes all.
func (s *Service) ReadEvents(ctx context.Context, row sessions.Row, lastFiring int64, note func(engine.Event)) error {
	watcher := s.Node.Watch(row)
	defer watcher.Close()
	for after := int64(0); ; {
		events, err := watcher.After(ctx, after)
		if err != nil || len(events) == 0 {
			return err
		}
		for _, stored := range events {
			var e struct {
				engine.Event
				Firing int64 `json:"firing"`
			}
			if err := value.Unmarshal(stored.Data, &e); err != nil || e.Type == EventSettled && e.Firing == lastFiring {
				return err
			}
			note(e.Event)
			after = stored.Number
		}
	}
}

// WholeResults returns a function that finds a tool call's full result, since an event holds only its start.
// The result is in the session's messages, or in a file if it was large.
func (s *Service) WholeResults(ctx context.Context, row sessions.Row) func(sessionID, callID string) (string, bool) {
	folded := map[string]*session.Session{}
	return func(sessionID, callID string) (string, bool) {
		journal := strings.TrimPrefix(sessionID, row.Name)
		if file, err := s.Node.Files(ctx, row, journal).Download(policy.LargeResults + "/" + callID + ".txt"); err == nil {
			defer file.Close()
			text, err := io.ReadAll(file)
			return string(text), err == nil
		}
		if folded[journal] == nil {
			records, _ := row.Records(s.DB.Live(ctx), journal) // without them the result stays partial, and the report says so
			replayed, _ := session.Replay(sessionID, records, true)
			folded[journal] = cmp.Or(replayed, &session.Session{})
		}
		for _, m := range slices.Backward(folded[journal].Messages) {
			if m.ResultOf() == callID {
				return m.Text, true
			}
		}
		return "", false
	}
}
