package httpapi

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"mime/multipart"
	"net/url"
	"strings"
	"testing"
	"time"
)

const (
	deliveries  = mainEnv + "/triggers/work/a/deliveries"
	formContent = "application/x-www-form-urlencoded"
	senderKey   = "key-" + secretMark
)

// guardedBy publishes the connection guard with a scheme and a secret.
func (u *user) guardedBy(scheme, key string) {
	u.want(200, "PUT "+mainEnv+"/credentials/"+scheme, object("value", key))
	u.want(200, "PUT "+mainEnv+"/connections/guard", object("kind", "access", "scheme", scheme, "credential", scheme))
	u.publish(mainEnv)
}

func hexMAC(text string) string {
	signer := hmac.New(sha256.New, []byte(senderKey))
	signer.Write([]byte(text))
	return fmt.Sprintf("%x", signer.Sum(nil))
}

func TestRequestsSignedByTheVendorsLibraries(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.runs(triggered(`a: { type: webhook, connection: guard }`), echo)
	anyone, hook, signer := owner.world.user(""), owner.hook(mainEnv)+"?wait=true", endpointClientFor(t, owner, "sign.js", "")
	standardKey := "whsec_" + base64.StdEncoding.EncodeToString([]byte(senderKey))
	for scheme, key := range map[string]string{"stripe": "whsec_" + senderKey, "standard-webhooks": standardKey} {
		owner.guardedBy(scheme, key)
		// sign gives the body and the headers of an event that was signed some time ago.
		sign := func(key, id string, ago time.Duration) []string {
			body := object("id", id, "type", "invoice.paid", "customer", "Jürgen")
			signer.send(object("scheme", scheme, "secret", key, "body", body, "id", id, "timestamp", time.Now().Add(-ago).Unix()))
			request := []string{body}
			for name, text := range signer.next().at("").(map[string]any) {
				request = append(request, name, text.(string))
			}
			return request
		}
		first := anyone.want(200, hook, sign(key, "evt_1", 4*time.Minute)...).is("kind", "completed").has("!-signature").text("sessionId")
		anyone.want(200, hook, append(sign(key, "evt_1", 0), "Idempotency-Key", "new")...).is("sessionId", first)
		owner.get(deliveries+"?limit=2").is("items.*.outcome+event+sessionId", "repeated:invoice.paid:"+first+" accepted:invoice.paid:"+first)
		anyone.want(200, hook, sign(key, "evt_2", 0)...).has("!" + first)

		altered := sign(key, "evt_3", 0)
		altered[0] += " "
		for _, refused := range []struct {
			request []string
			reason  string
		}{
			{altered, "does not match"},
			{sign("whsec_b3RoZXI=", "evt_3", 0), "does not match"},
			{sign(key, "evt_3", 6*time.Minute), "five minutes"},
			{sign(key, "evt_3", -6*time.Minute), "five minutes"},
			{altered[:1], "no signature"},
		} {
			anyone.want(401, hook, refused.request...).has("!" + refused.reason)
			owner.get(deliveries+"?limit=1").is("items.*.outcome+status+event", "refused:401:").has(refused.reason)
		}
	}
	owner.get(sessionsOf).is("items.*.workflow", "work work work work")
}

func TestGitHubAndSlack(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.runs(triggered(`a: { type: webhook, connection: guard, message: text, status: 200 }`), echo)
	anyone, hook := owner.world.user(""), owner.hook(mainEnv)

	owner.guardedBy("github", senderKey)
	github := func(event, id, body, contentType string) answer {
		return anyone.want(200, hook+"?wait=true", body, "Content-Type", contentType, "X-GitHub-Event", event, "X-GitHub-Delivery", id, "X-Hub-Signature-256", "sha256="+hexMAC(body))
	}
	github("ping", "1", `{"zen": "Go."}`, jsonType).equals("{}\n")
	opened := github("issues", "2", "payload="+url.QueryEscape(`{"text": "It broke"}`), formContent).
		is("reply", "It broke", "variables.trigger_headers.value.x-github-event", "issues", "variables.trigger_headers.locked", "true").has("!sha256=")
	github("issues", "2", `{}`, jsonType).is("sessionId", opened.text("sessionId"))
	anyone.want(401, hook, `{"not JSON`, "X-GitHub-Event", "ping", "X-Hub-Signature-256", "sha256="+hexMAC(""))

	owner.guardedBy("slack", senderKey)
	slack := func(query, body, contentType string) answer {
		now := fmt.Sprint(time.Now().Unix())
		return anyone.want(200, hook+query, body, "Content-Type", contentType, "X-Slack-Request-Timestamp", now, "X-Slack-Signature", "v0="+hexMAC("v0:"+now+":"+body))
	}
	challenge := `{"type": "url_verification", "challenge": "tide"}`
	anyone.want(401, hook, challenge)
	slack("", challenge, jsonType).is("challenge", "tide")
	event := object("type", "event_callback", "event_id", "Ev1", "token", secretMark, "event", map[string]any{"type": "app_mention"})
	slack("?wait=true", event, jsonType).is("kind", "completed")
	slack("", event, jsonType).equals("")
	slack("?wait=true", "command=%2Frefund&text=order+7", formContent).is("reply", "order 7")

	owner.get(deliveries).is("items.*.outcome+event", "accepted:/refund repeated:app_mention accepted:app_mention handshake:url_verification refused: refused: repeated:issues accepted:issues handshake:ping")
	owner.get(sessionsOf).is("items.*.workflow", "work work work")

	owner.guardedBy("standard-webhooks", "not base64!")
	anyone.refused(503, "trigger.guard", hook, "{}").has("whsec_")
}

