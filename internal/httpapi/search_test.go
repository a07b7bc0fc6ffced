package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

const orders = `
instructions: Work.
states:
  work:
    triggers: { manual:, order: { type: webhook } }
    instructions: Work.
    tools: { allow: [bank__balance], forbid: [write_file] }
    transitions: [{ to: review, description: Unsure }]
  review: { type: human, instructions: Pay it?, transitions: [{ to: done, description: Yes }] }
  done: { instructions: Done. }
`

const (
	toReview = `archmax_advance {"to": "review", "reason": "Unsure", "message": "Please look."}`
	giveUp   = `archmax_raise {"code": "no-stock", "reason": "It is sold out."}`
)

func (u *user) finds(query, want string) {
	u.t.Helper()
	u.get(sessionsOf+"?"+query).is("items.*.sessionId", want)
}

func TestSessionsAreFoundByWhatTheyAreAbout(t *testing.T) {
	onBothStopped(t, func(t *testing.T, owner *user) {
		owner.withBank()
		first := owner.runs(orders, obedient)
		day := func() string { return owner.world.config.Now().UTC().Format(time.DateOnly) }
		owner.want(200, start, message("production", "plain", "message", "Where is\n/orders/ORD-1042.pdf, Müller? 注文番号"))
		owner.want(200, start, message("production", "near", "message", "ORD-7 costs 1042", "variables", map[string]any{"customer": map[string]any{"name": "Straße"}}))
		firstDay := day()
		owner.world.pass(24 * time.Hour)
		second := owner.publish(mainEnv, "notes.md", "Another version.")
		owner.want(200, start, order("production", "failed", giveUp))
		owner.want(200, start, order("production", "titled", `archmax_set_variables {"variables": {"title": "A late parcel"}}`, "bank__balance", toReview))
		owner.want(200, start, order("production", "cancelled", toReview))
		owner.want(200, "POST "+sessionsOf+"/cancelled/cancel?wait=true")
		hooked := owner.world.user("").want(202, owner.hook(mainEnv), `{"id": "ORD-2000", "total": 12.5, "lines": [{"sku": "kettle"}]}`).text("sessionId")
		owner.settled(hooked)
		owner.tenant("ann").want(200, start, message("production", "anns", "message", "ORD-1042 again"))

		for search, want := range map[string]string{
			"ord-1042": "anns plain", "ORD 1042": "anns near plain", "MULLER ORD-1042": "plain", "strasse": "near", "文番": "plain", "番文": "",
			"kettle": hooked, hooked: hooked, "parcel": "titled", "balance #1": "titled", "sold out": "failed", "near": "near", `"; DROP OR NOT*`: "",
		} {
			owner.finds("q="+url.QueryEscape(search), want)
		}
		for query, want := range map[string]string{
			"to=" + firstDay: "near plain", "from=" + day() + "&outcome=completed": "anns " + hooked, "from=2999-01-01": "", "commit=" + first[:7]: "near plain",
			"commit=" + second + "&q=ORD-1042": "anns", "trigger=order": hooked, "tenant=ann&q=ord-1042": "anns", "tenant=ann&q=kettle": "", "code=no-stock": "failed",
			"status=failed": "cancelled failed", "outcome=failed": "failed", "outcome=cancelled": "cancelled", "trigger=manual&status=awaiting_decision": "titled",
		} {
			owner.finds(query, want)
		}
		owner.get(sessionsOf+"?q=parcel").is("items.0.about+outcome+trigger", "A late parcel:waiting:manual")
		owner.get(sessionsOf+"?trigger=order").is("items.0.about", "id: ORD-2000, total: 12.5")
		owner.get(sessionsOf+"?status=failed").is("items.*.outcome", "cancelled failed", "items.1.exit.reason", "It is sold out.")
		if row := owner.get(sessionsOf+"?q=muller").is("items.0.about", "Where is /orders/ORD-1042.pdf, Müller? 注文番号"); row.text("items.0.costUsd") == "" {
			t.Error("the row has no cost")
		}

		owner.want(200, start, message("production", "near", "message", "And a teapot"))
		owner.finds("q=teapot+strasse", "near")
		owner.want(204, "DELETE "+sessionsOf+"/near")
		owner.finds("q=teapot", "")

		for _, query := range []string{"stauts=failed", "status=faild", "status=failed&status=completed", "q=%21", "from=yesterday", "q=a;b", "outcome=cancelled&status=completed", "q=" + strings.Repeat("a", 1001)} {
			owner.refused(422, "input.invalid", "GET "+sessionsOf+"?"+query)
		}
		owner.refused(422, "input.invalid", "GET "+mainEnv+"/triggers?workflow=work").has("cursor")
		owner.tenant("ann").refused(403, "access.forbidden", "GET "+sessionsOf+"?q=kettle")
	})
}

