package cli

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/testenv"
)

func TestEachItemOfABatchRunsOnceWhenTheServerIsKilled(t *testing.T) {
	t.Parallel()
	const items = 24
	s := &storm{deployment: deploy(t), stamps: map[string]int{}}
	// The server dies once while the batch starts its items, and once while an item's call runs.
	doomed := make(chan struct{}, 2)
	whileStarting := sync.OnceFunc(func() { doomed <- struct{}{} })
	var calls atomic.Int64
	office := testenv.Tools(t, func(header http.Header, args string) string {
		if calls.Add(1) == items*3/4 {
			doomed <- struct{}{}
		}
		return s.stamp(header, args)
	})
	s.check(s.api.Call(t.Context(), http.MethodPut, mainEnv+"/connections/office", map[string]any{"kind": "mcp", "url": office}, nil))
	const granting = "states: { only: { triggers: { manual: }, instructions: Work., tools: { allow: [%s] } } }"
	item := strings.NewReader(fmt.Sprintf(granting, "office__stamp"))
	s.check(s.api.Send(t.Context(), client.Request{Method: http.MethodPut, Path: mainEnv + "/files/workflows/item/workflow.yaml", Body: item}, nil))
	keyIn := regexp.MustCompile(`paper-\d+`)
	s.runs(fmt.Sprintf(granting, "archmax_start_item"), testenv.Model(t, func(call testenv.ModelCall) testenv.ModelAnswer {
		switch key, done := keyIn.FindString(call.Text("user")), call.Answers(); {
		case key != "" && done == 0:
			return testenv.ModelAnswer{Tool: "office__stamp", Args: fmt.Sprintf(`{"paper": %q}`, key)}
		case key == "" && done < items+items/2: // it asks for half of them twice
			if done == items/3 {
				whileStarting()
			}
			return testenv.ModelAnswer{Tool: "archmax_start_item", Args: fmt.Sprintf(`{"key": "paper-%d"}`, done%items)}
		}
		return testenv.ModelAnswer{Say: "Done."}
	}))
	s.spread(1)
	var sender sync.WaitGroup
	sender.Go(func() { s.send(0, "", nil) })
	defer sender.Wait()

	var all []insights.SessionSummary
	kills, look, giveUp := 0, time.Tick(100*time.Millisecond), time.After(90*time.Second)
	unfinished := func(session insights.SessionSummary) bool { return session.Status != "completed" }
	for len(all) <= items || slices.ContainsFunc(all, unfinished) {
		select {
		case <-doomed:
			s.replace(0)
			kills++
		case <-look:
			var err error
			all, err = client.List[insights.SessionSummary](t.Context(), client.New(s.nodes[0].Load().url, s.key), mainEnv+"/sessions", nil, 0)
			s.check(err)
		case <-giveUp:
			t.Fatalf("after %d kills the sessions are %+v", kills, all)
		}
	}

	// Only an item whose call was cut off may be without a stamp, and its session says so.
	cutOff := 0
	for _, session := range all {
		cutOff += len(session.UnknownEffects)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	summary := fmt.Sprintf("%d sessions and %d kills: %d calls stamped %d papers, and %d were cut off", len(all), kills, calls.Load(), len(s.stamps), cutOff)
	if t.Log(summary); len(all) != items+1 || kills == 0 || int(calls.Load()) != len(s.stamps) || len(s.stamps)+cutOff < items {
		t.Error(summary)
	}
}
