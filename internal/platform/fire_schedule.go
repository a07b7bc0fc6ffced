package platform

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content/triggers"
)

// FireSchedules fires each tick that has come. A firing and the move to the next
// tick are one write, so a tick fires once however many nodes look.
func (p *Platform) FireSchedules(ctx context.Context) error {
	due, err := triggers.Due(p.db.Live(ctx))
	for _, d := range due {
		_, failed := p.onDeployment(ctx, d, (*site).tick)
		err = errors.Join(err, failed)
	}
	return err
}

func (s *site) tick(d *triggers.Deployment) (Receipt, error) {
	schedule, err := triggers.ParseSchedule(d.Cron, d.Timezone)
	if err != nil || d.NextAt.IsZero() || d.NextAt.After(s.tx.Now.Time) {
		return Receipt{}, err
	}
	if d.IsPaused() && !d.Listening(s.tx.Now) { // the tick was for a listen window that has closed
		return Receipt{}, d.Save(s.tx)
	}
	tick := schedule.Latest(d.NextAt.Time, s.tx.Now.Time)
	d.NextAt = db.At(schedule.Next(tick))
	receipt, err := s.fire(d, triggers.Scheduled, Occurrence{Payload: map[string]any{"scheduledAt": tick.UTC().Format(time.RFC3339)}})
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		s.caller.p.config.Log.Warn("a tick was skipped", "agent", s.agent.Slug, "environment", s.Name, "workflow", d.Workflow, "reason", refusal.Detail)
		receipt, err = Receipt{}, nil
	}
	return receipt, cmp.Or(err, d.Save(s.tx))
}
