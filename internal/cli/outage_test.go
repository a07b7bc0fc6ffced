package cli

import (
	"context"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

// session runs archmax session against the deployment, and checks for phrases. A leading ! means that one must be absent.
func (d *deployment) session(line string, phrases ...string) string {
	d.t.Helper()
	command := exec.Command("archmax", append([]string{"session"}, strings.Fields(line)...)...)
	command.Dir, command.Env = d.dir, environ("ARCHMAX_SERVER="+d.node.url, "ARCHMAX_TOKEN="+d.key, "HOME="+d.dir)
	output, _ := command.CombinedOutput() // the phrases tell how it went
	said := strings.Join(strings.Fields(string(output)), " ")
	for _, phrase := range phrases {
		if bare, absent := strings.CutPrefix(phrase, "!"); strings.Contains(said, bare) == absent {
			d.t.Errorf("session %s: want %q in:\n%s", line, phrase, output)
		}
	}
	return said
}

func TestAServerThatDiesDuringAPaymentPaysOnceAndFlagsTheSession(t *testing.T) {
	const spec = `
instructions: Work.
states:
  review: { type: human, triggers: { manual: }, instructions: Pay it?, transitions: [{ to: pay, type: approve, description: Yes }] }
  pay: { instructions: Pay now., tools: { allow: [office__stamp] } }
`
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		d := deploy(t, "ARCHMAX_DATABASE="+database)
		var payments atomic.Int32
		paying, dead := make(chan struct{}), make(chan struct{})
		bank := testenv.Tools(t, func(http.Header, string) string {
			if payments.Add(1) == 1 {
				close(paying)
				<-dead
			}
			return "paid"
		})
		d.check(d.api.Call(context.Background(), http.MethodPut, mainEnv+"/connections/office", map[string]any{"kind": "mcp", "url": bank}, nil))
		// In each turn the scripted model pays, and pays again whatever it is told.
		var attempts atomic.Int32
		d.runs(spec, testenv.Model(t, func(call testenv.ModelCall) testenv.ModelAnswer {
			if strings.Contains(call.Text("system"), "Pay now.") && attempts.Add(1)%3 != 0 {
				return testenv.ModelAnswer{Tool: "office__stamp", Args: `{"amount": 40}`}
			}
			return testenv.ModelAnswer{Say: "That is all."}
		}))
		d.session("start billing work Go --session calm")
		d.session("start billing work Go --session s")
		d.session("decide billing s pay --no-wait")
		<-paying
		d.node.kill()
		close(dead)
		d.start()
		d.session("events billing s", "effect-unknown")
		if payments.Load() != 1 || attempts.Load() != 3 {
			t.Fatalf("%d payments, after %d calls of the model", payments.Load(), attempts.Load())
		}

		d.session("list billing --flagged", "unknown effect", "!calm")
		shown := d.session("show billing s", "office__stamp may or may not have taken effect", `{"amount":40}`)
		mark := regexp.MustCompile(`mark billing/main s \S+`).FindString(shown)
		d.session(mark, "either --done or --not-done")
		d.session(mark+" --done --comment Booked", "as done.")
		d.session(mark+" --not-done", "no call whose effect is unknown")
		d.session("events billing s", "effect-marked", "Booked")
		d.session("list billing --flagged", "There are none")
		if d.session("start billing work Again --session s", "That is all."); payments.Load() != 1 {
			t.Errorf("%d payments", payments.Load())
		}
	})
}

func TestTheCommandsSayWhyASessionWaitsAndResumeIt(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	var mended atomic.Bool
	d.runs("states: { only: { triggers: { manual: }, instructions: Work. } }", testenv.Model(t, func(testenv.ModelCall) testenv.ModelAnswer {
		return map[bool]testenv.ModelAnswer{false: {Status: http.StatusUnauthorized}, true: {Say: "All done."}}[mended.Load()]
	}))
	d.session("start billing work Go --session p", "p is postponed", "status 401", "session resume billing/main p")
	d.session("start billing work Go --session t --draft", "t is failed", "session resume billing/main t")
	d.session("list billing", "postponed: Model m at")
	d.session("show billing p", "p is postponed", "status 401")
	d.session("show billing t", "session resume billing/main t")
	mended.Store(true)
	d.session("resume billing t", "All done.")
	d.session("events billing p", "All done.")
}
