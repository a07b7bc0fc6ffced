package db

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"modernc.org/sqlite"
)

// openSQLite gives connections that keep their statements compiled, which is
// most of the time that a small statement takes.
func openSQLite(address string) *sql.DB { return sql.OpenDB(connector(address)) }

type connector string

func (connector) Driver() driver.Driver { return &sqlite.Driver{} }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	opened, err := c.Driver().Open(string(c))
	if err != nil {
		return nil, err
	}
	return &connection{opened.(sqliteConn), map[string]statement{}}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// maxKeptArgs keeps out the statements that River writes anew for each length of a list.
const maxKeptArgs = 32

// A connection's statements are few, since no value is ever part of their text.
type connection struct {
	sqliteConn
	compiled map[string]statement
}

func (c *connection) compile(text string, args int) (statement, error) {
	if args > maxKeptArgs {
		return nil, driver.ErrSkip
	}
	if known := c.compiled[text]; known != nil {
		return known, nil
	}
	prepared, err := c.Prepare(text)
	if err != nil {
		return nil, err
	}
	c.compiled[text] = prepared.(statement)
	return c.compiled[text], nil
}

func (c *connection) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	s, err := c.compile(text, len(args))
	if err != nil {
		return nil, err
	}
	return s.ExecContext(ctx, args)
}

// QueryContext does not pass a cancel on: our queries are short, and watching for one costs a goroutine.
func (c *connection) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.compile(text, len(args))
	if err != nil {
		return nil, err
	}
	return s.QueryContext(context.WithoutCancel(ctx), args)
}

func (c *connection) Close() error {
	for _, s := range c.compiled {
		_ = s.Close() // it only repeats the statement's last error
	}
	return c.sqliteConn.Close()
}
