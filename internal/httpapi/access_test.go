package httpapi

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

func signIn(email, password string) string { return object("email", email, "password", password) }

func TestTheSetupLinkWorksOnce(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		w := newWorld(t, database)
		token, err := w.app.Identity.SetupToken(t.Context())
		check(t, err)
		setUp := func(token, email string) string {
			return object("token", token, "organization", "Acme Ltd", "email", email, "password", password)
		}
		browser := w.user("")
		browser.get("/server").is("needsSetup", "true")
		browser.want(401, "POST /auth/setup", setUp("guess", "owner@example.com"))
		browser.refused(422, "email.invalid", "POST /auth/setup", setUp(token, "owner"))
		browser.refused(422, "password.invalid", "POST /auth/setup", strings.Replace(setUp(token, "owner@example.com"), password, "short", 1))

		var winners atomic.Int32
		var racers sync.WaitGroup
		for i := range 3 {
			racers.Go(func() {
				if browser.do("POST /auth/setup", setUp(token, fmt.Sprintf("owner%d@example.com", i))).status == 201 {
					winners.Add(1)
				}
			})
		}
		racers.Wait()
		if token, _ = w.app.Identity.SetupToken(t.Context()); winners.Load() != 1 || token != "" {
			t.Errorf("%d set it up, and the next link is %q", winners.Load(), token)
		}
		browser.get("/me").is("organization.slug", "acme-ltd", "permissions", "organization:read agents:create kits:manage organization:manage organization:own")
	})
}

func TestSigningInAndOut(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		w := owner.world
		first := owner.invite("Member <Member@Example.com>", "viewer").inBrowser()
		second := w.user("")
		wrong := second.want(401, "POST /auth/login", signIn("member@example.com", "wrong"))
		second.want(401, "POST /auth/login", signIn("unknown@example.com", password)).equals(wrong.body)
		second.want(401, "POST /auth/login", signIn("owner@example.com", "")).equals(wrong.body)
		if cookie := second.want(200, "POST /auth/login", signIn(" MEMBER@example.com ", password)).header.Get("Set-Cookie"); !strings.Contains(cookie, "HttpOnly; SameSite=Lax") {
			t.Errorf("the cookie is %s", cookie)
		}

		second.refused(422, "password.wrong", "PUT /me/password", object("current", "wrong", "password", "another "+secretMark))
		second.want(204, "PUT /me/password", object("current", password, "password", "another "+secretMark))
		first.want(401, "GET /me")
		first.want(200, "POST /auth/login", signIn("member@example.com", "another "+secretMark))
		address, _ := url.Parse(w.url)
		stolen := first.browser.Jar.Cookies(address)[0].String()
		first.want(204, "POST /auth/logout")
		first.want(401, "GET /me", "", "Cookie", stolen)

		second.want(200, "PATCH /me", `{"name": "A Member"}`).is("name", "A Member")
		w.pass(31 * 24 * time.Hour)
		second.want(401, "GET /me")
	})
}

func TestAnotherSiteCannotUseTheCookie(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	member := owner.invite("member@example.com", "maintainer")
	browser := member.inBrowser()
	for _, headers := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://example.com"}} {
		for _, call := range []string{"POST " + mainEnv + "/discard", "POST /auth/login"} {
			browser.refused(403, "access.cross_site", call, "", headers[0], headers[1])
		}
		member.want(204, "POST "+mainEnv+"/discard", "", headers[0], headers[1])
	}
	browser.want(204, "POST "+mainEnv+"/discard", "", "Sec-Fetch-Site", "same-origin")
}

func TestWrongPasswordsAreThrottled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", func(w *world) { w.options.PublicURL = "http://agents.example.com" })
	w.withAgent().invite("member@example.com")
	const login = "POST /auth/login"
	var guesses sync.WaitGroup
	var tried atomic.Int32
	for range 12 {
		guesses.Go(func() {
			if w.user("").do(login, signIn("member@example.com", "guess"), "X-Forwarded-For", "192.0.2.1").status == 401 {
				tried.Add(1)
			}
		})
	}
	guesses.Wait()
	right := signIn("member@example.com", password)
	wait := w.user("").refused(429, "password.throttled", login, right, "X-Forwarded-For", "192.0.2.7, 192.0.2.1").has("15 minutes").header.Get("Retry-After")
	if tried.Load() != 5 || wait == "" {
		t.Errorf("%d guesses were tried, and Retry-After is %q", tried.Load(), wait)
	}
	w.user("").want(200, login, right, "X-Forwarded-For", "192.0.2.2")

	w.sql("UPDATE password_attempts SET attempts = 100 WHERE subject = 'member@example.com '")
	w.user("").want(429, login, right, "X-Forwarded-For", "192.0.2.3")
	w.pass(16 * time.Minute)
	w.user("").want(200, login, right, "X-Forwarded-For", "192.0.2.1")
}

func TestInvitations(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	w := owner.world
	invite := func(email string) string {
		return object("token", owner.want(201, "POST /invitations", object("email", email, "groups", []string{"viewer"})).text("token"), "password", password)
	}
	replaced, used, withdrawn, late := invite("a@example.com"), invite("a@example.com"), invite("b@example.com"), invite("c@example.com")
	owner.get("/invitations").is("items.*.email+groups", "a@example.com:viewer b@example.com:viewer c@example.com:viewer").has("!amx_")
	owner.want(204, "DELETE /invitations/b@example.com")
	w.user("").want(200, "POST /auth/accept", used).is("organization.slug", "acme")
	w.pass(8 * 24 * time.Hour)
	for _, dead := range []string{replaced, used, withdrawn, late} {
		w.user("").refused(404, "invitation.not_found", "POST /auth/accept", dead)
	}
	owner.get("/members").is("items.*.email+groups", "a@example.com:viewer owner@example.com:billing owner")
	owner.refused(409, "member.exists", "POST /invitations", `{"email": "A@example.com"}`)
	owner.refused(422, "group.not_found", "POST /invitations", `{"email": "d@example.com", "groups": ["none"]}`)
}

