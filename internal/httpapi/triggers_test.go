package httpapi

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content/triggers"
)

func triggered(declarations string) string {
	return "instructions: Work.\nstates:\n  only:\n    instructions: Work.\n    triggers: { " + declarations + " }\n"
}

func echo(call modelCall) modelAnswer { return modelAnswer{Say: call.Text("user")} }

// hook gives the call that fires the first listed trigger.
func (u *user) hook(env string) string {
	return "POST !" + strings.TrimPrefix(u.get(env+"/triggers").text("items.0.url"), u.world.url)
}

func TestDeploymentsFollowTheCurrentVersion(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const listed = "items.*.id+type+status"
		anyone := owner.world.user("")
		first := owner.runs(triggered(`a: { type: Webhook }, b: { type: imap }, c: { type: schedule, cron: often }, chat: , manual: `), echo)
		owner.get(mainEnv+"/triggers").is(listed, "a:webhook:active b:imap:not-served c:schedule:not-served chat:chat:active").has("five fields")
		owner.invite("viewer@example.com", "viewer").get(mainEnv + "/triggers").has("!/hooks/")
		hook := owner.hook(mainEnv)
		anyone.want(405, "GET"+strings.TrimPrefix(hook, "POST"))

		owner.fork("staging", "main")
		forked := owner.hook(staging)
		owner.publish(staging, workFile, "disabled: true\n"+triggered(`a: { type: webhook }`))
		anyone.want(404, forked)
		anyone.want(202, hook)
		owner.want(201, promote)
		anyone.want(404, hook)
		owner.want(201, "POST "+mainEnv+"/restore", object("commit", first))
		owner.want(200, "PATCH "+billing, `{"name": "BILLING"}`)
		anyone.want(202, hook)
		owner.want(200, "POST "+mainEnv+"/triggers/work/a/rotate")
		anyone.want(404, hook)
		hook = owner.hook(mainEnv)
		anyone.want(200, hook+"?wait=true").has("The trigger 'a' fired")
		owner.want(204, "DELETE "+billing)
		anyone.want(404, hook)
	})
}

func TestAWebhooksPayload(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs(triggered(`a: { type: webhook, session: ticket.id, message: text, requires: [text] }`), echo)
		anyone, hook := owner.world.user(""), owner.hook(mainEnv)+"?wait=true"
		id := anyone.want(200, hook, `{"ticket": {"id": 7}, "text": "0", "other": 1}`, "Content-Type", "application/x-www-form-urlencoded").
			is("reply", "0", "variables.text.locked", "true", "variables.other", "", "variables.triggers.locked", "true").text("sessionId")
		var last answer
		for i := range 21 {
			last = anyone.want(200, hook, fmt.Sprintf(`{"ticket": {"id": "7"}, "text": "%d"}`, i+1)).is("sessionId", id)
		}
		last.is("variables.triggers.value.0.text", "2", "variables.triggers.value.19.text", "21")

		anyone.want(200, hook, "text=a+form&tag=1&tag=2", "Content-Type", "application/x-www-form-urlencoded").is("reply", "a form", "variables.triggers.value.0.tag", "1 2")
		body, contentType := withFile(map[string]string{"text": "with a file"}, "scan", `C:\scans\a.pdf`, "%PDF")
		anyone.want(200, hook, body, "Content-Type", contentType).is("reply", "with a file").has("scratchpad/attachments/")
		anyone.want(200, hook, `{}`).is("kind", "rejected")
		anyone.refused(422, "input.malformed", hook, `{"text": `)
		anyone.refused(413, "limit.exceeded", hook, object("text", strings.Repeat("x", 4<<20)))
	})
}

func TestGuards(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.runs(triggered(`a: { type: webhook, connection: guard }`), echo)
		anyone, hook := owner.world.user(""), owner.hook(mainEnv)
		anyone.refused(503, "trigger.guard", hook)
		owner.want(200, "PUT "+mainEnv+"/credentials/shared", secret(""))
		guard := func(keys ...any) {
			owner.want(200, "PUT "+mainEnv+"/connections/guard", object(append(keys, "kind", "access")...))
			owner.publish(mainEnv)
			anyone.want(401, hook, "{}")
		}
		guard("scheme", "bearer", "credential", "shared")
		owner.want(401, hook)
		anyone.want(202, hook, "{}", "Authorization", "Bearer key-"+secretMark)

		guard("scheme", "hmac-sha256", "credential", "shared", "header", "X-Hub-Signature-256")
		signer := hmac.New(sha256.New, []byte("key-"+secretMark))
		signer.Write([]byte(`{"n": 1}`))
		signature := fmt.Sprintf("sha256=%x", signer.Sum(nil))
		anyone.want(401, hook, `{"n": 2}`, "X-Hub-Signature-256", signature)
		anyone.want(202, hook, `{"n": 1}`, "X-Hub-Signature-256", signature)

		issuer := newIdentityProvider(t).url
		guard("scheme", "oidc", "issuer", issuer, "audience", "hooks")
		for audience, status := range map[string]int{"other": 401, "hooks": 202} {
			token := oidctest.SignIDToken(signingKey(), "k", oidc.RS256, object("iss", issuer, "aud", audience, "exp", time.Now().Add(time.Hour).Unix()))
			anyone.want(status, hook, "{}", "Authorization", "Bearer "+token)
		}
		guard("scheme", "oidc", "issuer", issuer, "audience", "hooks", "subject", "repo:farm/shop")
		for subject, status := range map[string]int{"": 401, "repo:other/shop": 401, "repo:farm/shop": 202} {
			token := oidctest.SignIDToken(signingKey(), "k", oidc.RS256, object("iss", issuer, "aud", "hooks", "sub", subject, "exp", time.Now().Add(time.Hour).Unix()))
			anyone.want(status, hook, "{}", "Authorization", "Bearer "+token)
		}
		// This issuer is found, but its keys are not, so the sender should try again.
		keyless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/keys" {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			fmt.Fprint(w, object("issuer", "http://"+r.Host, "jwks_uri", "http://"+r.Host+"/keys"))
		}))
		defer keyless.Close()
		guard("scheme", "oidc", "issuer", keyless.URL, "audience", "hooks")
		token := oidctest.SignIDToken(signingKey(), "k", oidc.RS256, object("iss", keyless.URL, "aud", "hooks", "exp", time.Now().Add(time.Hour).Unix()))
		anyone.refused(502, "trigger.guard", hook, "{}", "Authorization", "Bearer "+token)
		owner.get(sessionsOf).is("items.*.workflow", "work work work work")
	})
}

