package testenv

import "testing"

// OnBothDatabases runs a test in parallel with an empty URL, which means SQLite, and with PostgreSQL's.
func OnBothDatabases(t *testing.T, test func(t *testing.T, database string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, "")
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, Postgres(t))
	})
}

// OnEveryDatabase is OnBothDatabases, and also PostgreSQL behind a pooler.
func OnEveryDatabase(t *testing.T, test func(t *testing.T, url string)) {
	OnBothDatabases(t, test)
	t.Run("pgbouncer", func(t *testing.T) {
		t.Parallel()
		test(t, PgBouncer(t))
	})
}
