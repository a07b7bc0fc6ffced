package notifications

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A message is an event in words, for people. All of it is plain text.
type message struct {
	// title says what is asked. Like the links, it holds nothing that a model or a user wrote.
	title string
	// facts and values are one line each. quote may have several.
	facts, values []string
	quote         string
	links         []link
}

type link struct{ label, url string }

const timeLayout = "2 January 2006, 15:04 UTC"

// messageOf words an event.
func (c Channel) messageOf(e Event) message {
	d := e.Data
	m := message{quote: strings.TrimSpace(visible(d.Text))}
	page, list := "Open the session", c.environmentURL(d)+"/sessions"
	switch e.Type {
	case DecisionRequested:
		m.title, page, list = "Decision needed: "+d.Title, "Open the decision", c.AppOrigin+"/inbox"
	case ReleaseRequested:
		m.title, page, list = "A release needs approval", "Review the change", c.environmentURL(d)+"/gate"
	case SessionFailed:
		m.title = "A session of " + d.Workflow + " failed"
	case EffectUnknown:
		m.title, page = "Check whether a call of "+d.Tool+" took effect", "Mark it as done or not done"
	case CapReached:
		m.title = "The spend cap of " + d.Workflow + " is holding sessions"
	case RolledBack:
		m.title, page = fmt.Sprintf("Version %d was rolled back", d.Version), "Compare the versions"
	default:
		m.title, page = "This is a test of the channel "+c.Name, "Open the channels"
	}
	where := d.Agent + "/" + d.Environment
	if d.Mode == sessions.Testing {
		where += ", testing"
	}
	m.title = oneLine("[" + where + "] " + value.Shorten(m.title, maxValueCharacters))
	m.facts, m.links = factsOf(d), []link{{page, d.URL}}
	for _, name := range slices.Sorted(maps.Keys(d.Values)) {
		m.values = append(m.values, oneLine(name+": "+valueText(d.Values[name])))
	}
	if d.ValuesLeftOut > 0 {
		m.values = append(m.values, fmt.Sprintf("The page has %d more.", d.ValuesLeftOut))
	}
	if d.More > 0 {
		m.title += fmt.Sprintf(" (and %d more)", d.More)
		m.links = append(m.links, link{fmt.Sprintf("See the other %d, which get no message of their own", d.More), list})
	}
	return m
}

func factsOf(d Data) (facts []string) {
	add := func(label, text string) {
		if text != "" {
			facts = append(facts, oneLine(label+": "+text))
		}
	}
	addTime := func(label string, at session.Instant) {
		if !at.IsZero() {
			add(label, at.UTC().Format(timeLayout))
		}
	}
	add("Session", d.SessionID)
	add("Workflow", d.Workflow)
	add("State", d.State)
	add("Code", d.Code)
	add("Tool", d.Tool)
	add("Approvers", strings.Join(d.Approvers, ", "))
	if d.Quorum > 1 {
		add("People needed", fmt.Sprint(d.Quorum))
	}
	addTime("Times out", d.DueAt)
	add("Proposed by", strings.Join(d.Authors, ", "))
	add("Reason", d.Reason)
	add("Cap", d.Cap)
	addTime("Sessions continue", d.ResumeAt)
	return facts
}

// visible replaces the characters that could hide or reorder text. It keeps line feeds.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// oneLine keeps a value from posing as further lines of the message.
func oneLine(text string) string { return strings.Join(strings.Fields(visible(text)), " ") }

// quoted marks each line of text as someone else's words.
func quoted(text string) string { return "> " + strings.ReplaceAll(text, "\n", "\n> ") }
