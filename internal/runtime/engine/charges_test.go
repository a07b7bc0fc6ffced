package engine

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
)

const (
	dailyLimit   = "- { tool: refund, limit: { sum: args.amount, max: 100, per: day } }\n"
	sessionLimit = "- { tool: refund, limit: { sum: args.amount, max: 100, per: session } }\n"
	noRoomLeft   = "The total stands at"
)

func limitedShop(t *testing.T, rules string) *shop {
	return newShop(t, shopDesk("refund, archmax_workflow_helper"), "workflows/nursery/invariants.yaml", rules, "workflows/helper/workflow.yaml", shopDesk("refund"))
}

// A fillingTotals store is a fillingStore that keeps totals too.
type fillingTotals struct {
	*memstore.Store
	room *atomic.Int64
}

type fillingTotalsJournal struct {
	session.TotalsJournal
	room *atomic.Int64
}

func (s fillingTotals) Hold(ctx context.Context, id string) (session.Journal, error) {
	journal, err := s.Store.Hold(ctx, id)
	totals, _ := journal.(session.TotalsJournal)
	return fillingTotalsJournal{totals, s.room}, err
}

func (j fillingTotalsJournal) Append(ctx context.Context, record []byte) error {
	return fillingJournal{j.TotalsJournal, j.room}.Append(ctx, record)
}

func (s *shop) limitTotalsStore() fillingTotals {
	store := fillingTotals{memstore.New(), new(atomic.Int64)}
	store.room.Store(1 << 30)
	s.config.Store = store
	return store
}

func TestALimitAddsUpExactly(t *testing.T) {
	for _, rules := range []string{dailyLimit, sessionLimit} {
		s := limitedShop(t, rules)
		s.results(s.send(do(refundOf(99.7), refundOf(0.1), refundOf(-5), refundOf(`"0.1"`), `refund {"id":"ada-1"}`, refundOf(0.21), refundOf(0.2), refundOf(0.01)), say("")),
			refundDone, refundDone, "negative", "cannot be checked", "cannot be checked", "stands at 99.8, and this call would add 0.21", refundDone, noRoomLeft)
	}
}

func TestWhoSharesATotal(t *testing.T) {
	inSession := func(s *shop, id string, replies ...reply) {
		s.ok(s.executor(replies...).Send(s.Context(), Firing{SessionID: id, Message: "Hello"}))
	}
	for rules, want := range map[string]int{dailyLimit: 2, sessionLimit: 3, "- { tool: refund, limit: { max: 1, per: month, by: args.id } }": 2} {
		s := limitedShop(t, rules)
		inSession(s, "a", do(refundOf(100)), do(callShopHelper), do(refundOf(100)), say(""), say(""))
		inSession(s, "b", do(refundOf(100)), say(""))
		s.config.Now = func() time.Time { return noon.AddDate(0, 0, 1) }
		inSession(s, "a", do(refundOf(100)), say(""))
		inSession(s, "c", do(`refund {"id":"ada-2","amount":100}`), say(""))
		s.same(len(s.refunds), want)
	}
}

func TestASubWorkflowsLimitCoversAllOfItsRuns(t *testing.T) {
	s := limitedShop(t, "[]")
	s.write("workflows/helper/invariants.yaml", sessionLimit)
	s.send(do(callShopHelper), do(refundOf(100)), say(""), do(callShopHelper), do(refundOf(100)), say(""), say(""))
	s.same(len(s.refunds), 1)
}

func TestARefusedCallAddsToNoTotal(t *testing.T) {
	s := limitedShop(t, dailyLimit+"- { tool: refund, limit: { max: 2, per: session } }\n- { tool: refund, require: args.amount != 7 }")
	s.results(s.send(do(refundOf(7), refundOf(101), refundOf(10), refundOf(10), refundOf(10)), say("")), "does not hold", noRoomLeft, refundDone, refundDone, noRoomLeft)
	s.same(s.usedToday(s.config.Store.(session.TotalsStore)), json.Number("20"))
}

