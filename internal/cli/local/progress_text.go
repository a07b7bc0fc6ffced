package local

import (
	"strings"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/term"
)

// drawText prints the agent's text where no final reply will show it: in a sub-workflow, or everywhere if p.quotes or
// p.textStream is set.
func (p *progress) drawText(own *sessionProgress, e archmax.Event) {
	top := e.SubWorkflowDispatchID == ""
	switch {
	case top && p.textStream != nil:
		p.streamText(e)
	case e.Type == "agent-text" && (p.quotes || !top):
		// A control call's message repeats the response's text ahead of it.
		fresh := e.Text
		if e.MessageID != "" && e.MessageID == own.quotedID {
			fresh = strings.TrimPrefix(fresh, own.quoted)
		}
		own.quotedID, own.quoted = e.MessageID, e.Text
		p.step(e, term.Dim("“ "), term.Dim(term.Shorten(fresh, 2*term.QuoteColumns)))
	case e.Type == "park-message" && e.Direction == "inbound" && p.quotes:
		p.step(e, term.Dim("» "), term.Dim(term.Shorten(e.Text, 2*term.QuoteColumns)))
	}
}

// A textStream prints the agent's text piece by piece, as the model writes it.
type textStream struct {
	screen *term.Screen
	// written is what has been shown of the message messageID.
	messageID string
	written   strings.Builder
	// going is set from a first piece until a pause, and midLine after a piece
	// that did not end its line.
	going, midLine bool
}

func (p *progress) streamText(e archmax.Event) {
	s, piece := p.textStream, e.Text
	switch e.Type {
	case "agent-text-delta", "agent-text":
	case "agent-text-discarded":
		s.written.Reset()
		p.step(e, term.Yellow("↻ "), term.Yellow("That answer broke off and does not count."))
		return
	default:
		return
	}
	if e.MessageID == "" || e.MessageID != s.messageID {
		p.interrupt()
		s.messageID = e.MessageID
		s.written.Reset()
	}
	if e.Type == "agent-text" {
		piece = strings.TrimPrefix(piece, s.written.String())
	}
	s.written.WriteString(piece)
	if piece != "" {
		p.eraseStatus()
		if !s.going {
			p.screen.BlankLine()
		}
		s.screen.Write(s.screen.Render(term.Row{term.Plain(piece)}))
		s.going, s.midLine = true, !strings.HasSuffix(piece, "\n")
	}
}

// pauseTextStream ends the streamed text with a blank line, before something else is drawn.
func (p *progress) pauseTextStream() {
	s := p.textStream
	if s == nil || !s.going {
		return
	}
	if s.midLine {
		s.screen.Line()
	}
	p.screen.Line()
	s.going, s.midLine = false, false
}
