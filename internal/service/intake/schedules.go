package intake

import (
	"context"
	"errors"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/sessions"
)

// FireSchedules fires each tick that has come. A firing and the move to the next
// tick are one write, so a tick fires once however many nodes look.
func (s *Service) FireSchedules(ctx context.Context) error {
	due, err := triggers.Due(s.DB.Live(ctx))
	for _, d := range due {
		_, tickErr := s.acceptForTrigger(ctx, d, s.tick)
		err = errors.Join(err, tickErr)
	}
	return err
}

// tick fires a locked schedule if it is due, and moves it to its next time.
func (s *Service) tick(env *content.EnvironmentTx, d *triggers.Deployment) (sessions.Receipt, error) {
	schedule, err := triggers.ParseSchedule(d.Cron, d.Timezone)
	if err != nil || d.NextAt.IsZero() || d.NextAt.After(env.Tx.Now.Time) {
		return sessions.Receipt{}, err
	}
	if d.IsPaused() && !d.Listening(env.Tx.Now) { // the tick was for a listen window that has closed
		return sessions.Receipt{}, d.Save(env.Tx)
	}
	tick := schedule.Latest(d.NextAt.Time, env.Tx.Now.Time)
	d.NextAt = db.At(schedule.Next(tick))
	receipt, err := storeOccurrence(env, d, triggers.Scheduled, Occurrence{Payload: map[string]any{"scheduledAt": tick.UTC().Format(time.RFC3339)}})
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		s.Log.Warn("a tick was skipped", "agent", env.Agent.Slug, "environment", env.Name, "workflow", d.Workflow, "reason", refusal.Detail)
		return sessions.Receipt{}, d.Save(env.Tx)
	}
	if err != nil {
		return sessions.Receipt{}, err
	}
	return receipt, d.Save(env.Tx)
}
