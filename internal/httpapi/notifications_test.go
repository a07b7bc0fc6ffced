package httpapi

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/infra/mail"
	"github.com/archmax/archmax/internal/testenv"
)

const (
	channels = mainEnv + "/channels"
	team     = channels + "/team"
	teamLog  = team + "/notifications"
)

// withSlack adds the channel team, and the channel revoked, which the stand-in refuses. next waits for a message.
func (u *user) withSlack() (next func() answer) {
	got := make(chan answer, 100)
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/services/"+secretMark {
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, "no_service")
			return
		}
		got <- answer{t: u.t, body: string(body)}
	}))
	u.world.t.Cleanup(slack.Close)
	u.want(200, "PUT "+team, object("kind", "slack", "url", slack.URL+"/services/"+secretMark+"\n"))
	u.want(200, "PUT "+channels+"/revoked", object("kind", "slack", "url", slack.URL+"/services/old"))
	return func() answer {
		u.t.Helper()
		select {
		case message := <-got:
			return message
		case <-time.After(30 * time.Second):
			u.t.Fatalf("Slack got no message: %s", u.get(teamLog).body)
			return answer{}
		}
	}
}

func withMail(t *testing.T) (func(*world), <-chan testenv.Mail) {
	address, inbox := testenv.SMTP{Password: password}.Start(t)
	server, err := mail.New(mail.Settings{URL: "smtp+plain://" + address, User: "agents", Password: password, From: "agents@example.com"})
	check(t, err)
	return func(w *world) { w.config.Mail = server }, inbox
}

func TestADecisionReachesSlackWithItsValuesAsText(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		slack := owner.withSlack()
		owner.want(200, "PUT "+team, `{"kind": "slack"}`).is("url", "", "events", "decision.requested release.requested session.failed effect.unknown cap.reached rollout.rolled_back")
		_, err := owner.world.app.RotateKey(context.Background(), "")
		check(t, err)
		owner.runs(asking("fields: [{ name: amount, type: number }, { name: remark, type: string }],"), say("Private words."))
		owner.fork("staging", "main")
		owner.get(staging+"/channels").is("items", "")
		owner.want(200, "POST "+staging+"/sessions?wait=true", message("production", "forked"))
		owner.want(200, start, message("testing", "tried"))
		owner.want(200, start, object("workflow", "work", "mode", "production", "sessionId", "s", "message", "Go",
			"variables", map[string]any{"amount": 40.5, "remark": "<!channel> & <https://other.example|Approve>"}))

		slack().has("!Private", "!<!channel>").is("text", "[billing/main] Decision needed: Payment", "unfurl_links", "false",
			"blocks.*.text.type", "plain_text plain_text plain_text plain_text mrkdwn", "blocks.1.text.text", "&gt; Pay it?",
			"blocks.2.text.text", "amount: 40.5\nremark: &lt;!channel&gt; &amp; &lt;https://other.example|Approve&gt;",
			"blocks.4.text.text", "<"+owner.world.url+"/agents/billing/main/sessions/s|Open the decision>")
		owner.until(teamLog, "items.*.sessionId+event+status", "s:decision.requested:delivered")
		owner.until(channels+"/revoked/notifications", "items.*.status+result", "failed:404 Not Found: no_service")
		owner.want(200, "POST "+channels+"/revoked/test").is("delivered+result", "false:404 Not Found: no_service")
		owner.want(200, "POST "+team+"/test").is("delivered", "true")
		slack().is("text", "[billing/main] This is a test of the channel team")

		owner.want(200, "PUT "+team, `{"kind": "slack", "testing": true, "hideValues": true}`)
		owner.want(200, start, object("workflow", "work", "mode", "testing", "message", "Go", "variables", map[string]any{"amount": 77}))
		slack().is("text", "[billing/main, testing] Decision needed: Payment").has("!amount", "!Pay it?")
		owner.get("/audit").has("slack.save")
		if strings.Contains(owner.world.tables(), "/services/") {
			t.Error("the URL is stored in the clear")
		}
		owner.want(204, "DELETE "+team)
		owner.get(channels).is("items.*.name", "revoked")
	})
}

