package httpapi

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
)

const (
	gitPrefix     = "/git/"
	maxFetchBytes = 4 << 20
)

func (s *Server) gitRoutes() {
	const repository = gitPrefix + "{organization}/{repository}"
	s.handle("GET "+repository+"/info/refs", func(c *call) error {
		service := c.query("service")
		if err := c.enterRepository(service); err != nil {
			return err
		}
		branches, main, err := s.app.Publishing.Branches(c, c.agent)
		if err == nil {
			c.send(http.StatusOK, "application/x-"+service+"-advertisement", git.Advertise(service, branches, main))
		}
		return err
	})
	s.gitService(repository, git.UploadPack, maxFetchBytes, func(c *call, request []byte) error {
		return s.app.Publishing.Fetch(c, c.agent, c.w, bytes.NewReader(request))
	})
	s.gitService(repository, git.ReceivePack, git.MaxPackBytes, func(c *call, request []byte) error {
		push, err := git.ReadPush(request)
		if err == nil {
			err = s.app.Publishing.Push(c, c.agent, push)
		}
		if err == nil {
			_, err = c.w.Write(push.Report())
		}
		return err
	})
}

func (s *Server) gitService(repository, service string, limit int64, answer func(*call, []byte) error) {
	s.handle("POST "+repository+"/"+service, func(c *call) error {
		// A browser that remembers the password cannot send this type for another site's form.
		if err := c.enterRepository(service); err != nil {
			return err
		}
		if c.r.Header.Get("Content-Type") != "application/x-"+service+"-request" {
			return errNotGit
		}
		request, err := c.readGitBody(limit)
		if err == nil {
			c.w.Header().Set("Content-Type", "application/x-"+service+"-result")
			err = answer(c, request)
		}
		if malformed, ok := errors.AsType[git.FormatError](err); ok {
			return problem.Invalid("input.malformed", "%s.", malformed)
		}
		return err
	})
}

var errNotGit = problem.Invalid("input.malformed", "This address speaks only git's smart HTTP protocol. Use git clone.")

// enterRepository takes an API key as the password, and never a cookie.
func (c *call) enterRepository(service string) error {
	user, password, _ := c.r.BasicAuth()
	key := cmp.Or(password, user, c.token().Key)
	if key == "" {
		return problem.Unauthenticated("Give any user name, and an API key as the password.")
	}
	if err := c.enter(identity.Token{Key: key}, "", access.SignedIn); err != nil {
		return err
	}
	slug := strings.TrimSuffix(c.path("repository"), ".git")
	needs, known := map[string]access.Permission{git.UploadPack: access.ReadAgent, git.ReceivePack: access.WriteAgent}[service]
	switch {
	case !strings.EqualFold(c.path("organization"), c.caller.Organization.Slug):
		return problem.NotFound("agent", slug)
	case !known: // the protocol names this status
		return problem.Forbidden("%s", errNotGit.Detail)
	}
	var err error
	c.agent, err = c.server.app.Identity.OpenAgent(c, c.caller, slug, needs)
	return err
}

func (c *call) readGitBody(limit int64) ([]byte, error) {
	body, err := c.readBody(limit)
	if err != nil || !strings.HasSuffix(c.r.Header.Get("Content-Encoding"), "gzip") {
		return body, err
	}
	inflated, err := gzip.NewReader(bytes.NewReader(body))
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(inflated, limit+1))
	}
	switch {
	case err != nil:
		return nil, errNotGit
	case int64(len(body)) > limit:
		return nil, tooLarge(limit)
	}
	return body, nil
}
