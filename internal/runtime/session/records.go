package session

import (
	"encoding/json"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
)

// Status is where a session stands.
type Status string

// The statuses.
const (
	Running          Status = "running"
	AwaitingDecision Status = "awaiting_decision"
	AwaitingInput    Status = "awaiting_input"
	Completed        Status = "completed"
	Rejected         Status = "rejected"
	Failed           Status = "failed"
)

// Parked reports whether the session waits for a person or an event.
func (s Status) Parked() bool { return s == AwaitingDecision || s == AwaitingInput }

// The codes of a session that failed without a raise.
const (
	CodeInterrupted    = "turn-interrupted"
	CodeCancelled      = "turn-cancelled"
	CodeError          = "turn-error"
	CodeRecursionLimit = "recursion-limit"
)

// An Exit says how a turn ended.
type Exit struct {
	Success bool   `json:"success"`
	Code    string `json:"code,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// The locks that a reset releases.
const (
	LockedByAgent    = "agent"
	LockedByApprover = "approver"
)

// A Variable holds a JSON value, with numbers as json.Number.
type Variable struct {
	Value  any  `json:"value"`
	Locked bool `json:"locked"`
	// LockedBy is "agent" or "approver", or empty when the lock is the host's.
	LockedBy string `json:"lockedBy,omitempty"`
}

// The kinds of trail step.
const (
	StepTrigger     = "trigger"
	StepAgent       = "agent"
	StepCode        = "code"
	StepGrader      = "grader"
	StepReset       = "reset"
	StepHuman       = "human"
	StepTimeout     = "timeout"
	StepCall        = "call"
	StepOnError     = "on_error"
	StepSubWorkflow = "sub-workflow"
)

// A Step is one line of a session's audit trail.
type Step struct {
	To string `json:"to"`
	// Kind is trigger, agent, code, grader, reset, human, timeout, call, on_error or sub-workflow.
	Kind string `json:"kind"`
	// TS is in Unix milliseconds.
	TS     int64  `json:"ts"`
	Reason string `json:"reason,omitempty"`
	// Workflow and Status ("ok" or "error") describe an ended sub-workflow.
	Workflow string `json:"workflow,omitempty"`
	Status   string `json:"status,omitempty"`
	// Tool and Status ("approve", "reject" or "timeout") describe the decision about a call.
	Tool string `json:"tool,omitempty"`
}

// Moves reports whether the step enters a state. The others only tell of a trigger, a sub-workflow or a call.
func (s Step) Moves() bool {
	return s.Kind != StepTrigger && s.Kind != StepSubWorkflow && s.Kind != StepCall
}

// The kinds of runtime note.
const (
	NoteDecision    = "decision"
	NoteCall        = "call"
	NoteEvent       = "event"
	NoteError       = "error"
	NoteAfter       = "after"
	NoteCode        = "code"
	NoteGrader      = "grader"
	NoteSubWorkflow = "sub-workflow"
	NoteOpening     = "opening"
	NoteMark        = "mark"
)

// The ways a tool call can end.
const (
	CallCompleted = "completed"
	CallFailed    = "failed"
	CallRejected  = "rejected" // governance blocked it, or a person did
	CallPending   = "pending"
)

// A Message is one entry of a session's transcript.
type Message struct {
	Role      model.Role       `json:"role"`
	Text      string           `json:"text"`
	ToolCalls []model.ToolCall `json:"toolCalls,omitempty"`
	// ID is an assistant message's own id, or the id of the call that a tool
	// result or a runtime note answers.
	ID string `json:"id,omitempty"`
	// Note is a runtime note's kind.
	Note string `json:"note,omitempty"`

	// Answers is the id of the asked call whose result this note carries, and Args
	// are that call's arguments if a person changed them.
	Answers string          `json:"answers,omitempty"`
	Args    json.RawMessage `json:"args,omitempty"`

	// Tool and Status (completed, failed, rejected, or pending while a person is asked) describe a tool result.
	Tool   string `json:"tool,omitempty"`
	Status string `json:"status,omitempty"`
	// Said is what an accepted control call told the person.
	Said string `json:"said,omitempty"`
	// Images has the paths of the pictures, or the PDF, that a tool result shows. Older journals have a single one in Image.
	Images []string `json:"images,omitempty"`
	Image  string   `json:"image,omitempty"`

	// Preview stands in for a very long user message in requests.
	Preview string `json:"preview,omitempty"`
	// Reasoning goes back to the model that wrote the message.
	Reasoning json.RawMessage `json:"reasoning,omitempty"`

	// State is where the session stood, and Visit counts its entries from 1.
	State string `json:"state,omitempty"`
	Visit int    `json:"visit,omitempty"`
}

// Pictures returns the paths of the pictures that a tool result shows.
func (m Message) Pictures() []string {
	if m.Image != "" {
		return []string{m.Image}
	}
	return m.Images
}

// An Instant is a time that is written as RFC 3339 in UTC, with milliseconds.
type Instant struct{ time.Time }

// String formats the instant as it is stored.
func (i Instant) String() string { return i.UTC().Format("2006-01-02T15:04:05.000Z") }

// MarshalJSON implements json.Marshaler.
func (i Instant) MarshalJSON() ([]byte, error) { return json.Marshal(i.String()) }

// A Wait is a pause until an event is delivered.
type Wait struct {
	State    string  `json:"state"`
	Title    string  `json:"title,omitempty"`
	Reason   string  `json:"reason"`
	ParkedAt Instant `json:"parkedAt"`
	// ResumeAt is zero for a wait without a due time.
	ResumeAt Instant `json:"resumeAt,omitzero"`
	// Deferred means that the host put off a model call, and the agent did not ask to wait.
	Deferred bool `json:"deferred,omitempty"`
}

// A Park is why a session has stopped: a Decision or a Wait.
type Park struct {
	Decision *Decision `json:"decision,omitempty"`
	Wait     *Wait     `json:"wait,omitempty"`
	// Delegation is set when the decision or wait is a child session's.
	Delegation *Delegation `json:"delegation,omitempty"`
	// Others are the further decisions that sub-workflows wait for at the same time.
	Others []Question `json:"others,omitempty"`
}

// State names the state in which the decision or wait arose.
func (p *Park) State() string {
	if p.Decision != nil {
		return p.Decision.State
	}
	return p.Wait.State
}

// A Delegation is one call to a sub-workflow.
type Delegation struct {
	Workflow   string `json:"workflow"`
	SessionID  string `json:"sessionId"`
	DispatchID string `json:"dispatchId"`
	ToolCallID string `json:"toolCallId,omitempty"`
	// State is the caller's.
	State string `json:"state"`
	// Seq is the number that a pending decision has in the sub-workflow's session.
	Seq int `json:"seq,omitempty"`
}
