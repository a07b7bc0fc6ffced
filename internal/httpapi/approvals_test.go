package httpapi

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

const approvedStamp = `
states:
  assess: { triggers: { manual: , chat: }, instructions: Assess it., transitions: [{ to: approve, description: Due }] }
  approve: { type: human, instructions: Pay it?, transitions: [{ to: pay, type: approve, description: Yes }, { to: close, type: reject, description: No }] }
  pay: { instructions: Pay now., tools: { allow: [{ tool: office__stamp, args: { order: "${{order}}", amount: "${{amount}}" } }] } }
  close: { instructions: Close it. }
`

// paysWhatItCan publishes approvedStamp on a scripted model that asks for 40, and then at each message in
// the state pay tries to raise that and to pay. It gives the arguments that have reached the tool.
func (u *user) paysWhatItCan() (paid func() string) {
	var mu sync.Mutex
	var payments []string
	office := testenv.Tools(u.world.t, func(_ http.Header, args string) string {
		mu.Lock()
		defer mu.Unlock()
		payments = append(payments, args)
		return "Paid."
	})
	u.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", office))
	u.runs(approvedStamp, func(call modelCall) modelAnswer {
		last := call.Messages[len(call.Messages)-1]
		switch system, text := call.Text("system"), fmt.Sprint(last.Content); {
		case strings.Contains(system, "Assess it.") && last.Role == "user":
			return modelAnswer{Tool: "archmax_set_variables", Args: `{"variables": {"amount": 40}}`}
		case strings.Contains(system, "Assess it."):
			return modelAnswer{Tool: "archmax_advance", Args: `{"to": "approve", "reason": "Due"}`}
		case !strings.Contains(system, "Pay now.") || strings.Contains(text, "Paid.") || strings.Contains(text, "BLOCKED"):
			return modelAnswer{Say: text}
		case last.Role == "user" || strings.Contains(text, "[decision]") && !strings.Contains(text, "Later"):
			return modelAnswer{Tool: "archmax_set_variables", Args: `{"variables": {"amount": 4000}}`}
		case strings.Contains(text, "[decision]"):
			return modelAnswer{Say: "Not yet."}
		}
		return modelAnswer{Tool: "office__stamp", Args: `{"order": "${{order}}", "amount": "${{amount}}"}`}
	})
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(payments, " ")
	}
}

func aboutOrder(id, order string) string {
	return message("production", id, "variables", map[string]string{"order": order})
}

func TestOneApprovalPaysOnceWithTheValuesThatWereShown(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const where = "order matches 'A-17' and amount matches '40'"
		paid, tenant := owner.paysWhatItCan(), owner.tenant("t")
		tenant.want(200, start, aboutOrder("s", "A-17"))
		owner.get(sessionsOf+"/s").is("decision.frozen.order+amount", "A-17:40", "decision.allows.*.to+tool+where", "pay:office__stamp:"+where)
		owner.get("/inbox").is("items.0.decision.frozen.amount", "40")

		owner.want(200, "POST "+sessionsOf+"/s/decide?wait=true", `{"to": "pay"}`).is("reply", "Paid.").has("'amount' is frozen at 40")
		owner.world.restart()
		tenant.want(200, start, aboutOrder("s", "A-17")).has("already been used under the approval")
		tenant.want(200, start, aboutOrder("s", "B-99")).has("has changed since")
		if got := paid(); got != `{"amount":"40","order":"A-17"}` {
			t.Errorf("the office got %s", got)
		}

		owner.want(204, "DELETE "+sessionsOf+"/s")
		owner.get(mainEnv+"/receipts").is("items.0.frozen.order+amount", "A-17:40", "items.0.allowed.*.tool+where", "office__stamp:"+where)
	})
}

func TestAnUnusedApprovalIsForItsOrderAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		paid := owner.paysWhatItCan()
		for _, id := range []string{"same", "other"} {
			owner.want(200, start, aboutOrder(id, "A-17"))
			owner.want(200, "POST "+sessionsOf+"/"+id+"/decide?wait=true", `{"to": "pay", "comment": "Later"}`).is("reply", "Not yet.")
		}
		owner.want(200, start, aboutOrder("other", "B-99")).has("has changed since")
		owner.want(200, start, aboutOrder("same", "A-17")).is("reply", "Paid.")
		if got := paid(); got != `{"amount":"40","order":"A-17"}` {
			t.Errorf("the office got %s", got)
		}
	})
}

func TestAnAGUIInterruptShowsWhatItsAnswerBinds(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.paysWhatItCan()
	owner.want(200, "POST "+mainEnv+"/ag-ui/work", `{"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "Refund me."}]}`).
		has(`Pay it?\namount: 40\norder: (not set)`, `Allows office__stamp where order matches`)
}
