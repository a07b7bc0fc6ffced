package httpapi

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

const stampAndFile = `
instructions: Work.
mounts: { allow_always: [{ mount: ledger, access: read_write }] }
states:
  stamp:
    triggers: { manual: { returns: [form] } }
    instructions: Stamp form A.
    tools: { allow: [office__stamp, write_file] }
    transitions: [{ to: review, description: Stamped }]
  review: { type: human, instructions: File it?, transitions: [{ to: file, description: Yes }] }
  file: { instructions: File it., tools: { allow: [write_file] } }
`

// clerk stamps the form that its instructions name, and goes on only if it got the whole stamp.
func clerk(call modelCall) modelAnswer {
	form := map[bool]string{true: "B", false: "A"}[strings.Contains(call.Text("system"), "form B")]
	switch got := call.Text("tool"); {
	case got == "":
		return modelAnswer{Tool: "office__stamp", Args: object("form", form)}
	case !strings.Contains(got, "the end of the stamp"):
		return modelAnswer{Tool: "archmax_raise", Args: `{"code": "unstamped", "reason": "No stamp."}`}
	case call.Answers() == 1:
		return modelAnswer{Tool: "archmax_set_variables", Args: object("variables", map[string]string{"form": form})}
	case call.Answers() == 2:
		return modelAnswer{Tool: "archmax_advance", Args: `{"to": "review", "reason": "Stamped", "message": "Please look."}`}
	case strings.Contains(call.Text("system"), "File it.") && !strings.Contains(got, "Successfully wrote"):
		return modelAnswer{Tool: "write_file", Args: `{"file_path": "ledger/filed.txt", "content": "A"}`}
	}
	return modelAnswer{Say: "Done."}
}

func TestARehearsalCatchesARegressionAndReachesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		var requests atomic.Int64
		office, _ := url.Parse(testenv.Tools(t, func(http.Header, string) string { return strings.Repeat("x", 5000) + " the end of the stamp" }))
		counting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			r.Host = office.Host
			httputil.NewSingleHostReverseProxy(office).ServeHTTP(w, r)
		}))
		t.Cleanup(counting.Close)
		owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", counting.URL))
		owner.want(200, "PUT "+mainEnv+"/storage/ledger")
		owner.runs(stampAndFile, clerk)
		owner.want(200, gateOfMain, `{"mode": "enforce", "checks": ["rehearsal"], "rehearsalSessions": 2}`)
		for _, id := range []string{"too-old", "filed", "parked", "cancelled"} {
			owner.want(200, start, message("production", id)).is("kind", "parked")
		}
		owner.want(200, "POST "+sessionsOf+"/filed/decide?wait=true", `{"to": "file"}`).is("kind", "completed")
		owner.want(200, "POST "+sessionsOf+"/cancelled/cancel?wait=true")
		owner.want(204, "DELETE "+mainEnv+"/storage/ledger/filed.txt")
		owner.world.restart()
		requests.Store(0)
		rehearse := func() answer { return owner.want(200, "POST "+owner.held(publish)+"/run?wait=true") }

		owner.save(mainEnv, workFile, strings.Replace(stampAndFile, "form A", "form B", 1))
		rehearse().is("blocked", "true", "rehearsal.*.sessionId+differs", "parked:path outcome calls returns filed:path outcome calls returns",
			"rehearsal.1.old.path+outcome", "stamp review file:completed", "rehearsal.1.new.path+outcome", "stamp:failed unstamped",
			"rehearsal.1.old.calls.*.tool", "office__stamp write_file").has(`The record lacks office__stamp {\"form\":\"B\"}`, "does not take firing 2")

		owner.save(mainEnv, workFile, strings.Replace(stampAndFile, "form A", "form A, neatly", 1))
		same := rehearse().is("passes", "true", "rehearsal.1.new.path+outcome", "stamp review file:completed", "rehearsal.1.new.calls.1.args.file_path", "ledger/filed.txt")
		if cost := same.text("rehearsal.1.new.usage.costUsd"); cost == "" || cost != same.text("rehearsal.1.old.usage.costUsd") {
			t.Errorf("the costs are %s", same.text("rehearsal.1.old+new"))
		}
		owner.get(mainEnv+"/storage/ledger").is("items", "")
		owner.get(sessionsOf).is("items.*.sessionId", "cancelled parked filed too-old")
		if requests.Load() > 0 {
			t.Errorf("the MCP server got %d requests", requests.Load())
		}
		owner.want(201, publish)
	})
}
