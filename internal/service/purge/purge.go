// Package purge deletes a row that much may belong to, in transactions so short that other writes hardly wait.
//
// A request hides the row and frees its name, adds a job in the same transaction, and then calls [Await].
// So the delete finishes even if the client or the node goes away. tables.go says what belongs to each row.
package purge

import (
	"context"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
)

// turn is how long a transaction goes on deleting.
const turn = 10 * time.Millisecond

// theRow ends the condition that a column names the row. With an equals sign, PostgreSQL would see that
// the primary key gives the order too, and could walk it past everyone else's rows for each batch.
const theRow = " IN ($1, $1)"

// A Row is one that is to be deleted. It is also the job that does so.
type Row struct {
	Table Table
	ID    string
}

// Kind implements jobs.Job.
func (Row) Kind() string { return "purge" }

// Queue implements jobs.Job.
func (Row) Queue() jobs.Queue { return jobs.Heavy }

// Delete deletes the row, after what belongs to it.
func (r Row) Delete(ctx context.Context, d *db.DB) error {
	if err := r.Empty(ctx, d); err != nil {
		return err
	}
	return d.Write(ctx, func(tx *db.Tx) error {
		tx.Notify(db.Changed, r.ID)
		return tx.Exec("DELETE FROM "+string(r.Table)+" WHERE id = $1", r.ID)
	})
}

// Empty deletes all that belongs to the row and may be large.
func (r Row) Empty(ctx context.Context, d *db.DB) error {
	for _, p := range parts[r.Table] {
		for done := false; !done; {
			err := d.Write(ctx, func(tx *db.Tx) (err error) {
				if err := tx.PreferIndexes(); err != nil {
					return err
				}
				done, err = p.delete(tx, theRow, r.ID, time.Now().Add(turn))
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// delete deletes rows of the part until none is left or the time is over, but at least some.
// owners ends a condition on the part's column, in which $1 is id.
func (p part) delete(tx *db.Tx, owners, id string, until time.Time) (done bool, err error) {
	condition := p.only + p.column + owners
	if len(p.parts) > 0 {
		// A few rows at a time are emptied and deleted, so that no statement passes over those that are empty.
		few := " IN (SELECT id FROM " + p.table + " WHERE " + condition + " ORDER BY " + p.column + ", " + p.order + " LIMIT " + p.atOnce + ")"
		condition, owners = "id"+few, few
	}
	for {
		for _, below := range p.parts {
			if done, err := below.delete(tx, owners, id, until); !done || err != nil {
				return false, err
			}
		}
		found, err := tx.DeleteSome(p.table, condition, id)
		if err != nil || !found || time.Now().After(until) {
			return !found, err
		}
	}
}

// Await returns once the row is gone.
func (r Row) Await(ctx context.Context, d *db.DB) error {
	return d.Await(ctx, r.ID, func() (bool, error) {
		there, err := d.Live(ctx).Has("SELECT 1 FROM "+string(r.Table)+" WHERE id = $1", r.ID)
		return !there, err
	})
}

// RestoreJobs adds a job for each kit and Storage folder that is being deleted.
func RestoreJobs(tx *db.Tx) error {
	for _, table := range []Table{Kits, Folders} {
		ids, err := db.All[string](tx, "SELECT id FROM "+string(table)+" WHERE deleted = 1")
		for i := 0; i < len(ids) && err == nil; i++ {
			err = jobs.Add(tx, Row{table, ids[i]})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
