package insights

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/spend"
)

// A SpendQuery chooses the days, in UTC and both included, and what to group by. By default that is all time, by workflow.
type SpendQuery struct{ By, From, To string }

// A SpendReport sums up the settled calls.
type SpendReport struct {
	TotalUSD spend.Money `json:"totalUsd"`
	Items    []SpendItem `json:"items" nullable:"false"`
}

// A SpendItem is the calls that share a Key.
type SpendItem struct {
	Key string `json:"key" doc:"The day, workflow, model, agent, project or tenant. What no tenant has spent has an empty key."`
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
	if badFrom != nil || badTo != nil || !slices.Contains([]string{"day", "workflow", "model", "agent", "project", "tenant"}, q.By) {
		return nil, problem.Invalid("input.invalid", "by is day, workflow, model, agent, project or tenant, and from and to are days such as 2026-01-31.")
	}
	return &tally{q, map[string]spend.Total{}}, nil
}

func (t *tally) add(tx *db.Tx, agent agents.Agent, environmentID string) error {
	lines, err := spend.Lines(tx, environmentID, t.From, t.To)
	for _, line := range lines {
		t.addLine(line, agent.Slug, agent.Project)
	}
	if err != nil || t.By != "tenant" {
		return err
	}
	ofTenants, err := spend.TenantLines(tx, environmentID, t.From, t.To)
	for _, line := range ofTenants {
		t.addTo(line.Tenant, line.Total)
		t.addTo("", line.Negated())
	}
	return err
}

// addPast adds what deleted environments have spent. Only administrators see that of an agent which is gone too.
func (t *tally) addPast(tx *db.Tx, caller *identity.Caller, visible map[string]agents.Agent) error {
	lines, err := spend.PastLines(tx, caller.Organization.ID, t.From, t.To)
	for _, line := range lines {
		if agent, found := visible[line.AgentID]; found || caller.Standing.Rank.Grants(access.ManageOrganization) {
			t.addLine(spend.Line{Day: line.Day, Workflow: line.Workflow, Model: line.Model, Total: line.Total}, cmp.Or(agent.Slug, line.Agent), cmp.Or(agent.Project, line.Project))
		}
	}
	return err
}

// addKits adds what kits have spent outside sessions. A kit stands in for the agent and the workflow, as "kit <slug>".
func (t *tally) addKits(tx *db.Tx, organizationID string) error {
	lines, err := spend.KitLines(tx, organizationID, t.From, t.To)
	for _, line := range lines {
		name := "kit " + line.Kit
		t.addLine(spend.Line{Day: line.Day, Workflow: name, Model: line.Model, Total: line.Total}, name, line.Project)
	}
	return err
}

func (t *tally) addLine(line spend.Line, agent, project string) {
	t.addTo(map[string]string{"day": line.Day, "workflow": line.Workflow, "model": line.Model, "agent": agent, "project": project}[t.By], line.Total)
}

func (t *tally) addTo(key string, more spend.Total) {
	total := t.totals[key]
	total.Add(more)
	if t.totals[key] = total; total == (spend.Total{}) {
		delete(t.totals, key)
	}
}

func (t *tally) report() SpendReport {
	r := SpendReport{Items: []SpendItem{}}
	for _, key := range slices.Sorted(maps.Keys(t.totals)) {
		r.Items, r.TotalUSD = append(r.Items, SpendItem{key, t.totals[key]}), r.TotalUSD+t.totals[key].Cost
	}
	return r
}

// EnvironmentSpend reports what one environment's model calls have cost.
func (s *Service) EnvironmentSpend(ctx context.Context, ref *content.EnvironmentRef, q SpendQuery) (SpendReport, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (SpendReport, error) {
		t, err := newTally(q)
		if err != nil {
			return SpendReport{}, err
		}
		err = t.add(env.Tx, env.Agent, env.ID)
		return t.report(), err
	})
}

// OrganizationSpend reports what the model calls have cost in every agent and kit that the caller can open.
func (s *Service) OrganizationSpend(ctx context.Context, caller *identity.Caller, q SpendQuery) (SpendReport, error) {
	t, err := newTally(q)
	if err != nil {
		return SpendReport{}, err
	}
	err = s.DB.Read(ctx, func(tx *db.Tx) error {
		visible, err := caller.VisibleAgents(tx)
		if err != nil {
			return err
		}
		byID := map[string]agents.Agent{}
		for _, agent := range visible {
			byID[agent.ID] = agent.Agent
			family, err := agent.Environments(tx)
			if err != nil {
				return err
			}
			for _, e := range family {
				if err := t.add(tx, agent.Agent, e.ID); err != nil {
					return err
				}
			}
		}
		if err := t.addPast(tx, caller, byID); err != nil {
			return err
		}
		if !caller.Standing.Rank.Grants(access.ManageKits) {
			return nil
		}
		return t.addKits(tx, caller.Organization.ID)
	})
	return t.report(), err
}
