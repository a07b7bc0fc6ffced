package db

import (
	"context"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A released migration is never edited: its number is the version of the format.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

func migrations() (scripts []string) {
	files, _ := migrationFiles.ReadDir("migrations") // embedded files cannot fail
	for _, file := range files {
		script, _ := migrationFiles.ReadFile("migrations/" + file.Name())
		scripts = append(scripts, string(script))
	}
	return scripts
}

// toPostgres also makes text sort by its bytes, as in SQLite.
var toPostgres = strings.NewReplacer(" BLOB", " BYTEA", " TEXT", ` TEXT COLLATE "C"`, "-- PostgreSQL: ", "")

// Migrate brings the schema up to date, once however many nodes start together.
// It leaves a database from a newer release untouched.
func (d *DB) Migrate(ctx context.Context) error {
	return d.Write(ctx, func(tx *Tx) error { return tx.migrateTo(len(migrations())) })
}

func (t *Tx) migrateTo(target int) error {
	version, err := t.LockSchema()
	if err == nil {
		err = checkKnown(max(version, target))
	}
	scripts := migrations()
	for ; err == nil && version < target; version++ {
		script := strings.ReplaceAll(scripts[version], "-- SQLite: ", "")
		if t.postgres {
			script = toPostgres.Replace(scripts[version])
		}
		if err := t.Exec(script); err != nil {
			return fmt.Errorf("migration %d: %w", version+1, err)
		}
		err = t.Exec("INSERT INTO archmax_migrations (version) VALUES ($1)", version+1)
	}
	return err
}

func checkKnown(version int) error {
	if known := len(migrations()); version > known {
		return fmt.Errorf("the data has format %d, and this release of archmax knows formats up to %d; run a newer release", version, known)
	}
	return nil
}

// LockSchema makes the nodes that change the schema take turns, and returns its version.
func (t *Tx) LockSchema() (version int, err error) {
	if t.postgres { // a migration or a restore takes as long as it takes, and the other nodes wait for it
		if err := t.Exec("SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"); err != nil {
			return 0, err
		}
	}
	if err = t.LockServer(); err == nil {
		err = t.Exec("CREATE TABLE IF NOT EXISTS archmax_migrations (version BIGINT PRIMARY KEY)")
	}
	if err != nil {
		return 0, err
	}
	return t.Version()
}

// Version is the format that the database has.
func (t *Tx) Version() (int, error) {
	return Get[int](t, "SELECT COALESCE(MAX(version), 0) FROM archmax_migrations")
}

// tablesAt lists the tables that hold a format's data, each after those it refers to.
func tablesAt(version int) (tables []string) {
	for _, match := range regexp.MustCompile(`(?m)^(CREATE|DROP) TABLE (\w+)`).FindAllStringSubmatch(strings.Join(migrations()[:version], "\n"), -1) {
		// A migration may build a table anew. Notices are only on their way between nodes.
		if table := match[2]; match[1] == "DROP" {
			tables = slices.DeleteFunc(tables, func(listed string) bool { return listed == table })
		} else if table != "notices" && !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return tables
}
