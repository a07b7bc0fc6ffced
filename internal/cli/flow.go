package cli

import (
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
)

// briefColumns bounds what a line quotes of an argument, a result or a message.
const briefColumns = 200

// rail joins the lines of one state.
var rail = row{dim("│ ")}

// A flow draws events as they happen: each state, what was done in it, and how
// it was left. A sub-workflow is drawn inside the state that called it.
type flow struct {
	screen  *screen
	verbose bool
	// announce, if set, is called ahead of a session's first event.
	announce  func(sessionID string)
	announced bool
	// speech, if set, takes the agent's text as it is written.
	speech *speech
	// quotes shows the agent's text, for a command that prints no reply.
	quotes bool
	// usage sums the model calls, and is nil until one reports any.
	usage *archmax.Usage

	mu sync.Mutex
	// lanes is keyed by dispatch id; the top-level session's is "".
	lanes  map[string]*lane
	status status
}

// A lane is what the flow remembers of one session.
type lane struct {
	// open is the state whose lines are being drawn, if any.
	open string
	// why explains the next move or entry.
	why string
	// details holds what each running tool call is about.
	details map[string]string
	// refusal is the last one that a hook's line has shown.
	refusal string
	// quoted is the text already shown of the message quotedID.
	quotedID, quoted string
	// children counts running sub-workflows, and crowded is set once they overlap.
	children int
	crowded  bool
}

func newFlow(screen *screen, verbose bool) *flow {
	return &flow{screen: screen, verbose: verbose, lanes: map[string]*lane{}}
}

// handle is for Config.OnEvent.
func (f *flow) handle(e archmax.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e.SessionID != "" && !f.announced {
		f.announced = true
		if f.announce != nil {
			f.announce(e.SessionID)
		}
	}
	if e.Type == "model-usage" && e.Usage != nil {
		if f.usage == nil {
			f.usage = &archmax.Usage{}
		}
		*f.usage = f.usage.Plus(*e.Usage)
	}
	if f.verbose {
		f.interrupt()
		f.screen.line(dim(string(value.JSON(e))))
	}
	l := f.lane(e.SubWorkflowDispatchID)
	f.drawMove(l, e)
	f.drawWork(l, e)
	f.drawText(l, e)
	if e.SessionID != "" {
		f.track(e)
	}
}

// finish closes the drawing of an invocation, whose outcome is nil if it
// stopped with an error. The flow can then draw another.
func (f *flow) finish(outcome *archmax.Outcome) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopStatus()
	f.interrupt()
	switch state := f.lane("").open; {
	case state == "":
	case outcome == nil:
		f.edge(archmax.Event{}, red("✖ "), plain(state+" → stopped"))
	case outcome.Kind == archmax.Rejected:
		f.edge(archmax.Event{}, red("✖ "), plain(state+" → rejected"))
	}
	clear(f.lanes)
}

func (f *flow) lane(dispatchID string) *lane {
	if f.lanes[dispatchID] == nil {
		f.lanes[dispatchID] = &lane{details: map[string]string{}}
	}
	return f.lanes[dispatchID]
}

// interrupt gives the next line a fresh start.
func (f *flow) interrupt() {
	f.eraseStatus()
	f.pauseSpeech()
}

// gutter has the rails of the states that a sub-workflow runs inside. Where
// siblings take turns at the screen, their number tells them apart.
func (f *flow) gutter(dispatchID string) (gutter row) {
	if dispatchID == "" {
		return nil
	}
	cut := strings.LastIndex(dispatchID, "~")
	parent, inner := dispatchID[:max(cut, 0)], "│ "
	if f.lane(parent).crowded {
		inner = "│" + dispatchID[cut+1:] + " "
	}
	return slices.Concat(f.gutter(parent), rail, row{dim(inner)})
}

// edge draws a line that opens or closes a state.
func (f *flow) edge(e archmax.Event, mark span, body ...span) {
	f.interrupt()
	f.screen.hangIn(f.gutter(e.SubWorkflowDispatchID), row{mark}, body...)
}

// step draws a line inside a state.
func (f *flow) step(e archmax.Event, mark span, body ...span) {
	gutter := f.gutter(e.SubWorkflowDispatchID)
	if f.lane(e.SubWorkflowDispatchID).open != "" {
		gutter = slices.Concat(gutter, rail)
	}
	f.interrupt()
	f.screen.hangIn(gutter, row{mark}, body...)
}
