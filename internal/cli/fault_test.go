package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/testenv"
)

// runs publishes the workflow work on a scripted model that has a rate.
func (d *deployment) runs(spec, model string) {
	ctx := context.Background()
	d.check(errors.Join(
		d.api.Call(ctx, http.MethodPut, mainEnv+"/connections/model", map[string]any{"kind": "llm", "baseUrl": model, "rates": map[string]any{"m": map[string]int{"input": 1, "output": 1}}}, nil),
		d.api.Call(ctx, http.MethodPatch, mainEnv+"/profile", map[string]any{"model": map[string]string{"connection": "model", "model": "m"}}, nil),
		d.api.Send(ctx, client.Request{Method: http.MethodPut, Path: mainEnv + "/files/workflows/work/workflow.yaml", Body: strings.NewReader(spec)}, nil),
		d.post(mainEnv+"/publish", nil),
	))
}

// A storm is firings that come in while nodes are killed and paused, and the database restarts. The nodes' clocks are a minute apart.
type storm struct {
	*deployment
	nodes []atomic.Pointer[node]
	mu    sync.Mutex
	// stamps counts how often each tool call ran.
	stamps map[string]int
	// lastCall is when each firing last reached the model, and longestGap the most between two such times.
	lastCall   map[string]time.Time
	longestGap time.Duration
	calls      int
}

const stormSpec = `
instructions: Work.
states:
  only:
    triggers: { manual: , tick: { type: schedule, cron: "* * * * *" } }
    instructions: Stamp it.
    tools: { allow: [office__stamp] }
`

func (s *storm) answer(call testenv.ModelCall) testenv.ModelAnswer {
	asked := call.Text("user")
	firing := asked[strings.LastIndex(asked, "\n")+1:]
	s.mu.Lock()
	if last, seen := s.lastCall[firing]; seen && strings.HasPrefix(firing, "firing") {
		s.longestGap = max(s.longestGap, time.Since(last))
	}
	s.calls++
	s.lastCall[firing] = time.Now()
	serial := s.calls
	s.mu.Unlock()
	<-time.After(300 * time.Millisecond) // the model's latency, which keeps sessions in flight for the faults
	if call.Messages[len(call.Messages)-1].Role == "user" {
		return testenv.ModelAnswer{Tool: "office__stamp", Args: fmt.Sprintf(`{"call": %d}`, serial)}
	}
	return testenv.ModelAnswer{Say: "Done."}
}

func (s *storm) stamp(_ http.Header, args string) string {
	s.mu.Lock()
	s.stamps[args]++
	s.mu.Unlock()
	<-time.After(100 * time.Millisecond)
	return "stamped"
}

// spread replaces the deployment's node with so many of the storm's.
func (s *storm) spread(nodes int) {
	s.node.kill()
	s.nodes = make([]atomic.Pointer[node], nodes)
	for i := range s.nodes {
		s.replace(i)
		s.t.Cleanup(func() { s.nodes[i].Load().kill() })
	}
}

func (s *storm) replace(i int) {
	if old := s.nodes[i].Load(); old != nil {
		old.kill()
	}
	s.startIn(i)
}

func (s *storm) startIn(i int) {
	settings := append([]string{fmt.Sprintf("TEST_CLOCK_AHEAD=%dm", i-1)}, s.settings...)
	n, err := startNode(s.dir, settings...)
	for tries := 0; err != nil && tries < 200; tries++ { // the database may still be recovering
		n, err = startNode(s.dir, settings...)
	}
	s.check(err)
	go func() { _, _ = io.Copy(io.Discard, n.log) }()
	s.nodes[i].Store(n)
}

// send tries one node after another under the same key, as a careful client does.
func (s *storm) send(firing int, query string, answer any) {
	body := value.JSON(map[string]any{"workflow": "work", "mode": "production", "sessionId": fmt.Sprint("s", firing/2), "message": fmt.Sprint("firing ", firing)})
	for try, pause := firing, time.Tick(100*time.Millisecond); try < firing+600; try++ {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		err := client.New(s.nodes[try%len(s.nodes)].Load().url, s.key).Send(ctx, client.Request{
			Method: http.MethodPost, Path: mainEnv + "/sessions" + query, Header: http.Header{"Idempotency-Key": {fmt.Sprint(firing)}}, Body: strings.NewReader(string(body)),
		}, answer)
		if cancel(); err == nil {
			return
		}
		<-pause
	}
	s.t.Errorf("firing %d got no answer", firing)
}

