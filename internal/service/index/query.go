package index

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/sessions"
)

const (
	maxSearchBytes = 1000
	maxSearchWords = 50
)

// A Query selects sessions, as a user gives it. An empty field matches all.
type Query struct {
	Q         string `json:"q,omitempty" doc:"Words and identifiers that the session's id, title, messages, variables or payloads have. It must have all of them."`
	From      string `json:"from,omitempty" doc:"Only those that opened at or after this day (2026-01-31, in UTC) or RFC 3339 time."`
	To        string `json:"to,omitempty" doc:"Only those that opened before the end of this day, or before this time."`
	Workflow  string `json:"workflow,omitempty" doc:"A slug."`
	Mode      string `json:"mode,omitempty" doc:"testing or production."`
	Status    string `json:"status,omitempty" doc:"Such as awaiting_decision. A cancelled session's is failed."`
	Outcome   string `json:"outcome,omitempty" doc:"completed, rejected, failed or cancelled."`
	Code      string `json:"code,omitempty" doc:"The code that it failed with."`
	Commit    string `json:"commit,omitempty" doc:"The version that it runs, by at least seven digits of its commit."`
	Trigger   string `json:"trigger,omitempty" doc:"The id of the trigger that opened it."`
	Tenant    string `json:"tenant,omitempty" doc:"Only that tenant's."`
	StartedBy string `json:"startedBy,omitempty" doc:"Only those that the session with this id has started."`
	Flagged   bool   `json:"flagged,omitempty" doc:"With true, only those that have a call with an unknown effect."`
}

// A Search is a query that has been checked.
type Search struct {
	environmentID string
	filter        sessions.Filter
	words         []string
	// until is not included.
	from, until           time.Time
	commit, trigger, code string
	notCancelled          bool
	// also has conditions that the server adds.
	also []sessions.Condition
}

// Check refuses a query that could not mean what its author thinks. Its commit must be given whole.
func (q Query) Check(environmentID string) (s Search, err error) {
	s = Search{environmentID: environmentID, commit: q.Commit, trigger: q.Trigger, code: q.Code}
	s.filter = sessions.Filter{Workflow: q.Workflow, Mode: q.Mode, Status: q.Status, Tenant: q.Tenant, Flagged: q.Flagged, StartedBy: q.StartedBy}
	if s.from, err = parseTime("from", q.From, false); err != nil {
		return s, err
	}
	if s.until, err = parseTime("to", q.To, true); err != nil {
		return s, err
	}
	if s.words = searchWords(environmentID, q.Q[:min(len(q.Q), maxSearchBytes)]); len(q.Q) > maxSearchBytes || len(s.words) > maxSearchWords {
		return s, problem.Invalid("input.invalid", "A search has at most %d words and %d bytes.", maxSearchWords, maxSearchBytes)
	}
	if len(s.words) == 0 && strings.TrimSpace(q.Q) != "" {
		return s, problem.Invalid("input.invalid", "A search needs a letter or a digit.")
	}
	return s, cmp.Or(
		OneOf("mode", q.Mode, sessions.Production, sessions.Testing),
		OneOf("status", session.Status(q.Status), session.Running, session.AwaitingDecision, session.AwaitingInput, session.Completed, session.Rejected, session.Failed),
		s.narrowToOutcome(sessions.Outcome(q.Outcome)),
	)
}

func (s *Search) narrowToOutcome(outcome sessions.Outcome) error {
	if err := OneOf("outcome", outcome, sessions.OutcomeCompleted, sessions.OutcomeRejected, sessions.OutcomeFailed, sessions.OutcomeCancelled); err != nil || outcome == "" {
		return err
	}
	status, code := string(outcome), s.code
	if s.notCancelled = outcome == sessions.OutcomeFailed; outcome == sessions.OutcomeCancelled {
		status, code = string(session.Failed), session.CodeCancelled
	}
	if cmp.Or(s.filter.Status, status) != status || cmp.Or(s.code, code) != code {
		return problem.Invalid("input.invalid", "No session with the outcome %s has that status or code. Give only one of them.", outcome)
	}
	s.filter.Status, s.code = status, code
	return nil
}

// MatchesAll reports whether the search leaves no session out.
func (s Search) MatchesAll() bool {
	return s.filter == sessions.Filter{} && len(s.words) == 0 && s.from.IsZero() && s.until.IsZero() && s.commit+s.trigger+s.code == ""
}

// And returns a search that also needs the condition.
func (s Search) And(sql string, args ...any) Search {
	s.also = append(slices.Clip(s.also), sessions.Condition{SQL: sql, Args: args})
	return s
}

// OneOf refuses a value that is given and is none of the choices.
func OneOf[T ~string](name string, given T, choices ...T) error {
	if given == "" || slices.Contains(choices, given) {
		return nil
	}
	return problem.Invalid("input.invalid", "%s is %.50q, and must be one of %s.", name, given, strings.Join(lists.Map(choices, func(c T) string { return string(c) }), ", "))
}

// parseTime reads a day in UTC or an RFC 3339 time. With atEnd, a day stands for its end. An empty text gives the zero time.
func parseTime(name, text string, atEnd bool) (time.Time, error) {
	if day, err := time.Parse(time.DateOnly, text); err == nil && atEnd {
		return day.AddDate(0, 0, 1), nil
	} else if err == nil || text == "" {
		return day, nil
	}
	// The plus of an offset arrives as a space if the client did not escape it.
	at, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1))
	if err != nil {
		return at, problem.Invalid("input.invalid", "%s must be a day such as 2026-01-31, or a time such as 2026-01-31T09:30:00Z.", name)
	}
	return at.UTC(), nil
}
