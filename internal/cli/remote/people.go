package remote

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/term"
)

func accountCommand(env *command.Env) *cobra.Command {
	return command.Parent("account", "Show or change who you are", command.GroupPeople, buildVerbs(env,
		verb{use: "show", about: "Tell who you are, and in which organization", route: "GET /me", run: func(r *runner) error {
			var account map[string]any
			if err := r.send(&account); err != nil || r.asJSON(account) {
				return err
			}
			organization, _ := account["organization"].(map[string]any)
			r.show(map[string]any{
				"server": r.client.Server, "organization": organization["slug"], "email": account["email"], "name": account["name"], "permissions": account["permissions"],
			})
			return nil
		}},
		verb{use: "rename <name>", about: "Change the name that others see", route: "PATCH /me", success: "You are {name}."},
		verb{use: "password", about: "Change your password, which it asks for", route: "PUT /me/password", success: "Changed your password.", run: func(r *runner) (err error) {
			if r.body["current"], err = r.AskSecret(r.ctx, "Current password"); err == nil {
				r.body["password"], err = r.AskNewPassword(r.ctx, "New password")
			}
			if err != nil {
				return err
			}
			return r.call()
		}},
	)...)
}

func orgCommand(env *command.Env) *cobra.Command {
	return command.Parent("org", "Create, rename or leave an organization", command.GroupPeople, buildVerbs(env,
		verb{use: "create <name>", about: "Create another organization, which you own", route: "POST /organizations",
			success: "Created {name}. To work in it: archmax login --org {slug}"},
		verb{use: "rename <name>", about: "Rename this organization", route: "PATCH /organization", success: "The organization {slug} is named {name}."},
		verb{use: "leave", about: "Leave this organization", route: "DELETE /me/membership",
			confirm: "Leave the organization? Your keys in it end, and only an invitation brings you back.", success: "You have left."},
	)...)
}

func memberCommand(env *command.Env) *cobra.Command {
	return command.Parent("member", "List, invite and remove members", command.GroupPeople, buildVerbs(env,
		verb{use: "list", about: "List the members", route: "GET /members", columns: "email name groups"},
		verb{use: "invite <email>", about: "Print a link that lets an address join within 7 days, and mail it if the server can", route: "POST /invitations", success: "{url}", run: invite,
			options: []option{{"group", "groups", listOption, "The `slug` of a group to join; repeatable"}}, example: "archmax member invite colleague@example.com --group maintainer"},
		verb{use: "invitations", about: "List the open invitations", route: "GET /invitations", columns: "email groups expiresAt"},
		verb{use: "uninvite <email>", about: "Withdraw an invitation", route: "DELETE /invitations/{email}", success: "Withdrew the invitation of {email}."},
		verb{use: "remove <email>", about: "Remove a member, with their keys", route: "DELETE /members/{email}",
			confirm: "Remove {email}, and revoke their keys?", success: "Removed {email}."},
	)...)
}

func groupCommand(env *command.Env) *cobra.Command {
	creates := option{"create-agents", "createAgents", switchOption, "Let its members create agents; =false takes that away"}
	return command.Parent("group", "Manage groups and their members", command.GroupPeople, buildVerbs(env,
		verb{use: "list", about: "List the groups", route: "GET /groups", columns: "slug name createAgents roles members"},
		verb{use: "create <name>", about: "Create a custom group; archmax agent grant gives it roles", route: "POST /groups", options: []option{creates}, success: "Created the group {slug}."},
		verb{use: "edit <group>", about: "Change a custom group", route: "PATCH /groups/{group}",
			options: []option{{"name", "name", textOption, "Its new `name`"}, creates}, success: "Changed the group {slug}."},
		verb{use: "delete <group>", about: "Delete a custom group", route: "DELETE /groups/{group}", confirm: "Delete the group {group}, and its roles?", success: "Deleted the group {group}."},
		verb{use: "add <group> <email>", about: "Put a member in a group", route: "PUT /groups/{group}/members/{email}", success: "{email} is in {group}."},
		verb{use: "remove <group> <email>", about: "Take a member out of a group", route: "DELETE /groups/{group}/members/{email}", success: "{email} is not in {group}."},
	)...)
}

func keyCommand(env *command.Env) *cobra.Command {
	return command.Parent("key", "Make and revoke API keys", command.GroupPeople, buildVerbs(env,
		verb{use: "list", about: "List your keys, or as an administrator everyone's", route: "GET /api-keys", columns: "id name member createdAt expiresAt"},
		verb{use: "create <name>", about: "Print a new key that acts as you", route: "POST /api-keys", success: "{key}",
			options: []option{{"days", "", numberOption, "Let it expire after this `number` of days"}}, run: func(r *runner) error {
				if days, _ := r.cmd.Flags().GetFloat64("days"); r.cmd.Flags().Changed("days") {
					r.body["expiresAt"] = time.Now().Add(time.Duration(min(days, 36500) * 24 * float64(time.Hour)))
				}
				return r.call()
			}},
		verb{use: "revoke <id>", about: "End a key", route: "DELETE /api-keys/{id}", success: "Revoked the key {id}."},
	)...)
}

func projectCommand(env *command.Env) *cobra.Command {
	return command.Parent("project", "Group agents in projects", command.GroupPeople, buildVerbs(env,
		verb{use: "list", about: "List the projects", route: "GET /projects", columns: "slug name default"},
		verb{use: "create <name>", about: "Create a project", route: "POST /projects", success: "Created the project {slug}."},
		verb{use: "rename <project> <name>", about: "Rename a project", route: "PATCH /projects/{project}", success: "The project is now {slug}."},
		verb{use: "delete <project>", about: "Delete an empty project", route: "DELETE /projects/{project}", success: "Deleted the project {project}."},
	)...)
}

func auditCommand(env *command.Env) *cobra.Command {
	cmd := buildVerbs(env, verb{use: "audit", about: "List who changed what, newest first", route: "GET /audit", columns: "at actor action target detail", limit: 50, options: []option{
		{"agent", "agent", textOption, "Only changes to the agent with this `slug`"},
		{"actor", "actor", textOption, "Only those by this e-mail `address`"},
		{"action", "action", textOption, "Only this `action`, such as environment.publish"},
	}})[0]
	cmd.GroupID = command.GroupPeople
	return cmd
}

// invite keeps standard output for the link.
func invite(r *runner) error {
	var answer map[string]any
	if err := r.send(&answer); err != nil {
		return err
	}
	r.show(answer)
	if why := cell(answer, "mailError"); why != "" {
		r.Warn(why + " Send the link yourself.")
	} else if answer["mailed"] == true {
		r.Err.Line(term.Dim("The link was mailed to " + cell(answer, "email") + "."))
	}
	return nil
}