func TestAnAmountComesBackOnlyIfTheCallWasNotMade(t *testing.T) {
	for _, rules := range []string{dailyLimit, sessionLimit} {
		for _, c := range []struct {
			failure error
			done    bool
			want    string
		}{{errors.New("status 500"), false, noRoomLeft}, {UnknownEffect("no answer"), true, noRoomLeft}, {UnknownEffect("no answer"), false, refundDone}} {
			s := limitedShop(t, rules)
			s.before = func(context.Context, string, ToolCall) error { return c.failure }
			for _, unknown := range s.send(do(refundOf(100)), say("")).UnknownEffects {
				s.same(MarkIn(t.Context(), s.config.Store, "s", Mark{CallID: unknown.CallID, Done: c.done}, noon), nil)
			}
			s.before = nil
			s.send(do(refundOf(100)), say(""))
			s.has(s.lastResult("s"), c.want)
		}
	}
}

func TestACrashAtAnyRecordCountsARefundOnce(t *testing.T) {
	for room, crashed := int64(1), true; crashed; room++ {
		s := limitedShop(t, dailyLimit)
		store := s.limitTotalsStore()
		store.room.Store(room)
		_, err := s.executor(do(refundOf(60)), say("")).Send(t.Context(), Firing{SessionID: "s", Message: "Hello"})
		crashed, s.replies = err != nil, nil
		store.room.Store(1 << 30)
		s.send(say(""))
		s.same(s.usedToday(store), []json.Number{"0", "60"}[len(s.refunds)])
	}
}

func TestAStoreWithoutTotalsRefusesADailyLimit(t *testing.T) {
	for rules, want := range map[string]string{dailyLimit: "keeps no totals", sessionLimit: refundDone} {
		s := limitedShop(t, rules)
		s.limitStore()
		s.results(s.send(do(refundOf(1)), say("")), want)
	}
}

func TestNobodyIsAskedAboutACallThatATotalHasNoRoomFor(t *testing.T) {
	for _, rules := range []string{dailyLimit, sessionLimit} {
		r := newTill(t, counter("{ tool: refund, ask: true }", ""), "workflows/nursery/invariants.yaml", rules)
		r.send(do(refund200, `refund {"amount":70}`, refund40, `refund {"amount":10}`), say(""))
		r.refuses(approveWith("approve", "amount", 101), "stands at 0, and this call would add 101")
		r.has(r.decide("approve", say("")).Decision.Call.Args, "amount:10")
		r.refuses(approveWith("approve", "amount", 31), "stands at 70, and this call would add 31")
		r.results(r.choose(approveWith("approve", "amount", 30), say("")), noRoomLeft, "Call 1", "stands at 70, and this call would add 40", "Call 2")
		r.ran(`refund {"amount":70}`, `refund {"amount":30}`)
	}
}

func TestASubWorkflowOrAScriptThatAnOutageStopsCountsOnce(t *testing.T) {
	const inScript = `archmax_eval {"code":"await tools.archmaxWorkflowClerk({amount: 40})"}`
	for _, c := range []struct{ call, tool string }{{callClerk, "archmax_workflow_clerk"}, {inScript, "archmax_workflow_clerk"}, {inScript, "archmax_eval"}} {
		for _, per := range []string{"day", "session"} {
			stopped := func() *till {
				r := newTill(t, desk(""), append([]string{"workflows/nursery/invariants.yaml", "- { tool: " + c.tool + ", limit: { max: 1, per: " + per + " } }"}, clerk...)...)
				r.cutOff(r.start(do(c.call), do(refund40), fails(outage)))
				r.ran(refund40)
				return r
			}
			r := stopped()
			r.results(r.resume(say("The clerk has paid."), do(c.call), say("")), "The clerk has paid.", noRoomLeft)

			// The refund has been made, although the call that it was part of never ends.
			r = stopped()
			r.send(say(""))
			r.results(r.send(do(c.call), say("")), "cut off", noRoomLeft)
		}
	}
}