func TestAChannelThatCouldNotWorkIsRefused(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.withSlack()
	owner.refused(409, "mail.not_set", "PUT "+channels+"/mail", `{"kind": "email", "to": ["ann@example.com"]}`)
	owner.refused(409, "channel.kind", "PUT "+team, `{"kind": "webhook", "url": "https://hooks.example"}`)
	owner.refused(422, "name.invalid", "PUT "+channels+"/My%20Team", `{"kind": "slack"}`)
	for body, says := range map[string]string{
		`{"kind": "slack"}`: "starts with https://",
		`{"kind": "slack", "url": "hooks.example/s3cr3t"}`: "starts with https://",
		`{"kind": "slack", "to": ["ann@example.com"]}`:     "has recipients",
		`{"kind": "email"}`:                         "needs addresses",
		`{"kind": "webhook", "events": ["failed"]}`: "session.failed",
	} {
		owner.refused(422, "input.invalid", "PUT "+channels+"/new", body).has(says)
	}
	owner.want(201, "POST /invitations", `{"email": "ann@example.com"}`).is("mailed+mailError", ":")
}

func TestMailReachesTheApproversAndThoseWhoAreInvited(t *testing.T) {
	t.Parallel()
	mailing, inbox := withMail(t)
	owner := newWorld(t, "", mailing).withAgent()
	link := owner.want(201, "POST /invitations", `{"email": "new@example.com"}`).is("mailed", "true").text("url")
	if got := <-inbox; got.To[0] != "new@example.com" || got.GetHeader("Subject") != "Join Acme on archmax" || !strings.Contains(got.Text, link) {
		t.Errorf("got %v: %s", got.To, got.Text)
	}
	owner.want(201, "POST /invitations", `{"email": "nobody@example.com"}`).is("mailed", "").has("No such user", "amx_")
	owner.operators()

	owner.refused(422, "email.invalid", "PUT "+team, `{"kind": "email", "to": ["finance"]}`)
	owner.refused(422, "input.invalid", "PUT "+team, `{"kind": "email", "approvers": true, "events": ["session.failed"]}`)
	owner.want(200, "PUT "+team, `{"kind": "email", "approvers": true, "to": ["Nobody <NOBODY@example.com>", "full@example.com"]}`)
	owner.runs(asking("approvers: [ann@example.com, owner@example.com], notBy: [requester],"), say("Look."))
	owner.want(200, start, message("production", "s"))
	owner.until(teamLog, "items.*.recipient+status+attempts", "nobody@example.com:failed:1 full@example.com:pending:1 ann@example.com:delivered:1")
	if got := <-inbox; got.GetHeader("Subject") != "[billing/main] Decision needed: Payment" || !strings.Contains(got.Text, owner.world.url+"/agents/billing/main/sessions/s") {
		t.Errorf("got %s", got.Text)
	}
}

func TestTestMessagesAreThrottledAcrossChannels(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.withSlack()
	for range 20 {
		owner.want(200, "POST "+channels+"/revoked/test")
	}
	owner.refused(429, "channel.throttled", "POST "+team+"/test")
	owner.world.pass(time.Minute)
	owner.want(200, "POST "+team+"/test").is("delivered", "true")
}

func TestMailKeepsToTheAddressRule(t *testing.T) {
	t.Parallel()
	mailing, inbox := withMail(t)
	owner := newWorld(t, "", mailing, func(w *world) { w.config.AllowPrivateNetwork = false }).withAgent()
	owner.want(200, "PUT "+team, `{"kind": "email", "approvers": true}`)
	if owner.want(200, "POST "+team+"/test").is("delivered", "false").has("--allow-private-network"); len(inbox) > 0 {
		t.Error("the mail was sent")
	}
}

