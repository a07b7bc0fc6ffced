package httpapi

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/wire"
)

const (
	agentPath       = "/agents/{slug}"
	environmentPath = agentPath + "/environments/{name}"

	maxJSONBytes = 1 << 20
)

// A route is an operation of the API.
type route struct {
	// on is a method and a path below the API's prefix, as http.ServeMux takes them.
	on        string
	id, about string
	needs     access.Permission
	// status is by default 200, or 204 without a result.
	status int
	// limit bounds the body; by default it is maxJSONBytes.
	limit   int64
	options []option
	tenants bool
	// elsewhere, if set, gives the URL of another node that must answer, or "".
	elsewhere func(*call) (string, error)
}

// An option is a parameter of the query, or a header.
type option struct{ name, in, kind, about string }

// The types that a handler can take or give in place of JSON.
type (
	none struct{}
	// An upload is the body as it comes.
	upload wire.Upload
	// A download is sent with ranges and conditions. No browser renders it unless it has a contentType.
	download struct {
		wire.Download
		contentType string
	}
	// A piped file is sent as it comes.
	piped struct{ io.ReadCloser }
)

func inMemory(content []byte, hash string) download {
	return download{Download: wire.Download{ReadSeekCloser: blob.InMemory(content), Hash: hash}}
}

// add serves a route, and describes it by its handler's types.
func add[In, Out any](s *Server, r route, handle func(*call, In) (Out, error)) {
	if _, empty := any(*new(Out)).(none); empty {
		r.status = cmp.Or(r.status, http.StatusNoContent)
	}
	r.status, r.limit = cmp.Or(r.status, http.StatusOK), cmp.Or(r.limit, maxJSONBytes)
	method, path, _ := strings.Cut(r.on, " ")
	read := describe[In, Out](s.spec, r)
	if r.tenants {
		s.allowPages(r)
	}
	s.handle(method+" "+apiPrefix+path, func(c *call) (err error) {
		defer func() {
			if view := c.tenantView(); view != nil {
				err = view.Refusal(err)
			}
		}()
		if err := c.admit(r); err != nil {
			return err
		}
		if err := c.checkQuery(r.options); err != nil {
			return err
		}
		if r.elsewhere != nil && c.r.ContentLength <= r.limit { // past it, any node refuses
			if node, err := r.elsewhere(c); err != nil {
				return err
			} else if node != "" {
				return c.forward(node)
			}
		}
		out, err := readAndHandle(c, read, handle)
		if err != nil {
			return err
		}
		if view := c.tenantView(); view != nil {
			return c.answerTenant(view, r.status, out)
		}
		return c.answer(r.status, out)
	})
}

// get adds a route without a body.
func get[Out any](s *Server, r route, handle func(*call) (Out, error)) {
	add(s, r, func(c *call, _ none) (Out, error) { return handle(c) })
}

// do adds a route with neither a body nor a result.
func do(s *Server, r route, handle func(*call) error) {
	get(s, r, func(c *call) (none, error) { return none{}, handle(c) })
}

// list adds a route whose handler finds the page in the call's cursor.
func list[T any](s *Server, r route, handle func(*call) (db.Page[T], error)) {
	r.options = append(r.options,
		option{"cursor", "query", "string", "The next of the page before."},
		option{"limit", "query", "integer", "The most items in the page: 100 by default, and at most 1000."})
	get(s, r, func(c *call) (page db.Page[T], err error) {
		if c.cursor.After, err = db.DecodeCursor(c.query("cursor")); err != nil {
			return page, problem.Invalid("input.invalid", "The cursor must be the next of an earlier page.")
		}
		c.cursor.Limit, err = strconv.Atoi(cmp.Or(c.query("limit"), strconv.Itoa(db.DefaultPage)))
		if err != nil || c.cursor.Limit < 1 || c.cursor.Limit > db.MaxPage {
			return page, problem.Invalid("input.invalid", "The limit must be a whole number from 1 to %d.", db.MaxPage)
		}
		return handle(c)
	})
}

// checkQuery refuses what would otherwise be ignored, since a mistyped filter would then match everything.
func (c *call) checkQuery(options []option) error {
	query, err := url.ParseQuery(c.r.URL.RawQuery)
	if err != nil {
		return problem.Invalid("input.invalid", "The URL's query is malformed. Put & between parameters, and percent-encode any %% or ; in a value.")
	}
	options = lists.Filter(options, func(o option) bool { return o.in == "query" })
	for _, name := range slices.Sorted(maps.Keys(query)) {
		at, given := slices.IndexFunc(options, func(o option) bool { return o.name == name }), query[name]
		switch {
		case name == confirmation.name: // A script may send it with every change, since it cannot narrow anything.
		case at < 0 && len(options) == 0:
			return problem.Invalid("input.invalid", "This route takes no query parameter, and got %.50q.", name)
		case at < 0:
			return problem.Invalid("input.invalid", "This route has no query parameter %.50q. It takes %s.", name, lists.Enumerate(lists.Map(options, func(o option) string { return o.name })))
		case len(given) > 1:
			return problem.Invalid("input.invalid", "%s is given more than once.", name)
		case options[at].kind == "boolean" && given[0] != "" && given[0] != "true" && given[0] != "false":
			return problem.Invalid("input.invalid", "%s must be true or false.", name)
		}
	}
	return nil
}

// readAndHandle keeps a route's input off the stack of a request that goes on to wait. Thousands of those may be open.
//
//go:noinline
func readAndHandle[In, Out any](c *call, read func(*call) (In, error), handle func(*call, In) (Out, error)) (any, error) {
	in, err := read(c)
	if err != nil {
		return nil, err
	}
	return handle(c, in)
}

func (c *call) answer(status int, out any) error {
	switch out := out.(type) {
	case none:
		c.w.WriteHeader(status)
	case sessions.Receipt:
		return c.acknowledge(&out, http.StatusAccepted)
	case sessions.Stream:
		return c.sendEvents(out)
	case aguiStream:
		return c.sendEvents(sessions.Stream(out))
	case mcpExchange:
		out.serve(c)
	case piped:
		defer out.Close()
		c.w.Header().Set("Content-Type", "application/octet-stream")
		_, err := io.Copy(c.w, out)
		return err
	case download:
		return c.sendFile(out)
	default:
		c.send(status, jsonType, append(value.JSON(out), '\n'))
	}
	return nil
}
