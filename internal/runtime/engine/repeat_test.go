package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A bank pays once for each idempotency key. Its lookup gives another balance once it has paid.
type bank struct {
	*rig
	// after, if set, runs once a payment is booked. Its error is the tool's.
	after func(attempt int) error

	books    sync.Mutex
	payments map[string]bool
	attempts int
	stamps   int
}

const (
	payOnce  = `{"amount":40}`
	payRules = "[{ tool: pay, limit: { sum: args.amount, max: 40, per: session } }]\n"
	payCode  = `const amount = Number(await tools.balance()); await tools.pay({ amount }); undefined`
)

func newBank(t *testing.T, spec string, more ...string) *bank {
	b := &bank{rig: newRig(t, spec, more...), payments: map[string]bool{}}
	locked := func(run func(ToolCall) (string, error)) func(context.Context, ToolCall) (string, error) {
		return func(_ context.Context, call ToolCall) (string, error) {
			b.books.Lock()
			defer b.books.Unlock()
			return run(call)
		}
	}
	b.config.Tools = []Tool{
		{Name: "balance", ReadOnly: true, Run: locked(func(ToolCall) (string, error) { return fmt.Sprint(40 - 40*len(b.payments)), nil })},
		{Name: "stamp", Run: locked(func(ToolCall) (string, error) { b.stamps++; return "Stamped", nil })},
		{Name: "pay", Idempotent: true, Run: locked(func(call ToolCall) (string, error) {
			b.payments[call.IdempotencyKey] = true
			if b.attempts++; b.after != nil {
				return "Paid", b.after(b.attempts)
			}
			return "Paid", nil
		})},
	}
	return b
}

func (b *bank) wantSettled(attempts int) {
	b.Helper()
	s := b.stored("s")
	b.same([]any{s.Status, len(b.payments), b.attempts, len(s.Effects.Unknown), len(s.Effects.Closed)}, []any{session.Completed, 1, attempts, 0, 0})
}

// A payer is one of the ways in which a session comes to pay.
type payer struct {
	state string
	// first are the replies up to the payment, and then those after it.
	first, then []reply
	asks        bool
}

var payers = map[string]payer{
	"the agent":      {state: "instructions: Pay., tools: { allow: [pay] }", first: []reply{do("pay " + payOnce)}, then: []reply{say("")}},
	"an asked call":  {state: "instructions: Pay., tools: { allow: [{ tool: pay, ask: true }] }", first: []reply{do("pay " + payOnce), say("")}, then: []reply{say("")}, asks: true},
	"its script":     {state: "instructions: Pay., tools: { allow: [pay, balance] }", first: []reply{do(`archmax_eval {"code":"` + payCode + `"}`)}, then: []reply{say("")}},
	"a code state":   {state: "type: code, script: scripts/pay.js, tools: { allow: [pay, balance] }"},
	"a hook":         {state: "instructions: Pay., before: { script: hooks/pay.js }", then: []reply{say("")}},
	"a sub-workflow": {state: "instructions: Pay., tools: { allow: [archmax_workflow_teller] }", first: []reply{do("archmax_workflow_teller {}"), do("pay " + payOnce)}, then: []reply{say(""), say("")}},
}

// start runs the session until the payment has been attempted.
func (p payer) start(t *testing.T, prepare func(*bank)) (*bank, error) {
	b := newBank(t, "states: { sow: { triggers: { manual: }, "+p.state+" } }", "workflows/nursery/scripts/pay.js", payCode, "workflows/nursery/hooks/pay.js", payCode,
		"workflows/nursery/invariants.yaml", payRules,
		"workflows/teller/workflow.yaml", "states: { count: { triggers: { manual: }, instructions: Pay., tools: { allow: [pay] } } }")
	prepare(b)
	_, err := b.executor(p.first...).Send(t.Context(), Firing{SessionID: "s"})
	if p.asks && err == nil {
		_, err = b.executor().Decide(t.Context(), "s", Choice{To: session.Approve})
	}
	return b, err
}

func TestAnIdempotentCallIsRepeatedAfterACrashAndCountsOnce(t *testing.T) {
	for name, p := range payers {
		t.Run(name, func(t *testing.T) {
			var mend func()
			b, err := p.start(t, func(b *bank) {
				room := b.limitStore()
				mend = func() { room.Store(1 << 30) }
				b.after = func(attempt int) error {
					if attempt < 3 {
						room.Store(0)
					}
					return nil
				}
			})
			b.has(err, "no space left")
			b.same(len(b.stored("s").Effects.Unknown), 1)
			mend()
			_, err = b.executor().Resume(t.Context(), "s") // the repeat is cut off too
			b.has(err, "no space left")
			mend()
			b.resume(p.then...)
			b.wantSettled(3)
			b.has(b.told(), "!effect-unknown")
		})
	}
}

func TestAnIdempotentCallWaitsForItsServiceWithoutBeingGivenUp(t *testing.T) {
	for name, p := range payers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, err := p.start(t, func(b *bank) {
				b.after = func(attempt int) error {
					return map[int]error{1: ErrUnknownEffect, 2: &model.Outage{Service: "bank", Err: errors.New("refused")}}[attempt]
				}
			})
			b.same([]any{b.stored("s").End.Outage, len(b.stored("s").Effects.Unknown)}, []any{"bank", 1})
			b.has(err, "got no answer at first")
			b.resume(p.then...)
			b.wantSettled(3)
		})
	}
}

