package mail

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

func open(t *testing.T, url, password string) *Server {
	s, err := New(Settings{URL: url, User: "agents@example.com", Password: password, From: "Agents <agents@example.com>"})
	if err != nil {
		t.Fatal(err)
	}
	s.Dial = new(net.Dialer).DialContext
	return s
}

func TestMailArrivesWithEachKindOfConnection(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	defer certified.Close()
	roots := certified.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	for _, scheme := range []string{"smtp", "smtps", "smtp+plain"} {
		t.Run(scheme, func(t *testing.T) {
			address, inbox := testenv.SMTP{Password: "right", TLS: certified.TLS, ImplicitTLS: scheme == "smtps"}.Start(t)
			s := open(t, scheme+"://"+address, "right")
			m := Message{ID: "one", To: "ann@example.com", Subject: "Grüße\r\nBcc: eve@example.com", Text: "<b>40 €</b>\n.\nEnd"}
			if scheme != "smtp+plain" {
				if err := s.Send(t.Context(), m); err == nil || !strings.Contains(err.Error(), "certificate") {
					t.Fatalf("with an unknown certificate: %v", err)
				}
			}
			s.tls.RootCAs = roots
			if err := s.Send(t.Context(), m); err != nil {
				t.Fatal(err)
			}
			got := <-inbox
			if got.Encrypted != (scheme != "smtp+plain") || !slices.Equal(got.To, []string{m.To}) || got.HTML != "" || strings.Join(strings.Fields(got.Text), " ") != "<b>40 €</b> . End" {
				t.Errorf("got %+v with %q", got, got.Text)
			}
			for name, want := range map[string]string{"Subject": "Grüße Bcc: eve@example.com", "Bcc": "", "Message-ID": "<one@example.com>", "Auto-Submitted": "auto-generated"} {
				if got.GetHeader(name) != want {
					t.Errorf("%s is %q", name, got.GetHeader(name))
				}
			}
		})
	}
}

func TestOnlyALastingRefusalIsARejection(t *testing.T) {
	address, inbox := testenv.SMTP{Password: "right"}.Start(t)
	for _, test := range []struct {
		scheme, password, to, says string
		rejected                   bool
	}{
		{"smtp+plain", "right", "nobody@example.com", "No such user", true},
		{"smtp+plain", "right", "full@example.com", "The mailbox is full", false},
		{"smtp+plain", "mistyped", "ann@example.com", "Wrong password: ********", false},
		{"smtp", "right", "ann@example.com", "does not support STARTTLS", false},
	} {
		err := open(t, test.scheme+"://"+address, test.password).Send(t.Context(), Message{ID: "one", To: test.to})
		if err == nil || !strings.Contains(err.Error(), test.says) || errors.Is(err, ErrRejected) != test.rejected || len(inbox) > 0 {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestWrongSettingsAreNamed(t *testing.T) {
	const from = "agents@example.com"
	for settings, says := range map[Settings]string{
		{From: from}: "--smtp-url is",
		{URL: "mail.example.com:587", From: from}:                                           "--smtp-url is",
		{URL: "smtp://me:hunter2@mail.example.com:x", From: from}:                           "--smtp-url is",
		{URL: "smtp://me:hunter2@mail.example.com", From: from}:                             "holds no user",
		{URL: "smtp://mail.example.com", User: "me", From: from}:                            "go together",
		{URL: "smtp+plain://mail.example.com", User: "me", Password: "hunter2", From: from}: "unencrypted",
		{URL: "smtp://mail.example.com"}:                                                    "--smtp-from is",
	} {
		if _, err := New(settings); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %v", settings, err)
		}
	}
}
