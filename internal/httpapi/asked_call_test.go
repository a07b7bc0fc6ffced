package httpapi

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

func TestAnAskedCallReachesAnMCPClientAndIsReplayed(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	var stamps atomic.Int64
	office := testenv.Tools(t, func(http.Header, string) string {
		stamps.Add(1)
		return "Stamped."
	})
	owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", office))
	owner.runs(`states: { desk: { triggers: { manual: }, instructions: Stamp it., tools: { allow: [{ tool: office__stamp, ask: true }] } } }`,
		inOrder(modelAnswer{Tool: "office__stamp", Args: `{"form": 27}`}))

	owner.want(200, start, message("production", "s"))
	endpointCall(owner, mainEnv, outcomeTool, object("sessionId", "s")).is("result.structuredContent.status", "parked", "result.structuredContent.pending.call.args.form", "27")
	owner.want(200, decide("s"), `{"to": "approve"}`).is("kind", "completed").has("Stamped.")

	owner.want(200, replayOf("s"), `{}`).is("kind", "completed", "auditTrail.*.kind", "trigger call").has("Stamped.")
	owner.want(200, replayOf("s"), `{"live": true}`).is("pending.call.tool", "office__stamp")
	if stamps.Load() != 1 {
		t.Errorf("the office stamped %d times", stamps.Load())
	}
}
