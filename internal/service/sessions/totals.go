package sessions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/archmax/archmax/internal/base/amount"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
)

// maxTotalValues bounds the values of `by` that one limit has totals for in one period.
const maxTotalValues = 1_000_000

const (
	ofLimit = " WHERE environment_id = $1 AND scope = $2 AND workflow = $3 AND limit_id = $4 AND period = $5"
	ofTotal = ofLimit + " AND by_value = $6"
)

// A TotalsScope is the sessions of an environment that share their totals.
type TotalsScope struct {
	EnvironmentID string
	// Name is Production or Testing. For a session whose calls are not real, it is that session's id.
	Name string
}

func (s TotalsScope) limit(key session.TotalKey, more ...any) []any {
	return append([]any{s.EnvironmentID, s.Name, key.Workflow, key.Limit, key.Period}, more...)
}

// Totals does what [session.TotalsStore] describes.
func (s TotalsScope) Totals(tx *db.Tx, key session.TotalKey, most int) (totals []session.Total, err error) {
	where, args := ofLimit, s.limit(key)
	if key.By != "" {
		where, args = ofTotal, s.limit(key, key.By)
	}
	rows, err := db.All[struct{ ByValue, Used string }](tx, "SELECT by_value, used FROM totals"+where+
		" AND used <> '0' ORDER BY CAST(used AS NUMERIC) DESC, by_value LIMIT "+strconv.Itoa(most), args...)
	for _, row := range rows {
		totals = append(totals, session.Total{By: row.ByValue, Used: json.Number(row.Used)})
	}
	return totals, err
}

func (s TotalsScope) used(tx *db.Tx, key session.TotalKey) (used json.Number, started bool, err error) {
	text, started, err := db.Maybe[string](tx, "SELECT used FROM totals"+ofTotal, s.limit(key, key.By)...)
	return json.Number(cmp.Or(text, "0")), started, err
}

func (s TotalsScope) set(tx *db.Tx, key session.TotalKey, used json.Number) error {
	return tx.Exec("UPDATE totals SET used = $7"+ofTotal, s.limit(key, key.By, string(used))...)
}

func (s TotalsScope) add(tx *db.Tx, charge session.Charge) error {
	used, started, err := s.used(tx, charge.TotalKey)
	switch {
	case err != nil:
		return err
	case !charge.Fits(used):
		return charge.NoRoom(used)
	case started:
		return s.set(tx, charge.TotalKey, amount.Add(used, charge.Amount))
	}
	values, err := db.Get[int64](tx, "SELECT COALESCE(MAX(number), 0) FROM totals"+ofLimit, s.limit(charge.TotalKey)...)
	if err != nil {
		return err
	}
	if values >= maxTotalValues {
		return charge.TooManyValues(maxTotalValues)
	}
	return tx.Exec(`INSERT INTO totals (environment_id, scope, workflow, limit_id, period, by_value, used, number, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`, s.limit(charge.TotalKey, charge.By, string(amount.Add(used, charge.Amount)), values+1, db.At(charge.Expiry()))...)
}

func (s TotalsScope) reserve(tx *db.Tx, r session.Reservation) error {
	if err := s.unreserve(tx, r.ID); err != nil {
		return err
	}
	for _, charge := range r.Charges {
		if err := s.add(tx, charge); err != nil {
			return err
		}
	}
	return tx.Exec("INSERT INTO reservations (environment_id, scope, id, charges, expires_at) VALUES ($1, $2, $3, $4, $5)",
		s.EnvironmentID, s.Name, r.ID, value.JSON(r.Charges), db.At(r.Expiry()))
}

func (s TotalsScope) unreserve(tx *db.Tx, id string) error {
	stored, found, err := db.Maybe[[]byte](tx, "DELETE FROM reservations WHERE environment_id = $1 AND scope = $2 AND id = $3 RETURNING charges", s.EnvironmentID, s.Name, id)
	if !found {
		return err
	}
	var charges []session.Charge
	if err := json.Unmarshal(stored, &charges); err != nil {
		return err
	}
	for _, charge := range charges {
		used, _, err := s.used(tx, charge.TotalKey)
		if err == nil {
			err = s.set(tx, charge.TotalKey, amount.Sub(used, charge.Amount))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// changeTotals runs work under the lease's fence, while no other session of the scope changes a total.
func (l *Lease) changeTotals(work func(*db.Tx, TotalsScope) error) error {
	err := l.node.db.Write(context.Background(), func(tx *db.Tx) error {
		if err := l.Check(tx); err != nil {
			return err
		}
		scope, err := l.TotalsScope(tx)
		if err != nil {
			return err
		}
		if err := tx.LockName("totals " + scope.EnvironmentID + " " + scope.Name); err != nil {
			return err
		}
		return work(tx, scope)
	})
	if _, refused := errors.AsType[*session.NoRoomError](err); err != nil && !refused {
		l.Abandon(err)
	}
	return err
}

// TotalsScope says which totals the session counts towards.
func (r Row) TotalsScope(tx *db.Tx) (TotalsScope, error) {
	replay, err := r.Replay(tx)
	if replay.Dry() || r.Mode == Evaluating {
		return TotalsScope{r.EnvironmentID, r.ID}, err
	}
	return TotalsScope{r.EnvironmentID, r.Mode}, err
}

// SweepTotals deletes the totals and reservations of periods that are over.
func SweepTotals(ctx context.Context, d *db.DB) error {
	return errors.Join(d.DeleteExpired(ctx, "reservations"), d.DeleteExpired(ctx, "totals"))
}

// Totals implements session.TotalsStore, for the sessions that Hold opens by itself.
func (s Store) Totals(ctx context.Context, key session.TotalKey, most int) ([]session.Total, error) {
	return TotalsScope{s.EnvironmentID, Testing}.Totals(s.Node.db.Live(ctx), key, most)
}

func (j *journal) Reserve(_ context.Context, r session.Reservation) error {
	return j.lease.changeTotals(func(tx *db.Tx, scope TotalsScope) error { return scope.reserve(tx, r) })
}

func (j *journal) Unreserve(_ context.Context, id string) error { return j.lease.Unreserve(id) }

// Unreserve does what [session.TotalsJournal] describes.
func (l *Lease) Unreserve(id string) error {
	return l.changeTotals(func(tx *db.Tx, scope TotalsScope) error { return scope.unreserve(tx, id) })
}
