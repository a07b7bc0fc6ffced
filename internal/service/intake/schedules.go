package intake

import (
	"context"
	"errors"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/schedule"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/sessions"
)

// FireTick does a schedule's job. The firing and the move to the next tick are one write, so a tick fires once
// however often its job runs.
func (s *Service) FireTick(ctx context.Context, job triggers.Tick) error {
	d, current, err := job.Deployment(s.DB.Live(ctx))
	if !current {
		return err
	}
	_, err = s.acceptForTrigger(ctx, d, func(env *content.EnvironmentTx, locked *triggers.Deployment) (sessions.Receipt, error) {
		if !locked.NextAt.Equal(job.At.Time) {
			return sessions.Receipt{}, nil
		}
		if early := job.At.Sub(env.Tx.Now.Time); early > 0 { // the clock was set back
			return sessions.Receipt{}, jobs.Later(early)
		}
		return s.tick(env, locked)
	})
	if problem.Missing(err) { // its environment has just been deleted
		return nil
	}
	return err
}

// RunSchedule fires a schedule now, even if it is paused. Its next time stays as it is.
func (s *Service) RunSchedule(ctx context.Context, ref *content.EnvironmentRef, slug, id string, with Envelope) (sessions.Receipt, error) {
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (sessions.Receipt, error) {
		d, err := triggers.Lock(env.Tx, env.ID, slug, id)
		if err != nil {
			return sessions.Receipt{}, err
		}
		if !d.Live || d.Type != triggers.Scheduled {
			return sessions.Receipt{}, problem.Conflict("trigger.not_schedule", "%s/%s is not a schedule of the current version.", slug, id)
		}
		now := tickAt(env.Tx.Now.Time)
		now.IdempotencyKey = with.IdempotencyKey
		receipt, err := s.storeOccurrence(env, &d, env.Caller.Email, now)
		if err != nil || receipt.Repeated {
			return receipt, err
		}
		return receipt, env.Audit("trigger.run", slug+"/"+id)
	})
}

func tickAt(moment time.Time) Occurrence {
	return Occurrence{Payload: map[string]any{"scheduledAt": moment.UTC().Format(time.RFC3339)}}
}

// tick fires a locked schedule that is due, and moves it to its next time.
func (s *Service) tick(env *content.EnvironmentTx, d *triggers.Deployment) (sessions.Receipt, error) {
	ticks, err := schedule.Parse(d.Cron, d.Timezone)
	if err != nil {
		return sessions.Receipt{}, err
	}
	if d.IsPaused() && !d.Listening(env.Tx.Now) { // the tick was for a listen window that has closed
		return sessions.Receipt{}, d.Save(env.Tx)
	}
	tick := ticks.Latest(d.NextAt.Time, env.Tx.Now.Time)
	d.NextAt = db.At(ticks.Next(tick))
	receipt, err := s.storeOccurrence(env, d, triggers.Scheduled, tickAt(tick))
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		s.Log.Warn("a tick was skipped", "agent", env.Agent.Slug, "environment", env.Name, "workflow", d.Workflow, "reason", refusal.Detail)
		return sessions.Receipt{}, d.Save(env.Tx)
	}
	if err != nil {
		return sessions.Receipt{}, err
	}
	return receipt, d.Save(env.Tx)
}