func (s *storm) fault(round int, onPostgres bool) {
	victim := round % len(s.nodes)
	switch kind := round % 5; {
	case kind == 3 && onPostgres: // for good, with whatever locks it holds
		paused := s.nodes[victim].Load()
		s.check(paused.Process.Signal(syscall.SIGSTOP))
		s.t.Cleanup(paused.kill)
		s.startIn(victim)
	case kind == 1: // for longer than a lease lasts
		process := s.nodes[victim].Load().Process
		s.check(process.Signal(syscall.SIGSTOP))
		time.AfterFunc(map[bool]time.Duration{true: 10 * time.Second, false: 2 * time.Second}[onPostgres], func() { _ = process.Signal(syscall.SIGCONT) })
	case kind == 2 && onPostgres:
		s.check(testenv.CrashPostgres())
	default:
		s.replace(victim)
	}
}

// weather sends the firings at a pace, with a fault after each so many.
func weather(t testing.TB, database string, firings, betweenFaults int, pace time.Duration) *storm {
	s := &storm{deployment: deploy(t, "ARCHMAX_DATABASE="+database), stamps: map[string]int{}, lastCall: map[string]time.Time{}}
	s.check(s.api.Call(t.Context(), http.MethodPut, mainEnv+"/connections/office", map[string]any{"kind": "mcp", "url": testenv.Tools(t, s.stamp)}, nil))
	s.runs(stormSpec, testenv.Model(t, s.answer))
	s.spread(map[bool]int{true: 1, false: 3}[database == ""])
	var senders sync.WaitGroup
	for firing, beat := 0, time.Tick(pace); firing < firings; firing++ {
		<-beat
		senders.Go(func() { s.send(firing, "", nil) })
		if firing%betweenFaults == betweenFaults-1 && firing < firings-1 {
			s.fault(firing/betweenFaults, database != "")
		}
	}
	senders.Wait()
	for firing := range firings {
		var outcome runner.Outcome
		if s.send(firing, "?wait=true", &outcome); outcome.Kind != "completed" {
			t.Errorf("firing %d is %s: %+v", firing, outcome.Kind, outcome.Exit)
		}
	}
	s.api = client.New(s.nodes[0].Load().url, s.key)
	return s
}

// audit gives how many ticks fired.
func (s *storm) audit(firings int) (ticks int) {
	all, err := client.List[insights.SessionSummary](context.Background(), s.api, mainEnv+"/sessions", nil, 0)
	s.check(err)
	taken := map[string]int{}
	for _, summary := range all {
		var detail insights.SessionDetail
		s.check(s.api.Call(context.Background(), http.MethodGet, mainEnv+"/sessions/"+summary.SessionID, nil, &detail))
		if payloads, ticked := detail.Variables["triggers"]; ticked {
			taken[fmt.Sprint(payloads.Value)]++
			ticks++
		}
		for _, message := range detail.Messages {
			if strings.HasPrefix(message.Text, "firing ") {
				taken[message.Text]++
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(taken) != firings+ticks || len(s.stamps) < firings/2 {
		s.t.Errorf("the sessions took %d of %d firings, and made %d tool calls", len(taken)-ticks, firings, len(s.stamps))
	}
	for _, counts := range []map[string]int{taken, s.stamps} {
		for what, times := range counts {
			if times != 1 {
				s.t.Errorf("%s happened %d times", what, times)
			}
		}
	}
	return ticks
}

// It is not parallel, since it crashes the database that the other tests use.
func TestNothingIsLostOrDoneTwiceWhateverDies(t *testing.T) {
	const firings = 60
	t.Run("sqlite", func(t *testing.T) { weather(t, "", firings, 20, 50*time.Millisecond).audit(firings) })
	t.Run("postgres", func(t *testing.T) { weather(t, testenv.Postgres(t), firings, 12, 50*time.Millisecond).audit(firings) })
	t.Run("pgbouncer", func(t *testing.T) { weather(t, testenv.PgBouncer(t), firings, 12, 50*time.Millisecond).audit(firings) })
}

// BenchmarkFaults is that test at length. It reports the longest that a firing went without a step.
func BenchmarkFaults(b *testing.B) {
	const firings = 1000
	databases := map[string]func(testing.TB) string{"sqlite": func(testing.TB) string { return "" }, "postgres": testenv.Postgres, "pgbouncer": testenv.PgBouncer}
	for _, name := range []string{"sqlite", "postgres", "pgbouncer"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s := weather(b, databases[name](b), firings, 90, 125*time.Millisecond)
				b.ReportMetric(float64(s.audit(firings)), "ticks")
				b.ReportMetric(s.longestGap.Seconds(), "recovery-s")
			}
		})
	}
}
