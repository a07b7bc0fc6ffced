package cli

import (
	"time"

	"github.com/spf13/cobra"
)

func (a *app) accountCommand() *cobra.Command {
	return family("account", "Show or change who you are", groupPeople, a.verbs(
		verb{use: "show", about: "Tell who you are, and in which organization", route: "GET /me", run: func(r *remote) error {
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
		verb{use: "rename <name>", about: "Change the name that others see", route: "PATCH /me", says: "You are {name}."},
		verb{use: "password", about: "Change your password, which it asks for", route: "PUT /me/password", says: "Changed your password.", run: func(r *remote) (err error) {
			if r.body["current"], err = r.askSecret(r.ctx, "Current password"); err == nil {
				r.body["password"], err = r.askNewPassword(r.ctx, "New password")
			}
			if err != nil {
				return err
			}
			return r.call()
		}},
	)...)
}

func (a *app) orgCommand() *cobra.Command {
	return family("org", "Create, rename or leave an organization", groupPeople, a.verbs(
		verb{use: "create <name>", about: "Create another organization, which you own", route: "POST /organizations",
			says: "Created {name}. To work in it: archmax login --org {slug}"},
		verb{use: "rename <name>", about: "Rename this organization", route: "PATCH /organization", says: "The organization {slug} is named {name}."},
		verb{use: "leave", about: "Leave this organization", route: "DELETE /me/membership",
			confirm: "Leave the organization? Your keys in it end, and only an invitation brings you back.", says: "You have left."},
	)...)
}

func (a *app) memberCommand() *cobra.Command {
	return family("member", "List, invite and remove members", groupPeople, a.verbs(
		verb{use: "list", about: "List the members", route: "GET /members", columns: "email name groups"},
		verb{use: "invite <email>", about: "Print a link that lets an address join within 7 days", route: "POST /invitations", says: "{url}",
			options: []option{{"group", "groups", aList, "The `slug` of a group to join; repeatable"}}, example: "archmax member invite colleague@example.com --group maintainer"},
		verb{use: "invitations", about: "List the open invitations", route: "GET /invitations", columns: "email groups expiresAt"},
		verb{use: "uninvite <email>", about: "Withdraw an invitation", route: "DELETE /invitations/{email}", says: "Withdrew the invitation of {email}."},
		verb{use: "remove <email>", about: "Remove a member, with their keys", route: "DELETE /members/{email}",
			confirm: "Remove {email}, and revoke their keys?", says: "Removed {email}."},
	)...)
}

func (a *app) groupCommand() *cobra.Command {
	creates := option{"create-agents", "createAgents", aSwitch, "Let its members create agents; =false takes that away"}
	return family("group", "Manage groups and their members", groupPeople, a.verbs(
		verb{use: "list", about: "List the groups", route: "GET /groups", columns: "slug name createAgents roles members"},
		verb{use: "create <name>", about: "Create a custom group; archmax agent grant gives it roles", route: "POST /groups", options: []option{creates}, says: "Created the group {slug}."},
		verb{use: "edit <group>", about: "Change a custom group", route: "PATCH /groups/{group}",
			options: []option{{"name", "name", aText, "Its new `name`"}, creates}, says: "Changed the group {slug}."},
		verb{use: "delete <group>", about: "Delete a custom group", route: "DELETE /groups/{group}", confirm: "Delete the group {group}, and its roles?", says: "Deleted the group {group}."},
		verb{use: "add <group> <email>", about: "Put a member in a group", route: "PUT /groups/{group}/members/{email}", says: "{email} is in {group}."},
		verb{use: "remove <group> <email>", about: "Take a member out of a group", route: "DELETE /groups/{group}/members/{email}", says: "{email} is not in {group}."},
	)...)
}

func (a *app) keyCommand() *cobra.Command {
	return family("key", "Make and revoke API keys", groupPeople, a.verbs(
		verb{use: "list", about: "List your keys, or as an administrator everyone's", route: "GET /api-keys", columns: "id name member createdAt expiresAt"},
		verb{use: "create <name>", about: "Print a new key that acts as you", route: "POST /api-keys", says: "{key}",
			options: []option{{"days", "", aNumber, "Let it expire after this `number` of days"}}, run: func(r *remote) error {
				if days, _ := r.cmd.Flags().GetFloat64("days"); r.cmd.Flags().Changed("days") {
					r.body["expiresAt"] = time.Now().Add(time.Duration(min(days, 36500) * 24 * float64(time.Hour)))
				}
				return r.call()
			}},
		verb{use: "revoke <id>", about: "End a key", route: "DELETE /api-keys/{id}", says: "Revoked the key {id}."},
	)...)
}

func (a *app) projectCommand() *cobra.Command {
	return family("project", "Group agents in projects", groupPeople, a.verbs(
		verb{use: "list", about: "List the projects", route: "GET /projects", columns: "slug name default"},
		verb{use: "create <name>", about: "Create a project", route: "POST /projects", says: "Created the project {slug}."},
		verb{use: "rename <project> <name>", about: "Rename a project", route: "PATCH /projects/{project}", says: "The project is now {slug}."},
		verb{use: "delete <project>", about: "Delete an empty project", route: "DELETE /projects/{project}", says: "Deleted the project {project}."},
	)...)
}

func (a *app) auditCommand() *cobra.Command {
	cmd := a.verbs(verb{use: "audit", about: "List who changed what, newest first", route: "GET /audit", columns: "at actor action target detail", newest: 50, options: []option{
		{"agent", "agent", aText, "Only changes to the agent with this `slug`"},
		{"actor", "actor", aText, "Only those by this e-mail `address`"},
		{"action", "action", aText, "Only this `action`, such as environment.publish"},
	}})[0]
	cmd.GroupID = groupPeople
	return cmd
}