func TestWhatBecomesOfACallThatGetsNoAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		tool              Tool
		answers           []error
		result            string
		unknown, attempts int
	}{
		"an idempotent one":       {Tool{Idempotent: true}, []error{ErrUnknownEffect, nil}, "Done", 0, 2},
		"one that times out":      {Tool{Idempotent: true}, []error{context.DeadlineExceeded, nil}, "Done", 0, 2},
		"one that only reads":     {Tool{ReadOnly: true}, []error{ErrUnknownEffect, nil}, "Done", 0, 2},
		"one that never answers":  {Tool{Idempotent: true}, []error{ErrUnknownEffect, ErrUnknownEffect, ErrUnknownEffect}, "unknown", 1, 3},
		"a repeat that is denied": {Tool{Idempotent: true}, []error{ErrUnknownEffect, errors.New("bad key")}, "bad key", 1, 2},
		"a plain error":           {Tool{Idempotent: true}, []error{errors.New("declined")}, "declined", 0, 1},
		"any other":               {Tool{}, []error{&model.Outage{Err: ErrUnknownEffect}}, "unknown", 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, beds("tools: { allow: [water] }", ""))
			keys := make(chan string, maxAttempts)
			c.tool.Name, c.tool.Run = "water", func(ctx context.Context, call ToolCall) (string, error) {
				answer := c.answers[len(keys)]
				if keys <- call.IdempotencyKey; errors.Is(answer, context.DeadlineExceeded) {
					<-ctx.Done()
				}
				return "Done", answer
			}
			if r.config.Tools = []Tool{c.tool}; errors.Is(c.answers[0], context.DeadlineExceeded) {
				r.config.ToolTimeout = time.Second
			}
			r.results(r.send(do("water {}"), say("")), c.result)
			r.same([]int{len(r.stored("s").Effects.Unknown), len(keys)}, []int{c.unknown, c.attempts})
			first := <-keys
			r.same(first == "", c.tool.ReadOnly)
			for len(keys) > 0 {
				r.same(<-keys, first)
			}
		})
	}
}

func TestNoTwoCallsShareAKey(t *testing.T) {
	b := newBank(t, beds("tools: { allow: [pay] }", ""))
	twice := do("pay "+payOnce, "pay "+payOnce, `archmax_eval {"code":"await tools.pay({}); await tools.pay({})"}`)
	b.send(twice, say(""))
	b.send(twice, say(""))
	b.same(len(b.payments), 8)
}

func TestACallIsNotRepeatedIfItsKeyMayNotHold(t *testing.T) {
	for name, change := range map[string]func(*bank){
		"a day later":                   func(b *bank) { b.config.Now = func() time.Time { return noon.Add(24 * time.Hour) } },
		"if it is no longer idempotent": func(b *bank) { b.config.Tools[2].Idempotent = false },
	} {
		for _, by := range []string{"the agent", "a code state"} {
			t.Run(name+" by "+by, func(t *testing.T) {
				var mend func()
				b, _ := payers[by].start(t, func(b *bank) {
					room := b.limitStore()
					mend, b.after = func() { room.Store(1 << 30) }, func(int) error { room.Store(0); return nil }
				})
				mend()
				change(b)
				b.resume(payers[by].then...)
				b.same([]int{b.attempts, len(b.stored("s").Effects.Unknown), strings.Count(b.told(), "effect-unknown")}, []int{1, 1, 1})
			})
		}
	}
}

func TestWhereverAScriptIsCutOffNothingIsDoneTwice(t *testing.T) {
	const code = `await tools.stamp(); await Promise.all([1, 2].map((amount) => tools.pay({ amount }))); await tools.stamp(); await tools.pay({ amount: 3 }); undefined`
	for records, completed := int64(2), 0; ; records++ {
		b := newBank(t, "states: { sow: { type: code, script: scripts/pay.js, triggers: { manual: }, tools: { allow: [pay, stamp] } } }", "workflows/nursery/scripts/pay.js", code)
		room := b.limitStore()
		room.Store(records)
		if _, err := b.executor().Send(t.Context(), Firing{SessionID: "s"}); err == nil {
			// Three cuts complete in any order of the parallel payments. Others may fall between a call's start and its checkpoint.
			if completed < 3 {
				t.Errorf("only %d of the sessions that were cut off completed", completed)
			}
			return
		}
		room.Store(1 << 30)
		if b.resume().Status == session.Completed {
			completed++
			b.same([]int{b.stamps, len(b.payments)}, []int{2, 3})
		} else if b.stamps > 2 || len(b.payments) > 3 {
			t.Errorf("after %d records: %d stamps and %d payments", records, b.stamps, len(b.payments))
		}
	}
}

func TestACallThatOnlyReadsIsMadeAgainAfterACrash(t *testing.T) {
	r := newRig(t, beds("tools: { allow: [look] }", ""), "workflows/nursery/invariants.yaml", "[{ tool: look, limit: { max: 1, per: session } }]")
	room, looks := r.limitStore(), 0
	r.config.Tools = []Tool{{Name: "look", ReadOnly: true, Run: func(context.Context, ToolCall) (string, error) {
		if looks++; looks == 1 {
			room.Store(0)
		}
		return "Green", nil
	}}}
	_, err := r.executor(do("look {}")).Send(t.Context(), Firing{SessionID: "s"})
	r.has(err, "no space left")
	room.Store(1 << 30)
	r.results(r.resume(say("")), "Green")
}