func TestAWebhookFiltersAndKnowsRedeliveries(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.runs(triggered(`a: { type: webhook, dedupe: Order.Id, when: ["headers['X-Topic'] == 'orders'", { that: payload.total > 10, else: Too small. }] }`), echo)
	anyone, hook := owner.world.user(""), owner.hook(mainEnv)+"?wait=true"
	for _, unwanted := range [][]string{{`{"total": 11}`}, {`{"total": 11}`, "X-Topic", "carts"}, {`{"total": 10}`, "X-Topic", "orders"}} {
		anyone.want(200, hook, unwanted...).is("dropped", "true")
	}
	anyone.refused(422, "trigger.when", hook, `{"total": "11"}`, "X-Topic", "orders")
	owner.get(deliveries).is("items.*.outcome", "refused dropped dropped dropped", "items.1.reason", "Too small.").has("does not hold", "does not have")
	owner.get(sessionsOf).is("items", "")

	session := func(body string, headers ...string) string {
		return anyone.want(200, hook, append([]string{body, "X-Topic", "orders"}, headers...)...).is("kind", "completed").text("sessionId")
	}
	const order, anonymous = `{"total": 11, "Order": {"Id": 7}}`, `{"total": 11}`
	wantSame := func(same bool, a, b string) {
		t.Helper()
		if (a == b) != same {
			t.Errorf("the sessions are %s and %s", a, b)
		}
	}
	wantSame(true, session(order, "webhook-id", "1"), session(order, "webhook-id", "2"))
	wantSame(false, session(anonymous), session(anonymous))
	wantSame(true, session(anonymous, "X-GitHub-Delivery", "7"), session(anonymous, "X-GitHub-Delivery", "7"))
	wantSame(false, session(anonymous, "X-GitHub-Delivery", "7"), session(anonymous, "webhook-id", "7"))
	owner.publish(mainEnv, workFile, triggered(`a: { type: webhook, dedupe: header.x-event-id }`))
	wantSame(true, session(order, "X-Event-Id", "e"), session(anonymous, "X-Event-Id", "e"))
	wantSame(false, session(order, "X-Event-Id", "e"), session(order, "X-Event-Id", "f"))
}

func TestBodiesWhoseShapeTheSenderChooses(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.runs(triggered(`a: { type: webhook, session: From, message: Body, requires: [from, { name: num_media, type: integer }, { name: urgent, type: boolean }] }`), echo)
	anyone, hook := owner.world.user(""), owner.hook(mainEnv)+"?wait=true"
	id := anyone.want(200, hook, "From=%2B49&Body=J%FCrgen&NumMedia=02&urgent=on", "Content-Type", formContent+"; charset=windows-1252").
		is("reply", "Jürgen").has(`"value":"+49"`, `"value":2`, `"value":true`).text("sessionId")
	anyone.want(200, hook, "From=%2B49&NumMedia=two&urgent=0", "Content-Type", formContent).is("sessionId", id, "kind", "rejected").has("must be an integer")
	anyone.want(200, hook, `{"From": "1", "NumMedia": "2", "urgent": true}`).is("kind", "rejected")

	owner.publish(mainEnv, workFile, triggered(`a: { type: webhook, message: order.@id }`))
	anyone.want(200, hook, `<order id="A-7"/>`, "Content-Type", "text/xml").is("reply", "A-7")
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i, field := range []string{"files[]", "files[]", "files", "uploadFile", "添付", "triggers"} {
		file, err := form.CreateFormFile(field, fmt.Sprint(i, ".txt"))
		check(t, err)
		fmt.Fprint(file, "x")
		check(t, form.WriteField("tag", fmt.Sprint(i)))
	}
	check(t, form.Close())
	sent := anyone.want(200, hook, body.String(), "Content-Type", form.FormDataContentType()).is("variables.triggers.value.0.tag", "0 1 2 3 4 5")
	for i, variable := range []string{"files_2", "files_3", "files", "upload_file", "file", "triggers_2"} {
		sent.is("variables."+variable+".value", fmt.Sprintf("scratchpad/attachments/%d.txt", i))
	}
}

func TestTheLastDeliveriesOfEachOutcomeAreKept(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.runs(triggered(`a: { type: webhook, when: payload.wanted }`), echo)
		hook, other := owner.hook(mainEnv), owner.secondNode()
		owner.world.user("").refused(422, "input.malformed", hook, `{"key": "`+secretMark)
		for _, node := range []*user{other, owner} {
			for range 15 {
				node.want(200, hook, "{}")
			}
			node.get(deliveries)
		}
		owner.world.user("").want(200, hook+"?wait=true", `{"wanted": true}`)
		owner.world.restart()
		first := owner.get(deliveries+"?limit=21").is("items.*.outcome", "accepted"+strings.Repeat(" dropped", 20))
		owner.get(deliveries+"?cursor="+first.text("next")).is("items.*.outcome+status", "refused:422").has("not JSON")
		owner.want(404, "GET "+mainEnv+"/triggers/work/b/deliveries")
		owner.want(200, hook, "{}")
		owner.want(204, "DELETE "+billing)
		check(t, owner.world.app.Intake.StoreDeliveries(t.Context()))
	})
}

func TestAScheduleThatCannotRunIsAnErrorAtPublish(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.runs(simple, echo)
	owner.save(mainEnv, workFile, triggered(`manual: , a: { type: schedule, cron: "@daily", timezone: Europe/Bern }`))
	owner.refused(409, "release.breaks", "POST "+mainEnv+"/publish").has("Europe/Bern")
	owner.want(201, "POST "+mainEnv+"/publish", `{"force": true}`).has("trigger.schedule")
}
