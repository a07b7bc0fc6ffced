package cluster

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunAndCheckLeaks(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// joiner gives a function that starts a node on a machine whose clock is ahead by so much.
func joiner(t *testing.T, url string) func(ahead time.Duration) *Node {
	file := filepath.Join(t.TempDir(), "test.db")
	return func(ahead time.Duration) *Node {
		clock := NewClock(func() time.Time { return time.Now().Add(ahead) })
		open := func() (*db.DB, error) { return db.OpenPostgres(t.Context(), url, clock.Now) }
		if url == "" {
			open = func() (*db.DB, error) { return db.OpenSQLite(file, clock.Now) }
		}
		d, err := open()
		must(t, err)
		must(t, d.Migrate(t.Context()))
		n := NewNode(d, clock)
		must(t, n.Beat(t.Context()))
		var carrier sync.WaitGroup
		carrier.Go(func() { n.CarryMail(t.Context(), slog.New(slog.DiscardHandler)) })
		t.Cleanup(func() {
			carrier.Wait()
			must(t, d.Close())
		})
		return n
	}
}

func TestNoticesReachEveryOtherNodeOnceAndInOrder(t *testing.T) {
	testenv.OnEveryDatabase(t, func(t *testing.T, url string) {
		join := joiner(t, url)
		nodes := []*Node{join(0), join(0), join(0)}
		var heard []chan db.Notice
		for _, n := range nodes {
			inbox := make(chan db.Notice, 1000)
			heard = append(heard, inbox)
			n.db.Listen("news", func(notice db.Notice) { inbox <- notice })
			n.Share("news")
			must(t, n.Beat(t.Context()))
		}
		// A text may be longer than NOTIFY allows, and hold what a text column does not.
		text := func(i int) string { return fmt.Sprint(i, "\x00", strings.Repeat("é", i*100)) }
		for sender := range 2 {
			for i := range 100 {
				nodes[sender].db.Notify(db.Notice{Topic: "news", Text: text(i)})
			}
			for receiver, inbox := range heard {
				for i := range 100 {
					if got := <-inbox; got.Text != text(i) || got.Remote != (receiver != sender) {
						t.Fatalf("node %d heard %.20q (remote %t) as notice %d", receiver, got.Text, got.Remote, i)
					}
				}
			}
		}
	})
}

func TestNodesTellTheDatabasesTime(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, url string) {
		join := joiner(t, url)
		for _, ahead := range []time.Duration{-time.Hour, 0, time.Hour} {
			// The database runs on this machine. A slow heartbeat leaves some of the difference.
			if off := time.Until(join(ahead).db.Now().Time); off.Abs() > lifetime {
				t.Errorf("a machine that is %s ahead is off by %s", ahead, off)
			}
		}
	})
}

func TestASlowAnswerDoesNotMoveAClockThatIsRight(t *testing.T) {
	t.Parallel()
	now := time.Unix(1e9, 0)
	c := NewClock(func() time.Time { return now })
	for _, read := range []time.Duration{-5 * time.Second, -time.Second, 0} {
		if c.follow(now.Add(-5*time.Second), now.Add(read)); !c.Now().Equal(now) {
			t.Errorf("it moved by %s", c.Now().Sub(now))
		}
	}
}
