package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
)

// A Summary describes a session without its transcript.
type Summary struct {
	SessionID string `json:"sessionId"`
	Workflow  string `json:"workflow,omitempty"`
	Status    Status `json:"status"`
	// Classification is "open" or "finished".
	Classification string `json:"classification"`
	// WorkflowState is the session's position.
	WorkflowState string `json:"workflowState,omitempty"`
	SpecHash      string `json:"specHash,omitempty"`
	// State is where a parked session waits, which may be in a child's workflow.
	State      string    `json:"state,omitempty"`
	WaitReason string    `json:"waitReason,omitempty"`
	ResumeAt   Instant   `json:"resumeAt,omitzero"`
	Decision   *Decision `json:"decision,omitempty"`
	// OtherDecisions are those that further sub-workflows wait for at the same time.
	OtherDecisions []*Decision `json:"otherDecisions,omitempty"`
	// Rejected is the reason of a rejected session, and Exit that of a failed one.
	Rejected string `json:"rejected,omitempty"`
	Exit     *Exit  `json:"exit,omitempty"`
	// Resumable means that the turn was cut off and can be continued.
	Resumable bool `json:"resumable,omitempty"`
	// UnknownEffects flags the session: these calls may or may not have taken effect, and wait for a person's mark.
	UnknownEffects []ActingCall        `json:"unknownEffects,omitempty"`
	Variables      map[string]Variable `json:"variables,omitempty"`
	// Facts are left out of lists.
	Facts           []Fact       `json:"facts,omitempty"`
	Usage           *model.Usage `json:"usage,omitempty"`
	ParentSessionID string       `json:"parentSessionId,omitempty"`
	UpdatedAt       Instant      `json:"updatedAt"`
	// StartedBy is set if another session has started this one.
	StartedBy *StartedBy `json:"startedBy,omitempty"`
	// Children are not part of Usage.
	Children Children `json:"children,omitzero"`
}

// Summary describes the session as it stands. Its Children are only the sub-workflows, since started sessions have journals of their own.
func (s *Session) Summary() Summary {
	summary := Summary{
		SessionID: s.ID, Workflow: s.Workflow, Status: s.Status, Classification: "open",
		WorkflowState: s.Position, SpecHash: s.SpecHash, Variables: s.Variables, Usage: s.Usage,
		ParentSessionID: ParentID(s.ID), UpdatedAt: Instant{s.Updated}, UnknownEffects: s.Effects.Unknown, Children: s.subWorkflows(),
	}
	if s.Origin != nil {
		summary.StartedBy = new(s.Origin.StartedBy)
	}
	if s.Park != nil {
		summary.State, summary.Decision = s.Park.State(), s.Park.Decision
		for _, other := range s.Park.Others {
			summary.OtherDecisions = append(summary.OtherDecisions, other.Decision)
		}
		if wait := s.Park.Wait; wait != nil {
			summary.WaitReason, summary.ResumeAt = wait.Reason, wait.ResumeAt
		}
	}
	if s.End != nil {
		summary.Classification, summary.Resumable = "finished", s.End.Resumable
		if s.Status == Failed {
			summary.Exit = &Exit{Code: s.End.Code, Reason: s.End.Reason}
		} else {
			summary.Rejected = s.End.Reason
		}
	}
	return summary
}

// Load reads a session without holding it.
func Load(ctx context.Context, store Store, id string) (*Session, error) {
	records, held, err := store.Read(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("session %q: %w", id, err)
	}
	return Replay(id, records, held)
}

// List summarises every session, oldest change first. One that cannot be read
// is named in the error and does not hide the others.
func List(ctx context.Context, store Store) ([]Summary, error) {
	ids, err := store.List(ctx)
	summaries, problems := []Summary{}, []error{err}
	var started []*Session
	for _, id := range ids {
		if err := ctx.Err(); err != nil {
			return summaries, err
		}
		s, err := Load(ctx, store, id)
		if err == nil {
			summaries = append(summaries, s.Summary())
			if s.Origin != nil {
				started = append(started, &Session{Origin: s.Origin, Status: s.Status, Usage: s.TotalUsage()})
			}
		} else if !errors.Is(err, ErrNotFound) { // deleted since the listing
			problems = append(problems, err)
		}
	}
	for _, s := range started { // the ids are sorted
		if at, found := slices.BinarySearchFunc(summaries, s.Origin.SessionID, func(a Summary, id string) int { return strings.Compare(a.SessionID, id) }); found {
			summaries[at].Children.Add(1, s.Status, s.Usage)
		}
	}
	slices.SortStableFunc(summaries, func(a, b Summary) int { return a.UpdatedAt.Compare(b.UpdatedAt.Time) })
	return summaries, errors.Join(problems...)
}

// Delete removes a session and its descendants. The session goes first, since
// its hold is what shows that none of them is running.
func Delete(ctx context.Context, store Store, id string) error {
	if parent := ParentID(id); parent != "" {
		return fmt.Errorf("session %q is part of %q; delete that one", id, RootID(id))
	}
	if err := store.Delete(ctx, id); err != nil {
		return fmt.Errorf("session %q: %w", id, err)
	}
	// Sessions that cannot be listed are no reason to keep these.
	ids, _ := store.List(ctx)
	for _, other := range ids {
		if strings.HasPrefix(other, id+childMark) {
			if err := store.Delete(ctx, other); err != nil {
				return fmt.Errorf("session %q: %w", other, err)
			}
		}
	}
	return nil
}
