package rehearsal

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A Side is one run of a session.
type Side struct {
	Path    []string       `json:"path" nullable:"false" doc:"The states that it entered."`
	Outcome string         `json:"outcome" doc:"The status, with the code of a failure."`
	Reason  string         `json:"reason,omitempty"`
	Calls   []Effect       `json:"calls" nullable:"false"`
	Returns map[string]any `json:"returns"`
	Usage   model.Usage    `json:"usage"`
}

// Side describes the recorded session. returns names the variables that its triggers return.
func (r *Record) Side(s *session.Session, returns []string) Side {
	r.mu.Lock()
	defer r.mu.Unlock()
	side := Side{Path: []string{}, Outcome: string(s.Status), Calls: append([]Effect{}, r.effects...), Returns: map[string]any{}}
	for _, step := range s.Trail {
		if step.Kind != session.StepSubWorkflow && step.Kind != session.StepCall && step.To != "" {
			side.Path = append(side.Path, step.To)
		}
	}
	if s.End != nil {
		side.Outcome, side.Reason = strings.TrimSpace(side.Outcome+" "+s.End.Code), s.End.Reason
	}
	for _, name := range returns {
		if variable, set := s.Variables[name]; set {
			side.Returns[name] = variable.Value
		}
	}
	if s.Usage != nil {
		side.Usage = *s.Usage
	}
	return side
}

// A Rehearsed compares a recorded session with a run of the candidate on the same inputs.
type Rehearsed struct {
	SessionID   string   `json:"sessionId"`
	Workflow    string   `json:"workflow"`
	Old         Side     `json:"old"`
	New         Side     `json:"new"`
	Differs     []string `json:"differs" nullable:"false" enum:"path,outcome,calls,returns"`
	Divergences []string `json:"divergences" nullable:"false" doc:"Where the record had no answer for the candidate."`
}

// Same reports whether the two runs differ only in wording, tokens and cost.
func (r Rehearsed) Same() bool { return len(r.Differs)+len(r.Divergences) == 0 }

// Compare compares the two runs. r is the record that answered the candidate's calls. The order of calls is ignored,
// because parallel calls vary.
func (r *Record) Compare(s *session.Session, old, candidate Side) Rehearsed {
	keys := func(calls []Effect) (all []string) {
		for _, call := range calls {
			all = append(all, call.key())
		}
		slices.Sort(all)
		return all
	}
	result := Rehearsed{SessionID: s.ID, Workflow: s.Workflow, Old: old, New: candidate, Differs: []string{}, Divergences: append([]string{}, r.divergences...)}
	for i, same := range []bool{slices.Equal(old.Path, candidate.Path), old.Outcome == candidate.Outcome, slices.Equal(keys(old.Calls), keys(candidate.Calls)), value.Equal(old.Returns, candidate.Returns)} {
		if !same {
			result.Differs = append(result.Differs, [...]string{"path", "outcome", "calls", "returns"}[i])
		}
	}
	return result
}
