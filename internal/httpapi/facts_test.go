package httpapi

import (
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

const sellIfStocked = `
instructions: Work.
facts: { stock: { from: store__stock, key: args.part, value: result.left } }
states:
  check:
    triggers: { manual: }
    instructions: Look up the stock.
    tools: { allow: [store__stock] }
    transitions: [{ to: sell, description: In stock, when: facts.stock.bell > 5 }]
  sell: { instructions: Sell it. }
`

func TestFactsAreInTheDetailAndARehearsalGetsTheSame(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/connections/store", object("kind", "mcp", "url", testenv.Storeroom(t)))
		owner.runs(sellIfStocked, func(call modelCall) modelAnswer {
			steps := []modelAnswer{{Tool: "store__stock", Args: `{"part": "bell"}`}, {Tool: "archmax_advance", Args: `{"to": "sell", "reason": "In stock"}`}, {Say: "Done."}}
			return steps[call.Answers()]
		})
		owner.want(200, gateOfMain, `{"mode": "enforce", "checks": ["rehearsal"]}`)
		owner.want(200, start, message("production", "bell")).is("state", "sell")
		owner.get(sessionsOf+"/bell").is("facts.*.name+key+value+tool", "stock:bell:7:store__stock")
		owner.get(sessionsOf).is("items.0.facts", "")
		owner.want(200, replayOf("bell"), `{}`).is("state", "sell")

		for threshold, path := range map[string]string{"> 6": "check sell", "> 7": "check"} {
			owner.save(mainEnv, workFile, strings.Replace(sellIfStocked, "> 5", threshold, 1))
			owner.want(200, "POST "+owner.held(publish)+"/run?wait=true").is("rehearsal.0.new.path", path)
		}
	})
}

func TestNoTenantIsShownFacts(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.want(200, "PUT "+mainEnv+"/connections/store", object("kind", "mcp", "url", testenv.Storeroom(t)))
	owner.runs(sellIfStocked, inOrder(modelAnswer{Tool: "store__stock", Args: `{"part": "bell"}`}))
	for _, view := range []string{"conversation", "full"} {
		tenant := owner.tenant(view, "view", view)
		tenant.want(200, start, message("production", view)).has(`!"facts"`)
		tenant.get(sessionsOf + "/" + view).has(`!"facts"`)
		owner.get(sessionsOf+"/"+view).is("facts.*.name", "stock")
	}
}
