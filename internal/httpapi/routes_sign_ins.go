package httpapi

import (
	"net/http"
	"net/url"

	"github.com/archmax/archmax/internal/runtime/oauth"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/grants"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/kits"
)

// signInRoutes sign connections and kits' servers in with their OAuth providers.
func (s *Server) signInRoutes() {
	const ofConnection, ofServer = environmentPath + "/connections/{connection}/sign-in", kitPath + "/servers/{server}/sign-in"
	confirmed := []option{confirmation}

	add(s, route{on: "POST " + ofConnection, id: "signInConnection", about: "Begin to sign a connection in with its OAuth provider", needs: access.WriteAgent, options: confirmed},
		func(c *call, _ none) (grants.SignInPage, error) {
			return s.app.Connections.BeginSignIn(c, c.env, c.path("connection"), c.origin())
		})
	do(s, route{on: "DELETE " + ofConnection, id: "signOutConnection", about: "Delete a connection's OAuth tokens", needs: access.WriteAgent, options: confirmed},
		func(c *call) error { return s.app.Content.SignOut(c, c.env, c.path("connection")) })
	add(s, route{on: "POST " + ofServer, id: "signInKitServer", about: "Begin to sign a kit's server in with its OAuth provider", needs: access.ManageKits, options: confirmed},
		func(c *call, _ none) (grants.SignInPage, error) {
			return s.app.Kits.BeginSignIn(c, c.kit(), c.path("server"), c.origin())
		})
	do(s, route{on: "DELETE " + ofServer, id: "signOutKitServer", about: "Delete the OAuth tokens of a kit's server", needs: access.ManageKits, options: confirmed},
		func(c *call) error { return s.app.Kits.SignOut(c, c.kit(), c.path("server")) })

	s.page("GET "+oauth.CallbackPath, func(c *call) error {
		attempt, err := s.app.Content.Grants().Take(c, c.visitor(), c.query("state"))
		if err != nil {
			return err
		}
		next, err := c.finishSignIn(attempt)
		if err == nil {
			http.Redirect(c.w, c.r, next, http.StatusSeeOther)
		}
		return err
	})
}

// finishSignIn checks the member's permission again, and gives the app's page that shows the result.
func (c *call) finishSignIn(attempt grants.Attempt) (page string, _ error) {
	token, app := c.token(), c.server.app
	token.Organization = attempt.OrganizationID
	if attempt.Kit != "" {
		if err := c.enter(token, "", access.ManageKits); err != nil {
			return "", err
		}
		return "/kits/" + url.PathEscape(attempt.Kit), app.Kits.FinishSignIn(c, kits.RefTo(c.caller, attempt.Kit), attempt, c.r.URL.Query())
	}
	if err := c.enter(token, attempt.Agent, access.WriteAgent); err != nil {
		return "", err
	}
	page = "/agents/" + url.PathEscape(attempt.Agent) + "/" + url.PathEscape(attempt.Environment) + "/environment/connections"
	return page, app.Connections.FinishSignIn(c, content.RefTo(c.agent, attempt.Environment), attempt, c.r.URL.Query())
}
