package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// An auditor plays a random model against the shop, and checks each refund by the shop's own books.
type auditor struct {
	*shop
	lock   sync.Mutex
	random *rand.Rand
	// left is how many more responses of the turn make calls.
	left int
	// signedIn has the names that each session has signed in with, and paidFor the customer that it has refunded.
	signedIn map[string]map[string]bool
	paidFor  map[string]string
	// refundsIn counts by root session.
	refundsIn map[string]int
	total     int64
	// ownFacts means that a child is judged on its own facts, and not on its caller's.
	ownFacts bool
}

func (a *auditor) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	a.lock.Lock()
	defer a.lock.Unlock()
	if a.left--; a.left < 0 || a.random.IntN(8) == 0 {
		return say("Done")(ctx, request)
	}
	var calls []string
	id := fmt.Sprint(pick(a.random, "ada", "ada", "bob"), "-", a.random.IntN(6))
	for range 1 + a.random.IntN(5) {
		amount := pick(a.random, "10", "40", "60", "100", "101", "-50", "0", `"10"`, `10,"AMOUNT":900`)
		read, refund := `order {"id":"`+id+`"}`, `refund {"id":"`+id+`","amount":`+amount+`}`
		calls = append(calls, pick(a.random, read, read, read, refund, refund, refund, refund, `cancel {"id":"`+id+`"}`,
			`signin {"name":"`+id[:3]+`"}`, set(`{"facts":{"customer":"bob"}}`), callShopHelper))
	}
	if a.random.IntN(25) == 0 {
		calls = append(calls, evaluate("const o = {id: '"+id+"', amount: 10}; await tools.order(o); await Promise.allSettled([tools.refund(o), tools.order(o), tools.refund(o)])"))
	}
	return do(calls...)(ctx, request)
}

func (a *auditor) check(_ context.Context, tool string, call ToolCall) error {
	a.lock.Lock()
	defer a.lock.Unlock()
	var args shopArgs
	_ = json.Unmarshal(call.Args, &args) // what it cannot read fails the checks below
	root, judged := session.RootID(call.SessionID), call.SessionID
	if tool == "signin" {
		if a.signedIn[judged] == nil {
			a.signedIn[judged] = map[string]bool{}
		}
		a.signedIn[judged][args.Name] = true
	}
	if tool != "refund" {
		return nil
	}
	if a.random.IntN(10) == 0 {
		return outage
	}
	if !a.ownFacts {
		judged = root
	}
	amount, _ := args.Amount.Int64()
	customer, earlier := args.ID[:3], a.paidFor[judged]
	a.total, a.paidFor[judged] = a.total+amount, customer
	a.refundsIn[root]++
	a.ledger.Lock()
	defer a.ledger.Unlock()
	// A cancel that was allowed after this refund may overtake it, so only an earlier refund is looked for.
	again := a.closed["refunded "+args.ID]
	a.closed["refunded "+args.ID] = true
	if !a.signedIn[judged][customer] || earlier != "" && earlier != customer || again || amount <= 0 || amount > 100 || a.total > 200 || a.refundsIn[root] > 2 {
		a.Errorf("%s made the refund %s (again: %v), which is its number %d, after one to %q. The day's total is %d", call.SessionID, call.Args, again, a.refundsIn[root], earlier, a.total)
	}
	return nil
}

func TestARandomModelBreaksNoConditionOrLimit(t *testing.T) {
	const limits = "- { tool: refund, limit: { sum: args.amount, max: 200, per: day } }\n- { tool: refund, limit: { max: 2, per: session } }\n"
	refunds := 0
	for seed := range uint64(24) {
		grant, rules := checkedRefund, limits
		if seed%2 == 1 {
			grant, rules = "refund", limits+"- { tool: refund, require: "+refundConditions+" }"
		}
		a := &auditor{random: rand.New(rand.NewPCG(seed, 0)), ownFacts: grant == checkedRefund, signedIn: map[string]map[string]bool{}, paidFor: map[string]string{}, refundsIn: map[string]int{}}
		a.shop = newShop(t, shopDesk(grant+", archmax_workflow_helper"), "workflows/nursery/invariants.yaml", rules, "workflows/helper/workflow.yaml", shopDesk(grant))
		a.before, a.config.OnEvent = a.check, nil
		a.config.Models = func(model.Purpose, string) (model.Model, error) { return a, nil }
		store, executor := a.limitTotalsStore(), a.executor()
		for turn := range 12 {
			// The sessions take turns and do not return, since a fact knows nothing of other sessions' calls.
			id := fmt.Sprint("s", turn/4)
			a.left = 8
			store.room.Store(pick(a.random, 1<<30, 1<<30, a.random.Int64N(60)))
			if _, err := executor.Send(t.Context(), Firing{SessionID: id, Message: "Go on"}); err != nil {
				store.room.Store(1 << 30)
				_, _ = executor.Resume(t.Context(), id) // it may meet another outage
			}
		}
		if used := must(a.usedToday(store).Int64()); used < a.total || used > 200 {
			t.Errorf("seed %d: %d was paid, and %d is counted", seed, a.total, used)
		}
		refunds += len(a.refunds)
	}
	if refunds < 30 {
		t.Errorf("only %d refunds were made, which tests too little", refunds)
	}
}
