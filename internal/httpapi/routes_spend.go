package httpapi

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/insights"
	"github.com/archmax/archmax/internal/service/spend"
)

func (s *Server) spendRoutes() {
	const caps = environmentPath + "/spend-caps"
	options := []option{
		{"by", "query", "string", "day, workflow (the default), model, agent, project or tenant."},
		{"from", "query", "string", "The first day, in UTC, such as 2026-01-01."}, {"to", "query", "string", "The last day."},
	}
	query := func(c *call) insights.SpendQuery {
		return insights.SpendQuery{By: c.query("by"), From: c.query("from"), To: c.query("to")}
	}

	get(s, route{on: "GET /spend", id: "reportAllSpend", about: "Sum up the spend of the agents that you can open", needs: access.ReadOrganization, options: options},
		func(c *call) (insights.SpendReport, error) {
			return s.app.Insights.OrganizationSpend(c, c.caller, query(c))
		})
	get(s, route{on: "GET " + environmentPath + "/spend", id: "reportSpend", about: "Sum up an environment's spend", needs: access.ReadAgent, options: options},
		func(c *call) (insights.SpendReport, error) {
			return s.app.Insights.EnvironmentSpend(c, c.env, query(c))
		})
	get(s, route{on: "GET " + environmentPath + "/totals", id: "reportTotals", about: "Show how much of each limit is used", needs: access.ReadAgent, options: []option{
		{"mode", "query", "string", "production (the default) or testing."},
		{"workflow", "query", "string", "Only this workflow's limits."},
		{"session", "query", "string", "In place of those two, the limits that this session runs under, with its own totals."},
		{"by", "query", "string", "For limits that have by, only this value's total."},
	}}, func(c *call) (insights.TotalsReport, error) {
		return s.app.Insights.Totals(c, c.env, insights.TotalsQuery{Session: c.query("session"), Mode: c.query("mode"), Workflow: c.query("workflow"), By: c.query("by")})
	})
	list(s, route{on: "GET " + caps, id: "listCaps", about: "List the spend caps", needs: access.ReadAgent},
		func(c *call) (db.Page[spend.Cap], error) { return s.app.Spend.Caps(c, c.env, c.cursor) })
	add(s, route{on: "PUT " + caps + "/{workflow}", id: "setCap", about: "Cap a workflow's spend", needs: access.WriteAgent},
		func(c *call, in spend.NewCap) (spend.SavedCap, error) {
			return s.app.Spend.SetCap(c, c.env, c.path("workflow"), in)
		})
	do(s, route{on: "DELETE " + caps + "/{workflow}", id: "removeCap", about: "Remove a workflow's cap", needs: access.WriteAgent,
		options: []option{{"per", "query", "string", "With tenant, the cap for each tenant, and not the one for all sessions."}}},
		func(c *call) error { return s.app.Spend.RemoveCap(c, c.env, c.path("workflow"), c.query("per")) })
}
