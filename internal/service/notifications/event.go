package notifications

import (
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
)

// The types of events.
const (
	DecisionRequested = "decision.requested"
	ReleaseRequested  = "release.requested"
	SessionFailed     = "session.failed"
	EffectUnknown     = "effect.unknown"
	CapReached        = "cap.reached"
	RolledBack        = "rollout.rolled_back"
	// test is sent only when someone asks for it.
	test = "test"
)

var eventTypes = []string{DecisionRequested, ReleaseRequested, SessionFailed, EffectUnknown, CapReached, RolledBack}

// An Event is something that happened. As JSON it is a webhook's body, and the stored form of every notification.
type Event struct {
	Type      string          `json:"type"`
	Timestamp session.Instant `json:"timestamp"`
	Data      Data            `json:"data"`

	// Topic tells the event from the others of its type. An event with the same topic is sent only once.
	Topic string `json:"-"`
	// Approvers lists the addresses of those who may decide. It is nil for any event but a decision.
	Approvers func() ([]string, error) `json:"-"`
}

// Data has the facts of an event. Each type of event sets only some of them.
type Data struct {
	Agent       string `json:"agent"`
	Environment string `json:"environment"`
	URL         string `json:"url"`

	Workflow  string `json:"workflow,omitempty"`
	Mode      string `json:"mode,omitempty"`
	SessionID string `json:"sessionId,omitempty"`
	State     string `json:"state,omitempty"`
	Tool      string `json:"tool,omitempty"`

	Seq       int             `json:"seq,omitempty"`
	Title     string          `json:"title,omitempty"`
	Approvers []string        `json:"approvers,omitzero"`
	Quorum    int             `json:"quorum,omitempty"`
	DueAt     session.Instant `json:"dueAt,omitzero"`

	Candidate string   `json:"candidate,omitempty"`
	Authors   []string `json:"authors,omitempty"`

	// Version is the one that was rolled back, and Reason compares it with the one before.
	Version int64  `json:"version,omitempty"`
	Reason  string `json:"reason,omitempty"`

	Status   string          `json:"status,omitempty"`
	CallID   string          `json:"callId,omitempty"`
	Cap      string          `json:"cap,omitempty"`
	ResumeAt session.Instant `json:"resumeAt,omitzero"`

	// Code, Text and Values may come from a model or a user. A channel can hide them.
	Code   string         `json:"code,omitempty"`
	Text   string         `json:"text,omitempty"`
	Values map[string]any `json:"values,omitempty"`
	// ValuesLeftOut counts the values past maxValues.
	ValuesLeftOut int `json:"valuesLeftOut,omitempty"`

	// More counts the later events of the same type that get no message of their own.
	More int `json:"more,omitempty"`
}

// A message is for a glance, and the page has the rest.
const (
	maxTextCharacters  = 2000
	maxValueCharacters = 300
	maxValues          = 20
)

// shortened returns the data within those limits. A value that is too long becomes the start of its text.
func (d Data) shortened() Data {
	names := slices.Sorted(maps.Keys(d.Values))
	kept := map[string]any{}
	for _, name := range names[:min(len(names), maxValues)] {
		v := d.Values[name]
		if text := valueText(v); value.Shorten(text, maxValueCharacters) != text {
			v = value.Shorten(text, maxValueCharacters)
		}
		kept[value.Shorten(name, maxValueCharacters)] = v
	}
	d.Code, d.Text = value.Shorten(d.Code, maxValueCharacters), value.Shorten(d.Text, maxTextCharacters)
	d.Values, d.ValuesLeftOut = kept, len(names)-len(kept)
	return d
}

// valueText returns a string as it is, and any other value as JSON.
func valueText(v any) string {
	if text, isText := v.(string); isText {
		return text
	}
	return string(value.JSON(v))
}
