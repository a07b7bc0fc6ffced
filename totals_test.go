package archmax_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax"
)

// A plainStore has only what Store and Journal demand, like one that a user wrote.
type plainStore struct{ archmax.Store }

func (s plainStore) Hold(ctx context.Context, id string) (archmax.Journal, error) {
	journal, err := s.Store.Hold(ctx, id)
	return struct{ archmax.Journal }{journal}, err
}

// till pays 0.1 in each session, under a limit of 0.3.
func till(store archmax.Store, per string, paid *int) archmax.Config {
	return archmax.Config{
		Store: store,
		FS: files("workflows/till/workflow.yaml", "states: { pay: { triggers: { manual: }, instructions: Pay., tools: { allow: [pay] } } }",
			"workflows/till/invariants.yaml", "- { tool: pay, limit: { sum: args.amount, max: 0.3, per: "+per+" } }"),
		Model: scripted("replies: [{ after: user, call: [{ pay: { amount: 0.1 } }] }, { say: Done. }]"),
		Tools: []archmax.Tool{archmax.NewTool("pay", "Pays.", func(context.Context, struct {
			Amount float64 `json:"amount"`
		}) (string, error) {
			*paid++
			return "Paid.", nil
		})},
	}
}

func TestADaysTotalEndsWithTheDay(t *testing.T) {
	paid, now := 0, time.Date(2026, 1, 31, 23, 59, 59, 0, time.UTC)
	c := till(archmax.FolderStore(t.TempDir()), "day", &paid)
	c.Now = func() time.Time { return now }
	agent := newAgent(t, c)
	for _, want := range []string{"3 2026-01-31 [{ 0.3 0}]", "6 2026-02-01 [{ 0.3 0}]"} {
		for range 4 {
			must(agent.Send(t.Context(), archmax.Firing{Message: "Go"}))
		}
		limit := must(archmax.Totals(t.Context(), c, archmax.TotalsOptions{}))[0]
		if got := fmt.Sprintf("%d %s %v", paid, limit.Period, limit.Totals); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		now = now.Add(time.Second)
	}
}

func TestAStoreWithoutTotalsAllowsNoCallUnderASharedLimit(t *testing.T) {
	paid := 0
	c := till(plainStore{archmax.MemoryStore()}, "day", &paid)
	must(newAgent(t, c).Send(t.Context(), archmax.Firing{SessionID: "s", Message: "Go"}))
	said := fmt.Sprint(must(archmax.OpenArchive(c).Transcript(t.Context(), "s")).Messages)
	if paid != 0 || !strings.Contains(said, "implement TotalsJournal") {
		t.Errorf("it paid %d times, and the model was told %s", paid, said)
	}
	if _, err := archmax.Totals(t.Context(), c, archmax.TotalsOptions{}); !errors.Is(err, archmax.ErrNoTotals) {
		t.Errorf("reading the totals gave %v", err)
	}
	if must(newAgent(t, till(c.Store, "session", &paid)).Send(t.Context(), archmax.Firing{Message: "Go"})); paid != 1 {
		t.Errorf("under a limit per session it paid %d times", paid)
	}
}
