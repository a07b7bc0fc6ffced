// Package model is what the engine asks of a language model, whatever serves it.
package model

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// A Model answers one request. It must be safe for concurrent use and must not
// change the request.
type Model interface {
	Complete(ctx context.Context, request *Request) (*Response, error)
}

// Info is what a Model may tell about itself through an Info() method.
type Info struct {
	// ID is the id that the model is asked for, used to look up its price.
	ID string
	// InputWindow is the most tokens a request may hold; 0 is unknown.
	InputWindow int
	// Provider is who serves the model, as OpenTelemetry's gen_ai.provider.name spells it.
	Provider string
}

// InfoOf returns the zero Info for a model that tells nothing.
func InfoOf(m Model) Info {
	if described, ok := m.(interface{ Info() Info }); ok {
		return described.Info()
	}
	return Info{}
}

// ErrContextOverflow is wrapped by a Model's error when the request is too
// long. The engine then summarises the conversation and tries again.
var ErrContextOverflow = errors.New("the request does not fit the model's context window")

// A Deferral is a Model's error for a call that may be made later, as under a spend
// cap. The agent's own call then parks its session, until that is resumed.
type Deferral struct {
	Reason string
	// Until is zero if no time ends it.
	Until time.Time
}

func (d *Deferral) Error() string { return d.Reason }

// An Outage is the error of a Model, or of a tool whose call was not sent, while its
// service is down, is limiting the rate or refuses the key. It cuts the turn off in such
// a way that a resume makes the same call again. If a tool's Err says that the call's
// effect is unknown, that holds only for a call that the engine may repeat.
type Outage struct {
	// Service is the same for all calls that the outage affects. It holds no secret.
	Service string
	// RetryAfter is zero unless the service has said when to come back.
	RetryAfter time.Duration
	Err        error
}

func (o *Outage) Error() string { return o.Err.Error() }

func (o *Outage) Unwrap() error { return o.Err }

// Purpose says why a request is made.
type Purpose string

// The purposes.
const (
	ForAgent   Purpose = "agent"
	ForReply   Purpose = "reply" // the session is parked, so every tool call is refused
	ForSummary Purpose = "summary"
	ForRubric  Purpose = "rubric"
	ForGrader  Purpose = "grader"
	ForJudge   Purpose = "judge"
)

// A Request is one call to a model.
type Request struct {
	// Purpose, Workflow and State say where the request comes from. They are
	// not for the model to read.
	Purpose  Purpose
	Workflow string
	State    string

	// System is the same on every call of a conversation, so providers can cache it.
	System string
	// SharedSystem, unless 0, is how many bytes at the start of System other sessions share.
	// The rest tells the state in which this conversation began. A cache marker belongs between the two.
	SharedSystem int
	Messages     []*Message
	// Tools are those that the model may call now.
	Tools []*Tool
	// AllTools, if set, holds Tools and is the same for the whole session. A provider that
	// can narrow a list without losing its cache sends this one, and narrows it to Tools.
	AllTools []*Tool
	// CacheKey is the same for requests that begin alike. It holds nothing that a user wrote.
	CacheKey string
	// CacheTTL is "5m" or "1h", or empty when prompt caching is off.
	CacheTTL string

	// Progress is never nil.
	Progress Progress
}

// SystemParts splits System at SharedSystem.
func (r *Request) SystemParts() (shared, own string) {
	if r.SharedSystem == 0 {
		return r.System, ""
	}
	return r.System[:r.SharedSystem], r.System[r.SharedSystem:]
}

// Progress hears from a Model while it works. A Model need not call it.
type Progress interface {
	// Text passes on the next piece of the answer.
	Text(piece string)
	// Discard withdraws the pieces so far, before another attempt.
	Discard()
	// Warn reports something that the operator should know.
	Warn(message string)
}

// Quiet is the Progress of a request that nobody watches.
type Quiet struct{}

// Text does nothing.
func (Quiet) Text(string) {}

// Discard does nothing.
func (Quiet) Discard() {}

// Warn does nothing.
func (Quiet) Warn(string) {}

// Role says who wrote a message.
type Role string

// The roles. Runtime marks a note in a transcript, and is never in a Request.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
	Runtime    Role = "runtime"
)

// A Message is one entry of the conversation that a model reads. Each tool
// call is answered by one message, directly after the one that made it.
type Message struct {
	Role      Role
	Text      string
	ToolCalls []ToolCall
	// CallID names the call that a tool message answers.
	CallID string
	// Images follow the text of a user message.
	Images []Image
	// pdf is set by WithPDF.
	pdf func() []byte
	// Reasoning is what the Response behind an assistant message carried.
	Reasoning json.RawMessage

	memo Memo
	// added is set by Added, and extends by Extended.
	added   bool
	extends *Message
}

// NoteTool is the tool whose call and result carry a runtime note. A user can type a
// note's text but cannot write a tool call, so a note cannot be forged.
const NoteTool = "archmax_note"

// An Image is a picture shown to the model.
type Image struct {
	MediaType string
	Data      []byte
}

// A ToolCall is a model's request to run a tool.
type ToolCall struct {
	// ID may be empty or reused in a Response; the engine then mints one.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is a JSON object. In a Response it is whatever the model wrote: the
	// engine reads nothing as {}, and runs no call whose Args do not parse.
	Args json.RawMessage `json:"args"`
}

// A Tool is offered to a model. It is not changed once it has been in a Request.
type Tool struct {
	Name        string
	Description string
	// Parameters is the JSON Schema of the arguments.
	Parameters json.RawMessage
}

// A Response is a model's answer.
type Response struct {
	Text      string
	ToolCalls []ToolCall
	// Reasoning is JSON that is stored unread and handed back with the message.
	Reasoning json.RawMessage
	// Model is the id that the provider reported, if it did.
	Model string
	// Usage is nil when the provider reported none. Its CostUSD is set if the provider reported a cost.
	Usage *Usage
	// Fallback describes the model that answered, if the one that was asked was down.
	Fallback *Info
}

// A Memo keeps a message's wire form, so that a step does not encode the whole
// history again. Key says which form Bytes is in.
type Memo struct {
	Key   string
	Bytes []byte
}

// MemoOf gives a client its slot in a message. A message belongs to one
// conversation, which makes one request at a time, so the slot needs no lock.
func MemoOf(m *Message) *Memo { return &m.memo }
