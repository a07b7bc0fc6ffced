package httpapi

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

func TestAReaderGetsFragmentsFromAnotherNode(t *testing.T) {
	testenv.OnEveryDatabase(t, func(t *testing.T, database string) {
		heard := make(chan struct{})
		// It talks until it has been heard, so the reader can only have got text that was not stored yet.
		model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for tick := time.Tick(20 * time.Millisecond); r.Context().Err() == nil; <-tick {
				fmt.Fprint(w, endpointChunk(`{"content": "La "}`, nil))
				w.(http.Flusher).Flush()
				select {
				case <-heard:
					fmt.Fprint(w, endpointChunk(`{}`, "stop"), "data: [DONE]\n\n")
					return
				default:
				}
			}
		}))
		defer model.Close()
		owner := newWorld(t, database).withAgent()
		owner.want(200, "PUT "+mainEnv+"/connections/model", object("kind", "llm", "baseUrl", model.URL))
		owner.want(200, profile, `{"model": {"connection": "model", "model": "small"}}`)
		owner.publish(mainEnv, workFile, simple)
		owner.want(202, "POST "+sessionsOf, message("production", "s"))
		owner.world.untilCount("sessions WHERE node_id <> ''", 1)

		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, owner.secondNode().world.url+"/api/v1"+sessionsOf+"/s/events", nil)
		request.Header.Set("Authorization", "Bearer "+owner.key)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		lines := bufio.NewScanner(response.Body)
		until := func(text string) {
			for lines.Scan() {
				if strings.Contains(lines.Text(), text) {
					return
				}
			}
			t.Errorf("the stream ended without %s", text)
		}
		until(`"text":"La "`)
		close(heard)
		until(`"firing-settled"`)
	})
}

func TestAReaderLearnsOfAChangeWhoseNoticeWasLost(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.runs(reviewed, say("Ready."))
		owner.want(200, start, message("production", "s"))
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, owner.world.url+"/api/v1"+sessionsOf+"/s/events", nil)
		request.Header.Set("Authorization", "Bearer "+owner.key)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		owner.world.sql("DELETE FROM sessions")
		for lines := bufio.NewScanner(response.Body); lines.Scan(); { // The stream ends with its session.
			check(t, lines.Err())
		}
	})
}
