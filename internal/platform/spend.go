package platform

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/spend"
)

// Caps lists the environment's.
func (e *EnvironmentScope) Caps(ctx context.Context, at db.Cursor) (db.Page[spend.Cap], error) {
	all, err := reading(ctx, e, func(s *site) ([]spend.Cap, error) { return spend.Caps(s.tx, s.ID) })
	return db.PageIn(at, all, func(c spend.Cap) string { return c.Workflow }), err
}

// A NewCap is for one workflow.
type NewCap struct {
	Period string  `json:"period" enum:"day,month,session" doc:"In UTC."`
	USD    float64 `json:"usd" minimum:"0" maximum:"100000000"`
}

// A SavedCap says if it cannot be enforced.
type SavedCap struct {
	spend.Cap
	Warnings []Notice `json:"warnings" nullable:"false"`
}

// SetCap has the sessions that the old one held try again.
func (e *EnvironmentScope) SetCap(ctx context.Context, workflow string, in NewCap) (SavedCap, error) {
	saved := SavedCap{Cap: spend.Cap{Workflow: workflow, Period: in.Period, Amount: spend.USD(in.USD)}}
	if err := names.CheckSlug("workflow", workflow); err != nil {
		return saved, err
	}
	return writing(ctx, e, func(s *site) (SavedCap, error) {
		profile, err := s.profile()
		saved.Warnings = profile.Warnings
		if _, missing := s.workflowAt(git.Hash{}, workflow); problem.Missing(missing) {
			saved.Warnings = append(saved.Warnings, Notice{"workflow.not_found", "The draft has no workflow " + workflow + "."})
		}
		return saved, cmp.Or(err, saved.Set(s.tx, s.ID), sessions.WakeDeferred(s.tx, s.ID, workflow),
			s.record("cap.set", workflow+" $"+strconv.FormatFloat(in.USD, 'f', -1, 64)+" a "+in.Period))
	})
}

// RemoveCap lets the sessions that it held go on.
func (e *EnvironmentScope) RemoveCap(ctx context.Context, workflow string) error {
	return e.write(ctx, func(s *site) error {
		return cmp.Or(spend.RemoveCap(s.tx, s.ID, workflow), sessions.WakeDeferred(s.tx, s.ID, workflow), s.record("cap.remove", workflow))
	})
}

// A SpendQuery has days in UTC, both included. Empty, it means all time, by workflow.
type SpendQuery struct{ By, From, To string }

// A SpendReport sums up the settled calls.
type SpendReport struct {
	TotalUSD spend.Money `json:"totalUsd"`
	Items    []SpendItem `json:"items" nullable:"false"`
}

// A SpendItem is the calls that share a Key.
type SpendItem struct {
	Key string `json:"key" doc:"The day, workflow, model, agent or project."`
	spend.Total
}

type tally struct {
	SpendQuery
	totals map[string]spend.Total
}

func newTally(q SpendQuery) (*tally, error) {
	q = SpendQuery{cmp.Or(q.By, "workflow"), cmp.Or(q.From, "0001-01-01"), cmp.Or(q.To, "9999-12-31")}
	_, badFrom := time.Parse(time.DateOnly, q.From)
	_, badTo := time.Parse(time.DateOnly, q.To)
	if badFrom != nil || badTo != nil || !slices.Contains([]string{"day", "workflow", "model", "agent", "project"}, q.By) {
		return nil, problem.Invalid("input.invalid", "by is day, workflow, model, agent or project, and from and to are days such as 2026-01-31.")
	}
	return &tally{q, map[string]spend.Total{}}, nil
}

func (t *tally) add(tx *db.Tx, agent agents.Agent, environmentID string) error {
	lines, err := spend.Lines(tx, environmentID, t.From, t.To)
	for _, line := range lines {
		key := map[string]string{"day": line.Day, "workflow": line.Workflow, "model": line.Model, "agent": agent.Slug, "project": agent.Project}[t.By]
		total := t.totals[key]
		total.Add(line.Total)
		t.totals[key] = total
	}
	return err
}

func (t *tally) report() SpendReport {
	r := SpendReport{Items: []SpendItem{}}
	for _, key := range slices.Sorted(maps.Keys(t.totals)) {
		r.Items, r.TotalUSD = append(r.Items, SpendItem{key, t.totals[key]}), r.TotalUSD+t.totals[key].Cost
	}
	return r
}

// Spend reports the environment's.
func (e *EnvironmentScope) Spend(ctx context.Context, q SpendQuery) (SpendReport, error) {
	return reading(ctx, e, func(s *site) (SpendReport, error) {
		t, err := newTally(q)
		if err != nil {
			return SpendReport{}, err
		}
		err = t.add(s.tx, s.agent, s.ID)
		return t.report(), err
	})
}

// Spend reports that of every agent that the caller can open.
func (c *Caller) Spend(ctx context.Context, q SpendQuery) (SpendReport, error) {
	t, err := newTally(q)
	if err != nil {
		return SpendReport{}, err
	}
	err = c.p.db.Read(ctx, func(tx *db.Tx) error {
		visible, err := c.agents(tx)
		for i := 0; i < len(visible) && err == nil; i++ {
			var family agents.Family
			family, err = visible[i].Environments(tx)
			for _, e := range family {
				err = cmp.Or(err, t.add(tx, visible[i].Agent, e.ID))
			}
		}
		return err
	})
	return t.report(), err
}
