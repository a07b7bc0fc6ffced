package db

import "context"

// batchRows is how many rows one statement of a large delete takes.
const batchRows = "500"

// DeleteSome deletes a few hundred of the rows that meet a condition, and reports whether there were any.
func (t *Tx) DeleteSome(table, condition string, args ...any) (bool, error) {
	some := " FROM " + table + " WHERE " + condition + " LIMIT " + batchRows
	if t.postgres {
		// The lock checks the condition again if another transaction has just changed the row.
		return t.Affect("DELETE FROM "+table+" WHERE ctid = ANY (ARRAY (SELECT ctid"+some+" FOR UPDATE))", args...)
	}
	return t.Affect("DELETE FROM "+table+" WHERE rowid IN (SELECT rowid"+some+")", args...)
}

// DeleteInBatches deletes the rows that meet a condition, and lets other writes take their turns in between.
func (d *DB) DeleteInBatches(ctx context.Context, table, condition string, args ...any) error {
	for {
		found, err := Writing(ctx, d, func(tx *Tx) (bool, error) { return tx.DeleteSome(table, condition, args...) })
		if err != nil || !found {
			return err
		}
	}
}

// DeleteExpired is DeleteInBatches for the rows whose expires_at has come.
func (d *DB) DeleteExpired(ctx context.Context, table string) error {
	return d.DeleteInBatches(ctx, table, "expires_at <= $1", d.Now())
}

// PreferIndexes keeps PostgreSQL from scanning a table in the hope of filling a batch soon. It lasts for the transaction.
func (t *Tx) PreferIndexes() error {
	if !t.postgres {
		return nil
	}
	return t.Exec("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
}
