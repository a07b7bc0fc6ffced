package session

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/runtime/model"
)

// Children sums up a session's sub-workflows and the sessions that it has started.
type Children struct {
	Total int `json:"total"`
	// Open counts those that are running or parked, and Failed those that failed or were rejected.
	Open   int `json:"open"`
	Failed int `json:"failed"`
	// Usage includes that of their own sub-workflows.
	Usage *model.Usage `json:"usage,omitempty"`
}

// Add counts so many more children, which have this status and have used this much in all.
func (c *Children) Add(count int, status Status, usage *model.Usage) {
	c.Total, c.Usage = c.Total+count, plus(c.Usage, usage)
	switch status {
	case Completed:
	case Failed, Rejected:
		c.Failed += count
	default:
		c.Open += count
	}
}

func plus(a, b *model.Usage) *model.Usage {
	switch {
	case b == nil:
		return a
	case a == nil:
		return cloneUsage(b)
	}
	return new(a.Plus(*b))
}

func cloneUsage(usage *model.Usage) *model.Usage {
	if usage = clonePointer(usage); usage != nil {
		usage.CostUSD = clonePointer(usage.CostUSD)
	}
	return usage
}

// A ChildReport is where a sub-workflow stood when it last returned to its caller.
type ChildReport struct {
	SessionID string       `json:"sessionId"`
	Status    Status       `json:"status"`
	Usage     *model.Usage `json:"usage,omitempty"`
}

func (s *Session) noteReport(report ChildReport) {
	if s.reports == nil {
		s.reports = map[string]ChildReport{}
	}
	s.reports[report.SessionID] = report
}

// abandonChildren counts the sub-workflows that nobody waits for any more as failed.
func (s *Session) abandonChildren() {
	for id, report := range s.reports {
		if report.Status != Completed {
			report.Status = Failed
			s.reports[id] = report
		}
	}
}

func (s *Session) subWorkflows() (children Children) {
	for _, id := range slices.Sorted(maps.Keys(s.reports)) { // so that the cost is always rounded alike
		children.Add(1, s.reports[id].Status, s.reports[id].Usage)
	}
	return children
}

// TotalUsage is the session's own usage with that of its sub-workflows, or nil if there is none.
func (s *Session) TotalUsage() *model.Usage { return plus(s.subWorkflows().Usage, s.Usage) }

// Started loads the sessions that a session has started, in that order. It leaves out those that have been deleted.
func Started(ctx context.Context, store Store, starter *Session) (started []*Session, err error) {
	for _, id := range starter.Starts {
		switch s, err := Load(ctx, store, id); {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			return nil, err
		case s.Origin != nil && s.Origin.SessionID == starter.ID:
			started = append(started, s)
		}
	}
	return started, nil
}
