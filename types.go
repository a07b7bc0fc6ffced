package archmax

import (
	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// What an Agent is asked, and what it answers.
type (
	// A Firing is a message or event for [Agent.Send].
	Firing = engine.Firing
	// A File is handed to a session with a Firing or a Delivery.
	File = engine.File
	// A Choice is a person's answer, for [Agent.Decide].
	Choice = engine.Choice
	// A Delivery is the event that a session waits for, for [Agent.Deliver].
	Delivery = engine.Delivery
	// A Mark says whether a call with an unknown effect was done, for [Archive.Mark].
	Mark = engine.Mark
	// An Outcome is where an invocation left its session.
	Outcome = engine.Outcome
	// OutcomeKind is [Completed], [Parked], [Rejected] or [Failed].
	OutcomeKind = engine.Kind
	// An Event is something that happened; see [Config.OnEvent].
	Event = engine.Event
	// EventType is the name of an event, such as "state-enter".
	EventType = engine.EventType
)

// The kinds of Outcome.
const (
	Completed = engine.Completed
	Parked    = engine.Parked
	// Rejected is a refused start, a failed state without on_error, or unmet returns.
	Rejected = engine.Rejected
	// Failed is a turn that the agent ended with archmax_raise.
	Failed = engine.Failed
)

// What a session holds.
type (
	// A SessionSummary describes a session without its transcript.
	SessionSummary = session.Summary
	// Status is running, awaiting_decision, awaiting_input, completed, rejected or failed.
	Status = session.Status
	// A Variable is a JSON value, with numbers as json.Number, and its lock.
	Variable = session.Variable
	// A Decision is a question that waits for a person.
	Decision = session.Decision
	// A Transition is one answer to a Decision.
	Transition = workflow.Transition
	// A DecisionField is a variable that a person may change with their Choice.
	DecisionField = session.Field
	// FieldRules narrow the values of a DecisionField.
	FieldRules = session.FieldRules
	// An AskedCall is the call that a Decision is about.
	AskedCall = session.AskedCall
	// A BarredPerson may not make a Decision.
	BarredPerson = session.Barred
	// An Allowance is a tool that acts, which an answer to a Decision allows.
	Allowance = session.Allowance
	// An ActingCall is a call of a tool that acts.
	ActingCall = session.ActingCall
	// A Fact is a value that the runtime has kept from a tool's result, for conditions to read.
	Fact = session.Fact
	// A Wait is a pause until an event is delivered.
	Wait = session.Wait
	// A Delegation is one call to a sub-workflow.
	Delegation = session.Delegation
	// A StartedBy says which session has started another, and for which key.
	StartedBy = session.StartedBy
	// Children sums up a session's sub-workflows and the sessions that it has started.
	Children = session.Children
	// An Exit says how a turn ended.
	Exit = session.Exit
	// A Step is one line of the audit trail.
	Step = session.Step
	// A TranscriptMessage is a user's or the agent's message, a tool's result or a runtime note.
	TranscriptMessage = session.Message
	// An Instant is a time that JSON shows in UTC, with milliseconds.
	Instant = session.Instant
)

// Where sessions and files are kept.
type (
	// A Store keeps sessions; see [FolderStore] and [MemoryStore].
	Store = session.Store
	// A Journal is a session that a Store has handed to one holder.
	Journal = session.Journal
	// A Mount serves files at a path of every session's tree.
	Mount = workspace.Mount
	// WritableFS is a session's own folder, or the FS of a writable Mount.
	WritableFS = folder.Writable
)

// Dir is a folder on disk that a writable Mount can serve. No path or link
// leads out of it.
func Dir(path string) WritableFS { return folder.Dir(path) }

// Tools, and the rules about calling them.
type (
	// A Tool is the host's own; [NewTool] makes one of a typed function.
	Tool = engine.Tool
	// A ToolCall is a call that governance has allowed.
	ToolCall = engine.ToolCall
	// A PathArg declares that an argument names workspace paths.
	PathArg = policy.PathArg
	// Access is what a tool does with a path: "read", "write", "remove", "list" or "search".
	Access = policy.Access
	// A Rule is the host's own judgement of a call.
	Rule = policy.Rule
	// A RuleCall is what a Rule is asked about.
	RuleCall = policy.Call
	// A RuleTool is the tool of a RuleCall.
	RuleTool = policy.Tool
	// RuleKnown has the facts and decisions of a RuleCall's session.
	RuleKnown = policy.Known
	// A RuleObject is a map that is read on demand.
	RuleObject = expr.Object
	// Caller is who makes a RuleCall: "agent", "script" or "hook".
	Caller = policy.Caller
	// A Verdict is a Rule's answer.
	Verdict = policy.Verdict
)

// Hooks written in Go.
type (
	// A HookKind runs the hooks of one kind. An error always blocks.
	HookKind = engine.HookKind
	// A HookCall is what a HookKind is asked about.
	HookCall = engine.HookCall
	// A HookVerdict is "ok", "correct" or "veto", with a reason.
	HookVerdict = engine.HookVerdict
)

// Models.
type (
	// A Model answers requests. It may also have a method Info() ModelInfo.
	Model = model.Model
	// ModelInfo gives a Model's id and input window.
	ModelInfo = model.Info
	// A ModelRequest is one call to a Model.
	ModelRequest = model.Request
	// A ModelResponse is a Model's answer.
	ModelResponse = model.Response
	// A ModelMessage is one entry of the conversation in a request.
	ModelMessage = model.Message
	// Role is a message's author: "user", "assistant" or "tool", and in a transcript also "runtime".
	Role = model.Role
	// A ModelImage is a picture in a ModelMessage.
	ModelImage = model.Image
	// A ModelTool is a tool as a request offers it.
	ModelTool = model.Tool
	// A ModelToolCall is a Model's wish to run a tool.
	ModelToolCall = model.ToolCall
	// ModelProgress takes a Model's text as it is written.
	ModelProgress = model.Progress
	// Purpose says why a Model is called.
	Purpose = model.Purpose
	// Usage counts tokens, and their cost where a price is known.
	Usage = model.Usage
	// A Price is in USD per million tokens.
	Price = model.Price
	// PromptCache switches prompt caching and sets its lifetime.
	PromptCache = engine.Cache
	// Images bounds the pictures that a request shows.
	Images = engine.Images
)

// Why a Model is called.
const (
	ForAgent = model.ForAgent
	// ForReply is the agent of a parked session, whose tool calls are all refused.
	ForReply = model.ForReply
	// ForSummary is the agent's model, condensing a long conversation.
	ForSummary = model.ForSummary
	ForRubric  = model.ForRubric
	ForGrader  = model.ForGrader
	ForJudge   = model.ForJudge
)

// Errors, for errors.As.
type (
	// A LoadError is a workflow that cannot run.
	LoadError = engine.LoadError
	// An AbortError is an invocation that stopped abnormally after it had begun.
	AbortError = engine.AbortError
	// An Outage is for a Model or a Tool to return when its service is down and the call had
	// no effect. It cuts the turn off, and [Agent.Resume] makes the call again.
	Outage = model.Outage
	// A Diagnostic is one finding about an authored file.
	Diagnostic = diag.Diagnostic
	// Severity is "error" or "warning".
	Severity = diag.Severity
)

// Errors, for errors.Is. After any of the first four, nothing has changed.
var (
	// ErrInvalid is input that could never be accepted, such as a malformed
	// session id or variable name.
	ErrInvalid = engine.ErrInvalid
	// ErrRefused is a call that does not fit the session or the workflow, such
	// as a decision for a session that awaits none.
	ErrRefused = engine.ErrRefused
	// ErrNotFound is an unknown session or spec snapshot.
	ErrNotFound = session.ErrNotFound
	// ErrBusy is a session that another invocation is running.
	ErrBusy = session.ErrBusy
	// ErrUnknownEffect is for a Tool to wrap when its call may or may not have taken
	// effect. The tool is then refused for the rest of the turn, and the session is flagged.
	ErrUnknownEffect = engine.ErrUnknownEffect
	// ErrContextOverflow is for a Model to wrap when a request is too long. The
	// conversation is then summarised and sent once more.
	ErrContextOverflow = model.ErrContextOverflow
)
