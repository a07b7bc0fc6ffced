package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archmax/archmax/internal/testenv"
)

// receivers returns the command that starts a mail server at $SMTP, and a stand-in for Slack at $SLACK.
// The stand-in appends what it gets to slack.jsonl.
func receivers(t *testing.T) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, _ bool, _ []string) {
		address, _ := testenv.SMTP{Password: "letmein"}.Start(t)
		ts.Setenv("SMTP", "smtp+plain://"+address)
		log, err := os.Create(ts.MkAbs("slack.jsonl"))
		ts.Check(err)
		slack := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(log, r.Body) }))
		ts.Defer(func() {
			slack.Close()
			log.Close()
		})
		ts.Setenv("SLACK", slack.URL+"/services/T0/B0/token")
	}
}
