package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

// signInThrough runs a command that prints a provider's page, and opens that page as a browser with the key would.
func signInThrough(login *exec.Cmd, key string) error {
	var said bytes.Buffer
	login.Stderr = &said
	out, _ := login.StdoutPipe()
	if err := login.Start(); err != nil {
		return err
	}
	lines := bufio.NewReader(out)
	var visit error
	if page := lastWord(lines); page != "" {
		browser := &http.Client{CheckRedirect: func(next *http.Request, _ []*http.Request) error {
			next.Header.Set("Authorization", "Bearer "+key)
			return nil
		}}
		var response *http.Response
		if response, visit = browser.Get(page); visit == nil {
			response.Body.Close()
		}
	}
	rest, _ := io.ReadAll(lines)
	if err := errors.Join(visit, login.Wait()); err != nil || !bytes.Contains(rest, []byte("signed in")) {
		return fmt.Errorf("%s%s%w", &said, rest, err)
	}
	return nil
}

// signInPageFor completes the suite's identity provider, which hands out an ID token and has no page to sign in on.
// Here a sign-in gives that token, and every other request for a token goes on to the suite.
func signInPageFor(idToken, tokenURL string) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/authorize":
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=1&state="+r.FormValue("state"), http.StatusFound)
		case r.URL.Path != "/token":
			fmt.Fprintf(w, `{"issuer": "%[1]s", "authorization_endpoint": "%[1]s/authorize", "token_endpoint": "%[1]s/token", "code_challenge_methods_supported": ["S256"]}`, "http://"+r.Host)
		case r.FormValue("grant_type") == "authorization_code":
			fmt.Fprintf(w, `{"access_token": "unused", "token_type": "Bearer", "id_token": %q}`, idToken)
		default:
			answer, err := http.PostForm(tokenURL, r.PostForm)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadGateway)
				return
			}
			defer answer.Body.Close()
			w.WriteHeader(answer.StatusCode)
			_, _ = io.Copy(w, answer.Body)
		}
	}))
}

// useConformanceServer does what a user would: it writes the connection, signs in when told to, and calls a tool.
func useConformanceServer(dir, scenario, server, given string) error {
	var client struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
		Key    string `json:"private_key_pem"`

		IdentityID       string `json:"idp_client_id"`
		IDToken          string `json:"idp_id_token"`
		IdentityTokenURL string `json:"idp_token_endpoint"`
	}
	_ = json.Unmarshal([]byte(given), &client) // most scenarios give nothing
	oauth := "{}"
	switch {
	case scenario == "auth/basic-cimd":
		oauth = "{ clientId: 'https://conformance-test.local/client-metadata.json' }" // only a name: nobody fetches it
	case strings.HasPrefix(scenario, "auth/client-credentials"):
		oauth = "{ grant: client-credentials, clientId: " + client.ID + " }\ncredential: client"
	case client.IDToken != "":
		identity := signInPageFor(client.IDToken, client.IdentityTokenURL)
		defer identity.Close()
		oauth = "{ clientId: " + client.ID + ", identityProvider: { issuer: '" + identity.URL + "', clientId: " + client.IdentityID + " } }\ncredential: client"
	case client.ID != "":
		oauth = "{ clientId: " + client.ID + " }\ncredential: client"
	}
	for name, text := range map[string]string{
		".archmax/connections/peer.yml": "version: 1\nkind: mcp\nurl: " + server + "\noauth: " + oauth,
		"workflows/work/workflow.yaml":  "instructions: Work.\nstates: { only: { triggers: { manual: }, instructions: Work., tools: { allow: [peer__test-tool] } } }",
		"replies.yaml":                  "replies: [{ after: user, call: [{ peer__test-tool: {} }] }, { after: peer__test-tool, matching: ^test$, say: It worked. }]",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	archmax := func(args ...string) *exec.Cmd {
		cmd := exec.Command("archmax", args...)
		cmd.Dir, cmd.Env = dir, environ("HOME="+dir+"/.home", "XDG_CONFIG_HOME=", "ARCHMAX_API_BASE_URL=script:replies.yaml",
			"ARCHMAX_CREDENTIAL_CLIENT="+client.Secret+strings.ReplaceAll(client.Key, "\n", ""))
		return cmd
	}
	for range 3 {
		if !strings.Contains(oauth, "client-credentials") {
			if err := signInThrough(archmax("connection", "login", "peer", "--port", "0"), ""); err != nil {
				return err
			}
		}
		if said, _ := archmax("run", "work", "Go").CombinedOutput(); bytes.Contains(said, []byte("It worked.")) {
			return nil
		} else if !regexp.MustCompile(`connection\s+login\s+peer`).Match(said) {
			return errors.New(string(said))
		}
	}
	return errors.New("it keeps asking for a sign-in")
}

