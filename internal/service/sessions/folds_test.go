package sessions_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/cluster"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/internal/testenv/testdb"
)

func messageRecord(text string) []byte {
	return session.Encode(stopped(), []session.Entry{{Message: &session.Message{Role: model.User, Text: text}}})
}

// say adds a message to a session, and returns the texts of the messages that its holder then reads.
func say(t *testing.T, store sessions.Store, id, text string) (texts []string) {
	t.Helper()
	journal, err := store.Hold(t.Context(), id)
	must(t, err)
	must(t, journal.Append(t.Context(), messageRecord(text)))
	s, err := session.Open(id, journal)
	must(t, err)
	must(t, journal.Release())
	for _, message := range s.Messages {
		texts = append(texts, message.Text)
	}
	return texts
}

func TestANodeDecodesOnlyTheRecordsThatItHasNotCached(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		if database != "" {
			database = testenv.Postgres(t)
		}
		d := testdb.Open(t, database, stopped)
		must(t, d.Write(t.Context(), func(tx *db.Tx) error { return testdb.AddEnvironment(tx, "main") }))
		place := sessions.Place{OrganizationID: testdb.Organization, AgentID: testdb.Agent, EnvironmentID: "main"}
		one := sessions.Store{Node: sessions.NewNode(cluster.NewNode(d, cluster.NewClock(time.Now)), blob.Blobs{DB: d}), Place: place}
		other := sessions.Store{Node: sessions.NewNode(cluster.NewNode(d, cluster.NewClock(time.Now)), blob.Blobs{DB: d}), Place: place}
		rewrite := func(number int, text string) {
			must(t, d.Write(t.Context(), func(tx *db.Tx) error {
				return tx.Exec("UPDATE session_records SET data = $2 WHERE number = $1", number, messageRecord(text))
			}))
		}
		expect := func(what string, got []string, want string) {
			t.Helper()
			if strings.Join(got, " ") != want {
				t.Errorf("%s: got %q, want %q", what, got, want)
			}
		}

		say(t, one, "s", "a")
		say(t, one, "s", "b")
		say(t, other, "s", "c")
		rewrite(0, "A") // which only a node that reads the record again can see
		expect("after another node's turn", say(t, one, "s", "d"), "a b c d")
		rewrite(3, "D")
		expect("after the database has lost the last record", say(t, one, "s", "e"), "A b c D e")

		must(t, other.Delete(t.Context(), "s"))
		say(t, one, "s", "new")
		expect("after the name was reused", say(t, one, "s", "start"), "new start")

		if database != "" {
			return // the rest does not depend on the database
		}
		held, err := one.Hold(t.Context(), "s")
		must(t, err)
		rewrite(0, "NEW")
		for i := range 3 {
			say(t, one, fmt.Sprint("large", i), strings.Repeat("x", 11<<20))
		}
		s, err := session.Open("s", held)
		must(t, err)
		expect("after large sessions have filled the cache", []string{s.Messages[0].Text, s.Messages[1].Text}, "NEW start")
	})
}
