package httpapi

import (
	"archive/zip"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

const (
	decisionWebhook = mainEnv + "/decision-webhook"
	announcements   = decisionWebhook + "/announcements"
)

// A receiver answers each request with the status that the test then gives it.
type receiver struct {
	url      string
	got      chan answer
	statuses chan int
}

func newReceiver(t *testing.T) receiver {
	r := receiver{got: make(chan answer, 100), statuses: make(chan int, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.got <- answer{t: t, header: request.Header, body: string(body)}
		select {
		case status := <-r.statuses:
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		case <-request.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + "/hook"
	return r
}

// answers checks the next request's signature. With status 0 it leaves the request waiting.
func (r receiver) answers(status int, secret string) answer {
	a := <-r.got
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	check(a.t, err)
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(a.header.Get("webhook-id") + "." + a.header.Get("webhook-timestamp") + "." + a.body))
	if a.header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
		a.t.Errorf("the signature does not match: %v", a.header)
	}
	if status != 0 {
		r.statuses <- status
	}
	return a
}

func TestADecisionIsAnnouncedUntilTheReceiverHasIt(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		r, first := newReceiver(t), owner.world
		owner.runs(asking("approvers: [owner@example.com],"), say("Private words."))
		owner.get(decisionWebhook).is("url", "")
		owner.refused(422, "input.invalid", "PUT "+decisionWebhook, `{"url": "example.com/hook"}`)
		secret := owner.want(200, "PUT "+decisionWebhook, object("url", r.url)).text("secret")
		owner.want(200, "PUT "+decisionWebhook, object("url", r.url)).is("secret", "")
		owner.get(decisionWebhook).is("url", r.url).has("!whsec_")
		owner.get("/audit").has("webhook.save", "!/hook")
		_, err := first.app.RotateKey(context.Background(), "")
		check(t, err)

		owner.want(200, start, message("testing", "unannounced"))
		owner.want(200, start, message("production", "s"))
		owner.want(200, "POST "+sessionsOf+"/s/reply?wait=true", `{"message": "Why?"}`)
		id := r.answers(307, secret).has("!Private").is("type", "decision.requested", "data.url", first.url+"/agents/billing/main/sessions/s",
			"data.agent+environment+workflow+sessionId+seq+state+title+approvers", "billing:main:work:s:1:review:Payment:owner@example.com").header.Get("webhook-id")
		owner.until(announcements, "items.*.id+status+attempts+result", id+":pending:1:307 Temporary Redirect")

		// The node stops in the middle of the second attempt, and another makes the third.
		first.pass(6 * time.Second)
		second := r.answers(0, secret).header.Get("webhook-id")
		owner = owner.secondNode()
		first.stop()
		if third := r.answers(204, secret).header.Get("webhook-id"); second != id || third != id {
			t.Errorf("the ids are %s, %s and %s", id, second, third)
		}
		owner.until(announcements, "items.*.status+attempts+result+nextAt", "delivered:3:204 No Content:")

		secret = owner.want(200, "PUT "+decisionWebhook, object("url", r.url, "testing", true, "newSecret", true)).text("secret")
		owner.want(200, decide("unannounced"), `{"to": "second"}`)
		r.answers(410, secret).is("data.mode+seq", "testing:2")
		owner.until(decisionWebhook, "gone", "true")
		owner.want(200, start, message("production", "later"))
		owner.get(announcements).is("items.*.status+result", "failed:410 Gone delivered:204 No Content")
		owner.want(204, "DELETE "+decisionWebhook)
		owner.get(announcements).is("items", "")
	})
}

func TestAnAnnouncementIsGivenUpAfterItsLastAttempt(t *testing.T) {
	t.Parallel()
	r, owner := newReceiver(t), newWorld(t, "").withAgent()
	owner.runs(reviewed, say("Look."))
	secret := owner.want(200, "PUT "+decisionWebhook, object("url", r.url)).text("secret")
	owner.want(200, start, message("production", "s"))
	r.answers(500, secret)
	owner.until(announcements, "items.*.status+result", "pending:500 Internal Server Error")
	owner.world.sql("UPDATE notifications SET attempts = 9")
	owner.want(200, "PUT "+decisionWebhook, object("url", r.url)) // which tries again at once
	r.answers(503, secret)
	owner.until(announcements, "items.*.status+attempts+nextAt", "failed:10:")
}

