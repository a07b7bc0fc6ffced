package httpapi

import (
	"net/http"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
)

// A Welcome is what a client needs before anyone signs in.
type Welcome struct {
	Version    string `json:"version"`
	NeedsSetup bool   `json:"needsSetup"`
	OIDC       string `json:"oidc,omitempty" doc:"Where a browser begins single sign-on, if there is any."`
}

func (s *Server) accountRoutes() {
	get(s, route{on: "GET /server", id: "getServer", about: "Tell how to sign in", needs: access.Public},
		func(c *call) (w Welcome, err error) {
			if w.Version = s.Version; s.OIDC.Issuer != "" {
				w.OIDC = oidcPath
			}
			w.NeedsSetup, err = s.app.Identity.NeedsSetup(c)
			return w, err
		})
	add(s, route{on: "POST /auth/setup", id: "setUp", about: "Create the first organization and its owner, and sign in", needs: access.Public, status: http.StatusCreated},
		func(c *call, in identity.Setup) (identity.Account, error) {
			return c.signIn(s.app.Identity.SetUp(c, in))
		})
	add(s, route{on: "POST /auth/login", id: "signIn", about: "Sign in by password, for a cookie", needs: access.Public},
		func(c *call, in identity.SignIn) (identity.Account, error) {
			return c.signIn(s.app.Identity.SignIn(c, in, c.address()))
		})
	add(s, route{on: "POST /auth/invitation", id: "readInvitation", about: "Tell what an invitation's link is for", needs: access.Public},
		func(c *call, in identity.InvitationToken) (access.Invitation, error) {
			return s.app.Identity.Invitation(c, in)
		})
	add(s, route{on: "POST /auth/accept", id: "acceptInvitation", about: "Join an organization, and sign in", needs: access.Public},
		func(c *call, in identity.Acceptance) (identity.Account, error) {
			return c.signIn(s.app.Identity.AcceptInvitation(c, in, c.visitor(), c.address()))
		})
	do(s, route{on: "POST /auth/logout", id: "signOut", about: "End the cookie's sign-in", needs: access.SignedIn},
		func(c *call) error {
			c.setCookie(loginCookie, "", 0)
			return s.app.Identity.SignOut(c, c.caller)
		})

	get(s, route{on: "GET /me", id: "getAccount", about: "Tell who is calling", needs: access.SignedIn},
		func(c *call) (identity.Account, error) { return s.app.Identity.Account(c, c.caller) })
	add(s, route{on: "PATCH /me", id: "changeAccount", about: "Change your name, or your active organization", needs: access.SignedIn},
		func(c *call, in identity.AccountChange) (identity.Account, error) {
			return s.app.Identity.ChangeAccount(c, c.caller, in)
		})
	add(s, route{on: "PUT /me/password", id: "changePassword", about: "Change your password, and end your other sign-ins", needs: access.SignedIn},
		func(c *call, in identity.PasswordChange) (none, error) {
			return none{}, s.app.Identity.ChangePassword(c, c.caller, in, c.address())
		})
	do(s, route{on: "DELETE /me/membership", id: "leaveOrganization", about: "Leave the active organization", needs: access.ReadOrganization},
		func(c *call) error { return s.app.Identity.Leave(c, c.caller) })

	list(s, route{on: "GET /api-keys", id: "listKeys", about: "List your API keys, or with organization:manage everyone's", needs: access.ReadOrganization},
		func(c *call) (db.Page[access.APIKey], error) { return s.app.Identity.Keys(c, c.caller, c.cursor) })
	add(s, route{on: "POST /api-keys", id: "createKey", about: "Make an API key that acts as you", needs: access.ReadOrganization, status: http.StatusCreated},
		func(c *call, in identity.NewKey) (access.APIKey, error) {
			return s.app.Identity.CreateKey(c, c.caller, in)
		})
	do(s, route{on: "DELETE /api-keys/{key}", id: "revokeKey", about: "Revoke a listed key by its id", needs: access.ReadOrganization},
		func(c *call) error { return s.app.Identity.RevokeKey(c, c.caller, c.path("key")) })
}
