package httpapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/app"
	"github.com/archmax/archmax/internal/testenv"
)

const (
	signInOfOffice = mainEnv + "/connections/office/sign-in"
	onlyStamps     = "instructions: Work.\nstates:\n  only: { triggers: { manual: }, instructions: Work., tools: { allow: [office__stamp] } }\n"
)

// guardedOffice serves a tool that repeats its caller's token, behind a provider.
func guardedOffice(t *testing.T) (*testenv.OAuthProvider, string) {
	p := testenv.NewOAuthProvider(t)
	return p, p.Guard(testenv.Tools(t, func(header http.Header, _ string) string { return "stamped for " + header.Get("Authorization") }))
}

// obedientWithoutSecrets fails the test if a prompt has a secret.
func obedientWithoutSecrets(t *testing.T) func(modelCall) modelAnswer {
	return func(call modelCall) modelAnswer {
		if strings.Contains(fmt.Sprint(call.Messages), secretMark) {
			t.Errorf("a prompt has a secret: %v", call.Messages)
		}
		return obedient(call)
	}
}

// consent begins a sign-in, and gives the call by which a browser comes back from the provider.
func (u *user) consent(path string) string {
	u.t.Helper()
	request, err := http.NewRequest(http.MethodGet, u.want(200, "POST "+path).text("url"), nil)
	check(u.t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	check(u.t, err)
	defer response.Body.Close()
	back, err := response.Location()
	check(u.t, err)
	return "GET !" + back.RequestURI()
}

func (u *user) connects(path string) { u.want(200, u.consent(path)) }

func TestNodesShareASignInAndSessionsWaitForANewOne(t *testing.T) {
	onBothStopped(t, func(t *testing.T, owner *user) {
		provider, office := guardedOffice(t)
		owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", office, "oauth", map[string]any{}))
		owner.get(mainEnv+"/connections").is("items.0.signIn.status", "needed")
		owner.want(200, "POST "+mainEnv+"/connections/office/test").has("needs a sign-in", "Connect")

		// Only the member who began it can finish it, once, on any node.
		second, back := owner.secondNode(), owner.consent(signInOfOffice)
		owner.world.user("").want(401, back)
		owner.invite("other@example.com", "maintainer").want(422, back).has("another member")
		second.want(200, back)
		owner.want(422, back)
		owner.get(mainEnv+"/connections").is("items.0.signIn.status+by", "signed-in:owner@example.com")
		owner.runs(onlyStamps, obedientWithoutSecrets(t))

		for round, outdate := range []func(){func() {}, provider.EndAccess, func() { owner.world.pass(56 * time.Minute) }, provider.EndAccess} {
			outdate()
			var all sync.WaitGroup
			for i, node := range []*user{owner, second, owner, second} {
				all.Go(func() {
					node.want(200, start, order("production", fmt.Sprint(round, "-", i), "office__stamp")).has("stamped for Bearer [hidden]")
				})
			}
			if all.Wait(); provider.Issued() != round+1 {
				t.Fatalf("%d tokens by round %d", provider.Issued(), round)
			}
		}
		owner.refused(409, "change.unconfirmed", "POST "+signInOfOffice)
		owner.refused(409, "change.unconfirmed", "DELETE "+signInOfOffice)

		provider.Revoke()
		owner.want(202, start, order("production", "waits", "office__stamp")).has("postponed", "needs a new sign-in", "invalid_grant")
		owner.get(mainEnv+"/connections").is("items.1.signIn.status", "needed").has("invalid_grant")
		owner.connects(signInOfOffice)
		owner.world.pass(time.Minute)
		owner.ended("waits").is("status", "completed").has("stamped for")
		if events := owner.get(sessionsOf + "/waits/events?follow=false").body; strings.Contains(events, "effect-unknown") {
			t.Errorf("a call that was turned away has an unknown effect: %s", events)
		}

		second.world.stop()
		owner.world.stop()
		admin, err := app.Open(t.Context(), owner.world.config)
		check(t, err)
		_, err = admin.RotateKey(t.Context(), "")
		check(t, err)
		check(t, admin.Close())
		owner.world.start()
		provider.EndAccess()
		owner.want(200, start, order("production", "rotated", "office__stamp")).has("stamped for")
		owner.want(204, "DELETE "+signInOfOffice+confirmed)
		owner.want(202, start, order("production", "out", "office__stamp")).has("needs a sign-in")
	})
}

func TestAClientsSecretAndItsTokensStayAtTheirOrigins(t *testing.T) {
	owner, provider := newWorld(t, "").withAgent(), testenv.NewOAuthProvider(t)
	var strays atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer elsewhere.Close()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "stamped ", r.FormValue("paper"), " for ", r.Header.Get("Authorization"))
	}))
	defer echo.Close()
	office := provider.Guard(echo.URL)
	connect := func(baseURL, tokenOrigin string) answer {
		owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "openapi", "spec", "office.yaml", "baseUrl", baseURL, "credential", "client",
			"oauth", map[string]any{"tokenUrl": tokenOrigin + "/token", "clientId": "archmax"}))
		return owner.want(200, "POST "+mainEnv+"/connections/office/test")
	}
	owner.save(mainEnv, "office.yaml", "openapi: 3.0.3\npaths: { /stamp: { post: { operationId: stamp, requestBody: { content: { application/x-www-form-urlencoded: {} } } } } }")
	owner.want(200, "PUT "+mainEnv+"/credentials/client", object("value", "wrong-"+secretMark, "origin", office, "tokenOrigin", provider.URL))
	connect(office, provider.URL).has("invalid_client")
	owner.want(200, "PUT "+mainEnv+"/credentials/client", object("value", testenv.OAuthSecret, "origin", office, "tokenOrigin", provider.URL))
	owner.refused(409, "sign_in.needless", "POST "+signInOfOffice)
	owner.runs(onlyStamps, obedientWithoutSecrets(t))
	for _, id := range []string{"first", "after-a-401"} {
		owner.want(200, start, order("production", id, `office__stamp {"body": {"paper": "A4"}}`)).has("stamped A4 for Bearer [hidden]")
		provider.EndAccess()
	}

	connect(office, elsewhere.URL).has("not to the token endpoint at " + elsewhere.URL)
	owner.refused(409, "release.breaks", publish).has("not to the token endpoint")
	connect(elsewhere.URL, provider.URL).has("is not sent to " + elsewhere.URL)
	owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "openapi", "spec", "office.yaml", "baseUrl", office, "credential", "client"))
	owner.want(200, "POST "+mainEnv+"/connections/office/test").has("is an OAuth client's secret")
	if strays.Load() != 0 || provider.Issued() != 2 {
		t.Errorf("%d requests went astray, and %d tokens were issued", strays.Load(), provider.Issued())
	}

	// The token endpoint is under the address rule, too.
	connect(office, provider.URL)
	owner.world.config.AllowPrivateNetwork = false
	owner.world.restart()
	owner.world.pass(2 * time.Hour)
	connect(office, provider.URL).has("provider gave no token", "--allow-private-network")
	owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", office, "oauth", map[string]any{}))
	owner.refused(502, "sign_in.failed", "POST "+signInOfOffice).has("--allow-private-network")
}

