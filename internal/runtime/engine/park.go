package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// What a parked session waits for.
const (
	channelDecision = "decision"
	channelInput    = "input"
)

// parkForDecision parks the session at a human state that was reached without an advance.
func (r *run) parkForDecision(ctx context.Context, state *workflow.State) error {
	var c change
	c.park(r.askPerson(state, nil))
	r.closing = routedDirective
	return r.commit(ctx, c)
}

func (r *run) parkDeferred(ctx context.Context, state *workflow.State, deferral *model.Deferral) error {
	var c change
	c.park(&session.Park{Wait: &session.Wait{
		State: state.Slug, Title: state.Title, Reason: deferral.Reason, Deferred: true,
		ParkedAt: session.Instant{Time: r.now()}, ResumeAt: session.Instant{Time: deferral.Until},
	}})
	return r.commit(ctx, c)
}

func (c *change) park(park *session.Park) {
	event := Event{Type: EventParked, State: park.State(), Awaiting: channelDecision}
	if wait := park.Wait; wait != nil {
		event.Awaiting, event.Reason = channelInput, wait.Reason
		if !wait.ResumeAt.IsZero() {
			event.ResumeAt = wait.ResumeAt.String()
		}
	}
	if decision := park.Decision; decision != nil {
		if !decision.DueAt.IsZero() {
			event.ResumeAt = decision.DueAt.String()
		}
		if call := decision.Call; call != nil {
			event.Tool, event.CallID, event.Args = call.Tool, call.CallID, call.Args
		}
	}
	c.store(session.Entry{Park: park})
	c.emit(event)
}

// speakParked lets the agent answer, without tools, while the session is parked. If the
// model times out or is deferred, the session just stays parked.
func (r *run) speakParked(ctx context.Context, directive string) error {
	state, from := r.state(), len(r.session.Messages)
	calls, err := r.respond(ctx, state, directive)
	_, deferred := errors.AsType[*model.Deferral](err)
	if _, timedOut := errors.AsType[timeoutError](err); timedOut || deferred {
		r.emit(warning("model", err.Error()))
		return nil
	}
	if err == nil {
		err = r.runBatch(ctx, calls)
	}
	if err == nil && r.invocation == invokeReply {
		answer := strings.Join(session.Said(r.session.Messages[from:]), "\n\n")
		r.emit(Event{Type: EventParkMessage, State: state.Slug, Direction: "outbound", Text: answer})
	}
	return err
}

func (r *run) awaits(status session.Status, what string) error {
	if r.session.Status != status {
		return refused("session %q is not waiting for %s: it is %s", r.session.ID, what, r.describeStatus())
	}
	return nil
}

func (r *run) reply(ctx context.Context, text string) error {
	if blank(text) {
		return invalid("the message is empty")
	}
	if err := r.awaits(session.AwaitingDecision, "a decision"); err != nil {
		return err
	}
	if err := r.checkPosition(); err != nil {
		return err
	}
	message, err := r.userMessage(text)
	if err != nil {
		return err
	}
	c := r.begin(ctx, invokeReply)
	c.add(message)
	c.emit(Event{Type: EventParkMessage, State: r.session.Position, Direction: "inbound", Text: text})
	r.closing = answerDirective
	return r.commit(ctx, c)
}

func (r *run) deliver(ctx context.Context, f Firing) error {
	if err := r.awaits(session.AwaitingInput, "input"); err != nil {
		return err
	}
	if err := r.checkPosition(); err != nil {
		return err
	}
	if r.session.Park.Delegation != nil {
		relayed := r.noteSender(f)
		if !blank(f.Message) {
			relayed = append(relayed, session.Entry{Relayed: true})
		}
		return r.forward(ctx, invokeDeliver, r.session.Park.Delegation, func(ctx context.Context, child *run) error { return child.deliver(ctx, f) }, relayed...)
	}
	return r.withFiles(f, func() (bool, error) { return true, r.commitDelivery(ctx, f) })
}

func (r *run) commitDelivery(ctx context.Context, f Firing) error {
	c, state := r.begin(ctx, invokeDeliver), r.session.Position
	if err := cleanTitle(f.Variables); err != nil {
		delete(f.Variables, workflow.TitleVariable)
		c.emit(warning("variables", "The delivered title was skipped: "+err.Error()+"."))
	}
	c.store(session.Entry{Resume: true}, r.step(session.StepTrigger, state, f.Trigger))
	c.store(r.noteSender(f)...)
	c.emit(Event{Type: EventDelivered, State: state, To: state, Trigger: f.Trigger})
	r.seed(&c, r.triggerNamed(f.Trigger), f.Variables)
	c.note(session.NoteEvent, eventNote(f, state))
	if !blank(f.Message) {
		message, err := r.userMessage(f.Message)
		if err != nil {
			return err
		}
		c.store(session.Entry{Relayed: true})
		c.add(message)
		c.emit(Event{Type: EventParkMessage, State: state, Direction: "inbound", Text: f.Message})
	}
	c.emit(Event{Type: EventStateEnter, State: state})
	if err := r.voidApprovals(ctx, &c, f); err != nil {
		return err
	}
	if err := r.lapseOnDelivery(ctx, &c, f.Variables); err != nil {
		return err
	}
	return r.commit(ctx, c)
}

// maxNotedValue keeps a large payload out of every later request.
const maxNotedValue = 4000

func eventNote(f Firing, state string) string {
	var note strings.Builder
	fmt.Fprintf(&note, "[event] The trigger '%s' arrived while the session waited in '%s'.", f.Trigger, state)
	for _, name := range slices.Sorted(maps.Keys(f.Variables)) {
		text := string(value.JSON(f.Variables[name]))
		fmt.Fprintf(&note, "\n%s=%s", name, clip(text, maxNotedValue))
		if longerThan(text, maxNotedValue) {
			note.WriteString(" (read the rest with " + workflow.ToolGetVariables + ")")
		}
	}
	return note.String()
}
