package httpapi

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func (u *user) tenant(id string, more ...any) *user {
	u.t.Helper()
	return u.world.user(u.want(201, "POST /tenant-sessions", object(append([]any{"tenantId", id, "agent", "billing", "environment", "main"}, more...)...)).text("token"))
}

func TestATenantTokenGets403OnEveryRouteButItsOwnChat(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.runs(reviewed, say("Hello."))
	owner.fork("staging", "main")
	tenant := owner.tenant("t")
	tenant.want(200, start, message("production", "s"))

	const env, sessions, one = " /agents/{slug}/environments/{name}", " /agents/{slug}/environments/{name}/sessions", " /agents/{slug}/environments/{name}/sessions/{id}"
	own := []string{"GET" + sessions, "POST" + sessions, "GET" + one, "GET" + one + "/events", "POST" + one + "/reply", "POST" + one + "/cancel", "POST" + one + "/feedback",
		"GET" + one + "/files", "GET" + one + "/files/{path}", "POST" + env + "/chat/{workflow}", "GET" + env + "/chats", "POST" + env + "/ag-ui/{workflow}"}
	before, calls := owner.world.tables(), documentedCalls(owner)
	for _, call := range calls {
		for _, place := range [][2]string{{"billing", "main"}, {"billing", "staging"}, {"billing", "none"}, {"none", "main"}} {
			if slices.Contains(own, call) && place == [2]string{"billing", "main"} {
				continue
			}
			filled := strings.NewReplacer("{slug}", place[0], "{name}", place[1]).Replace(call)
			tenant.refused(403, "access.forbidden", regexp.MustCompile(`\{\w+\}`).ReplaceAllString(filled, "s"), "{}")
		}
	}
	if len(calls) < 100 || owner.world.tables() != before {
		t.Errorf("there were %d calls, or one changed the data", len(calls))
	}
	tenant.want(403, "GET !/git/acme/billing.git/info/refs?service=git-upload-pack", "", "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("x:"+tenant.key)))
	tenant.want(200, "POST "+sessionsOf+"/s/reply?wait=true", `{"message": "Well?"}`).is("reply", "Hello.")
	if got := tenant.want(204, "OPTIONS "+sessionsOf).header.Get("Access-Control-Allow-Headers"); !strings.Contains(got, "Authorization") {
		t.Errorf("a page may send %q", got)
	}
}

func TestATenantReachesOnlyItsOwnConversations(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.runs(strings.Replace(simple, "{ manual: }", "{ manual: { session: thread }, paid: }", 1), say("Hello."))
		one, two := owner.tenant("one"), owner.tenant("two", "ttlSeconds", 7200)
		owner.want(200, start, message("production", "ours"))
		one.want(200, start, message("production", "mine"))
		owner.get(sessionsOf+"/mine").is("variables.tenant_id.value+locked", "one:true")
		one.get(sessionsOf + "/mine/events").has("Hello.")
		for _, id := range []string{"mine", "ours"} {
			two.refused(409, "session.mismatch", start, message("production", id)).has("!work")
			for _, call := range []string{"GET %s", "GET %s~1", "GET %s/events", "POST %s/reply"} {
				two.refused(404, "session.not_found", fmt.Sprintf(call, sessionsOf+"/"+id), `{"message": "Hi"}`)
			}
		}
		owner.refused(409, "session.mismatch", start, message("production", "mine"))

		threaded := func(u *user, key string) string {
			return u.want(200, start, message("production", "", "variables", map[string]string{"thread": "same"}), "Idempotency-Key", key).text("sessionId")
		}
		if first := threaded(one, "a"); first != threaded(one, "b") || first == threaded(two, "a") || first == threaded(owner, "a") {
			t.Error("a thread or a key crossed between tenants, or did not hold within one")
		}
		two.get(sessionsOf+"?tenantId=one").is("items.*.tenantId", "two")
		owner.get(sessionsOf+"?tenantId=one").is("items.*.tenantId", "one one")

		for _, body := range []string{
			message("testing", "x"), message("production", "x", "trigger", "paid"), message("production", "x", "variables", map[string]string{"tenant_id": "two"}),
			`{"workflow": "archmax-design", "mode": "testing", "message": "Edit"}`,
		} {
			one.refused(403, "access.forbidden", start, body)
		}
		owner.tenant("one", "workflow", "announce").refused(403, "access.forbidden", start, message("production", "x"))

		owner.refused(422, "input.invalid", "POST /tenant-sessions", `{"tenantId": "t", "agent": "billing", "environment": "main", "ttlSeconds": 43201}`)
		const grant = `{"tenantId": "t", "agent": "billing", "environment": "main"}`
		owner.invite("viewer@example.com", "viewer").refused(403, "access.forbidden", "POST /tenant-sessions", grant)
		operator := owner.invite("operator@example.com", "operator")
		operator.inBrowser().refused(403, "access.forbidden", "POST /tenant-sessions", grant).has("API key")
		theirs := operator.tenant("t")
		theirs.get(sessionsOf)
		operator.want(204, "DELETE /api-keys/"+operator.get("/api-keys").text("items.0.id"))
		theirs.want(401, "GET "+sessionsOf)
		owner.world.pass(time.Hour)
		one.want(401, "GET "+sessionsOf)
		two.get(sessionsOf)
	})
}

func TestAPageOfAnotherOriginCanReadARefusal(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	tenant, w := owner.tenant("t"), owner.world
	fromPage := func(u *user, status int, call string) http.Header {
		t.Helper()
		header := u.want(status, call, message("testing", "s"), "Origin", "https://shop.example.com", "Sec-Fetch-Site", "cross-site").header
		if header.Get("Access-Control-Allow-Origin") != "*" || header.Get("Access-Control-Expose-Headers") != "Retry-After" || header.Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("%s answers %d with %v", call, status, header)
		}
		return header
	}
	fromPage(tenant, 403, start)
	fromPage(owner.inBrowser(), 403, start)
	fromPage(w.user("undefined"), 401, start)
	if challenge := fromPage(w.user(""), 401, "GET "+sessionsOf).Get("WWW-Authenticate"); challenge != `Bearer realm="archmax"` {
		t.Errorf("the challenge is %q", challenge)
	}
	w.pass(time.Hour)
	fromPage(tenant, 401, start)
	if origin := owner.get(mainEnv).header.Get("Access-Control-Allow-Origin"); origin != "" {
		t.Errorf("a route that is not for tenants is open to %s", origin)
	}
}