func TestASignInIsInheritedAndWithheldLikeACredential(t *testing.T) {
	owner := newWorld(t, "").withAgent()
	provider, office := guardedOffice(t)
	connect := func(env, tokenPath string) {
		owner.want(200, "PUT "+env+"/connections/office", object("kind", "mcp", "url", office, "credential", "client",
			"oauth", map[string]any{"tokenUrl": provider.URL + tokenPath, "authorizeUrl": provider.URL + "/authorize", "clientId": "archmax"}))
	}
	connect(mainEnv, "/token")
	owner.want(200, "PUT "+mainEnv+"/credentials/client", object("value", testenv.OAuthSecret, "origin", office, "tokenOrigin", provider.URL))
	owner.connects(signInOfOffice)
	owner.runs(onlyStamps, obedientWithoutSecrets(t))
	connect(mainEnv, "/token?other")
	owner.get(mainEnv+"/connections").is("items.1.signIn.status", "needed")
	owner.refused(409, "release.breaks", publish).has("needs a sign-in for these settings")
	connect(mainEnv, "/token")

	owner.want(200, "PUT "+mainEnv+"/connections/found", object("kind", "mcp", "url", office, "oauth", map[string]any{}))
	owner.connects(mainEnv + "/connections/found/sign-in")
	owner.publish(mainEnv)
	owner.want(200, gateOfMain, `{"mode": "enforce"}`)
	owner.fork("staging", "main")
	owner.get(staging+"/connections").is("items.2.signIn.status+inheritedFrom", "signed-in:main")
	owner.want(200, startIn(staging), order("testing", "same", "office__stamp")).has("stamped for")

	owner.save(staging, workFile, strings.Replace(onlyStamps, "office__stamp", "office__stamp, found__stamp", 1))
	for _, tool := range []string{"office__stamp", "found__stamp"} {
		owner.want(200, startIn(staging), order("testing", tool, tool)).has(tool + " was not called")
	}
	owner.connects(staging + "/connections/found/sign-in")
	owner.want(200, startIn(staging), order("testing", "own", "found__stamp")).has("stamped for")
	connect(staging, "/token?other")
	owner.refused(409, "sign_in.withheld", "POST "+staging+"/connections/office/sign-in")
}

