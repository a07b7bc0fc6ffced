// Package db runs the same SQL on SQLite and PostgreSQL. Queries use $1 placeholders, and only syntax that both accept.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

const sqliteReaders = 8

var readCommitted = &sql.TxOptions{Isolation: sql.LevelReadCommitted}

// A DB is safe for concurrent use.
type DB struct {
	// pool serves the reads.
	pool *sql.DB
	// writer takes the writes on SQLite, and is nil on PostgreSQL.
	writer *writer
	// server is nil on SQLite.
	server    *server
	listeners listeners
	disk      disk
	waiters   waiters
	now       func() time.Time
}

// OpenSQLite creates the file if it is missing.
func OpenSQLite(file string, now func() time.Time) (*DB, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	// SQLite gives its other files the mode of this one. Closing a database that this process
	// has open would drop its locks, so an existing one is left alone.
	if created, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = created.Close()
	}
	address := "file:" + (&url.URL{Path: filepath.ToSlash(file)}).EscapedPath() + "?_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)"
	// Running sessions write the same pages again and again, so it pays to copy them out of the log less often.
	writes := openSQLite(address + "&_pragma=wal_autocheckpoint(4000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)" +
		"&_pragma=journal_size_limit(67108864)&_pragma=temp_store(memory)&_txlock=immediate")
	if err := writes.Ping(); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", file, err), writes.Close())
	}
	reads := openSQLite(address + "&_pragma=query_only(1)")
	writes.SetMaxOpenConns(1)
	reads.SetMaxOpenConns(sqliteReaders)
	reads.SetMaxIdleConns(sqliteReaders)
	return &DB{pool: reads, writer: startWriter(writes, now), now: now}, nil
}

func (d *DB) postgres() bool { return d.writer == nil }

// Close waits for the writes that were queued.
func (d *DB) Close() error {
	if d.postgres() {
		return errors.Join(d.pool.Close(), d.server.close())
	}
	return errors.Join(d.pool.Close(), d.writer.stop())
}

// Now is the time that transactions see.
func (d *DB) Now() Time { return At(d.now()) }

// Ping reports whether the database answers.
func (d *DB) Ping(ctx context.Context) error { return d.pool.PingContext(ctx) }

// Live reads outside any transaction, and holds no connection between
// statements. It suits rows that never change.
func (d *DB) Live(ctx context.Context) *Tx {
	return &Tx{ctx: ctx, run: d.pool, postgres: d.postgres(), Now: At(d.now())}
}

// Read runs work on one unchanging view.
func (d *DB) Read(ctx context.Context, work func(*Tx) error) error {
	_, err := d.transact(ctx, d.pool, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}, work)
	return err
}

// Write commits work durably, or nothing of it if it fails. On SQLite all writes
// take turns, and PostgreSQL ends one that idles, so work must not wait for anything
// outside the database. On PostgreSQL it must [Tx.Lock] what it reads in order to decide.
func (d *DB) Write(ctx context.Context, work func(*Tx) error) error {
	return d.write(ctx, false, work)
}

// write commits work, and then delivers its notices. ofGroup chooses the connections of a [Group].
func (d *DB) write(ctx context.Context, ofGroup bool, work func(*Tx) error) (err error) {
	var notices []Notice
	switch {
	case !d.postgres():
		notices, err = d.writer.do(ctx, work)
	case ofGroup:
		notices, err = d.transact(ctx, d.server.groups, readCommitted, d.server.withSettings(groupSettings, work))
	default:
		notices, err = d.transact(ctx, d.server.writes, readCommitted, d.server.withSettings(writeSettings, work))
	}
	if d.NoteIfFull(err); err == nil {
		for _, notice := range notices {
			d.Notify(notice)
		}
	}
	return err
}

// Urgently is for the heartbeat. On PostgreSQL it has a connection of its own, and each
// statement commits by itself, so that it neither waits for others nor leaves a lock behind.
func (d *DB) Urgently(ctx context.Context, work func(*Tx) error) error {
	if d.postgres() {
		return work(&Tx{ctx: ctx, run: d.server.urgent, postgres: true, Now: At(d.now())})
	}
	return d.Write(ctx, work)
}

// JobPool gives the connections for the job queue's own statements. On SQLite that is the writer's one connection.
func (d *DB) JobPool() (pool *sql.DB, postgres bool) {
	if d.postgres() {
		return d.server.jobs, true
	}
	return d.writer.connection, false
}

func (d *DB) transact(ctx context.Context, pool *sql.DB, options *sql.TxOptions, work func(*Tx) error) ([]Notice, error) {
	begun, err := pool.BeginTx(ctx, options)
	if err != nil {
		return nil, err
	}
	defer begun.Rollback() //nolint:errcheck // it fails only after the commit
	tx := &Tx{ctx: ctx, run: begun, postgres: d.postgres(), ofGroup: d.postgres() && pool == d.server.groups, Now: At(d.now())}
	if err := work(tx); err != nil {
		return nil, err
	}
	return tx.notices, begun.Commit()
}

// Reading is like [DB.Read], for work that returns a result.
func Reading[T any](ctx context.Context, d *DB, work func(*Tx) (T, error)) (result T, err error) {
	err = d.Read(ctx, func(tx *Tx) (err error) {
		result, err = work(tx)
		return err
	})
	return result, err
}

// Writing is like [DB.Write], for work that returns a result.
func Writing[T any](ctx context.Context, d *DB, work func(*Tx) (T, error)) (result T, err error) {
	err = d.Write(ctx, func(tx *Tx) (err error) {
		result, err = work(tx)
		return err
	})
	return result, err
}
