package httpapi

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/service/identity/access"
)

func (s *Server) agentRoutes() {
	list(s, route{on: "GET /agents", id: "listAgents", about: "List the agents that your groups open", needs: access.ReadOrganization,
		options: []option{{"project", "query", "string", "Only those in the project with this slug."}}},
		func(c *call) (db.Page[platform.Agent], error) {
			return c.caller.Agents(c, c.query("project"), c.cursor)
		})
	add(s, route{on: "POST /agents", id: "createAgent", about: "Create an agent from a template", needs: access.CreateAgents, status: http.StatusCreated},
		func(c *call, in platform.NewAgent) (platform.Agent, error) { return c.caller.CreateAgent(c, in) })
	get(s, route{on: "GET " + agentPath, id: "getAgent", about: "Describe an agent", needs: access.ReadAgent},
		func(c *call) (platform.Agent, error) { return c.agent.View(), nil })
	add(s, route{on: "PATCH " + agentPath, id: "changeAgent", about: "Rename an agent, or move it to another project", needs: access.WriteAgent},
		func(c *call, in platform.AgentChange) (platform.Agent, error) { return c.agent.Change(c, in) })
	do(s, route{on: "DELETE " + agentPath, id: "deleteAgent", about: "Delete an agent with all its environments", needs: access.DeleteAgent},
		func(c *call) error { return c.agent.Delete(c) })

	list(s, route{on: "GET " + agentPath + "/groups", id: "listGrants", about: "List the custom groups that have a role on an agent", needs: access.ReadAgent},
		func(c *call) (db.Page[access.Grant], error) { return c.agent.Grants(c, c.cursor) })
	add(s, route{on: "PUT " + agentPath + "/groups/{group}", id: "grant", about: "Give a custom group a role on an agent", needs: access.ShareAgent},
		func(c *call, in platform.RoleChoice) (none, error) {
			return none{}, c.agent.Grant(c, c.path("group"), in)
		})
	do(s, route{on: "DELETE " + agentPath + "/groups/{group}", id: "revoke", about: "Take a group's role away", needs: access.ShareAgent},
		func(c *call) error { return c.agent.Grant(c, c.path("group"), platform.RoleChoice{}) })

	list(s, route{on: "GET " + agentPath + "/environments", id: "listEnvironments", about: "List an agent's environments", needs: access.ReadAgent},
		func(c *call) (db.Page[platform.Environment], error) { return c.agent.Environments(c, c.cursor) })
	add(s, route{on: "POST " + agentPath + "/environments", id: "createEnvironment", about: "Create an empty environment, or fork one", needs: access.WriteAgent, status: http.StatusCreated},
		func(c *call, in platform.NewEnvironment) (platform.Environment, error) {
			return c.agent.CreateEnvironment(c, in)
		})
	get(s, route{on: "GET " + environmentPath, id: "getEnvironment", about: "Describe an environment", needs: access.ReadAgent},
		func(c *call) (platform.Environment, error) { return c.env.View(c) })
	add(s, route{on: "PATCH " + environmentPath, id: "changeEnvironment", about: "Change an environment's name, branch or parent", needs: access.WriteAgent},
		func(c *call, in platform.EnvironmentChange) (platform.Environment, error) { return c.env.Change(c, in) })
	do(s, route{on: "DELETE " + environmentPath, id: "deleteEnvironment", about: "Delete an environment with its versions and Storage", needs: access.DeleteAgent},
		func(c *call) error { return c.env.Delete(c) })
}