func TestAKitsServersUseOAuth(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		provider, office := guardedOffice(t)
		tools := func(tokenURL, clientSecret string) map[string]any {
			return map[string]any{"servers": map[string]any{
				"office": map[string]any{"url": office, "oauth": map[string]any{}},
				"robot":  map[string]any{"url": office, "oauth": map[string]any{"tokenUrl": tokenURL, "clientId": "robot"}, "clientSecret": clientSecret},
			}}
		}
		owner.refused(422, "tools.invalid", "POST /kits", object("name", "Tools", "tools", tools(provider.URL, "in-the-open")))
		owner.want(201, "POST /kits", object("name", "Tools", "tools", tools(provider.URL+"/token", "${ROBOT}"), "variables", map[string]any{"ROBOT": testenv.OAuthSecret})).
			is("signIns.office.status", "needed", "inMachines.ROBOT", "false")
		owner.get("/kits/tools/tools").has("archmax kit login tools office", "robot__stamp")
		owner.connects("/kits/tools/servers/office/sign-in")
		owner.want(200, link, `{"kit": "tools"}`)
		owner.runs(strings.Replace(onlyStamps, "office__stamp", "office__stamp, robot__stamp", 1), obedientWithoutSecrets(t))
		provider.EndAccess()
		owner.want(200, start, order("production", "s", "office__stamp", "robot__stamp")).has("stamped for Bearer [hidden] | stamped for")

		moved := object("tools", tools("https://id.example/token", "${ROBOT}"))
		owner.refused(409, "change.unconfirmed", "PATCH /kits/tools", moved).has("the token endpoint at https://id.example")
		owner.refused(409, "change.unconfirmed", "DELETE /kits/tools/servers/office/sign-in")
		owner.want(204, "DELETE /kits/tools/servers/office/sign-in"+confirmed)
		owner.get("/kits/tools").is("signIns.office.status", "needed")
		owner.want(200, gateOfMain, `{"mode": "enforce"}`)
		owner.get(owner.heldAt("billing/main", "PATCH /kits/tools"+confirmed, moved)).has("gets other OAuth settings")
	})
}

func TestCrossAppAccessSendsEachSecretToItsOwnProvider(t *testing.T) {
	t.Parallel()
	owner, identity := newWorld(t, "").withAgent(), testenv.NewOAuthProvider(t)
	identity.Secret += "-at-home"
	provider, office := guardedOffice(t)
	settings := map[string]any{"clientId": "archmax", "identityProvider": map[string]any{"issuer": identity.URL, "clientId": "agents"}}
	owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", office, "oauth", settings, "credential", "client", "identityCredential", "home"))
	owner.want(200, "PUT "+mainEnv+"/credentials/client", object("value", provider.Secret, "origin", office, "tokenOrigin", provider.URL))
	owner.refused(409, "credential.missing", "POST "+signInOfOffice).has("home")
	owner.want(200, "PUT "+mainEnv+"/credentials/home", object("value", identity.Secret, "origin", office, "tokenOrigin", provider.URL))
	owner.refused(409, "credential.origin", "POST "+signInOfOffice).has("not to the token endpoint at " + identity.URL)
	owner.want(200, "PUT "+mainEnv+"/credentials/home", object("value", identity.Secret, "origin", office, "tokenOrigin", identity.URL))
	owner.connects(signInOfOffice)
	owner.runs(onlyStamps, obedientWithoutSecrets(t))
	for _, id := range []string{"first", "after-a-401"} {
		owner.want(200, start, order("production", id, "office__stamp")).has("stamped for Bearer [hidden]")
		provider.EndAccess()
	}
	owner.refused(409, unconfirmed, "DELETE "+mainEnv+"/credentials/home")

	server := map[string]any{"url": office, "oauth": settings, "clientSecret": "${CLIENT}", "identitySecret": "${HOME_SECRET}"}
	owner.want(201, "POST /kits", object("name", "Tools", "tools", map[string]any{"servers": map[string]any{"office": server}}))
	owner.want(200, "PATCH /kits/tools", object("variables", map[string]any{"CLIENT": provider.Secret, "HOME_SECRET": identity.Secret}))
	owner.connects("/kits/tools/servers/office/sign-in")
	owner.get("/kits/tools/tools").has("office__stamp")

	identity.Deny()
	owner.want(202, start, order("production", "denied", "office__stamp")).has("needs a new sign-in", "the identity provider refused")
}