func TestAListenWindowTakesOneFiringToTheDraft(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const listen = "POST " + mainEnv + "/triggers/work/a/listen"
		owner.runs(simple, echo)
		owner.want(404, listen)
		owner.save(mainEnv, workFile, triggered(`a: { type: webhook }`))
		owner.want(200, listen).is("status", "draft")
		anyone, hook := owner.world.user(""), owner.hook(mainEnv)
		heard := anyone.want(200, hook+"?wait=true").text("sessionId")
		anyone.want(404, hook)
		owner.get(mainEnv+"/triggers").is("items.*.heardIn+listeningUntil", heard+":")

		owner.publish(mainEnv)
		owner.want(200, listen)
		anyone.want(202, hook)
		anyone.want(202, hook)
		owner.want(200, listen)
		owner.world.pass(11 * time.Minute)
		anyone.want(202, hook)
		owner.get(sessionsOf).is("items.*.mode", "production production testing testing")
	})
}

func TestATickFiresOnceAndTheLatestMissedOneFires(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.runs(triggered(`a: { type: schedule, cron: "0 3 1 1 *", timezone: Asia/Tokyo }`), echo)
		next, err := time.Parse(time.RFC3339, owner.get(mainEnv+"/triggers").text("items.0.nextAt"))
		check(t, err)
		nodes := []*world{owner.world, owner.secondNode().world}
		d := owner.world.database()
		defer d.Close()
		id, err := db.Get[string](d.Live(t.Context()), "SELECT id FROM deployments WHERE trigger_id = 'a'")
		check(t, err)
		job := triggers.Tick{DeploymentID: id, At: db.At(next)}
		if nodes[0].app.Intake.FireTick(t.Context(), job) == nil {
			t.Error("a job that came early was not put off")
		}
		for _, at := range []time.Time{next.AddDate(2, 1, 0), next.AddDate(1, 1, 0), next.AddDate(2, 2, 0)} { // the clock also goes back
			owner.world.ahead.Store(int64(time.Until(at)))
			var looking sync.WaitGroup
			for i := range 4 {
				looking.Go(func() { check(t, nodes[i%2].app.Intake.FireTick(t.Context(), job)) })
			}
			looking.Wait()
		}
		only := owner.get(sessionsOf).is("items.*.mode", "production").text("items.0.sessionId")
		owner.ended(only).is("variables.triggers.value.*.scheduledAt", next.AddDate(2, 0, 0).Format(time.RFC3339))
	})
}

func TestAFloodIsRefusedAndHoldsUpNobodyElse(t *testing.T) {
	t.Parallel()
	frozen := time.Now()
	owner := newWorld(t, "", func(w *world) { w.config.Now = func() time.Time { return frozen } }).withAgent()
	g := newBarrier()
	defer close(g.opened)
	owner.runs(triggered(`a: { type: webhook, session: id }, manual: `), func(call modelCall) modelAnswer {
		if call.Text("user") != "Go" {
			g.hold(call)
		}
		return modelAnswer{Say: "Done."}
	})
	anyone, hook := owner.world.user(""), owner.hook(mainEnv)
	var flooded string
	for range 250 {
		flooded = anyone.want(202, hook, `{"id": 1}`).text("sessionId")
	}
	if wait := anyone.refused(429, "trigger.throttled", hook, `{"id": 1}`).header.Get("Retry-After"); wait != "1" {
		t.Errorf("Retry-After is %q", wait)
	}

	owner.want(200, start, message("production", "")).is("kind", "completed")
	owner.want(204, "DELETE "+sessionsOf+"/"+flooded)
}

func TestAReaderThatTakesNothingDoesNotHoldUpItsSession(t *testing.T) {
	t.Parallel()
	owner, g := newWorld(t, "").withAgent(), newBarrier()
	owner.runs(simple, func(call modelCall) modelAnswer {
		g.hold(call)
		return modelAnswer{Say: strings.Repeat("more than a socket holds ", 200_000)}
	})
	owner.want(202, "POST "+sessionsOf, message("production", "s"), "Idempotency-Key", "k")
	reader, err := net.Dial("tcp", strings.TrimPrefix(owner.world.url, "http://"))
	check(t, err)
	defer reader.Close()
	fmt.Fprintf(reader, "GET %s/s/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n", apiPrefix+sessionsOf, owner.key)
	_, err = reader.Read(make([]byte, 1))
	check(t, err)
	close(g.opened)
	owner.want(200, start, message("production", "s"), "Idempotency-Key", "k").is("kind", "completed")
}
