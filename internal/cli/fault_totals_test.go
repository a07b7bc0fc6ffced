package cli

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/testenv"
)

func TestSessionsOnDyingNodesNeverPassADaysTotal(t *testing.T) {
	t.Parallel()
	const sessions, room = 200, 120
	if left := time.Until(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)); left < 3*time.Minute {
		<-time.After(left + time.Second) // the test must lie within one UTC day
	}
	s := &storm{deployment: deploy(t, "ARCHMAX_DATABASE="+testenv.Postgres(t))}
	var stamps atomic.Int64
	// Twice, a node dies while a call is running and others are on their way to the total.
	doomed := make(chan int, 2)
	office := testenv.Tools(t, func(http.Header, string) string {
		if n := stamps.Add(1); n == room/4 || n == room*3/4 {
			doomed <- int(n / (room / 2))
		}
		<-time.After(100 * time.Millisecond)
		return "stamped"
	})
	s.check(s.api.Call(t.Context(), http.MethodPut, mainEnv+"/connections/office", map[string]any{"kind": "mcp", "url": office}, nil))
	rules := strings.NewReader("- { tool: office__stamp, limit: { sum: args.amount, max: 60.2, per: day } }")
	s.check(s.api.Send(t.Context(), client.Request{Method: http.MethodPut, Path: mainEnv + "/files/workflows/work/invariants.yaml", Body: rules}, nil))
	s.runs("states: { only: { triggers: { manual: }, instructions: Stamp it., tools: { allow: [office__stamp] } } }", testenv.Model(t, func(call testenv.ModelCall) testenv.ModelAnswer {
		if call.Answers() == 0 {
			return testenv.ModelAnswer{Tool: "office__stamp", Args: `{"amount": 0.5}`}
		}
		return testenv.ModelAnswer{Say: "Done."}
	}))
	s.spread(3)

	// The storm puts two firings into each session, so only even ones are sent.
	var senders sync.WaitGroup
	for i := range sessions {
		senders.Go(func() {
			var outcome runner.Outcome
			if s.send(2*i, "?wait=true", &outcome); outcome.Kind != "completed" {
				t.Errorf("session %d is %s: %+v", i, outcome.Kind, outcome.Exit)
			}
		})
	}
	finished, kills := make(chan struct{}), 0
	go func() { senders.Wait(); close(finished) }()
	for waiting := true; waiting; {
		select {
		case victim := <-doomed:
			s.replace(victim)
			kills++
		case <-finished:
			waiting = false
		}
	}

	s.api = client.New(s.nodes[2].Load().url, s.key)
	all, err := client.List[insights.SessionSummary](t.Context(), s.api, mainEnv+"/sessions", nil, 0)
	s.check(err)
	var report insights.TotalsReport
	s.check(s.api.Call(t.Context(), http.MethodGet, mainEnv+"/totals", nil, &report))
	used, err := strconv.ParseFloat(report.Limits[0].Totals[0].Used, 64)
	s.check(err)
	unknown := 0
	for _, session := range all {
		unknown += len(session.UnknownEffects)
	}
	// Only a call that was cut off may be counted without having arrived.
	counted, made := int(used*2), int(stamps.Load())
	summary := fmt.Sprintf("%d sessions and %d kills: %d calls were counted, %d were made, and %d were cut off", len(all), kills, counted, made, unknown)
	if t.Log(summary); len(all) != sessions || kills == 0 || counted > room || made > counted || made < counted-unknown {
		t.Error(summary)
	}
}
