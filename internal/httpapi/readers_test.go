package httpapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

func TestALateReaderGetsAMessageFromItsStartOnAnyNode(t *testing.T) {
	testenv.OnEveryDatabase(t, func(t *testing.T, database string) {
		pieces := make(chan string, 1)
		model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			for piece := range pieces {
				fmt.Fprint(w, endpointChunk(object("content", piece), nil))
				w.(http.Flusher).Flush()
			}
			fmt.Fprint(w, endpointChunk(`{}`, "stop"), "data: [DONE]\n\n")
		}))
		defer model.Close()
		finish := sync.OnceFunc(func() { close(pieces) })
		defer finish()
		owner := newWorld(t, database).withAgent()
		owner.want(200, "PUT "+mainEnv+"/connections/model", object("kind", "llm", "baseUrl", model.URL))
		owner.want(200, profile, `{"model": {"connection": "model", "model": "small"}}`)
		owner.publish(mainEnv, workFile, simple)
		owner.want(202, "POST "+sessionsOf, message("production", "s"))
		owner.world.untilCount("sessions WHERE node_id <> ''", 1)

		// read gives a function that reads on until the fragments so far are as long as a text, and wants that text.
		read := func(as *user) func(string) {
			lines, got := as.follow("s"), ""
			return func(want string) {
				for len(got) < len(want) && lines.Scan() {
					var event struct{ Type, Text string }
					if json.Unmarshal([]byte(strings.TrimPrefix(lines.Text(), "data: ")), &event) == nil && event.Type == "agent-text-delta" {
						got += event.Text
					}
				}
				if got != want {
					t.Errorf("the fragments are %q, want %q", got, want)
				}
			}
		}
		first, elsewhere := read(owner), owner.secondNode()
		pieces <- "One "
		first("One ")
		readers := []func(string){first}
		for _, as := range []*user{owner, elsewhere, elsewhere} {
			readers = append(readers, read(as))
			readers[len(readers)-1]("One ")
		}
		pieces <- "two."
		for _, until := range readers {
			until("One two.")
		}
		finish()
		owner.ended("s")
	})
}

func TestAReaderLearnsOfAChangeWhoseNoticeWasLost(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.runs(reviewed, say("Ready."))
		owner.want(200, start, message("production", "s"))
		lines := owner.follow("s")
		owner.world.sql("DELETE FROM sessions")
		for lines.Scan() { // The stream ends with its session.
			check(t, lines.Err())
		}
	})
}
