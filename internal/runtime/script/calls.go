package script

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/base/value"
)

// calls carries out one script's calls. The host enforces every limit on them,
// whatever the script has done to its own globals.
type calls struct {
	ctx     context.Context
	request Request
	running sync.WaitGroup
	ended   chan endedCall
	// ready holds the answers that need no tool. Each is built only when the worker can
	// read it, so that many large ones do not pile up here.
	ready []func() frame

	made, pending, pendingBytes int
}

type endedCall struct {
	reply frame
	bytes int
}

func newCalls(ctx context.Context, r Request) *calls {
	return &calls{ctx: ctx, request: r, ended: make(chan endedCall)}
}

func (c *calls) start(call frame) {
	id, tool, bytes := call.number, call.head, len(call.body)
	args, err := c.admit(tool, call.body)
	if err != nil {
		c.ready = append(c.ready, func() frame { return toolReply(id, tool, "", err) })
		return
	}
	c.made++
	c.pending++
	c.pendingBytes += bytes
	wait := c.request.Start(c.ctx, tool, args)
	c.running.Go(func() {
		text, err := wait()
		select {
		case c.ended <- endedCall{toolReply(id, tool, text, err), bytes}:
		case <-c.ctx.Done():
		}
	})
}

func (c *calls) admit(tool, arguments string) (map[string]any, error) {
	switch budget := c.request.Limits.ToolCalls; {
	case !slices.Contains(c.request.Tools, tool) && !slices.Contains(c.request.Unlisted, tool):
		return nil, errors.New("it is not available in this state")
	case budget >= 0 && c.made >= budget:
		return nil, fmt.Errorf("the script has used up its %d tool calls (settings.maxPtcCalls)", budget)
	case c.pending >= maxPendingCalls || c.pendingBytes+len(arguments) > maxPendingBytes:
		return nil, fmt.Errorf("at most %d calls, with %s of arguments, can be pending; await some first", maxPendingCalls, size(maxPendingBytes))
	}
	return parseArguments(arguments)
}

func parseArguments(text string) (map[string]any, error) {
	if text == "" {
		return nil, fmt.Errorf("its argument is larger than the limit of %s", size(maxValueBytes))
	}
	if text[0] != '{' {
		return nil, errors.New("its argument must be an object")
	}
	return value.Object([]byte(text))
}

func (c *calls) history(call frame) {
	if c.pendingBytes+len(call.body) > maxPendingBytes {
		call.body = ""
	}
	c.pendingBytes += len(call.body)
	c.ready = append(c.ready, func() frame {
		c.pendingBytes -= len(call.body)
		list := []byte("[]")
		filter, err := parseArguments(call.body)
		if err == nil && c.request.ToolCalls != nil {
			list, err = c.request.ToolCalls(filter)
		}
		return reply(call.number, "toolCalls", string(list), err)
	})
}

// immediate returns an answer that needs no waiting, if there is one.
func (c *calls) immediate() (frame, bool) {
	if len(c.ready) == 0 {
		return frame{}, false
	}
	answer := c.ready[0]
	c.ready[0], c.ready = nil, c.ready[1:]
	return answer(), true
}

// next waits for a tool.
func (c *calls) next() (frame, error) {
	select {
	case ended := <-c.ended:
		c.pending--
		c.pendingBytes -= ended.bytes
		return ended.reply, nil
	case <-c.ctx.Done():
		return frame{}, c.ctx.Err()
	}
}

func toolReply(id uint32, tool, text string, err error) frame {
	return reply(id, "Tool '"+tool+"'", text, err)
}

func reply(id uint32, callee, text string, err error) frame {
	if err == nil && len(text) > maxInboundBytes {
		err = fmt.Errorf("its result is larger than the limit of %s", size(maxInboundBytes))
	}
	if err == nil {
		return frame{kind: resolvedFrame, number: id, body: text}
	}
	f := frame{kind: rejectedFrame, number: id, body: callee + " failed: " + clip(err.Error(), maxMessageChars)}
	if blocked, ok := errors.AsType[*BlockedError](err); ok {
		f.head = blocked.Rule
	}
	return f
}
