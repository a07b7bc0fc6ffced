package app

import (
	"context"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/meters"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
)

func (a *App) measureWaits(ctx context.Context) (meters.Waits, error) {
	tx := a.db.Live(ctx)
	since := func(t db.Time) time.Duration {
		if t.IsZero() {
			return 0
		}
		return max(tx.Now.Sub(t.Time), 0)
	}
	backlog, err := sessions.BacklogOf(tx)
	if err != nil {
		return meters.Waits{}, err
	}
	asked, err := decisions.OldestOpen(tx)
	return meters.Waits{Queued: backlog.Sessions, OldestQueued: since(backlog.Oldest), OldestDecision: since(asked)}, err
}
