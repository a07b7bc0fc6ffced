package bulk

import (
	"context"
	"errors"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Job carries out an action.
type Job struct{ ActionID string }

// Kind implements jobs.Job.
func (Job) Kind() string { return "bulk" }

// Queue implements jobs.Job.
func (Job) Queue() jobs.Queue { return jobs.Heavy }

// RestoreJobs adds a job for each action that has not finished.
func RestoreJobs(tx *db.Tx) error {
	ids, err := db.All[string](tx, "SELECT id FROM bulk_actions WHERE status <> $1", finished)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = jobs.Add(tx, Job{ids[i]})
	}
	return err
}

// Run does a Job.
func (s *Service) Run(ctx context.Context, job Job) error {
	a, found, err := db.Maybe[Action](s.DB.Live(ctx), selectActions+" WHERE id = $1 AND status <> $2", job.ActionID, finished)
	if !found {
		return err
	}
	if a.Status == selecting {
		if err := s.selectSessions(ctx, a); err != nil {
			return err
		}
	}
	for more := true; more; {
		if more, err = s.takeNext(ctx, a); err != nil {
			return err
		}
	}
	if a.Action == erase {
		if err := s.eraseEarlierReceipts(ctx, a); err != nil {
			return err
		}
	}
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		tx.Notify(db.Changed, a.ID)
		return tx.Exec("UPDATE bulk_actions SET status = $2, selection = $3 WHERE id = $1", a.ID, finished, db.JSON[selection]{})
	})
}

func (s *Service) selectSessions(ctx context.Context, a Action) error {
	if query := a.Selection.V.Query; query != nil {
		if upToDate, err := s.Content.Index.Update(ctx, a.EnvironmentID, time.Minute); err != nil {
			return err
		} else if !upToDate {
			return jobs.Later(0)
		}
		search, err := query.Check(a.EnvironmentID)
		if err != nil {
			return err
		}
		err = s.eachPage(ctx, search.And("created_at <= ?", a.CreatedAt), func(rows []sessions.Row) error {
			return s.DB.Write(ctx, func(tx *db.Tx) error { return a.add(tx, rows) })
		})
		if err != nil {
			return err
		}
	}
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		return tx.Exec("UPDATE bulk_actions SET status = $2, total = (SELECT COUNT(*) FROM bulk_items WHERE action_id = $1) WHERE id = $1 AND status = $3", a.ID, running, selecting)
	})
}

func (s *Service) eachPage(ctx context.Context, search index.Search, visit func([]sessions.Row) error) error {
	for at := (db.Cursor{Limit: db.MaxPage}); ; {
		page, err := search.List(s.DB.Live(ctx), at)
		if err == nil && len(page.Items) > 0 {
			err = visit(page.Items)
		}
		if err != nil || page.Next == "" {
			return err
		}
		at.After = page.Items[len(page.Items)-1].ID
	}
}

func (a Action) add(tx *db.Tx, rows []sessions.Row) error {
	items := db.NewValues("action_id", "session_id")
	for _, row := range rows {
		items.Add(a.ID, row.ID)
	}
	return tx.ExecOver(items, "INSERT INTO bulk_items (action_id, session_id) SELECT * FROM {values} WHERE true ON CONFLICT DO NOTHING")
}

// takeNext deals with the action's oldest session that is left, and reports whether there was one.
func (s *Service) takeNext(ctx context.Context, a Action) (found bool, err error) {
	var deleted []sessions.Row
	err = s.DB.Write(ctx, func(tx *db.Tx) (err error) {
		var id string
		id, found, err = db.Maybe[string](tx, "DELETE FROM bulk_items WHERE action_id = $1 AND session_id = (SELECT MIN(session_id) FROM bulk_items WHERE action_id = $1) RETURNING session_id", a.ID)
		if !found {
			return err
		}
		row, err := sessions.LockByID(tx, id)
		if err == nil {
			deleted, err = a.apply(tx, row)
		}
		if _, refused := errors.AsType[*problem.Problem](err); refused { // A refusal comes before any write.
			return tx.Exec("UPDATE bulk_actions SET skipped = skipped + 1 WHERE id = $1", a.ID)
		} else if err != nil {
			return err
		}
		return tx.Exec("UPDATE bulk_actions SET done = done + 1 WHERE id = $1", a.ID)
	})
	for i := 0; i < len(deleted) && err == nil; i++ {
		err = deleted[i].FinishErasing(ctx, s.DB)
	}
	return found, err
}

func (a Action) apply(tx *db.Tx, row sessions.Row) (deleted []sessions.Row, err error) {
	switch a.Action {
	case resume:
		_, err = intake.ResumeRow(tx, &row, a.Actor, "")
		return nil, err
	case cancel:
		return nil, intake.CancelRow(tx, &row, a.Actor)
	case erase:
		return a.eraseRow(tx, row)
	}
	return intake.DeleteRow(tx, row)
}
