package sdk_test

import (
	"encoding/json"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

// Schemathesis makes valid and invalid requests from the OpenAPI document. testdata/schemathesis.toml says which it leaves out.
func TestNoGeneratedRequestIsAServerError(t *testing.T) {
	t.Parallel()
	schemathesis := program(t, "schemathesis", "pip install --requirement sdk/testdata/requirements.txt")
	s := startIsolatedServer(t)
	s.publish("desk", "testdata/desk")
	write(t, s.dir, "note.txt", "Chairs ship within a week.")
	for _, session := range []string{"first", "spare"} {
		s.archmax("session", "start", "desk/main", "orders", "Ten chairs", "--session", session)
	}
	s.archmax("kit", "create", "Handbook")
	s.archmax("kit", "add", "handbook", "note.txt")
	s.archmax("group", "create", "Reviewers")
	s.archmax("project", "create", "Shop")
	var versions struct{ Items []struct{ Commit string } }
	check(t, json.Unmarshal([]byte(s.archmax("env", "versions", "desk/main", "--json")), &versions))
	before := len(s.log())

	output, err := command(t, t.TempDir(), append(s.signIn(), "COMMIT="+versions.Items[0].Commit), schemathesis,
		"--config-file", absolute(t, "testdata/schemathesis.toml"), "run", s.url+"/api/v1/openapi.json", "--url", s.url+"/api/v1",
		"--checks", "not_a_server_error", "--phases", "coverage,fuzzing", "--no-color").CombinedOutput()
	if t.Logf("%s", strings.ReplaceAll(string(output), s.token, "[hidden]")); err != nil {
		t.Errorf("schemathesis: %v", err)
	}

	succeeded := map[string]bool{}
	for line := range strings.Lines(s.log()[before:]) {
		if strings.Contains(line, "ERROR") {
			t.Errorf("the server logged %s", line)
		}
		if match := successfulRequest.FindStringSubmatch(line); match != nil {
			succeeded[match[1]] = true
		}
	}
	// A run that is refused at the door would find no fault either.
	const fewestRoutes = 90
	if t.Logf("%d routes answered with success", len(succeeded)); len(succeeded) < fewestRoutes {
		t.Errorf("fewer than %d routes answered with success", fewestRoutes)
	}
	// This fails if the run took away its own key or environment.
	s.archmax("session", "list", "desk/main")
}

var successfulRequest = regexp.MustCompile(`"route":"([^"]+)","status":2`)

// startIsolatedServer starts a server that can call nobody, in case a new operation is missing from those that are left out.
// With a public URL it refuses private and loopback addresses, and calls to any other go to a proxy that fails the test.
func startIsolatedServer(t *testing.T) *server {
	proxy := listen(t, func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the server tried to call %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	})
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := free.Addr().String()
	check(t, free.Close())
	return startServer(t, "ARCHMAX_ADDR="+address, "ARCHMAX_PUBLIC_URL=http://"+address, "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy)
}
