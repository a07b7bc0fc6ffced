package httpapi

import (
	"net/http"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
)

const loginCookie = "archmax_login"

// confirmation is an option of each route that can replace what production relies on.
var confirmation = option{"confirm", "query", "boolean", "Go ahead although it changes what production uses. Without it, such a change is refused with change.unconfirmed and what it would do."}

func (c *call) token() (token identity.Token) {
	if scheme, key, _ := strings.Cut(c.r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token.Key = key
	} else if cookie, err := c.r.Cookie(loginCookie); err == nil {
		token.Login = cookie.Value
	}
	return token
}

// authorize opens the agent in the path, if there is one, for the permission.
func (c *call) authorize(needs access.Permission) error {
	token := c.token()
	token.Organization = c.r.Header.Get(OrganizationHeader)
	// A browser attaches a cookie to another site's request, but never a key.
	if token.Key == "" && c.server.sameSite.Check(c.r) != nil {
		return problem.New(http.StatusForbidden, "access.cross_site", "A page of another site cannot use this server's sign-in. Send an API key, or start the server with the right --public-url.")
	}
	if access.IsTenantToken(token.Key) {
		return identity.ErrTenant
	}
	if needs == access.Public {
		return nil
	}
	return c.enter(token, c.path("slug"), needs)
}

func (c *call) enter(token identity.Token, agent string, needs access.Permission) (err error) {
	if c.caller, err = c.server.app.Identity.Authenticate(c, token); err != nil {
		return err
	}
	if err := c.requireNamedOrganization(needs); err != nil {
		return err
	}
	c.caller.Confirmed = c.flag(confirmation.name)
	if agent == "" {
		return c.caller.Require(needs)
	}
	if c.agent, err = c.server.app.Identity.OpenAgent(c, c.caller, agent, needs); err == nil {
		c.env = content.RefTo(c.agent, c.path("name"))
	}
	return err
}

// visitor is who is signed in on a public route, or nil.
func (c *call) visitor() *identity.Caller {
	caller, _ := c.server.app.Identity.Authenticate(c, c.token())
	return caller
}

// setCookie deletes one that has no value.
func (c *call) setCookie(name, value string, lifetime time.Duration) {
	if value == "" {
		lifetime = -time.Second
	}
	http.SetCookie(c.w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(c.origin(), "https:"),
	})
}

func (c *call) signIn(login identity.Login, err error) (identity.Account, error) {
	if err == nil {
		c.setCookie(loginCookie, login.Token, access.LoginLifetime)
	}
	return login.Account, err
}