func TestAnAnnouncementKeepsToTheAddressRule(t *testing.T) {
	t.Parallel()
	r, owner := newReceiver(t), newWorld(t, "", func(w *world) { w.config.AllowPrivateNetwork = false }).withAgent()
	owner.publish(mainEnv, workFile, reviewed)
	owner.want(200, "PUT "+decisionWebhook, object("url", r.url))
	owner.want(200, start, message("production", "s"))
	refusal := "No answer: dial tcp " + strings.Split(r.url, "/")[2] + ": 127.0.0.1 is a private or loopback address; start the server with --allow-private-network to call it."
	if owner.until(announcements, "items.*.result", refusal); len(r.got) > 0 {
		t.Error("the receiver was called")
	}
}

func TestASlowReceiverGetsItsAnnouncementsInOrderAndHoldsUpNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		slow, quick, w := newReceiver(t), newReceiver(t), owner.world
		owner.runs(reviewed, say("Look."))
		owner.fork("staging", "main")
		secret := owner.want(200, "PUT "+decisionWebhook, object("url", slow.url)).text("secret")
		other := owner.want(200, "PUT "+staging+"/decision-webhook", object("url", quick.url)).text("secret")
		for _, id := range []string{"a", "b", "c"} {
			owner.want(200, start, message("production", id))
		}
		slow.answers(0, secret).is("data.sessionId", "a")
		owner.want(200, "POST "+staging+"/sessions?wait=true", message("production", "s"))
		quick.answers(204, other)
		w.untilNone("(SELECT COUNT(*) AS n FROM river_job WHERE kind = 'announce' AND finalized_at IS NULL) workers WHERE n <> 1")
		owner.get(announcements).is("items.*.attempts", "0 0 1")

		w.restartWithoutJobs()
		for _, id := range []string{"a", "b", "c"} {
			slow.answers(204, secret).is("data.sessionId", id)
		}
		owner.until(announcements, "items.*.status+attempts", "delivered:1 delivered:1 delivered:2")
	})
}

// withQueuedAnnouncement copies the backup of format 3. In the copy, the webhook has another URL and something to send.
func withQueuedAnnouncement(t *testing.T, url string) (path string) {
	const environment, session = "01a2b19a-3aef-7a0a-b600-5e5c23a1b6c0", "01a2b19a-6e61-7b84-aa2b-9b0d4a67bb21"
	old, err := zip.OpenReader("testdata/backup-v3.zip")
	check(t, err)
	defer old.Close()
	out, err := os.Create(filepath.Join(t.TempDir(), "backup.zip"))
	check(t, err)
	defer out.Close()
	archive := zip.NewWriter(out)
	for _, file := range old.File {
		content, err := fs.ReadFile(old, file.Name)
		check(t, err)
		switch file.Name {
		case "tables/decision_webhooks.jsonl":
			content = []byte(strings.Replace(string(content), "https://hooks.example/archmax", url, 1))
		case "tables/announcements.jsonl":
			body := `{"type": "decision.requested", "timestamp": "2026-03-02T09:14:07.120Z", "data": {"sessionId": "parked", "seq": 1, "approvers": []}}`
			content = fmt.Appendf(content, `["msg_old", %q, %q, "parked", 1, "pending", 2, "503", 1, 2, %s]`, environment, session, object("bytes", []byte(body)))
		}
		w, err := archive.Create(file.Name)
		check(t, err)
		_, err = w.Write(content)
		check(t, err)
	}
	check(t, archive.Close())
	return out.Name()
}

func TestAnAnnouncementThatAnEarlierReleaseQueuedIsSent(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		r := newReceiver(t)
		r.statuses <- 204
		owner := newWorld(t, database, withMasterKey, restoredFrom(withQueuedAnnouncement(t, r.url))).user("")
		owner.want(200, "POST /auth/login", signIn("owner@example.com", password))
		const env = "/agents/invoices/environments/main"
		owner.until(env+"/decision-webhook/announcements", "items.*.id+sessionId+seq+status+attempts", "msg_old:parked:1:delivered:3")
		(<-r.got).is("timestamp", "2026-03-02T09:14:07.120Z", "data.sessionId", "parked").has(`"approvers":[]`)
		owner.get(env+"/channels").is("items.*.name+events+hideValues", "decision-webhook:decision.requested:true")
	})
}
