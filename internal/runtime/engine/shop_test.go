package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
)

const (
	shopFacts = `
facts:
  customer: { from: signin, once: true }
  orders: { from: order, key: args.id, outdatedBy: [refund, cancel] }
`
	refundConditions = `[
        { that: "facts.orders[args.id].customer == facts.customer", else: That order is another customer's. },
        "facts.orders[args.id].status == 'open'", "args.amount > 0", "args.amount <= facts.orders[args.id].total" ]`
	checkedRefund = "{ tool: refund, when: " + refundConditions + " }"

	signIn     = `signin {"name":"ada"}`
	readOrder  = `order {"id":"ada-1"}`
	cancelIt   = `cancel {"id":"ada-1"}`
	lookItUp   = "Call order first"
	refundDone = "Refunded"
)

func refundOf(amount any) string { return fmt.Sprintf(`refund {"id":"ada-1","amount":%v}`, amount) }

// shopDesk is a workflow of one state, which has these grants beside the shop's lookups.
func shopDesk(grants string) string {
	return shopFacts + "states:\n  desk:\n    triggers: { manual: }\n    tools:\n      allow: [signin, order, cancel, " + grants + "]\n"
}

// A shop's tools check nothing. Each order has a total of 100, and belongs to the customer whose name starts its id.
type shop struct {
	*rig
	// before, if set, runs first in each call. Its error is the tool's.
	before func(ctx context.Context, tool string, call ToolCall) error

	ledger  sync.Mutex
	closed  map[string]bool
	refunds []shopArgs
}

type shopArgs struct {
	Name, ID string
	Amount   json.Number
}

func newShop(t *testing.T, spec string, more ...string) *shop {
	s := &shop{rig: newRig(t, spec, more...), closed: map[string]bool{}}
	for _, name := range []string{"signin", "order", "refund", "cancel"} {
		s.config.Tools = append(s.config.Tools, Tool{Name: name, ReadOnly: name == "signin" || name == "order", Run: func(ctx context.Context, call ToolCall) (string, error) {
			if s.before != nil {
				if err := s.before(ctx, name, call); err != nil {
					return "", err
				}
			}
			return s.serve(name, call)
		}})
	}
	return s
}

func (s *shop) serve(tool string, call ToolCall) (string, error) {
	var args shopArgs
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return "", err
	}
	s.ledger.Lock()
	defer s.ledger.Unlock()
	switch {
	case tool == "signin" && args.Name != "":
		return args.Name, nil
	case len(args.ID) < 3:
		return "", errors.New("not found")
	case tool == "order":
		status := map[bool]string{false: "open", true: "closed"}[s.closed[args.ID]]
		return string(value.JSON(map[string]any{"customer": args.ID[:3], "status": status, "total": 100})), nil
	case tool == "refund":
		s.refunds = append(s.refunds, args)
	}
	s.closed[args.ID] = true
	return map[string]string{"refund": refundDone, "cancel": "Cancelled"}[tool], nil
}

// facts lists the names of a session's stored facts.
func (s *shop) facts(id string) (names []string) {
	for _, fact := range s.stored(id).Facts.List() {
		if fact.Key != nil {
			fact.Name += "." + *fact.Key
		}
		names = append(names, fact.Name)
	}
	return names
}

// usedToday is the total of the workflow's first invariant.
func (s *shop) usedToday(store session.TotalsStore) json.Number {
	rule := must(LoadWorkflow(s.files, "nursery")).Invariants[0]
	for _, total := range must(store.Totals(s.Context(), session.TotalKey{Workflow: "nursery", Limit: rule.TotalID(), Period: rule.Limit.Period(noon)}, 1)) {
		return total.Used
	}
	return "0"
}
