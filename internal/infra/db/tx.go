package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/archmax/archmax/internal/base/problem"
)

// A Tx runs statements in a transaction.
type Tx struct {
	// Now is when the transaction began.
	Now Time

	ctx context.Context
	run interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
	postgres bool
}

// NewID makes an id that sorts by time.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }

// Exec runs a statement.
func (t *Tx) Exec(statement string, args ...any) error {
	_, err := t.Affect(statement, args...)
	return err
}

// Affect runs a statement, and reports whether it touched a row.
func (t *Tx) Affect(statement string, args ...any) (bool, error) {
	result, err := t.run.ExecContext(t.ctx, statement, portable(args)...)
	if err != nil {
		return false, explain(err)
	}
	count, err := result.RowsAffected()
	return count > 0, err
}

// Change is Exec that fails with untouched if the statement touches no row.
func (t *Tx) Change(untouched error, statement string, args ...any) error {
	touched, err := t.Affect(statement, args...)
	if err == nil && !touched {
		return untouched
	}
	return err
}

// Has reports whether a query has a row.
func (t *Tx) Has(query string, args ...any) (bool, error) {
	return Get[bool](t, "SELECT EXISTS ("+query+")", args...)
}

// Lock makes the writes that lock the same row take turns. Take an organization's
// before an agent's. On SQLite all writes take turns anyway.
func (t *Tx) Lock(table, id string) error {
	if !t.postgres {
		return nil
	}
	return t.Exec("SELECT 1 FROM "+table+" WHERE id = $1"+t.ForUpdate(), id)
}

// ForUpdate ends a query whose rows are to be locked as by Lock.
func (t *Tx) ForUpdate() string {
	if t.postgres {
		return " FOR NO KEY UPDATE"
	}
	return ""
}

// LockServer is Lock for what belongs to no row: the schema, and the set of organizations.
func (t *Tx) LockServer() error { return t.LockName("archmax") }

// LockName is Lock for a row that may not exist yet.
func (t *Tx) LockName(name string) error {
	if !t.postgres {
		return nil
	}
	return t.Exec("SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || $1, 0))", name)
}

func portable(args []any) []any {
	for i, arg := range args {
		switch arg := arg.(type) {
		case bool:
			if args[i] = 0; arg {
				args[i] = 1
			}
		case []byte:
			if arg == nil {
				args[i] = []byte{} // not NULL
			}
		}
	}
	return args
}

func explain(err error) error {
	const notText = "22021"
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == notText {
		return problem.Invalid("text.invalid", "The input holds a NUL character or is not UTF-8.")
	}
	return err
}

// Each visits a query's rows; visit must not use the Tx. A struct takes the
// columns in the order of its fields, and may have more fields than that.
func Each[T any](t *Tx, visit func(T) error, query string, args ...any) error {
	rows, err := t.run.QueryContext(t.ctx, query, portable(args)...)
	if err != nil {
		return explain(err)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	for err == nil && rows.Next() {
		var row T
		targets := fieldsOf(reflect.ValueOf(&row).Elem(), nil)
		if err = rows.Scan(targets[:min(len(columns), len(targets))]...); err == nil {
			err = visit(row)
		}
	}
	if err != nil {
		return err
	}
	return explain(rows.Err())
}

func fieldsOf(v reflect.Value, targets []any) []any {
	target := v.Addr().Interface()
	if _, scans := target.(sql.Scanner); scans || v.Kind() != reflect.Struct {
		return append(targets, target)
	}
	for i := range v.NumField() {
		if v.Field(i).CanSet() {
			targets = fieldsOf(v.Field(i), targets)
		}
	}
	return targets
}

// All gives a query's rows, and never nil.
func All[T any](t *Tx, query string, args ...any) ([]T, error) {
	all := []T{}
	err := Each(t, func(row T) error {
		all = append(all, row)
		return nil
	}, query, args...)
	return all, err
}

// Maybe gives a query's only row, if it has one.
func Maybe[T any](t *Tx, query string, args ...any) (row T, found bool, err error) {
	err = Each(t, func(only T) error {
		row, found = only, true
		return nil
	}, query, args...)
	return row, found, err
}

// Find is Maybe that fails with missing.
func Find[T any](t *Tx, missing error, query string, args ...any) (T, error) {
	row, found, err := Maybe[T](t, query, args...)
	if err == nil && !found {
		err = missing
	}
	return row, err
}

// Get gives the row that a query must have.
func Get[T any](t *Tx, query string, args ...any) (T, error) {
	row, err := Find[T](t, sql.ErrNoRows, query, args...)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("%w: %s", err, query)
	}
	return row, err
}
