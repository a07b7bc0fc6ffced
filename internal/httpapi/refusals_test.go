package httpapi

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
)

func TestAnOversizedBodyIsRefusedBeforeItIsSent(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	names := strings.NewReplacer("{slug}", "billing", "{name}", "main", "{", "", "}", "")
	for path, item := range owner.world.server.spec.Paths {
		for _, op := range []*huma.Operation{item.Post, item.Put, item.Patch} {
			if op == nil || op.RequestBody == nil {
				continue
			}
			connection, err := net.Dial("tcp", strings.TrimPrefix(owner.world.url, "http://"))
			check(t, err)
			fmt.Fprintf(connection, "%s %s HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n",
				op.Method, apiPrefix+names.Replace(path), owner.key, op.RequestBody.Extensions["x-max-bytes"].(int64)+1)
			response, err := http.ReadResponse(bufio.NewReader(connection), nil)
			check(t, err)
			if body, _ := io.ReadAll(response.Body); response.StatusCode != 413 || !strings.Contains(string(body), "limit of") {
				t.Errorf("%s %s: %d %s", op.Method, path, response.StatusCode, body)
			}
			response.Body.Close()
			connection.Close()
		}
	}
	owner.stream("POST /agents", noise(maxJSONBytes+1)).is("status", "413").has("1 MiB")
	owner.refused(413, "limit.exceeded", "POST "+mainEnv+"/files", `{"files": [`+strings.Repeat("0,", 1_000_000)+"0]}")
	owner.refused(413, "limit.exceeded", profile, object("prompt", strings.Repeat("x", 2<<20+1)))
}

func TestPathTricks(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		for _, path := range []string{
			"../x", "a/../b", "a/./b", "a//b", "%2e%2e/x", "a%2F..%2Fb", "%2Fetc", "a/", "", "a%5Cb", "a%00b", "a%0Ab", "%ff", "%20a", "a/%E2%80%8B.archmax",
			"a/.git/config", "a/.GIT./x", "a/git~1/x", "a/.gitmodules", strings.Repeat("a/", 32) + "a", strings.Repeat("a", 256), strings.Repeat(strings.Repeat("a", 200)+"/", 6) + "a",
		} {
			for _, call := range []string{"PUT " + mainEnv + "/files/", "GET " + mainEnv + "/files/", "PUT " + ledger + "/"} {
				owner.refused(422, "path.invalid", call+path, "x")
			}
			typed, _ := url.PathUnescape(path)
			if path != "%ff" { // which JSON cannot say
				owner.refused(422, "path.invalid", "POST "+mainEnv+"/files", object("files", []any{map[string]string{"path": typed, "content": "x"}}))
			}
		}
		for _, path := range []string{".archmax/settings.yml", ".ARCHMAX/connections/x.yml", "%2Eenv", ".platform/prompt.md"} {
			owner.refused(422, "path.reserved", "PUT "+mainEnv+"/files/"+path, "x")
			owner.refused(422, "path.reserved", "DELETE "+mainEnv+"/files/"+path)
		}
		owner.refused(404, "connection.not_found", "DELETE "+mainEnv+"/connections/a%2Fsettings")
		owner.pending(mainEnv, "")
		owner.save(mainEnv, "skills/a/.keep", "", "50%25%20off%3F.md", "x", "docs/.gitignore", "x")
		owner.pending(mainEnv, "50% off?.md:added docs/.gitignore:added skills/a/.keep:added")
	})
}

func TestBodiesAsPeopleSendThem(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.want(201, "POST /agents", "\ufeff{\"Name\": \"Saved on Windows\"}\r\n", "Content-Type", "application/x-www-form-urlencoded")
		owner.refused(422, "input.malformed", "POST /agents", `{'name': 'x'}`).has("byte 2")
		owner.refused(422, "input.malformed", "POST /agents", strings.Repeat("[", 100_000))
		owner.refused(422, "input.invalid", "POST /agents", `{"title": "x"}`).has("title", "required property name")
		for _, body := range []string{"", "null", "[]", `{"name": 1}`, `{"name": null}`} {
			owner.refused(422, "input.invalid", "POST /agents", body)
		}
		owner.refused(422, "input.invalid", "GET "+mainEnv+"/changes?diff=maybe")
		owner.refused(404, "route.not_found", "GET /agent")
		if allowed := owner.refused(405, "route.method", "DELETE /agents").header.Get("Allow"); allowed != "GET, POST" {
			t.Errorf("Allow is %q", allowed)
		}
		for _, got := range []answer{owner.do("POST /agents", `{"name": "x", "project": "a\u0000"}`), owner.do("GET /audit?actor=%00%ff"), owner.do("GET /members?cursor=AP8")} {
			if got.status >= 500 {
				t.Errorf("got %s", got.body)
			}
		}
	})
}

func TestHealthMetricsAndLogs(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		w, anyone := owner.world, owner.world.user("")
		anyone.get("!/healthz")
		anyone.get("!/readyz")
		anyone.get("!/metrics").has(`archmax_http_requests_total{route="POST /api/v1/agents",status="201"} 1`, `archmax_http_request_seconds_bucket{route="POST /api/v1/agents",le="+Inf"} 1`, "!billing")
		anyone.get("!/metrics").has("# TYPE archmax_http_requests_total counter\n", "# TYPE archmax_http_request_seconds histogram\n")
		if log := w.log.String(); !strings.Contains(log, `"route":"POST /api/v1/agents","status":201`) || !strings.Contains(log, `"user":"owner@example.com"`) {
			t.Errorf("the log is %s", log)
		}
		w.expectFaults = true
		w.sql("ALTER TABLE agents RENAME TO gone")
		owner.refused(500, "server.fault", "GET "+billing).has("!agents")
	})
}
