// Package totals sets each limit of a workflow beside what has been counted towards it.
package totals

import (
	"time"

	"github.com/archmax/archmax/internal/base/amount"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// mostShown bounds the values of `by` that are listed for one limit.
const mostShown = 20

// A LimitReport is a rule that has a limit, with its totals. Its numbers are text, so that no reader rounds them.
type LimitReport struct {
	Workflow string       `json:"workflow"`
	Tool     string       `json:"tool" doc:"The rule's tool, with its paths if it has any."`
	When     string       `json:"when,omitempty" doc:"Only calls for which this holds are counted."`
	Sum      string       `json:"sum,omitempty" doc:"What is added up. Without it, calls are counted."`
	By       string       `json:"by,omitempty" doc:"Each value of this has a total of its own."`
	Max      string       `json:"max" doc:"An exact decimal."`
	Per      string       `json:"per" enum:"session,day,month"`
	Period   string       `json:"period,omitempty" doc:"The current UTC day or month, such as 2026-01-31 or 2026-01."`
	Totals   []LimitTotal `json:"totals" nullable:"false" doc:"The largest first. A limit per session has them only if a session is named."`
	More     bool         `json:"more,omitempty" doc:"There are more than the 20 totals that are listed."`
}

// A LimitTotal is what has been counted towards a limit, for one value of its By if it has that.
type LimitTotal struct {
	By   string `json:"by,omitempty"`
	Used string `json:"used" doc:"An exact decimal."`
	Left string `json:"left" doc:"An exact decimal."`
}

// A Reader returns a limit's totals as [session.TotalsStore] describes.
type Reader func(key session.TotalKey, most int) ([]session.Total, error)

// A Query says whose totals to read.
type Query struct {
	Now time.Time
	// By, if set, keeps only that value's total of each limit that has a `by`.
	By string
	// Shared reads the totals per day and month, and Own those of one session. Limits without a reader get no totals.
	Shared, Own Reader
}

// Of returns the limits among a workflow's rules, in written order. lastingSlug is the name that its totals are stored under.
func (q Query) Of(slug, lastingSlug string, rules []workflow.Invariant) ([]LimitReport, error) {
	limits := []LimitReport{}
	for _, rule := range rules {
		if rule.Limit == nil {
			continue
		}
		limit, err := q.read(slug, lastingSlug, rule)
		if err != nil {
			return nil, err
		}
		limits = append(limits, limit)
	}
	return limits, nil
}

func (q Query) read(slug, lastingSlug string, rule workflow.Invariant) (LimitReport, error) {
	most := rule.Limit.Max
	key := session.TotalKey{Workflow: lastingSlug, Limit: rule.TotalID(), Period: rule.Limit.Period(q.Now)}
	limit := LimitReport{
		Workflow: slug, Tool: workflow.SubjectOf(rule), When: rule.When.String(),
		Max: string(amount.Add(most, "0")), Per: rule.Limit.Per, Period: key.Period, Totals: []LimitTotal{},
	}
	if rule.Limit.Sum != nil {
		limit.Sum = rule.Limit.Sum.String()
	}
	if rule.Limit.By != nil {
		limit.By, key.By = rule.Limit.By.String(), session.Storable(q.By)
	}
	read := q.Shared
	if limit.Per == workflow.PerSession {
		read = q.Own
	}
	if read == nil {
		return limit, nil
	}
	found, err := read(key, mostShown+1)
	if len(found) == 0 && (limit.By == "" || key.By != "") {
		found = []session.Total{{By: key.By, Used: "0"}}
	}
	limit.More = len(found) > mostShown
	for _, total := range found[:min(len(found), mostShown)] {
		limit.Totals = append(limit.Totals, LimitTotal{By: total.By, Used: string(total.Used), Left: string(amount.Sub(most, total.Used))})
	}
	return limit, err
}
