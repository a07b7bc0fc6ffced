package resttools

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/spec/openapi"
)

// idempotencyHeader is in lower case on purpose. If net/http finds Idempotency-Key, it sends the request again by itself
// when a connection breaks, although the service may ignore the key.
const idempotencyHeader = "idempotency-key"

// methodField turns a POST into another method in Rails, Laravel and Express, which would pass by the grants.
const methodField = "_method"

// A request can be sent more than once.
type request struct {
	method, url string
	header      http.Header
	body        []byte
}

func (r request) with(ctx context.Context) (*http.Request, error) {
	made, err := http.NewRequestWithContext(ctx, r.method, r.url, bytes.NewReader(r.body))
	if err == nil {
		made.Header = r.header.Clone()
	}
	return made, err
}

func (e *endpoint) request(call engine.ToolCall) (r request, err error) {
	args, err := e.checker.check(call.Args)
	if err != nil {
		return r, err
	}
	r = request{method: e.Method, header: http.Header{"User-Agent": {"archmax"}}}
	if r.url, err = e.address(args); err != nil {
		return r, err
	}
	for _, p := range e.Parameters {
		if v, given := valueOf(p, args); given && p.In == openapi.InHeader {
			text := strings.Join(piecesOf(v, p.Explode, asItIs), ",")
			if !httpguts.ValidHeaderFieldName(p.Name) || !httpguts.ValidHeaderFieldValue(text) {
				return r, fmt.Errorf("%s is sent as a header, so it must be one line of text", p.Argument)
			}
			r.header.Set(p.Name, text)
		}
	}
	if e.Accept != "" {
		r.header.Set("Accept", e.Accept)
	}
	if call.IdempotencyKey != "" {
		r.header[idempotencyHeader] = []string{call.IdempotencyKey}
		if e.KeyHeader != "" {
			r.header[e.KeyHeader] = []string{call.IdempotencyKey}
		}
	}
	var mediaType string
	if r.body, mediaType, err = encodeBody(e.Body, args, call.Files); mediaType != "" {
		r.header.Set("Content-Type", mediaType)
	}
	return r, err
}

func valueOf(p openapi.Parameter, args map[string]any) (v any, given bool) {
	if v, given = args[p.Argument]; given && p.AsJSON {
		return string(value.JSON(v)), true
	}
	return v, given
}

// address puts the operation's path after that of the base URL. Either may bring a query of its own.
func (e *endpoint) address(args map[string]any) (string, error) {
	base, err := url.Parse(e.api.BaseURL)
	if err != nil {
		return "", err
	}
	template, _, _ := strings.Cut(e.Path, "#") // some documents tell operations on one path apart by a fragment
	for _, p := range e.Parameters {
		if v, _ := valueOf(p, args); p.In == openapi.InPath {
			if leavesItsSegment(v) {
				return "", fmt.Errorf("%s is part of the path, so it may not be empty, or have . or .. as a segment", p.Argument)
			}
			template = strings.ReplaceAll(template, "{"+p.Name+"}", inPath(p.Name, v, p.Style))
		}
	}
	path, fixed, _ := strings.Cut(template, "?")
	if slices.Contains(strings.Split(path, "/"), "..") {
		return "", fmt.Errorf("the path %s leaves the connection's baseUrl", e.Path)
	}
	fixed = strings.Trim(base.RawQuery+"&"+fixed, "&")
	query, err := e.query(args, fixed)
	address := base.Scheme + "://" + base.Host + strings.TrimSuffix(base.EscapedPath(), "/") + path
	if query = strings.Trim(fixed+"&"+query, "&"); query != "" {
		address += "?" + query
	}
	return address, err
}

// leavesItsSegment also looks between the value's slashes. Those are escaped, but some proxies decode them before they resolve the path.
func leavesItsSegment(v any) bool {
	text := strings.Join(piecesOf(v, false, asItIs), ",")
	segments := strings.FieldsFunc(text, func(r rune) bool { return r == '/' || r == '\\' })
	return len(segments) == 0 || slices.Contains(segments, ".") || slices.Contains(segments, "..")
}

func (e *endpoint) query(args map[string]any, fixed string) (string, error) {
	names := []string{e.Credential.Name, methodField}
	set, _ := url.ParseQuery(fixed) // what does not parse is sent as it is
	for name := range set {
		names = append(names, name)
	}
	for _, p := range e.Parameters {
		names = append(names, p.Name)
	}
	var pairs []pair
	for _, p := range e.Parameters {
		v, given := valueOf(p, args)
		if !given || p.In != openapi.InQuery || set.Has(p.Name) {
			continue
		}
		more, err := pairsOf(p.Name, v, p.Style, func(key string) bool {
			return key != p.Name && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) })
		})
		if err != nil {
			return "", err
		}
		pairs = append(pairs, more...)
	}
	return joinPairs(pairs), nil
}
