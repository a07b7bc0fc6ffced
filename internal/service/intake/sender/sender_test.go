package sender

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/spec/connection"
)

func headerOf(pairs ...string) http.Header {
	h := http.Header{}
	for pair := range slices.Chunk(pairs, 2) {
		h.Add(pair[0], pair[1])
	}
	return h
}

func verify(scheme, secret, body string, h http.Header) error {
	s, err := NewSignature(connection.Keys{Scheme: scheme}, secret, h, time.Unix(1531420618, 0))
	if err != nil {
		return err
	}
	fmt.Fprint(s, body)
	return s.Verify()
}

func TestSignatures(t *testing.T) {
	sum := func(text string) []byte {
		mac := hmac.New(sha256.New, []byte("key"))
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	const slackBody = "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner" +
		"&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN" +
		"&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c"
	for _, c := range []struct {
		about, scheme, secret, body string
		header                      http.Header
	}{
		{"the example in GitHub's docs", connection.GitHub, "It's a Secret to Everybody", "Hello, World!",
			headerOf("X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")},
		{"the example in Slack's docs", connection.Slack, "8f742231b10e8888abcd99yyyzzz85a5", slackBody,
			headerOf("X-Slack-Request-Timestamp", "1531420618", "X-Slack-Signature", "v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503")},
		{"Stripe while a secret is replaced, at the end of the tolerance", connection.Stripe, "key", "{}",
			headerOf("Stripe-Signature", fmt.Sprintf("t=1531420318,v1=00,v1=%x,v0=00", sum("1531420318.{}")))},
		{"Svix while a secret is replaced", connection.StandardWebhooks, "whsec_a2V5", "{}",
			headerOf("svix-id", "m", "svix-timestamp", "1531420618", "svix-signature", "v1a,AA v1,AA v1,"+base64.StdEncoding.EncodeToString(sum("m.1531420618.{}")))},
	} {
		if err := verify(c.scheme, c.secret, c.body, c.header); err != nil {
			t.Errorf("%s: %v", c.about, err)
		}
		if verify(c.scheme, c.secret, c.body+" ", c.header) == nil {
			t.Errorf("%s: another body passes", c.about)
		}
	}
	for header, want := range map[string]string{
		fmt.Sprintf("t=1531420618,v0=%x", sum("1531420618.{}")): "no signature",
		fmt.Sprintf("t=1531420317,v1=%x", sum("1531420317.{}")): "five minutes",
		fmt.Sprintf("v1=%x", sum(".{}")):                        "when it was signed",
	} {
		if err := verify(connection.Stripe, "key", "{}", headerOf("Stripe-Signature", header)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", header, err, want)
		}
	}
}

func TestHeadersThatCarrySecretsStayOut(t *testing.T) {
	h := headerOf("X-Door", "open", "X-Note", "it is sesame", "X-Upstream", "Bearer abc", "X-Who", "eyJhbGciOi", "X-Long", strings.Repeat("x", 2000))
	kept := []string{"content-type", "idempotency-key", "user-agent", "webhook-id", "x-event-key", "x-github-event", "x-shopify-topic"}
	for _, name := range append(kept, "Authorization", "Cookie", "X-Api-Key", "X-Gitlab-Token", "X-Hub-Signature", "X-Shopify-Hmac-Sha256", "X-Hook-Secret",
		"Verif-Hash", "Cf-Access-Jwt-Assertion", "X-Forwarded-For", "Content-Length") {
		h.Add(name, "v")
	}
	if got := slices.Sorted(maps.Keys(Headers(h, "x-door", "sesame", ""))); !slices.Equal(got, kept) {
		t.Errorf("got %v", got)
	}
}

func FuzzSignature(f *testing.F) {
	f.Add("t=1531420618,v1=00", "1531420618")
	f.Add("v1,AA v0=00", "-9223372036854775808")
	f.Fuzz(func(t *testing.T, signature, timestamp string) {
		h := headerOf("Stripe-Signature", signature, "X-Slack-Signature", signature, "Webhook-Signature", signature, "X-Hub-Signature-256", signature,
			"X-Slack-Request-Timestamp", timestamp, "Webhook-Timestamp", timestamp)
		for _, scheme := range []string{connection.GitHub, connection.Stripe, connection.Slack, connection.StandardWebhooks} {
			if verify(scheme, "a2V5", "{}", h) == nil {
				t.Errorf("%s passes without the secret", scheme)
			}
		}
	})
}