// copySession stores copies of a settled session, which are older than it and are indexed like those of an earlier release.
// In the text, NUMBER stands for a copy's number. Each hundredth has failed, and they are spread over a hundred days.
func (u *user) copySession(name string, copies int, text string) {
	w := u.world
	const numbers = "WITH RECURSIVE k (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM k WHERE i < %d) "
	w.sql(fmt.Sprintf(numbers+`INSERT INTO sessions (id, organization_id, agent_id, environment_id, name, workflow, mode, commit_id, status, state, summary,
		created_at, updated_at, deferred, node_id, fence, recoveries, firings, settled, cancel_before, events)
		SELECT '0-' || (1000000 + i), organization_id, agent_id, environment_id, 'c' || i, workflow, mode, commit_id, CASE i %% 100 WHEN 0 THEN 'failed' ELSE status END, state,
		CASE i %% 100 WHEN 0 THEN $2 ELSE summary END, created_at - CAST(86400000000 AS BIGINT) * (100 - i * 100 / %[1]d), updated_at, 0, '', 0, 0, 1, 1, 0, 0 FROM k, sessions WHERE name = $1`, copies),
		name, []byte(`{"status":"failed","exit":{"code":"no-stock"}}`))
	asBytes := "CAST(%s AS BLOB)"
	if w.config.Database != "" {
		asBytes = "convert_to(%s, 'UTF8')"
	}
	w.sql(`INSERT INTO firings (session_id, number, kind, actor, created_at, first_record, last_record, attempts, refusal, input)
		SELECT id, 1, 'send', 'webhook', created_at, 0, 0, 0, $2, `+fmt.Sprintf(asBytes, "replace($1, 'NUMBER', substr(name, 2))")+` FROM sessions WHERE id LIKE '0-%'`,
		object("trigger", "manual", "message", text), []byte{})
	w.sql(`INSERT INTO session_records SELECT s.id, r.journal, r.number, r.data FROM sessions s, session_records r
		WHERE s.id LIKE '0-%' AND r.session_id = (SELECT id FROM sessions WHERE name = $1)`, name)
	w.sql("INSERT INTO index_queue SELECT environment_id, id, id FROM sessions WHERE id LIKE '0-%'")
	for finished := false; !finished; {
		var err error
		finished, err = w.app.Content.Index.Update(w.t.Context(), u.get(mainEnv).text("id"), time.Minute)
		check(w.t, err)
	}
}

func TestASearchPagesThroughCommonAndRareWords(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.runs(simple, say("Done."))
		owner.want(200, start, message("production", "s"))
		owner.copySession("s", 700, "Refund ORD-NUMBER")
		owner.finds("q=ORD-7", "c7")
		owner.finds("q=ORD-699+refund", "c699")
		owner.finds("q=refund&code=no-stock", "c700 c600 c500 c400 c300 c200 c100")
		owner.finds("trigger=manual&outcome=failed&limit=2", "c700 c600")
		var found []string
		for next := ""; len(found) == 0 || next != ""; {
			page := owner.get(sessionsOf + "?q=refund&limit=250&cursor=" + next)
			found, next = append(found, strings.Fields(page.text("items.*.sessionId"))...), page.text("next")
		}
		if len(found) != 700 || found[0] != "c700" || found[350] != "c350" || found[699] != "c1" {
			t.Errorf("found %v", found)
		}
	})
}

// BenchmarkOperations takes turns between 10,000 sessions and 100,000, and reports how many times as long each read takes with more.
func BenchmarkOperations(b *testing.B) {
	for _, kind := range []string{"sqlite", "postgres"} {
		b.Run(kind, func(b *testing.B) {
			var owners []*user
			for _, sessions := range []int{10_000, 100_000} {
				var database string
				if kind == "postgres" {
					database = testenv.Postgres(b)
				}
				owner := newWorld(b, database).withAgent()
				owner.runs(simple, say("The refund is on its way, and should arrive within three working days."))
				owner.want(200, start, message("production", "s"))
				began := time.Now()
				owner.copySession("s", sessions, "Please refund ORD-NUMBER, because the kettle arrived with a broken lid.")
				b.Logf("storing and indexing %d sessions took %s", sessions, time.Since(began))
				if owners = append(owners, owner); kind == "postgres" {
					owner.world.sql("ANALYZE")
				}
			}
			day := time.Now().UTC().AddDate(0, 0, -60).Format(time.DateOnly)
			reads := map[string]string{
				"rare-word": "/sessions?q=ORD-1042", "common-word": "/sessions?limit=50&q=kettle", "code": "/sessions?limit=50&code=no-stock",
				"day": "/sessions?limit=50&from=" + day + "&to=" + day, "overview": "/stats?by=day", "states": "/stats?by=state",
			}
			times := map[string][2][]time.Duration{}
			for b.Loop() {
				for name, path := range reads {
					taken := times[name]
					for i, owner := range owners {
						request, err := http.NewRequest(http.MethodGet, owner.world.url+apiPrefix+mainEnv+path, nil)
						check(b, err)
						request.Header.Set("Authorization", "Bearer "+owner.key)
						began := time.Now()
						response, err := http.DefaultClient.Do(request)
						check(b, err)
						body, err := io.ReadAll(response.Body)
						if check(b, errors.Join(err, response.Body.Close())); response.StatusCode != http.StatusOK || !bytes.Contains(body, []byte(`"items":[{`)) {
							b.Fatalf("%s: %s", path, body)
						}
						taken[i] = append(taken[i], time.Since(began))
					}
					times[name] = taken
				}
			}
			for name, taken := range times {
				b.ReportMetric(median(taken[1])/median(taken[0]), name+"-ratio")
				b.ReportMetric(1000*median(taken[1]), name+"-ms")
			}
		})
	}
}
