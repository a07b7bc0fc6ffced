package archmax

import (
	"context"
	"encoding/json"
	"time"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/folderstore"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
)

// FolderStore keeps each session in a directory under dir. Any number of
// processes may share it.
func FolderStore(dir string) Store { return folderstore.New(dir) }

// MemoryStore keeps sessions for as long as the process lives.
func MemoryStore() Store { return memstore.New() }

// An Archive reads, marks and deletes the sessions of a store, whatever their workflow.
type Archive struct{ store Store }

// OpenArchive needs neither model settings nor a workflow that loads.
func OpenArchive(c Config) *Archive { return &Archive{store: c.store()} }

// A Transcript is all that was said and done in a session.
type Transcript struct {
	Messages []TranscriptMessage `json:"messages"`
	Trail    []Step              `json:"trail"`
	// Todos is the agent's to-do list, if it kept one.
	Todos json.RawMessage `json:"todos,omitempty"`
}

// Sessions lists every session, the most recently changed last. If some cannot
// be read, it returns the others along with the error.
func (a *Archive) Sessions(ctx context.Context) ([]SessionSummary, error) {
	return session.List(ctx, a.store)
}

// Session describes one session with its facts, or fails with [ErrNotFound].
func (a *Archive) Session(ctx context.Context, id string) (SessionSummary, error) {
	s, err := a.load(ctx, id)
	if err != nil {
		return SessionSummary{}, err
	}
	summary := s.Summary()
	summary.Facts = s.Facts.List()
	started, err := session.Started(ctx, a.store, s)
	for _, child := range started {
		summary.Children.Add(1, child.Status, child.TotalUsage())
	}
	return summary, err
}

// Started lists the sessions that a session has started, in that order, or fails with [ErrNotFound].
func (a *Archive) Started(ctx context.Context, id string) ([]SessionSummary, error) {
	s, err := a.load(ctx, id)
	if err != nil {
		return nil, err
	}
	started, err := session.Started(ctx, a.store, s)
	summaries := make([]SessionSummary, len(started))
	for i, child := range started {
		summaries[i] = child.Summary()
	}
	return summaries, err
}

// Transcript returns a session's messages and trail, or fails with [ErrNotFound].
func (a *Archive) Transcript(ctx context.Context, id string) (Transcript, error) {
	s, err := a.load(ctx, id)
	if err != nil {
		return Transcript{}, err
	}
	return Transcript{Messages: append([]TranscriptMessage{}, s.Messages...), Trail: append([]Step{}, s.Trail...), Todos: s.Todos}, nil
}

func (a *Archive) load(ctx context.Context, id string) (*session.Session, error) {
	id, err := engine.CleanID(id, nil)
	if err != nil {
		return nil, err
	}
	return session.Load(ctx, a.store, id)
}

// Mark records a person's word on one of a session's UnknownEffects, and runs nothing.
// The agent may repeat a call that was not done.
func (a *Archive) Mark(ctx context.Context, id string, mark Mark) error {
	id, err := engine.CleanID(id, nil)
	if err != nil {
		return err
	}
	return engine.MarkIn(ctx, a.store, session.RootID(id), mark, time.Now())
}

// Delete removes a session with its files and its sub-workflows' sessions. It
// fails with [ErrBusy] while the session runs.
func (a *Archive) Delete(ctx context.Context, id string) error {
	id, err := engine.CleanID(id, nil)
	if err != nil {
		return err
	}
	return session.Delete(ctx, a.store, id)
}

// SpecSnapshot returns, as JSON, the workflow that a session's SpecHash stands
// for, or fails with [ErrNotFound].
func (a *Archive) SpecSnapshot(ctx context.Context, hash string) (json.RawMessage, error) {
	return a.store.Spec(ctx, hash)
}
