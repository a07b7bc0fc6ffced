package bulk

import (
	"context"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/sessions"
)

// An Erasure names whose data is to go: a tenant's, or that of some sessions.
type Erasure struct {
	Tenant   string   `json:"tenant,omitempty"`
	Sessions []string `json:"sessions,omitempty" maxItems:"1000" doc:"Their ids. Their replays and the sessions that they started go too."`
}

// Erased is an erasure that has finished.
type Erased struct {
	Action
	Missing []string `json:"missing" nullable:"false" doc:"The ids that no session has. The receipts of an earlier session with such an id are erased all the same."`
}

// Erase deletes sessions, and takes all but the decision itself out of their receipts. It goes on if ctx ends meanwhile.
func (s *Service) Erase(ctx context.Context, ref *content.EnvironmentRef, in Erasure) (Erased, error) {
	if (in.Tenant == "") == (len(in.Sessions) == 0) {
		return Erased{}, problem.Invalid("input.invalid", "Give either a tenant or some sessions.")
	}
	erased, err := content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (e Erased, err error) {
		e.Missing = []string{}
		if in.Tenant != "" {
			e.Action, err = store(env, erase, selection{Query: &index.Query{Tenant: in.Tenant}})
			return e, err
		}
		var rows []sessions.Row
		for _, name := range in.Sessions {
			if row, err := sessions.Find(env.Tx, env.ID, name); problem.Missing(err) {
				e.Missing = append(e.Missing, name)
			} else if rows = append(rows, row); err != nil {
				return e, err
			}
		}
		if e.Action, err = store(env, erase, selection{Names: in.Sessions}); err != nil {
			return e, err
		}
		return e, e.add(env.Tx, rows)
	})
	if err == nil {
		erased.Action, err = s.Await(ctx, ref, erased.ID)
	}
	return erased, err
}

// eraseRow erases a session and its replays, and adds the sessions that it has started to the action, since it handed its data to them.
func (a Action) eraseRow(tx *db.Tx, row sessions.Row) (deleted []sessions.Row, err error) {
	started, err := row.Started(tx)
	if err == nil && len(started) > 0 {
		err = a.add(tx, lists.Map(started, func(id string) sessions.Row { return sessions.Row{ID: id} }))
		if err == nil { // This session is neither left nor done yet.
			err = tx.Exec("UPDATE bulk_actions SET total = done + skipped + 1 + (SELECT COUNT(*) FROM bulk_items WHERE action_id = $1) WHERE id = $1", a.ID)
		}
	}
	if err == nil {
		deleted, err = intake.DeleteRow(tx, row)
	}
	for i := 0; i < len(deleted) && err == nil; i++ {
		for more := true; more && err == nil; {
			more, err = decisions.EraseReceipts(tx, a.EnvironmentID, decisions.OfSessionRow, deleted[i].ID)
		}
	}
	return deleted, err
}

// eraseEarlierReceipts is for the sessions that had been deleted before.
func (s *Service) eraseEarlierReceipts(ctx context.Context, a Action) (err error) {
	owner, ids := decisions.OfSessionName, a.Selection.V.Names
	if query := a.Selection.V.Query; query != nil {
		owner, ids = decisions.OfTenant, []string{query.Tenant}
	}
	for _, id := range ids {
		for more := true; more && err == nil; {
			more, err = db.Writing(ctx, s.DB, func(tx *db.Tx) (bool, error) { return decisions.EraseReceipts(tx, a.EnvironmentID, owner, id) })
		}
	}
	return err
}
