package memstore

import (
	"context"

	"github.com/archmax/archmax/internal/runtime/session"
)

// Totals implements session.TotalsStore.
func (s *Store) Totals(_ context.Context, key session.TotalKey, most int) ([]session.Total, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ledger.Totals(key, most), nil
}

func (j *journal) Reserve(_ context.Context, r session.Reservation) error {
	j.store.mu.Lock()
	defer j.store.mu.Unlock()
	return j.store.ledger.Reserve(r)
}

func (j *journal) Unreserve(_ context.Context, id string) error {
	j.store.mu.Lock()
	defer j.store.mu.Unlock()
	j.store.ledger.Unreserve(id)
	return nil
}
