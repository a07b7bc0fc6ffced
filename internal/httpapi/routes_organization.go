package httpapi

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

func (s *Server) organizationRoutes() {
	const read, manage = access.ReadOrganization, access.ManageOrganization

	add(s, route{on: "POST /organizations", id: "createOrganization", about: "Create another organization, which you own", needs: access.OwnOrganization, status: http.StatusCreated},
		func(c *call, in identity.Naming) (access.Organization, error) {
			return s.app.Identity.CreateOrganization(c, c.caller, in)
		})
	add(s, route{on: "PATCH /organization", id: "renameOrganization", about: "Rename the active organization; its slug stays", needs: manage},
		func(c *call, in identity.Naming) (access.Organization, error) {
			return s.app.Identity.RenameOrganization(c, c.caller, in)
		})
	list(s, route{on: "GET /audit", id: "listAudit", about: "List every change, newest first", needs: manage, options: []option{
		{"agent", "query", "string", "A slug, or an id."}, {"actor", "query", "string", "An e-mail address."}, {"action", "query", "string", "Such as environment.publish."},
	}}, func(c *call) (db.Page[audit.Entry], error) {
		return s.app.Identity.AuditLog(c, c.caller, identity.AuditFilter{Agent: c.query("agent"), Actor: c.query("actor"), Action: c.query("action")}, c.cursor)
	})

	list(s, route{on: "GET /members", id: "listMembers", about: "List the members", needs: read},
		func(c *call) (db.Page[access.Member], error) { return s.app.Identity.Members(c, c.caller, c.cursor) })
	do(s, route{on: "DELETE /members/{member}", id: "removeMember", about: "Remove a member, by id or address, with their keys", needs: manage},
		func(c *call) error { return s.app.Identity.RemoveMember(c, c.caller, c.path("member")) })
	list(s, route{on: "GET /invitations", id: "listInvitations", about: "List the open invitations", needs: manage},
		func(c *call) (db.Page[access.Invitation], error) {
			return s.app.Identity.Invitations(c, c.caller, c.cursor)
		})
	add(s, route{on: "POST /invitations", id: "invite", about: "Make a link that lets an address join within 7 days", needs: manage, status: http.StatusCreated},
		func(c *call, in identity.NewInvitation) (access.Invitation, error) {
			invitation, err := s.app.Identity.Invite(c, c.caller, in)
			if err == nil {
				invitation.URL = c.origin() + InvitePath + invitation.Token
				s.app.Notifications.MailInvitation(c, &invitation, c.caller.Email)
			}
			return invitation, err
		})
	do(s, route{on: "DELETE /invitations/{invitation}", id: "withdrawInvitation", about: "Withdraw an invitation, by id or address", needs: manage},
		func(c *call) error { return s.app.Identity.WithdrawInvitation(c, c.caller, c.path("invitation")) })

	list(s, route{on: "GET /groups", id: "listGroups", about: "List the groups, with their members and roles", needs: read},
		func(c *call) (db.Page[identity.GroupDetail], error) {
			return s.app.Identity.Groups(c, c.caller, c.cursor)
		})
	add(s, route{on: "POST /groups", id: "createGroup", about: "Create a custom group", needs: manage, status: http.StatusCreated},
		func(c *call, in identity.NewGroup) (access.Group, error) {
			return s.app.Identity.CreateGroup(c, c.caller, in)
		})
	add(s, route{on: "PATCH /groups/{group}", id: "changeGroup", about: "Change a custom group; its slug stays", needs: manage},
		func(c *call, in identity.GroupChange) (access.Group, error) {
			return s.app.Identity.ChangeGroup(c, c.caller, c.path("group"), in)
		})
	do(s, route{on: "DELETE /groups/{group}", id: "deleteGroup", about: "Delete a custom group", needs: manage},
		func(c *call) error { return s.app.Identity.DeleteGroup(c, c.caller, c.path("group")) })
	do(s, route{on: "PUT /groups/{group}/members/{member}", id: "addToGroup", about: "Put a member in a group", needs: manage},
		func(c *call) error { return s.app.Identity.AddToGroup(c, c.caller, c.path("group"), c.path("member")) })
	do(s, route{on: "DELETE /groups/{group}/members/{member}", id: "removeFromGroup", about: "Take a member out of a group", needs: manage},
		func(c *call) error {
			return s.app.Identity.RemoveFromGroup(c, c.caller, c.path("group"), c.path("member"))
		})

	list(s, route{on: "GET /projects", id: "listProjects", about: "List the projects", needs: read},
		func(c *call) (db.Page[agents.Project], error) { return s.app.Identity.Projects(c, c.caller, c.cursor) })
	add(s, route{on: "POST /projects", id: "createProject", about: "Create a project", needs: manage, status: http.StatusCreated},
		func(c *call, in identity.Naming) (agents.Project, error) {
			return s.app.Identity.CreateProject(c, c.caller, in)
		})
	add(s, route{on: "PATCH /projects/{project}", id: "renameProject", about: "Rename a project", needs: manage},
		func(c *call, in identity.Naming) (agents.Project, error) {
			return s.app.Identity.RenameProject(c, c.caller, c.path("project"), in)
		})
	do(s, route{on: "DELETE /projects/{project}", id: "deleteProject", about: "Delete an empty project", needs: manage},
		func(c *call) error { return s.app.Identity.DeleteProject(c, c.caller, c.path("project")) })
}
