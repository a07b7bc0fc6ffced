package httpapi

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheAppAnswersOnlyItsOwnRoutes(t *testing.T) {
	t.Parallel()
	browser := newWorld(t, "").user("")
	nonces := map[string]bool{}
	for _, route := range []string{"/", SetupPath + "token", InvitePath + "token", "/agents/billing/main/skills", "/kits", "/settings/groups"} {
		page := browser.get("!" + route)
		policy := page.header.Get("Content-Security-Policy")
		nonce := regexp.MustCompile(`'nonce-(\w+)'`).FindStringSubmatch(policy)
		if nonce == nil || nonces[nonce[1]] || !strings.Contains(policy, "script-src 'self';") || page.header.Get("Cache-Control") != "no-store" {
			t.Fatalf("%s has the headers %v", route, page.header)
		}
		nonces[nonce[1]] = true
		page.has(`nonce="` + nonce[1] + `"`)
	}
	for _, route := range []string{"/api/v1/nothing", "/api", "/hooks", "/nothing"} {
		browser.refused(404, "route.not_found", "GET !"+route)
	}
	browser.want(404, "GET !/git/nothing").has("!<meta")
	browser.refused(404, "asset.not_found", "GET !/assets/gone.js")
	browser.refused(405, "route.method", "POST !/")
	browser.want(401, "GET !"+callbackPath).has(`name="refusal" content="This sign-in was not begun`)
}

func TestAssetsAreCompressedAndKept(t *testing.T) {
	t.Parallel()
	script := strings.Repeat("console.log(1)\n", 100)
	s, err := New(nil, Options{})
	check(t, err)
	s.mux = http.NewServeMux()
	s.serveApp(fstest.MapFS{"assets/app-1a2b.js": {Data: []byte(script)}})
	for _, encoding := range []string{"gzip", "", "gzip"} {
		request, answer := httptest.NewRequest(http.MethodGet, "/assets/app-1a2b.js", nil), httptest.NewRecorder()
		request.Header.Set("Accept-Encoding", encoding)
		s.ServeHTTP(answer, request)
		var body io.Reader = answer.Body
		if encoding != "" {
			body, err = gzip.NewReader(body)
			check(t, err)
		}
		content, err := io.ReadAll(body)
		check(t, err)
		if h := answer.Header(); string(content) != script || h.Get("Content-Encoding") != encoding ||
			!strings.Contains(h.Get("Cache-Control"), "immutable") || !strings.HasPrefix(h.Get("Content-Type"), "text/javascript") {
			t.Errorf("with %q, got %d bytes and %v", encoding, len(content), h)
		}
	}
}
