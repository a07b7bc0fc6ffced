package engine

import (
	"encoding/json"
	"slices"

	"github.com/archmax/archmax/internal/runtime/model"
)

// EventType names what happened. Later releases may add types.
type EventType string

// The event types.
const (
	EventWorkflowReset    EventType = "workflow-reset"
	EventAdvance          EventType = "advance"
	EventStateEnter       EventType = "state-enter"
	EventStateLeave       EventType = "state-leave"
	EventStateErrorRouted EventType = "state-error-routed"

	EventTextDelta     EventType = "agent-text-delta"
	EventTextDiscarded EventType = "agent-text-discarded"
	EventText          EventType = "agent-text"
	EventModelUsage    EventType = "model-usage"

	EventToolCalled  EventType = "tool-called"
	EventToolResult  EventType = "tool-result"
	EventToolBlocked EventType = "tool-blocked"

	EventEffectUnknown EventType = "effect-unknown"
	EventEffectMarked  EventType = "effect-marked"

	EventVariablesSet EventType = "variables-set"
	EventTitleSet     EventType = "title-set"

	EventParked      EventType = "parked"
	EventDecided     EventType = "decided"
	EventDelivered   EventType = "delivered"
	EventParkMessage EventType = "park-message"
	EventRaised      EventType = "raised"

	EventHookStart    EventType = "hook-start"
	EventHookVerdict  EventType = "hook-verdict"
	EventHookPassed   EventType = "hook-passed"
	EventHookRejected EventType = "hook-rejected"
	EventHookOutput   EventType = "hook-output"
	EventRubricStart  EventType = "rubric-start"
	EventRubricResult EventType = "rubric-result"

	EventCodeStart    EventType = "code-start"
	EventCodeOutput   EventType = "code-output"
	EventCodeResult   EventType = "code-result"
	EventGraderStart  EventType = "grader-start"
	EventGraderResult EventType = "grader-result"

	EventSubWorkflowStart  EventType = "sub-workflow-start"
	EventSubWorkflowResult EventType = "sub-workflow-result"

	EventWarning EventType = "warning"

	EventGraphTopology      EventType = "graph-topology"
	EventHooksSummary       EventType = "hooks-summary"
	EventSkillsLoaded       EventType = "skills-loaded"
	EventInterpreterEnabled EventType = "interpreter-enabled"
	EventPromptShaping      EventType = "prompt-shaping"
)

// The values of Event.Status.
const (
	statusOK    = "ok"
	statusError = "error"
)

// An Event is something that happened in a session, or on loading a workflow.
// A change is stored before its event is emitted. Each type sets only some of
// the fields; docs/events.md lists which.
type Event struct {
	Type EventType `json:"type"`
	// Level is "info" or "warn".
	Level string `json:"level"`
	// TS is in Unix milliseconds, and Seq strictly increases.
	TS        int64  `json:"ts"`
	Seq       int64  `json:"seq"`
	SessionID string `json:"sessionId,omitempty"`
	// SubWorkflowDispatchID is set inside a child session.
	SubWorkflowDispatchID string `json:"subWorkflowDispatchId,omitempty"`
	// StartedBy is set in a started session while the invocation of its starter runs it. It is the starter's id.
	StartedBy string `json:"startedBy,omitempty"`
	// CallID names the tool call that caused the event.
	CallID string `json:"callId,omitempty"`

	State  string `json:"state,omitempty"`
	Entry  string `json:"entry,omitempty"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
	Next   string `json:"next,omitempty"`
	Reason string `json:"reason,omitempty"`
	Code   string `json:"code,omitempty"`

	Text      string `json:"text,omitempty"`
	MessageID string `json:"messageId,omitempty"`
	Partial   bool   `json:"partial,omitempty"`
	Model     string `json:"model,omitempty"`
	*model.Usage

	Tool       string         `json:"tool,omitempty"`
	Args       map[string]any `json:"args,omitzero"`
	Detail     string         `json:"detail,omitempty"`
	Origin     string         `json:"origin,omitempty"`
	Status     string         `json:"status,omitempty"`
	DurationMS int64          `json:"durationMs"`
	Output     string         `json:"output"`
	Truncated  bool           `json:"truncated"`
	// Structured is a result's structured content, if a fact is kept from it and the output does not say the same.
	Structured json.RawMessage `json:"structured,omitempty"`

	Names  []string `json:"names,omitzero"`
	Locked bool     `json:"locked"`
	Title  string   `json:"title,omitempty"`

	Awaiting  string `json:"awaiting,omitempty"`
	ResumeAt  string `json:"resumeAt,omitempty"`
	Trigger   string `json:"trigger,omitempty"`
	Direction string `json:"direction,omitempty"`

	Phase   string `json:"phase,omitempty"`
	Label   string `json:"label,omitempty"`
	Verdict string `json:"verdict,omitempty"`
	Line    string `json:"line,omitempty"`
	Name    string `json:"name,omitempty"`
	Script  string `json:"script,omitempty"`

	Workflow   string   `json:"workflow,omitempty"`
	DispatchID string   `json:"dispatchId,omitempty"`
	ToolCallID string   `json:"toolCallId,omitempty"`
	Depth      int      `json:"depth,omitempty"`
	Chain      []string `json:"chain,omitempty"`
	Returns    []string `json:"returns,omitempty"`

	Scope    string   `json:"scope,omitempty"`
	Message  string   `json:"message,omitempty"`
	Topology string   `json:"topology,omitempty"`
	Summary  string   `json:"summary,omitempty"`
	Cache    string   `json:"cache,omitempty"`
	Withheld []string `json:"withheld,omitzero"`
}

// MarshalJSON writes a zero or false field only for the types that have it.
func (e Event) MarshalJSON() ([]byte, error) {
	type fields Event
	shown := &struct {
		fields
		DurationMS *int64  `json:"durationMs,omitempty"`
		Output     *string `json:"output,omitempty"`
		Truncated  *bool   `json:"truncated,omitempty"`
		Locked     *bool   `json:"locked,omitempty"`
	}{fields: fields(e)}
	if e.Status != "" {
		shown.DurationMS = &shown.fields.DurationMS
	}
	switch e.Type {
	case EventToolResult:
		shown.Output, shown.Truncated = &shown.fields.Output, &shown.fields.Truncated
	case EventVariablesSet:
		shown.Locked = &shown.fields.Locked
	}
	return json.Marshal(shown)
}

var warnTypes = []EventType{EventWarning, EventToolBlocked, EventEffectUnknown, EventHookRejected, EventRaised}

func (e *Engine) emit(event Event) {
	if e.config.OnEvent == nil {
		return
	}
	event.Level, event.TS, event.Seq = "info", e.config.Now().UnixMilli(), e.origin.seq.Add(1)
	if event.Status == statusError || slices.Contains(warnTypes, event.Type) {
		event.Level = "warn"
	}
	e.config.OnEvent(event)
}

func warning(scope, message string) Event {
	return Event{Type: EventWarning, Scope: scope, Message: message}
}

// crossing is the pair of events that ends every move.
func crossing(from, to string) []Event {
	return []Event{{Type: EventStateLeave, State: from, Next: to}, {Type: EventStateEnter, State: to}}
}
