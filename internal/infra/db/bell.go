package db

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// bellChannel differs by schema, since several servers may share a database.
const bellChannel = "'archmax_' || md5(current_schema())"

// HasBell reports whether a client can be woken by another. That takes PostgreSQL's LISTEN, so no pooler may be in between.
func (d *DB) HasBell() bool { return d.postgres() && !d.server.pooled }

// RingBell wakes the other clients that wait for it, once the transaction has committed.
// PostgreSQL commits such transactions one at a time, so keep it out of those that store anything lasting.
func (d *DB) RingBell(tx *Tx) error {
	if !d.postgres() {
		return nil
	}
	return tx.Exec("SELECT pg_notify("+bellChannel+", $1)", d.server.client)
}

// AwaitBell calls rung once it is listening, and then whenever another client rings. It
// returns when ctx ends or its connection fails. The DB must have a bell.
func (d *DB) AwaitBell(ctx context.Context, rung func()) (err error) {
	connection, err := pgx.ConnectConfig(ctx, d.server.config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, connection.Close(ctx)) }()
	var channel string
	if err := connection.QueryRow(ctx, "SELECT "+bellChannel).Scan(&channel); err != nil {
		return err
	}
	if _, err := connection.Exec(ctx, "LISTEN "+channel); err != nil {
		return err
	}
	for rung(); ; {
		ring, err := connection.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if ring.Payload != d.server.client {
			rung()
		}
	}
}
