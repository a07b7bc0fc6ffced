package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// maxGarbledReplies ends a turn whose model keeps writing arguments that do not parse.
const maxGarbledReplies = 3

// A timeoutError is a state's budget.timeoutMs running out.
type timeoutError struct{ state *workflow.State }

func (e timeoutError) Error() string {
	return fmt.Sprintf("The model took too long in the state '%s' (timeoutMs: %d).", e.state.Slug, e.state.Budget.Timeout.Milliseconds())
}

// withinBudget runs work under the state's time budget.
func withinBudget(ctx context.Context, state *workflow.State, work func(context.Context) error) error {
	if state.Budget.Timeout == 0 {
		return work(ctx)
	}
	timed, cancel := context.WithTimeout(ctx, state.Budget.Timeout)
	defer cancel()
	err := work(timed)
	if err != nil && timed.Err() != nil && ctx.Err() == nil {
		return timeoutError{state}
	}
	return err
}

// An agentCall is one call to the agent's model.
type agentCall struct {
	by    *caller
	agent speaker
	// directive says what to answer while the session is parked, and is empty otherwise.
	directive string

	// The rest is set by prepare. briefing is nil if the request tells the agent nothing new.
	request  *model.Request
	briefing *session.Briefing
	// fixedChars is the length of the system text and the tools.
	fixedChars int
}

// prepare fills a call's request from the session as it is now.
func (r *run) prepare(call *agentCall) {
	call.briefing = r.updateConversation(call.by.state, call.directive)
	static, request := r.staticPrompt(), call.request
	offered, all := r.agentTools(call.by)
	request.System, request.SharedSystem, request.CacheKey = r.conversation.system, len(static.text), static.cacheKey
	request.Messages, request.Tools, request.AllTools = r.withPictures(), offered.specs, all
	call.fixedChars = len(request.System) + offered.chars
}

// respond calls the agent's model on the transcript, stores the response, and
// returns its tool calls. A directive says what to answer while the session is parked.
func (r *run) respond(ctx context.Context, state *workflow.State, directive string) (*batch, error) {
	agent, err := r.engine.speaker(model.ForAgent, r.modelID(state))
	if err != nil {
		return nil, err
	}
	stream := &textStream{run: r, state: state.Slug, messageID: mintMessageID()}
	by := &caller{role: agentRole, state: state, replyOnly: directive != "", response: stream.messageID, window: agent.InputWindow}
	call := &agentCall{by: by, agent: agent, directive: directive, request: &model.Request{
		Purpose: model.ForAgent, Workflow: r.Workflow.Slug, State: state.Slug, CacheTTL: r.cacheTTL, Progress: stream,
	}}
	if by.replyOnly {
		call.request.Purpose = model.ForReply
	}
	response, err := r.completeFitting(ctx, call)
	if err != nil {
		r.conversation = conversation{} // its last briefing is not stored
		stream.cutOff()
		return nil, err
	}
	if stream.sent.Len() == 0 {
		stream.Text(response.Text)
	}

	var c change
	b := r.newBatch(&c, by, response)
	b.spoken, c.followed = response.Text, b.answersAtOnce()
	if call.briefing != nil {
		c.store(session.Entry{Briefing: call.briefing})
	}
	c.add(session.Message{Role: model.Assistant, ID: by.response, Text: response.Text, ToolCalls: b.written, Reasoning: response.Reasoning})
	if !blank(response.Text) {
		c.emit(Event{Type: EventText, State: state.Slug, Text: response.Text, MessageID: by.response})
	}
	r.charge(&c, state, agent, response)
	return b, r.commit(ctx, c)
}

// complete calls a model, and refuses a response that the journal could not store.
func (r *run) complete(ctx context.Context, by speaker, request *model.Request) (response *model.Response, err error) {
	ctx, end := r.traceChat(ctx, by, request.Purpose)
	defer func() { end(response) }()
	response, err = by.Complete(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case response == nil:
		return nil, errors.New("the model returned neither a response nor an error")
	case len(response.Reasoning) > 0 && !json.Valid(response.Reasoning):
		return nil, errors.New("the model's reasoning is not JSON")
	}
	return response, nil
}

// charge records what a response cost, if its usage is known.
func (r *run) charge(c *change, state *workflow.State, by speaker, response *model.Response) {
	if spend := r.spendOf(by, response); spend != nil {
		c.store(session.Entry{Spend: spend})
		c.emit(Event{Type: EventModelUsage, State: state.Slug, Model: spend.Model, Usage: new(spend.Usage)})
	}
}

func (r *run) spendOf(by speaker, response *model.Response) *session.Spend {
	if response.Usage == nil {
		return nil
	}
	return &session.Spend{Model: cmp.Or(response.Model, by.ID), Usage: *response.Usage}
}

// cleanCall gives a model's call an id that is unique in the session, and arguments that
// can be replayed. The error says why the call must not run.
func (r *run) cleanCall(call model.ToolCall) (model.ToolCall, map[string]any, error) {
	r.mu.Lock()
	if r.callIDs == nil {
		r.callIDs = map[string]bool{"": true}
		for _, message := range r.session.Messages {
			r.callIDs[message.ID] = true
		}
	}
	for r.callIDs[call.ID] || strings.ToValidUTF8(call.ID, "") != call.ID {
		call.ID = mintID()
	}
	r.callIDs[call.ID] = true
	r.mu.Unlock()

	written := bytes.TrimSpace(call.Args)
	call.Args = json.RawMessage("{}")
	if len(written) == 0 {
		return call, map[string]any{}, nil
	}
	args, err := value.Object(written)
	if err == nil && nestedDeeperThan(args, maxNesting) {
		err = fmt.Errorf("they are nested deeper than %d levels", maxNesting)
	}
	if err != nil {
		return call, nil, err
	}
	// Compact, as the journal will hand them back, so that later requests hit the cache.
	var compact bytes.Buffer
	err = json.Compact(&compact, written)
	call.Args = compact.Bytes()
	return call, args, err
}

// A textStream turns a model's progress into events.
type textStream struct {
	run       *run
	state     string
	messageID string
	sent      strings.Builder
}

func (t *textStream) Text(piece string) {
	if piece != "" {
		t.sent.WriteString(piece)
		t.run.emit(Event{Type: EventTextDelta, State: t.state, Text: piece, MessageID: t.messageID})
	}
}

func (t *textStream) Discard() {
	if t.sent.Len() > 0 {
		t.sent.Reset()
		t.run.emit(Event{Type: EventTextDiscarded, State: t.state, MessageID: t.messageID})
	}
}

func (t *textStream) Warn(message string) { t.run.emit(warning("model", message)) }

func (t *textStream) cutOff() {
	if t.sent.Len() > 0 {
		t.run.emit(Event{Type: EventText, State: t.state, Text: t.sent.String(), MessageID: t.messageID, Partial: true})
	}
}

// silentProgress passes on a model's warnings and drops its text, which nobody is shown.
type silentProgress struct {
	model.Quiet
	run *run
}

func (u silentProgress) Warn(message string) { u.run.emit(warning("model", message)) }
