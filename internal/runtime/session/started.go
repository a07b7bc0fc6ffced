package session

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A StartedBy says which session has started another, and for which key.
type StartedBy struct {
	// SessionID is the starter's. If a sub-workflow made the call, it is the root's.
	SessionID string `json:"sessionId"`
	Key       string `json:"key"`
}

// An Origin is all that a started session keeps of its starter. It is stored with the first turn, and never changes.
type Origin struct {
	StartedBy
	// Starters has the workflow that made the call, then the one that called or started that one, and so on.
	Starters []Starter `json:"starters"`
	// Senders are the people who had delivered input to the starter's turn. They count as requesters of the first turn.
	Senders []string `json:"senders,omitempty"`
	// AfterDecision means that a person had made a decision in one of them.
	AfterDecision bool `json:"afterDecision,omitempty"`
}

// A Starter holds what a workflow's denials and invariants read, as it was at the start.
type Starter struct {
	Workflow  string         `json:"workflow"`
	State     string         `json:"state"`
	Variables map[string]any `json:"variables,omitempty"`
	Facts     []KeptFact     `json:"facts,omitempty"`
	Decisions []Decided      `json:"decisions,omitempty"`
}

// WithoutDecisions returns a copy in which nothing has been approved.
func (o *Origin) WithoutDecisions() *Origin {
	without := *o
	without.Starters = cloneEach(o.Starters, func(s *Starter) { s.Decisions = nil })
	return &without
}

func (o *Origin) clone() *Origin {
	if o = clonePointer(o); o != nil {
		o.Senders = slices.Clone(o.Senders)
		o.Starters = cloneEach(o.Starters, func(s *Starter) {
			s.Facts = cloneEach(s.Facts, func(f *KeptFact) { f.Key = clonePointer(f.Key) })
			s.Decisions = cloneEach(s.Decisions, func(d *Decided) { d.By = slices.Clone(d.By) })
		})
	}
	return o
}

// lapseOrigin ends the starters' decisions, which were about the inputs and the turn that the session began with.
func (s *Session) lapseOrigin() {
	if s.Origin != nil {
		s.Origin = s.Origin.WithoutDecisions()
	}
}

func (s *Session) noteIfStart(call ActingCall) {
	if workflow.Starts(call.Tool) && call.SessionID == s.ID {
		s.OpenStart = call
	}
}

func (s *Session) closeStart(callID string) {
	if s.OpenStart.CallID == callID {
		s.OpenStart = ActingCall{}
	}
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9]+`)

// StartedID names the session that a workflow gets for a key. A host that keeps several sets of keys apart adds their scope.
func StartedID(workflow, key string, scope ...string) string {
	const shownBytes = 40
	shown := notInID.ReplaceAllString(key, "-")
	shown = strings.Trim(shown[max(0, len(shown)-shownBytes):], "-") // paths differ at their ends
	sum := sha256.Sum256(value.JSON(append([]string{workflow, key}, scope...)))
	return fmt.Sprintf("%s-%.8x", strings.TrimSuffix(workflow+"-"+shown, "-"), sum)
}
