package db

import (
	"context"
	"database/sql"
	"errors"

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
	// ofGroup means that it runs under groupSettings.
	ofGroup   bool
	notices   []Notice
	gathering *gathering
}

// Unwrap gives a write's transaction to a library that runs its own statements in it. Inside [Gather], only a [Batch] may.
func (t *Tx) Unwrap() (_ context.Context, tx *sql.Tx, postgres bool) {
	return t.ctx, t.run.(*sql.Tx), t.postgres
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
	if err := t.storeGathered(); err != nil {
		return false, err
	}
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

// Dialect chooses between two pieces of SQL, for the little that the databases cannot say alike.
func (t *Tx) Dialect(sqlite, postgres string) string {
	if t.postgres {
		return postgres
	}
	return sqlite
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
