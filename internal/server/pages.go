package server

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"html/template"
	"net/http"
	"sync"

	"github.com/archmax/archmax/internal/platform"
	"github.com/archmax/archmax/internal/platform/access"
	"github.com/archmax/archmax/internal/platform/problem"
)

// The links that people are sent. A token follows each.
const (
	SetupPath  = "/setup/"
	InvitePath = "/invite/"
)

const maxFormBytes = 16 << 10

//go:embed page.html
var pageSource string

var pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pageSource)) })

// A page is a form that takes someone from a link to an API key.
type page struct {
	Title, Error, Text, Commands, Button string
	Fields                               []field
	SingleSignOn                         bool
}

type field struct{ Label, Name, Type, Complete, Value string }

// page shows a problem on the page that work gives with it. Without either, work has answered.
func (s *Server) page(pattern string, work func(*call) (*page, error)) {
	s.handle(pattern, func(c *call) error {
		if err := c.authorize(access.Public); err != nil {
			return err
		}
		c.r.Body = http.MaxBytesReader(c.w, c.r.Body, maxFormBytes)
		p, err := work(c)
		status := http.StatusOK
		if refusal, ok := errors.AsType[*problem.Problem](err); ok {
			p = cmp.Or(p, &page{Title: "That did not work"})
			p.Error, status = refusal.Detail, refusal.Status
		} else if err != nil || p == nil {
			return err
		}
		var html bytes.Buffer
		if err := pageTemplate().Execute(&html, p); err != nil {
			return err
		}
		c.w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
		c.send(status, "text/html; charset=utf-8", html.Bytes())
		return nil
	})
}

func (c *call) redirect(to string) (*page, error) {
	http.Redirect(c.w, c.r, to, http.StatusSeeOther)
	return nil, nil
}

func (c *call) field(label, name, kind, complete string) field {
	if kind == "password" {
		return field{label, name, kind, complete, ""}
	}
	return field{label, name, kind, complete, c.r.PostFormValue(name)}
}

// submit shows a form until its action signs someone in.
func (c *call) submit(form *page, action func(value func(string) string) (platform.Login, error)) (*page, error) {
	if c.r.Method != http.MethodPost {
		return form, nil
	}
	if _, err := c.signIn(action(c.r.PostFormValue)); err != nil {
		return form, err
	}
	return c.redirect("/")
}

func (s *Server) pageRoutes() {
	for _, method := range []string{"GET ", "POST "} {
		s.page(method+"/{$}", s.homePage)
		s.page(method+SetupPath+"{token}", s.setupPage)
		s.page(method+InvitePath+"{token}", s.invitePage)
	}
}

func (s *Server) setupPage(c *call) (*page, error) {
	return c.submit(&page{Title: "Set up archmax", Button: "Create the organization", Fields: []field{
		c.field("Organization", "organization", "text", "organization"), c.field("Your name", "name", "text", "name"),
		c.field("E-mail address", "email", "email", "username"), c.field("New password", "password", "password", "new-password"),
	}}, func(value func(string) string) (platform.Login, error) {
		owner := platform.SignIn{Email: value("email"), Password: value("password")}
		return s.platform.SetUp(c, platform.Setup{Token: c.path("token"), Organization: value("organization"), Name: value("name"), SignIn: owner})
	})
}

func (s *Server) invitePage(c *call) (*page, error) {
	token := platform.InvitationToken{Token: c.path("token")}
	invitation, err := s.platform.Invitation(c, token)
	if err != nil {
		return nil, err
	}
	form := &page{Title: "Join " + invitation.Organization, Text: "This invitation is for " + invitation.Email + ".", Button: "Join", SingleSignOn: s.OIDC.Issuer != ""}
	visitor := c.visitor()
	if visitor == nil || visitor.Email != invitation.Email {
		form.Fields = []field{c.field("Your name", "name", "text", "name"), c.field("Password: a new one, or your account's", "password", "password", "new-password")}
	}
	return c.submit(form, func(value func(string) string) (platform.Login, error) {
		return s.platform.Accept(c, platform.Acceptance{InvitationToken: token, Name: value("name"), Password: value("password")}, visitor, c.address())
	})
}

func (s *Server) homePage(c *call) (*page, error) {
	if visitor := c.visitor(); visitor != nil {
		return c.keyPage(visitor)
	}
	if empty, err := s.platform.NeedsSetup(c); err != nil || empty {
		return &page{Title: "archmax", Text: "This server is not set up yet. Open the link that it printed when it started."}, err
	}
	return c.submit(&page{Title: "Sign in to archmax", Button: "Sign in", SingleSignOn: s.OIDC.Issuer != "", Fields: []field{
		c.field("E-mail address", "email", "email", "username"), c.field("Password", "password", "password", "current-password"),
	}}, func(value func(string) string) (platform.Login, error) {
		return s.platform.SignIn(c, platform.SignIn{Email: value("email"), Password: value("password")}, c.address())
	})
}

func (c *call) keyPage(visitor *platform.Caller) (*page, error) {
	if err := visitor.Require(access.ReadOrganization); err != nil {
		return nil, err
	}
	p := &page{Title: visitor.Organization.Name, Text: "You are signed in as " + visitor.Email + ".", SingleSignOn: c.server.OIDC.Issuer != ""}
	if c.r.Method != http.MethodPost {
		p.Button = "Make an API key for the command line"
		return p, nil
	}
	key, err := visitor.CreateKey(c, platform.NewKey{Name: "command line"})
	if err == nil {
		p.Text, p.Commands = "Run this command, and give it the key below, which is shown only now.", "archmax login "+c.origin()+" --with-key\n\n"+key.Key
	}
	return p, err
}
