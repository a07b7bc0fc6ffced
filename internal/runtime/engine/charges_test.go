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
