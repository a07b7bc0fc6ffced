package httpapi

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/tenants"
)

func (s *Server) tenantRoutes() {
	add(s, route{on: "POST /tenant-sessions", id: "grantTenant", about: "Make a token for one end user's sessions; it takes an API key with session:run on the agent",
		needs: access.ReadOrganization, status: http.StatusCreated},
		func(c *call, in tenants.NewTenantSession) (tenants.TenantSession, error) {
			return s.app.Tenants.GrantTenant(c, c.caller, in)
		})
}

// forTenants opens a route to tenant tokens. Every other route refuses them.
func (r route) forTenants() route {
	r.tenants = true
	return r
}

// admit is authorize, for a route that may be open to tenants.
func (c *call) admit(r route) (err error) {
	if r.tenants { // before any refusal, which the page must be able to read too
		c.w.Header().Set("Access-Control-Allow-Origin", "*")
		c.w.Header().Set("Access-Control-Expose-Headers", "Retry-After")
	}
	token := c.token().Key
	if !r.tenants || !access.IsTenantToken(token) {
		return c.authorize(r.needs)
	}
	c.env, err = c.server.app.Tenants.OpenForTenant(c, token, c.path("slug"), c.path("name"))
	return err
}

func (c *call) fromTenant() bool { return c.env.Agent.Caller.Tenancy.TenantID != "" }

// tenantView is nil for a caller who may read whole sessions.
func (c *call) tenantView() *tenants.View {
	if c.env == nil {
		return nil
	}
	return c.server.app.Tenants.ViewFor(c.env)
}

// answerTenant is answer for a tenant. Every other answer passes through the view, whichever route gave it.
func (c *call) answerTenant(view *tenants.View, status int, out any) error {
	switch out.(type) {
	case download, aguiStream: // Their routes have narrowed them.
		return c.answer(status, out)
	}
	if whole, ok := out.(sessions.Stream); ok {
		stream, err := view.Stream(c, c.path("id"), whole)
		if err != nil {
			return err
		}
		return c.sendEvents(stream)
	}
	if receipt, ok := out.(sessions.Receipt); ok && c.flag("wait") {
		c.releaseMemory()
		outcome, err := view.Await(c, receipt)
		if err != nil {
			return err
		}
		if outcome != nil {
			status, out = http.StatusOK, outcome
		}
	}
	shown, err := view.Show(c, out)
	if err != nil {
		return err
	}
	c.send(status, jsonType, append(value.JSON(shown), '\n'))
	return nil
}

// allowPages lets an end user's page on another site send its token. No browser sends a cookie under these terms.
func (s *Server) allowPages(r route) {
	_, path, _ := strings.Cut(r.on, " ")
	pattern := "OPTIONS " + apiPrefix + path
	if _, known := s.mux.Handler(&http.Request{Method: http.MethodOptions, URL: &url.URL{Path: apiPrefix + path}}); known == pattern {
		return
	}
	s.handle(pattern, func(c *call) error {
		c.w.Header().Set("Access-Control-Allow-Origin", "*")
		c.w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key, Last-Event-ID")
		c.w.Header().Set("Access-Control-Max-Age", "7200")
		c.w.WriteHeader(http.StatusNoContent)
		return nil
	})
}