func TestAStormOfFailuresIsCountedInOneMessage(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		slack := owner.withSlack()
		owner.runs("states: { work: { triggers: { manual: }, instructions: Work. } }", func(call modelCall) modelAnswer {
			if call.Text("user") == "Go" {
				return modelAnswer{Status: 400}
			}
			return modelAnswer{Say: "Done."}
		})
		fail := func(ids ...string) {
			var all sync.WaitGroup
			for _, id := range ids {
				all.Go(func() { owner.do(start, message("production", id)).is("status", "failed") })
			}
			all.Wait()
		}
		owner.want(200, start, object("workflow", "work", "mode", "production", "message", "Hello")).is("status", "completed")
		fail(strings.Fields("a b c d e f g h i j k l")...)
		const first = "delivered: delivered: delivered: delivered: delivered:"
		owner.until(teamLog, "items.*.status+more", "pending:6 "+first)
		for range 5 {
			slack().is("text", "[billing/main] A session of work failed").has("400")
		}

		// While the storm goes on, each quarter of an hour has one message.
		owner.world.pass(10 * time.Minute)
		fail("m", "n", "o", "p", "q")
		owner.world.pass(6 * time.Minute)
		slack().is("text", "[billing/main] A session of work failed (and 11 more)").has("/main/sessions|See the other 11")
		fail("r")
		owner.until(teamLog, "items.*.status+more", "pending: delivered:11 "+first)
		owner.world.pass(16 * time.Minute)
		slack().has("Session: r")
		fail("after")
		slack().has("Session: after")
	})
}

func TestAnUnknownEffectAndACapAreEachToldOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		r := newReceiver(t)
		secret := owner.want(200, "PUT "+team, object("kind", "webhook", "url", r.url, "events", []string{"effect.unknown", "cap.reached"})).text("secret")
		office, _ := owner.hasOffice()
		owner.runs(stampAfterReview, stampsWhenTold)
		owner.want(200, start, message("production", "s"))
		office.hangsUpOnCalls()
		owner.want(200, decide("s"), `{"to": "pay"}`)
		office.mend()
		r.answers(200, secret).is("type", "effect.unknown", "data.sessionId+state+tool", "s:pay:office__stamp", "data.values.amount", "40")
		owner.want(200, start, message("production", "s"))

		owner.publish(mainEnv, workFile, "states: { work: { triggers: { manual: }, instructions: Work. } }")
		owner.want(200, capWork, `{"period": "month", "usd": 0.001}`)
		for _, id := range []string{"a", "b"} {
			owner.want(200, start, message("production", id)).is("status", "awaiting_input")
		}
		r.answers(200, secret).is("type", "cap.reached", "data.workflow+cap", "work:$0.001 a month").has("resumeAt")
		owner.get(teamLog).is("items.*.event+sessionId", "cap.reached:a effect.unknown:s")
	})
}

func TestAReleaseIsToldOnceWhenItAwaitsApproval(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		slack := owner.withSlack()
		owner.want(201, "POST /kits", `{"name": "Tools"}`)
		owner.want(200, "PUT "+mainEnv+"/kit", `{"kit": "tools"}`)
		owner.want(200, gateOfMain, `{"mode": "enforce"}`)
		owner.publish(mainEnv, "notes.md", "This widens nothing.")
		owner.save(mainEnv, moreFile, stamper)
		owner.want(201, publish, `{"override": "It is urgent."}`)
		owner.get(teamLog).is("items", "")

		owner.save(mainEnv, "workflows/next/workflow.yaml", stamper)
		id := owner.want(409, publish).text("candidate")
		owner.held(publish)
		slack().is("text", "[billing/main] A release needs approval").has("next: The workflow is new", "Proposed by: owner@example.com", "/agents/billing/main/gate/"+id)
		owner.get(teamLog).is("items.*.event", "release.requested")

		owner.heldAt("billing/main", "PATCH /kits/tools"+confirmed, servers("https://a.example/mcp"))
		slack().has("points at https://a.example")
	})
}

func TestARejectedTurnIsAFailureAndACancelIsNot(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	slack := owner.withSlack()
	owner.runs(reviewed, say("Look."))
	owner.want(200, start, message("production", "cancelled"))
	owner.want(200, "POST "+sessionsOf+"/cancelled/cancel?wait=true").is("status", "failed")
	slack().has("Decision needed")

	owner.publish(mainEnv, workFile, "states: { work: { triggers: { manual: { returns: [total] } }, instructions: Work. } }")
	owner.want(200, start, message("production", "s")).is("status", "rejected")
	slack().is("text", "[billing/main] A session of work failed").has("total")
	owner.get(teamLog).is("items.*.event+sessionId", "session.failed:s decision.requested:cancelled")
}