func TestOnePersonInSeveralOrganizations(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		w := owner.world
		member := owner.invite("member@example.com", "maintainer")
		other := w.found("Other", "other@example.com")
		token := other.want(201, "POST /invitations", `{"email": "member@example.com", "groups": ["owner"]}`).text("token")

		// Neither who sent the link nor a key can take the account over.
		other.want(401, "POST /auth/accept", object("token", token, "password", "chosen by the sender")).has("has an account")
		w.user(member.key).want(401, "POST /auth/accept", object("token", token))
		browser := member.inBrowser()
		browser.want(200, "POST /auth/accept", object("token", token)).is("organization.slug", "other", "organizations.*.slug", "acme other")

		browser.want(201, "POST /agents", `{"name": "Elsewhere"}`)
		browser.get("/agents").is("items.*.slug", "elsewhere")
		member.get("/agents").is("items.*.slug", "billing")
		member.get("/me").is("organizations.*.slug", "acme")
		member.want(403, "PATCH /me", `{"organization": "other"}`)

		browser.want(201, "POST /organizations", `{"name": "Acme"}`).is("slug", "acme-2")
		browser.want(200, "PATCH /me", `{"organization": "acme"}`).is("permissions", "organization:read agents:create kits:manage")
		browser.get("/agents").is("items.*.slug", "billing")
		owner.want(204, "DELETE /members/member@example.com")
		member.want(401, "GET /me")
		browser.get("/me").is("organization.slug", "other")
		browser.refused(422, "organization.not_found", "PATCH /me", `{"organization": "acme"}`)
	})
}

func TestOnlyAnOwnerManagesOwnersAndOneRemains(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		administrator := owner.invite("admin@example.com", "administrator")
		owner.want(201, "POST /invitations", `{"email": "heir@example.com", "groups": ["owner"]}`)
		for _, call := range []string{
			"PUT /groups/owner/members/admin@example.com", "DELETE /groups/owner/members/owner@example.com", "DELETE /members/owner@example.com",
			"DELETE /invitations/heir@example.com", "DELETE /api-keys/" + owner.get("/me").text("apiKeyId"),
		} {
			administrator.refused(403, "access.forbidden", call)
		}
		administrator.want(403, "POST /invitations", `{"email": "friend@example.com", "groups": ["OWNER"]}`)
		administrator.want(403, "POST /invitations", `{"email": "heir@example.com"}`)
		owner.refused(409, "group.built_in", "DELETE /groups/owner")
		owner.refused(409, "member.last_owner", "DELETE /me/membership")
		owner.refused(409, "member.last_owner", "DELETE /groups/owner/members/owner@example.com")

		// An invitation does not outlast its sender's right to send it.
		owner.want(204, "PUT /groups/owner/members/admin@example.com")
		administrator.want(201, "POST /invitations", `{"email": "back-door@example.com", "groups": ["owner"]}`)
		administrator.want(201, "POST /invitations", `{"email": "plain@example.com"}`)
		owner.want(204, "DELETE /groups/owner/members/admin@example.com")
		owner.get("/invitations").is("items.*.email", "heir@example.com plain@example.com")

		owner.want(204, "PUT /groups/owner/members/admin@example.com")
		var leaving sync.WaitGroup
		for _, u := range []*user{owner, administrator} {
			leaving.Go(func() { u.do("DELETE /me/membership") })
		}
		if leaving.Wait(); owner.world.count("members") != 1 {
			t.Error("exactly one of two owners can leave")
		}
	})
}

func TestAPIKeys(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	w, viewer := owner.world, owner.invite("viewer@example.com", "viewer")
	made := viewer.want(201, "POST /api-keys", object("name", "brief", "expiresAt", time.Now().Add(time.Hour)))
	brief := w.user(made.text("key"))
	offspring := w.user(brief.want(201, "POST /api-keys", `{"name": "forever"}`).is("expiresAt", made.text("expiresAt")).text("key"))
	for _, never := range []string{"2001-01-01T00:00:00Z", "9999-12-31T23:59:59-12:00"} {
		viewer.refused(422, "key.expiry", "POST /api-keys", object("name", "odd", "expiresAt", never))
	}
	viewer.get("/api-keys").is("items.*.name", "tests brief forever").has("!amx_")
	owner.get("/api-keys").is("items.*.name", "admin init tests brief forever")
	viewer.want(404, "DELETE /api-keys/"+owner.get("/me").text("apiKeyId"))

	offspring.get(billing)
	w.pass(2 * time.Hour)
	brief.want(401, "GET "+billing)
	offspring.want(401, "GET "+billing)
	owner.want(204, "DELETE /api-keys/"+viewer.get("/me").text("apiKeyId"))
	viewer.want(401, "GET "+billing)
}

func TestAnAgentsGroupKeepsItsSlugUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	const finance = `{"name": "Finance"}`
	owner := newWorld(t, "").withAgent()
	owner.invite("author@example.com", "maintainer").want(201, "POST /agents", finance)
	owner.refused(409, "group.taken", "POST /groups", finance).has("came with an agent", "archmax group delete finance")
	owner.want(204, "DELETE /groups/finance")
	owner.want(201, "POST /groups", finance).is("slug", "finance")
}
