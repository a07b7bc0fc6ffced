// Package workflow is the workflow.yaml format: its types, its parser and the
// findings that need no other file. It reads only from an fs.FS that it is given.
package workflow

import (
	"time"

	"github.com/archmax/archmax/internal/base/value"
)

// Names with a built-in meaning.
const (
	ManualTrigger   = "manual"
	TriggerVariable = "trigger"
	TitleVariable   = "title"
)

// A Workflow is a parsed workflow.yaml with its defaults filled in. It is
// never changed after parsing, so sessions share it.
type Workflow struct {
	Slug string
	// OriginalSlug is the slug that it had before it was renamed, if the file says so. See LastingSlug.
	OriginalSlug string
	Title        string
	Instructions string
	// Prose is WORKFLOW.md without its HTML comments.
	Prose    string
	Disabled bool
	// Contract is the declared runtime.version, or 0 for the union of all.
	Contract int
	// MaxModelCalls bounds the agent's calls after each message, decision or delivery; 0 is no bound.
	MaxModelCalls int
	// MaxConcurrentSessions bounds how many of its sessions a server runs at once; 0 is no bound.
	MaxConcurrentSessions int
	Settings              Settings
	Tests                 Tests
	// Access holds the allow_always and forbid_always lists. Its AllowTools is
	// the whole workflow-wide grant: the default tools are in it if they apply.
	Access    Access
	HookKinds []string
	// Facts, States and Triggers keep their written order.
	Facts    []*Fact
	States   []*State
	Triggers []*Trigger
	// Invariants come from a file of their own, and like scripts are not in the spec.
	Invariants []Invariant
	// Hash identifies the spec; Snapshot is the whole document as JSON.
	Hash     string
	Snapshot []byte

	states map[string]*State
}

// State returns nil for a slug that the workflow lacks.
func (w *Workflow) State(slug string) *State { return w.states[slug] }

// Trigger returns nil for an id that no state declares.
func (w *Workflow) Trigger(id string) *Trigger {
	for _, trigger := range w.Triggers {
		if trigger.ID == id {
			return trigger
		}
	}
	return nil
}

// Settings is the settings block.
type Settings struct {
	Model            string
	ScriptTimeout    time.Duration
	ScriptMemory     int64
	ScriptToolCalls  int // negative is unlimited
	ScriptConsoleMax int
	// PromptCache is nil, and PromptCacheTTL empty, where the host decides.
	PromptCache    *bool
	PromptCacheTTL string
}

// Tests is the tests block.
type Tests struct {
	CaseTimeout time.Duration
	Judge       *Judge // nil without tests.judge
}

// A Judge scores cases. Zero fields leave the choice to the host.
type Judge struct {
	Model       string
	Temperature *float64
	MaxTokens   int
}

// StateType says who picks the next state.
type StateType string

// The state types.
const (
	Agent  StateType = "agent"
	Human  StateType = "human"
	Grader StateType = "grader"
	Code   StateType = "code"
)

// A State is one node of the workflow's graph.
type State struct {
	Slug         string
	Type         StateType
	Title        string
	Summary      string
	Instructions string
	Transitions  []Transition
	Requires     []string
	Locks        []string
	OnError      string
	Model        string
	Budget       Budget
	Access       Access
	Before       []Hook
	After        []Hook
	// Script is relative to the workflow's directory.
	Script    string
	Evidence  []string
	Approvers []string
	// Lasting means that a decision here holds for every later turn too.
	Lasting bool
	// Fields are the variables that the person may change with a decision.
	Fields Signature
	// Quorum is how many different people must choose the same edge. It is 0 if not written, which means one.
	Quorum int
	// NotBy holds Requester, and the human states whose deciders may not decide here.
	NotBy   []string
	Timeout Timeout
}

// Terminal reports whether no transition leaves the state.
func (s *State) Terminal() bool { return len(s.Transitions) == 0 }

// Automated reports whether a script or a grader runs here instead of the agent.
func (s *State) Automated() bool { return s.Type == Code || s.Type == Grader }

// A Budget bounds a state. Zero is unlimited.
type Budget struct {
	MaxTurns int
	MaxParks int
	Timeout  time.Duration
}

// A Transition is an outgoing edge.
type Transition struct {
	To string `json:"to"`
	// Description is the target's instructions where those stand in for it.
	Description string `json:"description,omitempty"`
	Type        string `json:"type,omitempty"`
	// when is a pointer so that programs can compare transitions.
	when *Conditions
}

// When returns what must hold for the edge to be taken. It does not see args, and is not in the JSON.
func (t Transition) When() Conditions {
	if t.when == nil {
		return nil
	}
	return *t.when
}

// The built-in hook kinds.
const (
	ScriptHook = "script"
	RubricHook = "rubric"
)

// A Hook is a check on entering or leaving a state.
type Hook struct {
	Kind string
	// Value is the script's path, the rubric's instructions, or the string
	// given to a custom kind.
	Value         string
	Model         string
	MaxIterations int
}

// A Trigger starts a session in State.
type Trigger struct {
	ID      string
	State   string
	Session value.Path // nil if absent
	Message value.Path // nil if absent or false
	// NoMessage is true for "message: false".
	NoMessage   bool
	Connection  string
	Description string
	Requires    Signature
	Returns     Signature
	Webhook     Webhook
	// Host holds the keys that only a host reads.
	Host map[string]any
}

// Access is what the workflow, or one state, grants and denies.
type Access struct {
	AllowTools   []ToolEntry
	ForbidTools  []ToolEntry
	AllowSkills  []string
	ForbidSkills []string
	AllowMounts  []MountGrant
	ForbidMounts []string
}

// The values of MountGrant.Access.
const (
	MountRead      = "read"
	MountReadWrite = "read_write"
)

// A MountGrant names a mount. Access is empty for a bare grant.
type MountGrant struct {
	Mount  string
	Access string
}

// LastingSlug is the name under which its used keys and its totals are stored. It stays the same across a rename.
func (w *Workflow) LastingSlug() string {
	if w.OriginalSlug != "" {
		return w.OriginalSlug
	}
	return w.Slug
}
