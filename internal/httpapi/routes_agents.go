package httpapi

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/environments"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
)

func (s *Server) agentRoutes() {
	list(s, route{on: "GET /agents", id: "listAgents", about: "List the agents that your groups open", needs: access.ReadOrganization,
		options: []option{{"project", "query", "string", "Only those in the project with this slug."}}},
		func(c *call) (db.Page[identity.Agent], error) {
			return s.app.Identity.Agents(c, c.caller, c.query("project"), c.cursor)
		})
	add(s, route{on: "POST /agents", id: "createAgent", about: "Create an agent from a template", needs: access.CreateAgents, status: http.StatusCreated},
		func(c *call, in environments.NewAgent) (identity.Agent, error) {
			return s.app.Environments.CreateAgent(c, c.caller, in)
		})
	get(s, route{on: "GET " + agentPath, id: "getAgent", about: "Describe an agent", needs: access.ReadAgent},
		func(c *call) (identity.Agent, error) { return c.agent.View(), nil })
	add(s, route{on: "PATCH " + agentPath, id: "changeAgent", about: "Rename an agent, or move it to another project", needs: access.WriteAgent},
		func(c *call, in environments.AgentChange) (identity.Agent, error) {
			return s.app.Environments.ChangeAgent(c, c.agent, in)
		})
	do(s, route{on: "DELETE " + agentPath, id: "deleteAgent", about: "Delete an agent with all its environments", needs: access.DeleteAgent},
		func(c *call) error { return s.app.Environments.DeleteAgent(c, c.agent) })

	list(s, route{on: "GET " + agentPath + "/groups", id: "listGrants", about: "List the custom groups that have a role on an agent", needs: access.ReadAgent},
		func(c *call) (db.Page[access.Grant], error) { return s.app.Identity.Grants(c, c.agent, c.cursor) })
	add(s, route{on: "PUT " + agentPath + "/groups/{group}", id: "grant", about: "Give a custom group a role on an agent", needs: access.ShareAgent},
		func(c *call, in identity.RoleChoice) (none, error) {
			return none{}, s.app.Identity.Grant(c, c.agent, c.path("group"), in)
		})
	do(s, route{on: "DELETE " + agentPath + "/groups/{group}", id: "revoke", about: "Take a group's role away", needs: access.ShareAgent},
		func(c *call) error { return s.app.Identity.Grant(c, c.agent, c.path("group"), identity.RoleChoice{}) })

	list(s, route{on: "GET " + agentPath + "/environments", id: "listEnvironments", about: "List an agent's environments", needs: access.ReadAgent},
		func(c *call) (db.Page[environments.Environment], error) {
			return s.app.Environments.Environments(c, c.agent, c.cursor)
		})
	add(s, route{on: "POST " + agentPath + "/environments", id: "createEnvironment", about: "Create an empty environment, or fork one", needs: access.WriteAgent, status: http.StatusCreated},
		func(c *call, in environments.NewEnvironment) (environments.Environment, error) {
			return s.app.Environments.CreateEnvironment(c, c.agent, in)
		})
	get(s, route{on: "GET " + environmentPath, id: "getEnvironment", about: "Describe an environment", needs: access.ReadAgent},
		func(c *call) (environments.Environment, error) { return s.app.Environments.Environment(c, c.env) })
	add(s, route{on: "PATCH " + environmentPath, id: "changeEnvironment", about: "Change an environment's name, branch or parent", needs: access.WriteAgent},
		func(c *call, in environments.EnvironmentChange) (environments.Environment, error) {
			return s.app.Environments.ChangeEnvironment(c, c.env, in)
		})
	do(s, route{on: "DELETE " + environmentPath, id: "deleteEnvironment", about: "Delete an environment with its versions and Storage", needs: access.DeleteAgent},
		func(c *call) error { return s.app.Environments.DeleteEnvironment(c, c.env) })
}
