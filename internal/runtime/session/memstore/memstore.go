// Package memstore keeps sessions for as long as the process lives.
package memstore

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/ledger"
)

// Store implements session.Store.
type Store struct {
	mu       sync.Mutex
	sessions map[string]*kept
	specs    map[string][]byte
	totals   ledger.Memory
}

type kept struct {
	records [][]byte
	files   *folder.Memory // nil until asked for
	held    bool
}

// New returns an empty store.
func New() *Store { return &Store{sessions: map[string]*kept{}, specs: map[string][]byte{}} }

// Hold implements session.Store.
func (s *Store) Hold(_ context.Context, id string) (session.Journal, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[id] == nil {
		s.sessions[id] = &kept{}
	}
	found := s.sessions[id]
	if found.held {
		return nil, session.ErrBusy
	}
	found.held = true
	return s.totals.Attach(&journal{store: s, id: id, kept: found, before: slices.Clip(found.records)}), nil
}

// Totals implements session.TotalsStore.
func (s *Store) Totals(ctx context.Context, key session.TotalKey, most int) ([]session.Total, error) {
	return s.totals.Totals(ctx, key, most)
}

// Read implements session.Store.
func (s *Store) Read(_ context.Context, id string) ([][]byte, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.sessions[id]
	if found == nil || len(found.records) == 0 {
		return nil, false, session.ErrNotFound
	}
	return slices.Clip(found.records), found.held, nil
}

// List implements session.Store.
func (s *Store) List(context.Context) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ids []string
	for id, found := range s.sessions {
		if len(found.records) > 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// Delete implements session.Store.
func (s *Store) Delete(_ context.Context, id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch found := s.sessions[id]; {
	case found != nil && found.held:
		return session.ErrBusy
	case found == nil || len(found.records) == 0:
		return session.ErrNotFound
	}
	delete(s.sessions, id)
	return nil
}

// SaveSpec implements session.Store.
func (s *Store) SaveSpec(_ context.Context, hash string, spec []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.specs[hash] == nil {
		s.specs[hash] = bytes.Clone(spec)
	}
	return nil
}

// Spec implements session.Store.
func (s *Store) Spec(_ context.Context, hash string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.specs[hash] == nil {
		return nil, session.ErrNotFound
	}
	return bytes.Clone(s.specs[hash]), nil
}

type journal struct {
	store  *Store
	id     string
	kept   *kept
	before [][]byte
}

func (j *journal) Records() [][]byte          { return j.before }
func (j *journal) Sync(context.Context) error { return nil }

func (j *journal) Append(_ context.Context, record []byte) error {
	j.store.mu.Lock()
	defer j.store.mu.Unlock()
	j.kept.records = append(j.kept.records, bytes.Clone(record))
	return nil
}

func (j *journal) Files() folder.Writable {
	j.store.mu.Lock()
	defer j.store.mu.Unlock()
	if j.kept.files == nil {
		j.kept.files = folder.NewMemory()
	}
	return j.kept.files
}

func (j *journal) Release() error {
	j.store.mu.Lock()
	defer j.store.mu.Unlock()
	j.kept.held = false
	if len(j.kept.records) == 0 && j.kept.files == nil {
		delete(j.store.sessions, j.id)
	}
	return nil
}
