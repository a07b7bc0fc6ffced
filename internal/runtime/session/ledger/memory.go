package ledger

import (
	"context"
	"sync"

	"github.com/archmax/archmax/internal/runtime/session"
)

// Memory keeps totals for as long as the process lives. It is empty when zero, and safe for concurrent use.
type Memory struct {
	mu     sync.Mutex
	ledger Ledger
}

// Totals does what [session.TotalsStore] describes.
func (m *Memory) Totals(_ context.Context, key session.TotalKey, most int) ([]session.Total, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.ledger.Totals(key, most), nil
}

// Attach returns a journal that keeps its totals here.
func (m *Memory) Attach(j session.Journal) session.TotalsJournal { return attached{j, m} }

type attached struct {
	session.Journal
	memory *Memory
}

func (a attached) Reserve(_ context.Context, r session.Reservation) error {
	a.memory.mu.Lock()
	defer a.memory.mu.Unlock()
	return a.memory.ledger.Reserve(r)
}

func (a attached) Unreserve(_ context.Context, id string) error {
	a.memory.mu.Lock()
	defer a.memory.mu.Unlock()
	a.memory.ledger.Unreserve(id)
	return nil
}

// Apart returns a store whose sessions are kept in the given one, but whose totals start at zero and stay in memory.
func Apart(store session.Store) session.Store { return apart{store, &Memory{}} }

type apart struct {
	session.Store
	*Memory
}

func (s apart) Hold(ctx context.Context, id string) (session.Journal, error) {
	journal, err := s.Store.Hold(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.Attach(journal), nil
}
