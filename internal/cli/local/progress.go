package local

import (
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/term"
)

// rail joins the lines of one state.
var rail = term.Row{term.Dim("│ ")}

// A progress prints a run's events as they happen: each state, what was done in it, and how it was left. A sub-workflow
// is drawn inside the state that called it.
type progress struct {
	screen  *term.Screen
	verbose bool
	// announce, if set, is called ahead of a session's first event.
	announce  func(sessionID string)
	announced bool
	// textStream, if set, takes the agent's text as it is written.
	textStream *textStream
	// quotes shows the agent's text, for a command that prints no reply.
	quotes bool
	// usage sums the model calls, and is nil until one reports any.
	usage *archmax.Usage

	mu sync.Mutex
	// sessions is keyed by dispatch id; the top-level session's is "".
	sessions map[string]*sessionProgress
	status   status
}

// A sessionProgress is what has been drawn so far for one session.
type sessionProgress struct {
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

func newProgress(screen *term.Screen, verbose bool) *progress {
	return &progress{screen: screen, verbose: verbose, sessions: map[string]*sessionProgress{}}
}

// handle draws one event. It is used as Config.OnEvent.
func (p *progress) handle(e archmax.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.SessionID != "" && !p.announced {
		p.announced = true
		if p.announce != nil {
			p.announce(e.SessionID)
		}
	}
	if e.Type == "model-usage" && e.Usage != nil {
		if p.usage == nil {
			p.usage = &archmax.Usage{}
		}
		*p.usage = p.usage.Plus(*e.Usage)
	}
	if p.verbose {
		p.interrupt()
		p.screen.Line(term.Dim(string(value.JSON(e))))
	}
	if e.StartedBy != "" { // these are listed at the end
		return
	}
	own := p.session(e.SubWorkflowDispatchID)
	p.drawMove(own, e)
	p.drawWork(own, e)
	p.drawText(own, e)
	if e.SessionID != "" {
		p.track(e)
	}
}

// finish ends the drawing of one call to the agent, whose outcome is nil if it stopped with an error. The progress can
// then draw another.
func (p *progress) finish(outcome *archmax.Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopStatus()
	p.interrupt()
	switch state := p.session("").open; {
	case state == "":
	case outcome == nil:
		p.edge(archmax.Event{}, term.Red("✖ "), term.Plain(state+" → stopped"))
	case outcome.Kind == archmax.Rejected:
		p.edge(archmax.Event{}, term.Red("✖ "), term.Plain(state+" → rejected"))
	}
	clear(p.sessions)
}

func (p *progress) session(dispatchID string) *sessionProgress {
	if p.sessions[dispatchID] == nil {
		p.sessions[dispatchID] = &sessionProgress{details: map[string]string{}}
	}
	return p.sessions[dispatchID]
}

// interrupt erases the status line and ends any streamed text, so that a new line can be printed.
func (p *progress) interrupt() {
	p.eraseStatus()
	p.pauseTextStream()
}

// gutter returns the vertical lines of the states that a sub-workflow runs inside. Sub-workflows that run at the same
// time also get their number.
func (p *progress) gutter(dispatchID string) (gutter term.Row) {
	if dispatchID == "" {
		return nil
	}
	cut := strings.LastIndex(dispatchID, "~")
	parent, inner := dispatchID[:max(cut, 0)], "│ "
	if p.session(parent).crowded {
		inner = "│" + dispatchID[cut+1:] + " "
	}
	return slices.Concat(p.gutter(parent), rail, term.Row{term.Dim(inner)})
}

// edge draws a line that opens or closes a state.
func (p *progress) edge(e archmax.Event, mark term.Span, body ...term.Span) {
	p.interrupt()
	p.screen.ParagraphIn(p.gutter(e.SubWorkflowDispatchID), term.Row{mark}, body...)
}

// step draws a line inside a state.
func (p *progress) step(e archmax.Event, mark term.Span, body ...term.Span) {
	gutter := p.gutter(e.SubWorkflowDispatchID)
	if p.session(e.SubWorkflowDispatchID).open != "" {
		gutter = slices.Concat(gutter, rail)
	}
	p.interrupt()
	p.screen.ParagraphIn(gutter, term.Row{mark}, body...)
}
