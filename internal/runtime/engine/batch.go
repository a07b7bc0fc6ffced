package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
)

// maxConcurrentCalls bounds how many of one response's calls run at once.
const maxConcurrentCalls = 64

// A batch is the tool calls of one response.
type batch struct {
	by *caller
	// written is the calls as the conversation keeps them.
	written []model.ToolCall
	calls   []*call
	garbled bool

	// spoken is what the agent has said in this response.
	spoken string
	// wait is the outage or spend cap that holds back the calls that have not started.
	wait atomic.Pointer[error]
}

// newBatch prepares a response's tool calls. It adds to stored the entries that must be saved with the response.
func (r *run) newBatch(stored *change, by *caller, response *model.Response) *batch {
	b := &batch{by: by}
	for _, raw := range response.ToolCalls {
		written, args, err := r.cleanCall(raw)
		c := &call{by: by, id: written.ID, name: written.Name, tool: r.lookup(by, written.Name), args: args, siblings: len(response.ToolCalls) - 1}
		r.numberChild(stored, c)
		r.order(c)
		if err != nil {
			b.garbled = true
			c.unusable = fmt.Sprintf("Error: the call did not run, because its arguments are cut off or are not a JSON object: %v. Send it again, shorter if it was long.", err)
		}
		b.written, b.calls = append(b.written, written), append(b.calls, c)
	}
	return b
}

// answersAtOnce reports whether the response is followed by the turn's end, or by a call that waits for no other system.
func (b *batch) answersAtOnce() bool {
	return len(b.calls) == 0 || b.calls[0].tool != nil && !b.calls[0].tool.host
}

// order has a call run alone if its verdict, or a later one, would otherwise depend on which call is quicker.
func (r *run) order(c *call) {
	c.alone = c.tool != nil && r.policy.Ordered(c.by.state.Slug, c.tool.Name)
}

// runBatch runs the agent's calls, and stores each result as it comes.
func (r *run) runBatch(ctx context.Context, b *batch) error {
	err := b.schedule(func(c *call) error {
		res := r.performUnlessHeld(ctx, b, c)
		if res.wait != nil {
			res.store(session.Entry{Held: &session.Held{CallID: c.id, Dispatch: c.dispatch}})
			return r.storeResult(ctx, c, res)
		}
		message := session.Message{
			Role: model.ToolResult, ID: c.id, Tool: c.name, Status: res.status, Said: res.said, Images: res.images,
			Text: r.offloadIfLong(c, res.text),
		}
		if c.ask != nil {
			message = c.ask.Answer(mintID(), message)
		}
		res.followed = r.savedWithRecords(c) // by the next change, or by the host's sync before the next model call
		// The result is stored first, because it belongs to the state that a move would leave.
		res.entries = append([]session.Entry{{Message: &message}}, res.entries...)
		if !blank(res.said) {
			b.spoken = strings.TrimSpace(b.spoken + "\n\n" + res.said)
			res.events = append([]Event{{Type: EventText, State: b.by.state.Slug, Text: b.spoken, MessageID: b.by.response}}, res.events...)
		}
		return r.storeResult(ctx, c, res)
	})
	if err != nil || b.by.replyOnly {
		return err
	}
	if wait := b.wait.Load(); wait != nil {
		return *wait
	}
	if !b.garbled {
		r.garbledReplies = 0
	} else if r.garbledReplies++; r.garbledReplies >= maxGarbledReplies && r.session.Status == session.Running {
		return fmt.Errorf("the model wrote unreadable tool arguments %d times in a row; if its answers are cut off, raise its token limit", maxGarbledReplies)
	}
	return nil
}

// performUnlessHeld runs a call, unless an outage or a spend cap has stopped the batch.
// The result then has wait set, and a resume makes the call.
func (r *run) performUnlessHeld(ctx context.Context, b *batch, c *call) result {
	if wait := b.wait.Load(); wait != nil && c.unusable == "" {
		return waiting(*wait)
	}
	res := r.performStep(ctx, c)
	if res.wait != nil && r.status() != session.Running {
		res.wait = nil // an earlier call of the response has parked the session, so the agent is told instead
		res.include(r.rerunEnded())
	}
	if wait := res.wait; wait != nil {
		b.wait.CompareAndSwap(nil, &wait)
	}
	return res
}

// schedule runs a batch's calls. A control tool, or one that bears on facts or totals, waits for every earlier
// call and runs alone. Between two of those, file and script tools keep their order and all others run concurrently.
func (b *batch) schedule(performCall func(*call) error) error {
	errs := make([]error, len(b.calls))
	perform := func(i int) { errs[i] = performCall(b.calls[i]) }
	slots := make(chan struct{}, maxConcurrentCalls)
	for next := 0; next < len(b.calls); {
		var running sync.WaitGroup
		var inOrder []int
		for ; next < len(b.calls) && !b.calls[next].runsAlone(); next++ {
			if i := next; b.calls[i].lane() == orderedLane {
				inOrder = append(inOrder, i)
			} else {
				running.Go(func() {
					slots <- struct{}{}
					defer func() { <-slots }()
					perform(i)
				})
			}
		}
		for _, i := range inOrder {
			perform(i)
		}
		running.Wait()
		if next < len(b.calls) {
			perform(next)
			next++
		}
	}
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// inlineLimit is the length of the longest result that a call's model reads whole. No result may take over half of its window.
func inlineLimit(c *call) int {
	limit := maxInlineResult
	if c.tool != nil && c.tool.bounded {
		limit = math.MaxInt
	}
	if c.by != nil && c.by.window > 0 {
		limit = min(limit, max(c.by.window/2*charsPerToken, minInlineResult))
	}
	return limit
}

// offloadIfLong saves a long result as a file, and returns the preview that the model reads instead.
func (r *run) offloadIfLong(c *call, text string) string {
	limit := inlineLimit(c)
	if !longerThan(text, limit) {
		return text
	}
	name := strings.Map(func(char rune) rune {
		if char < unicode.MaxASCII && (unicode.IsLetter(char) || unicode.IsDigit(char) || char == '-') {
			return char
		}
		return '_'
	}, head(c.id, 100))
	if name != c.id {
		name += fmt.Sprintf("-%.5x", sha256.Sum256([]byte(c.id))) // two ids may now share the name
	}
	preview, err := r.tree.Offload(policy.LargeResults+"/"+name+".txt", text)
	if err != nil {
		r.emit(warning("store", "A long tool result could not be saved and was cut: "+err.Error()))
		return clip(text, limit)
	}
	return preview
}
