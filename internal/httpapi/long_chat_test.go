package httpapi

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/testenv"
)

func TestAThreadStoresEachPayloadOnce(t *testing.T) {
	t.Parallel()
	const turns, payloadBytes = 25, 10_000
	owner := newWorld(t, "").withAgent()
	owner.runs(triggered(`a: { type: webhook, session: triggers.-1.id }`), echo)
	hook := owner.hook(mainEnv) + "?wait=true"
	for turn := 1; turn <= turns; turn++ {
		if turn == turns {
			owner.world.restart() // so that the last turn reads the whole journal
		}
		owner.want(200, hook, object("id", "one", "turn", turn, "filler", strings.Repeat("x", payloadBytes))).
			is("variables.triggers.value.0.turn", fmt.Sprint(max(1, turn-19)), fmt.Sprintf("variables.triggers.value.%d.turn", min(turn, 20)-1), fmt.Sprint(turn))
	}
	d := owner.world.database()
	defer d.Close()
	for table, most := range map[string]int{"session_records": turns * payloadBytes * 5 / 4, "session_events": turns * payloadBytes / 4} {
		stored, err := db.Get[int](d.Live(t.Context()), "SELECT SUM(LENGTH(data)) FROM "+table)
		if check(t, err); stored > most {
			t.Errorf("%s has %d bytes for %d payloads of %d", table, stored, turns, payloadBytes)
		}
	}
}

// A chatThread sends messages of 200 bytes. It checks little, so that nearly all of a turn's time is the server's.
type chatThread struct {
	owner     *user
	id        string
	lastEvent string
}

var sessionIDField = regexp.MustCompile(`"sessionId":"([^"]+)"`)

func (c *chatThread) call(method, path, body string) string {
	request, err := http.NewRequest(method, c.owner.world.url+apiPrefix+path, strings.NewReader(body))
	check(c.owner.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + c.owner.key}, "Last-Event-Id": {c.lastEvent}}
	response, err := http.DefaultClient.Do(request)
	check(c.owner.t, err)
	defer response.Body.Close()
	start, err := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	check(c.owner.t, err)
	_, err = io.Copy(io.Discard, response.Body)
	if check(c.owner.t, err); response.StatusCode/100 != 2 {
		c.owner.t.Fatal(string(start))
	}
	return string(start)
}

// turn gets the reply from the outcome, which holds the whole transcript, or else from the session's events.
func (c *chatThread) turn(byOutcome bool) time.Duration {
	message := object("threadId", c.id, "text", strings.Repeat("A question. ", 17))
	started := time.Now()
	said := c.call("POST", fmt.Sprintf("%s/chat/work?wait=%t", mainEnv, byOutcome), message)
	if !byOutcome {
		said = c.call("GET", sessionsOf+"/"+sessionIDField.FindStringSubmatch(said)[1]+"/events", "")
		c.lastEvent, _, _ = strings.Cut(said[strings.LastIndex(said, "\nid: ")+len("\nid: "):], "\n")
	}
	if !strings.Contains(said, "An answer.") {
		c.owner.t.Fatal(said)
	}
	return time.Since(started)
}

// BenchmarkLongChat takes turns between a chat around its 50th turn and one around its 500th, and reports medians.
// The times include sending the conversation to a scripted model, which answers with 400 bytes at once.
func BenchmarkLongChat(b *testing.B) {
	const around = 15
	completion := object("choices", []any{map[string]any{"finish_reason": "stop", "message": map[string]any{"content": strings.Repeat("An answer. ", 36)}}},
		"usage", map[string]int{"prompt_tokens": 100, "completion_tokens": 10})
	scripted := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, completion)
	}))
	defer scripted.Close()
	for _, database := range []string{"", "postgres"} {
		for _, reader := range []string{"events", "outcome"} {
			b.Run(cmp.Or(database, "sqlite")+"/"+reader, func(b *testing.B) {
				address, byOutcome := "", reader == "outcome"
				if database != "" {
					address = testenv.Postgres(b)
				}
				owner := newWorld(b, address).withAgent()
				owner.want(200, "PUT "+mainEnv+"/connections/model", object("kind", "llm", "baseUrl", scripted.URL, "rates", map[string]any{"small": map[string]int{"input": 1, "output": 4}}))
				owner.want(200, profile, `{"model": {"connection": "model", "model": "small"}}`)
				owner.publish(mainEnv, workFile, triggered(`chat: `))
				threads := 0
				grown := func(turns int) *chatThread {
					threads++
					thread := &chatThread{owner: owner, id: fmt.Sprint(threads)}
					for range turns - around - 1 {
						thread.turn(byOutcome)
					}
					return thread
				}
				var early, late []time.Duration
				for b.Loop() {
					short, long := grown(50), grown(500)
					for range 2*around + 1 {
						early, late = append(early, short.turn(byOutcome)), append(late, long.turn(byOutcome))
					}
				}
				b.ReportMetric(median(early)*1000, "turn-50-ms")
				b.ReportMetric(median(late)*1000, "turn-500-ms")
				b.ReportMetric(median(late)/median(early), "ratio")
			})
		}
	}
}
