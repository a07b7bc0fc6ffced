package httpapi

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/identity/access"
)

const (
	// OrganizationHeader names, by id or slug, the organization that a request is meant for.
	OrganizationHeader = "Archmax-Organization"
	// organizationPrefix does so in a URL, for a link or a picture, which can send no header.
	organizationPrefix = apiPrefix + "/in/"
)

var errOrganizationUnnamed = problem.Conflict("organization.unnamed",
	"The request does not say which organization it is for, so nothing was changed. Reload the page, or send the header %s.", OrganizationHeader)

// withOrganizationInHeader turns /api/v1/in/acme/agents into /api/v1/agents with the header.
func withOrganizationInHeader(r *http.Request) *http.Request {
	rest, named := strings.CutPrefix(r.URL.EscapedPath(), organizationPrefix)
	if !named {
		return r
	}
	organization, rest, _ := strings.Cut(rest, "/")
	r = r.Clone(r.Context())
	r.URL.RawPath = apiPrefix + "/" + rest
	r.URL.Path, _ = url.PathUnescape(r.URL.RawPath) // it is a part of a path that was parsed
	r.Header.Set(OrganizationHeader, organization)
	return r
}

// requireNamedOrganization refuses a change that would have to guess its organization. All of a
// browser's windows share one sign-in, so its active organization may not be the one that the page shows.
func (c *call) requireNamedOrganization(needs access.Permission) error {
	reads := c.r.Method == http.MethodGet || c.r.Method == http.MethodHead
	fromPage := c.r.Header.Get("Origin") != "" // which a browser sends with every change
	if c.caller.OrganizationIsGuessed(fromPage) && !reads && needs != access.SignedIn {
		return errOrganizationUnnamed
	}
	return nil
}
