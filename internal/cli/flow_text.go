package cli

import (
	"strings"

	"github.com/archmax/archmax"
)

// drawText shows the text that no reply will: a sub-workflow's, or all of it if
// the flow quotes or streams.
func (f *flow) drawText(l *lane, e archmax.Event) {
	top := e.SubWorkflowDispatchID == ""
	switch {
	case top && f.speech != nil:
		f.speak(e)
	case e.Type == "agent-text" && (f.quotes || !top):
		// A control call's message repeats the response's text ahead of it.
		fresh := e.Text
		if e.MessageID != "" && e.MessageID == l.quotedID {
			fresh = strings.TrimPrefix(fresh, l.quoted)
		}
		l.quotedID, l.quoted = e.MessageID, e.Text
		f.step(e, dim("“ "), dim(brief(fresh, 2*briefColumns)))
	case e.Type == "park-message" && e.Direction == "inbound" && f.quotes:
		f.step(e, dim("» "), dim(brief(e.Text, 2*briefColumns)))
	}
}

// A speech is the agent's text on its way to a screen, piece by piece.
type speech struct {
	screen *screen
	// written is what has been shown of the message messageID.
	messageID string
	written   strings.Builder
	// going is set from a first piece until a pause, and midLine after a piece
	// that did not end its line.
	going, midLine bool
}

func (f *flow) speak(e archmax.Event) {
	s, piece := f.speech, e.Text
	switch e.Type {
	case "agent-text-delta", "agent-text":
	case "agent-text-discarded":
		s.written.Reset()
		f.step(e, yellow("↻ "), yellow("That answer broke off and does not count."))
		return
	default:
		return
	}
	if e.MessageID == "" || e.MessageID != s.messageID {
		f.interrupt()
		s.messageID = e.MessageID
		s.written.Reset()
	}
	if e.Type == "agent-text" {
		piece = strings.TrimPrefix(piece, s.written.String())
	}
	s.written.WriteString(piece)
	if piece != "" {
		f.eraseStatus()
		if !s.going {
			f.screen.gap()
		}
		s.screen.write(s.screen.render(row{plain(piece)}))
		s.going, s.midLine = true, !strings.HasSuffix(piece, "\n")
	}
}

// pauseSpeech sets the text off from the line that is drawn next.
func (f *flow) pauseSpeech() {
	s := f.speech
	if s == nil || !s.going {
		return
	}
	if s.midLine {
		s.screen.line()
	}
	f.screen.line()
	s.going, s.midLine = false, false
}
