package local

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/cli/term"
)

const (
	frameTime = 80 * time.Millisecond
	// draftBytes is more of a streaming text than any terminal's line holds.
	draftBytes = 1024
)

var frames = []string{"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"}

// A status is the terminal's last line, which says what the run is waiting for. Only the timer draws it, so a quick step
// never flickers.
type status struct {
	timer *time.Timer
	shown bool
	frame int
	// The session dispatchID has been busy with doing since the time in since, and has streamed draft so far.
	dispatchID, doing, draft string
	since                    time.Time
}

// track keeps the status up to date.
func (p *progress) track(e archmax.Event) {
	s := &p.status
	if !p.screen.Terminal {
		return
	}
	if s.timer == nil {
		s.timer = time.AfterFunc(frameTime, p.drawStatus)
	}
	s.dispatchID = e.SubWorkflowDispatchID
	if e.Type == "agent-text-delta" {
		s.draft += e.Text
		s.draft = s.draft[max(0, len(s.draft)-draftBytes):]
		return
	}
	s.doing, s.draft, s.since = activity(e), "", time.Now()
}

// activity describes what the run does after an event.
func activity(e archmax.Event) string {
	switch e.Type {
	case "tool-called":
		return e.Tool + " " + callDetail(e)
	case "hook-start":
		return e.Label
	case "rubric-start":
		return "the rubric is reading"
	case "grader-start":
		return "the grader is reading"
	case "code-start", "code-output", "hook-output":
		return "running"
	}
	return "thinking"
}

func (p *progress) drawStatus() {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := &p.status
	if s.timer == nil {
		return
	}
	s.timer.Reset(frameTime)
	room := p.screen.Columns() - 1
	if room < 8 || p.textStream != nil && p.textStream.midLine {
		return
	}
	s.frame = (s.frame + 1) % len(frames)
	lead := p.gutter(s.dispatchID)
	if p.session(s.dispatchID).open != "" {
		lead = slices.Concat(lead, rail)
	}
	lead = append(lead, term.Cyan(frames[s.frame]+" "))
	text := term.OneLine(s.doing)
	if waited := time.Since(s.since).Truncate(time.Second); waited > 0 {
		text += "  " + waited.String()
	}
	if s.draft != "" && p.textStream == nil {
		text = term.Escape(term.OneLine(strings.ToValidUTF8(s.draft, "")))
		if excess := ansi.StringWidth(p.screen.Render(lead)+text) - room; excess > 0 {
			text = ansi.TruncateLeft(text, excess+1, "…")
		}
	}
	p.screen.Write(term.EraseLine + ansi.Truncate(p.screen.Render(append(lead, term.Dim(text))), room, "…"))
	s.shown = true
}

func (p *progress) eraseStatus() {
	if p.status.shown {
		p.screen.Write(term.EraseLine)
		p.status.shown = false
	}
}

func (p *progress) stopStatus() {
	if p.status.timer != nil {
		p.status.timer.Stop()
		p.status.timer = nil
	}
}
