package httpapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// A reporter is a test, or one run of a property.
type reporter interface {
	Helper()
	Errorf(string, ...any)
	Fatalf(string, ...any)
	Fatal(...any)
}

// A user calls the API with a key, or without one as a browser does.
type user struct {
	t       reporter
	world   *world
	key     string
	browser *http.Client
}

func (w *world) user(key string) *user {
	jar, _ := cookiejar.New(nil)
	return &user{w.t, w, key, &http.Client{Jar: jar}}
}

type answer struct {
	t      reporter
	status int
	header http.Header
	body   string
}

// do takes "METHOD /path", then a body, then pairs of a header's name and value.
// A path that starts with ! is not below the API's prefix.
func (u *user) do(call string, more ...string) answer {
	u.t.Helper()
	var body io.Reader
	if len(more) > 0 {
		body, more = strings.NewReader(more[0]), more[1:]
	}
	return u.stream(call, body, more...)
}

func (u *user) stream(call string, body io.Reader, headers ...string) answer {
	u.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	path, outside := strings.CutPrefix(path, "!")
	if !outside {
		path = apiPrefix + path
	}
	request, err := http.NewRequest(method, u.world.url+path, body)
	check(u.t, err)
	if u.key != "" {
		request.Header.Set("Authorization", "Bearer "+u.key)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := u.browser.Do(request)
	check(u.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	check(u.t, err)
	if bytes.Contains(content, []byte(secretMark)) {
		u.t.Errorf("%s tells a secret: %s", call, content)
	}
	a := answer{u.t, response.StatusCode, response.Header, string(content)}
	u.matchDocument(request, a)
	return a
}

// matchDocument holds every answer in every test to the OpenAPI document.
func (u *user) matchDocument(request *http.Request, a answer) {
	u.t.Helper()
	_, pattern := u.world.server.mux.Handler(request)
	_, path, _ := strings.Cut(strings.ReplaceAll(pattern, "...", ""), apiPrefix)
	spec := u.world.server.spec
	item := spec.Paths[path]
	if item == nil || !strings.Contains(a.header.Get("Content-Type"), "json") {
		return
	}
	op := map[string]*huma.Operation{"GET": item.Get, "POST": item.Post, "PUT": item.Put, "PATCH": item.Patch, "DELETE": item.Delete}[request.Method]
	described := op.Responses[strconv.Itoa(a.status)]
	if a.status >= 400 {
		described = op.Responses["default"]
	}
	var result huma.ValidateResult
	huma.Validate(spec.Components.Schemas, described.Content[a.header.Get("Content-Type")].Schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, a.at(""), &result)
	if len(result.Errors) > 0 {
		u.t.Errorf("%s does not answer as documented: %v", pattern, result.Errors)
	}
}

func (u *user) want(status int, call string, more ...string) answer {
	u.t.Helper()
	a := u.do(call, more...)
	if a.status != status {
		u.t.Fatalf("%.200s: got %d, want %d: %.1000s", call, a.status, status, a.body)
	}
	return a
}

func (u *user) get(path string) answer {
	u.t.Helper()
	return u.want(200, "GET "+path)
}

func (u *user) refused(status int, code, call string, more ...string) answer {
	u.t.Helper()
	return u.want(status, call, more...).is("code", code)
}

func (a answer) at(path string) any {
	a.t.Helper()
	var v any
	if err := json.Unmarshal([]byte(a.body), &v); err != nil {
		a.t.Fatalf("not JSON: %.200s", a.body)
	}
	if path == "" {
		return v
	}
	return descend(v, strings.Split(path, "."))
}

// descend takes * for each item of a list, and a+b for two keys of an object.
func descend(v any, steps []string) any {
	if len(steps) == 0 {
		return v
	}
	switch v := v.(type) {
	case map[string]any:
		if keys := strings.Split(steps[0], "+"); len(keys) > 1 {
			var parts []string
			for _, key := range keys {
				parts = append(parts, show(v[key]))
			}
			return strings.Join(parts, ":")
		}
		return descend(v[steps[0]], steps[1:])
	case []any:
		if i, err := strconv.Atoi(steps[0]); err == nil && i < len(v) {
			return descend(v[i], steps[1:])
		}
		each := []any{}
		for _, item := range v {
			each = append(each, descend(item, steps[1:]))
		}
		return each
	}
	return nil
}

func show(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case []any:
		var parts []string
		for _, item := range v {
			parts = append(parts, show(item))
		}
		return strings.Join(parts, " ")
	}
	return fmt.Sprint(v)
}

func (a answer) text(path string) string { return show(a.at(path)) }

// is takes pairs of a path and its text.
func (a answer) is(pairs ...string) answer {
	a.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := a.text(pair[0]); got != pair[1] {
			a.t.Errorf("%s is %q, want %q, in %.1500s", pair[0], got, pair[1], a.body)
		}
	}
	return a
}

func (a answer) has(phrases ...string) answer {
	a.t.Helper()
	for _, phrase := range phrases {
		if unwanted, negated := strings.CutPrefix(phrase, "!"); strings.Contains(a.body, unwanted) == negated {
			a.t.Errorf("want %q in %.1500s", phrase, a.body)
		}
	}
	return a
}

func (a answer) equals(body string) {
	a.t.Helper()
	if a.body != body {
		a.t.Errorf("got %.500q, want %.500q", a.body, body)
	}
}

// object makes a body of pairs of a key and a value.
func object(pairs ...any) string {
	keys := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		keys[pair[0].(string)] = pair[1]
	}
	text, _ := json.Marshal(keys)
	return string(text)
}

// invite gives a new member, who has both a key and a signed-in browser.
func (u *user) invite(email string, groups ...string) *user {
	u.t.Helper()
	token := u.want(201, "POST /invitations", object("email", email, "groups", groups)).text("token")
	member := u.world.user("")
	member.want(200, "POST /auth/accept", object("token", token, "password", password))
	member.key = member.want(201, "POST /api-keys", `{"name": "tests"}`).text("key")
	return member
}

func (u *user) inBrowser() *user { return &user{u.t, u.world, "", u.browser} }

// save takes pairs of a path and its content.
func (u *user) save(env string, files ...string) {
	u.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		u.want(200, "PUT "+env+"/files/"+pair[0], pair[1])
	}
}

// publish saves the files, and gives the new version's commit.
func (u *user) publish(env string, files ...string) string {
	u.t.Helper()
	u.save(env, files...)
	return u.want(201, "POST "+env+"/publish").text("commit")
}

func (u *user) fork(name, parent string) answer {
	u.t.Helper()
	return u.want(201, "POST "+billing+"/environments", object("name", name, "parent", parent)).is("status", "ready")
}

func (u *user) pending(env, want string) {
	u.t.Helper()
	u.get(env+"/changes").is("items.*.path+change", want)
}

func llm(baseURL, credential string) string {
	return object("kind", "llm", "baseUrl", baseURL, "credential", credential, "rates", map[string]any{"small": map[string]any{"input": 0.4, "output": 1.6}})
}

func secret(origin string) string { return object("value", "key-"+secretMark, "origin", origin) }
