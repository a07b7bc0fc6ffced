package bulk

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Retention says how long an environment keeps its finished sessions.
type Retention struct {
	Days int `json:"days" minimum:"0" maximum:"36500" doc:"Counted from a session's last change. With 0, the default, all are kept."`
}

func retentionOf(tx *db.Tx, environmentID string) (Retention, error) {
	r, _, err := db.Maybe[Retention](tx, "SELECT days FROM retentions WHERE environment_id = $1", environmentID)
	return r, err
}

// expired gives a search for each status of a finished session. One with a call of unknown effect stays until a person has marked it.
func (r Retention) expired(environmentID string, now db.Time) (all []index.Search) {
	if r.Days == 0 {
		return nil
	}
	cutOff := db.At(now.AddDate(0, 0, -r.Days))
	for _, status := range []session.Status{session.Completed, session.Rejected, session.Failed} {
		search, _ := index.Query{Status: string(status), To: cutOff.Format(time.RFC3339Nano)}.Check(environmentID) // It is well-formed.
		all = append(all, search.And("updated_at < ? AND unknown_effects = 0", cutOff))
	}
	return all
}

// Retention tells how long the environment keeps its sessions.
func (s *Service) Retention(ctx context.Context, ref *content.EnvironmentRef) (Retention, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Retention, error) { return retentionOf(env.Tx, env.ID) })
}

// SetRetention needs the caller's confirmation if sessions are that old already.
func (s *Service) SetRetention(ctx context.Context, ref *content.EnvironmentRef, r Retention) (Retention, error) {
	// The search below needs the index to be up to date.
	if _, err := content.ReadIndexed(ctx, s.Content, ref, func(*content.EnvironmentTx) (bool, error) { return true, nil }); err != nil {
		return r, err
	}
	return r, s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		effects := content.Effects{}
		for _, search := range r.expired(env.ID, env.Tx.Now) {
			if page, err := search.List(env.Tx, db.Cursor{Limit: 1}); err != nil {
				return err
			} else if len(page.Items) > 0 {
				effects.Add(env.Name, "the finished sessions that are older than %d days would be deleted for good", r.Days)
			}
		}
		if err := content.RequireConfirmation(env.Tx, env.Caller, env.AuditEntry(), effects); err != nil {
			return err
		}
		err := env.Tx.Exec("INSERT INTO retentions (environment_id, days) VALUES ($1, $2) ON CONFLICT (environment_id) DO UPDATE SET days = $2", env.ID, r.Days)
		if err != nil {
			return err
		}
		return errors.Join(jobs.Add(env.Tx, RetentionJob{env.ID}), env.Audit("retention.set", fmt.Sprint(r.Days, " days")))
	})
}

// A RetentionJob deletes the sessions that an environment no longer keeps.
type RetentionJob struct{ EnvironmentID string }

// Kind implements jobs.Job.
func (RetentionJob) Kind() string { return "retention" }

// Queue implements jobs.Job.
func (RetentionJob) Queue() jobs.Queue { return jobs.Heavy }

// AddRetentionJobs adds a job for each environment that has a retention.
func AddRetentionJobs(tx *db.Tx) error {
	ids, err := db.All[string](tx, "SELECT environment_id FROM retentions WHERE days > 0")
	for i := 0; i < len(ids) && err == nil; i++ {
		err = jobs.Add(tx, RetentionJob{ids[i]})
	}
	return err
}

// longestRetentionRun ends a job before the clean-up adds the next, so that a large backlog does not fill the queue.
const longestRetentionRun = 8 * time.Minute

// Expire does a RetentionJob.
func (s *Service) Expire(ctx context.Context, job RetentionJob) error {
	run, stop := context.WithTimeout(ctx, longestRetentionRun)
	defer stop()
	r, err := retentionOf(s.DB.Live(run), job.EnvironmentID)
	for _, search := range r.expired(job.EnvironmentID, s.DB.Now()) {
		err = errors.Join(err, s.eachPage(run, search, func(rows []sessions.Row) (err error) {
			for i := 0; i < len(rows) && err == nil; i++ {
				err = s.DB.Write(run, func(tx *db.Tx) error { return r.delete(tx, rows[i]) })
			}
			return err
		}))
	}
	if run.Err() != nil {
		return ctx.Err()
	}
	return err
}

// delete leaves a session alone if it, or the retention, has changed since it was found.
func (r Retention) delete(tx *db.Tx, found sessions.Row) error {
	if now, err := retentionOf(tx, found.EnvironmentID); err != nil || now != r {
		return err
	}
	row, err := sessions.LockByID(tx, found.ID)
	if err == nil && row.Firings == found.Firings && row.Name == found.Name {
		_, err = intake.DeleteRow(tx, row)
	}
	if problem.Missing(err) {
		return nil
	}
	return err
}
