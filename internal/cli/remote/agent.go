package remote

import (
	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
)

func agentCommand(env *command.Env) *cobra.Command {
	project := option{"project", "project", textOption, "The project's `slug`"}
	return command.Parent("agent", "Create, rename, share and delete agents", command.GroupContent, buildVerbs(env,
		verb{use: "list", about: "List the agents that you can open", route: "GET /agents", options: []option{project}, columns: "slug name kind project role"},
		verb{use: "create <name>", about: "Create an agent, with a published environment named main", route: "POST /agents", options: []option{
			{"template", "template", textOption, "The template's `name`: starter (the default), helpdesk, invoices, alerts or blank"},
			{"kind", "kind", textOption, "The `kind`: agent (the default), or assistant for one without workflows"}, project,
		}, example: `archmax agent create "Billing Agent" --template invoices`, success: "Created the agent {slug}. Its repository is {server}{gitPath}"},
		verb{use: "show <agent>", about: "Describe an agent", route: "GET /agents/{agent}"},
		verb{use: "rename <agent> <name>", about: "Rename an agent, which changes its slug", route: "PATCH /agents/{agent}", success: "The agent is now {slug}."},
		verb{use: "move <agent> <project>", about: "Move an agent to another project", route: "PATCH /agents/{agent}", success: "{slug} is in the project {project}."},
		verb{use: "delete <agent>", about: "Delete an agent and all that it holds", route: "DELETE /agents/{agent}",
			confirm: "Delete {agent}, with every environment, version and file, for good?", success: "Deleted the agent {agent}."},
		verb{use: "grants <agent>", about: "List the custom groups that have a role on an agent", route: "GET /agents/{agent}/groups", columns: "group role"},
		verb{use: "grant <agent> <group> <role>", about: "Give a custom group the role viewer, operator, maintainer or administrator",
			route: "PUT /agents/{agent}/groups/{group}", success: "{group} has the role {role} on {agent}."},
		verb{use: "revoke <agent> <group>", about: "Take a group's role away", route: "DELETE /agents/{agent}/groups/{group}", success: "{group} has no role on {agent}."},
	)...)
}