func TestTheOAuthScenariosOfMCPsConformanceSuite(t *testing.T) {
	const clients = "../httpapi/testdata/clients/"
	node, curl := testenv.Program(t, "node", "apt-get install nodejs"), testenv.Program(t, "curl", "apt-get install curl")
	if _, err := os.Stat(clients + "node_modules/@modelcontextprotocol/conformance"); err != nil {
		t.Skip("the suite is missing; install it with: npm ci --prefix internal/httpapi/testdata/clients")
	}
	mustFail := map[string]string{"auth/resource-mismatch": "meant for", "auth/scope-retry-limit": "403"}
	var outcomes sync.Map
	// The suite starts a command for each scenario, with the server's URL last. That command hands over to this test.
	driver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if scenario := r.FormValue("scenario"); strings.HasPrefix(scenario, "auth/") {
			outcomes.Store(scenario, fmt.Sprint(useConformanceServer(t.TempDir(), scenario, r.Referer(), r.FormValue("given"))))
		}
	}))
	defer driver.Close()
	command := curl + ` -s --noproxy '*' --data-urlencode "scenario=$MCP_CONFORMANCE_SCENARIO" --data-urlencode "given=$MCP_CONFORMANCE_CONTEXT" ` + driver.URL + " --referer"
	report, _ := exec.Command(node, clients+"conformance.js", "client", "--suite", "all", "--timeout", "100000", "--command", command).CombinedOutput() // it fails for the other scenarios
	results := regexp.MustCompile(`(?m)^(\S+) (auth/\S+): .*`).FindAllStringSubmatch(string(report), -1)
	if len(results) != 22 {
		t.Fatalf("%d scenarios ran: %s", len(results), report)
	}
	for _, result := range results {
		outcome, _ := outcomes.Load(result[2])
		if result[1] != "✓" || !strings.Contains(fmt.Sprint(outcome), cmp.Or(mustFail[result[2]], "<nil>")) || outcome == nil {
			t.Errorf("%s\n%v", result[0], outcome)
		}
	}
}

func TestSigningInOnAServerFromTheCommandLine(t *testing.T) {
	t.Parallel()
	d, provider := deploy(t), testenv.NewOAuthProvider(t)
	office := map[string]any{"url": provider.Guard(testenv.Tools(t, nil)), "oauth": map[string]any{}}
	d.check(d.post("/kits", map[string]any{"name": "Tools", "tools": map[string]any{"servers": map[string]any{"office": office}}}))
	office["kind"] = "mcp"
	d.check(d.api.Call(t.Context(), http.MethodPut, mainEnv+"/connections/office", office, nil))
	archmax := func(line string) *exec.Cmd {
		cmd := exec.Command("archmax", strings.Fields(line)...)
		cmd.Env = environ("ARCHMAX_SERVER="+d.node.url, "ARCHMAX_TOKEN="+d.key)
		return cmd
	}
	d.check(signInThrough(archmax("connection login billing/main office"), d.key))
	d.check(signInThrough(archmax("kit login tools office"), d.key))
	for _, step := range [][2]string{
		{"connection list billing", "signed-in"}, {"connection test billing office", "office__stamp"}, {"kit tools tools", "office__stamp"},
		{"connection logout billing office", "signed out"}, {"connection list billing", "needed"}, {"kit logout tools office", "signed out"},
	} {
		if said, err := archmax(step[0]).CombinedOutput(); err != nil || !bytes.Contains(said, []byte(step[1])) {
			t.Errorf("%s: %v: %s", step[0], err, said)
		}
	}
}
