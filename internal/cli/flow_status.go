package cli

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/archmax/archmax"
)

const (
	frameTime = 80 * time.Millisecond
	// draftBytes is more of a streaming text than any terminal's line holds.
	draftBytes = 1024
)

var frames = []string{"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"}

// A status is the terminal's last line, which says what the flow is waiting
// for. Only the timer draws it, so a quick step never flickers.
type status struct {
	timer *time.Timer
	shown bool
	frame int
	// The lane dispatchID has been doing this since then, and has written draft.
	dispatchID, doing, draft string
	since                    time.Time
}

// track keeps the status up to date.
func (f *flow) track(e archmax.Event) {
	s := &f.status
	if !f.screen.terminal {
		return
	}
	if s.timer == nil {
		s.timer = time.AfterFunc(frameTime, f.drawStatus)
	}
	s.dispatchID = e.SubWorkflowDispatchID
	if e.Type == "agent-text-delta" {
		s.draft += e.Text
		s.draft = s.draft[max(0, len(s.draft)-draftBytes):]
		return
	}
	s.doing, s.draft, s.since = activity(e), "", time.Now()
}

// activity is what follows an event.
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

func (f *flow) drawStatus() {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := &f.status
	if s.timer == nil {
		return
	}
	s.timer.Reset(frameTime)
	room := f.screen.columns() - 1
	if room < 8 || f.speech != nil && f.speech.midLine {
		return
	}
	s.frame = (s.frame + 1) % len(frames)
	lead := f.gutter(s.dispatchID)
	if f.lane(s.dispatchID).open != "" {
		lead = slices.Concat(lead, rail)
	}
	lead = append(lead, cyan(frames[s.frame]+" "))
	text := oneLine(s.doing)
	if waited := time.Since(s.since).Truncate(time.Second); waited > 0 {
		text += "  " + waited.String()
	}
	if s.draft != "" && f.speech == nil {
		text = harmless(oneLine(strings.ToValidUTF8(s.draft, "")))
		if excess := ansi.StringWidth(f.screen.render(lead)+text) - room; excess > 0 {
			text = ansi.TruncateLeft(text, excess+1, "…")
		}
	}
	f.screen.write(eraseLine + ansi.Truncate(f.screen.render(append(lead, dim(text))), room, "…"))
	s.shown = true
}

func (f *flow) eraseStatus() {
	if f.status.shown {
		f.screen.write(eraseLine)
		f.status.shown = false
	}
}

func (f *flow) stopStatus() {
	if f.status.timer != nil {
		f.status.timer.Stop()
		f.status.timer = nil
	}
}
