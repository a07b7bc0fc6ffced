package httpapi

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const rollout = mainEnv + "/rollout"

func (u *user) rollsOut(spec, terms string) string {
	u.save(mainEnv, workFile, spec)
	return u.want(201, publish, `{"rollout": `+terms+`}`).text("commit")
}

func TestAVersionThatFailsAFifthIsRolledBackFromATenth(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		var calls atomic.Int64
		old := owner.runs(simple, func(call modelCall) modelAnswer {
			if strings.Contains(call.Text("system"), "Hurry.") && calls.Add(1)%5 == 0 {
				return modelAnswer{Tool: "archmax_raise", Args: `{"code": "hasty", "reason": "Too quick."}`}
			}
			return modelAnswer{Say: "Done."}
		})
		nextMessage := owner.withSlack()
		owner.want(200, "PUT "+team, object("kind", "slack", "events", []string{"rollout.rolled_back"}))
		bad := owner.rollsOut(strings.Replace(simple, "Work. }", "Hurry. }", 1), `{"percent": 10, "rollback": true}`)
		owner.save(mainEnv, "notes.md", "Not published yet.")
		sessions := 0
		for ; owner.do("GET "+rollout).text("verdict") == "undecided"; sessions += 20 {
			if sessions == 1500 {
				t.Fatal(owner.get(rollout).body)
			}
			var sent sync.WaitGroup
			for range 20 {
				sent.Go(func() { owner.want(200, start, message("production", "")) })
			}
			sent.Wait()
		}
		t.Logf("it took %d sessions, of which %d were on the new version", sessions, calls.Load())
		nextMessage().has("Version 3 was rolled back", "on version 3, against 0 of")
		owner.until(mainEnv+"/versions", "items.0.kind+source+author", "restore:"+old+":archmax").is("items.1.commit", bad)
		owner.refused(404, "rollout.not_found", "GET "+rollout)
		owner.get(mainEnv + "/files/" + workFile).equals(simple)
		owner.pending(mainEnv, "notes.md:added")
		owner.get("/audit?action=rollout.roll_back").is("items.*.actor", "archmax")
	})
}

func TestARolloutKeepsEachTenantOnOneSide(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		version := func(word string) string { return triggered("chat:, manual:") + "title: " + word + "\n" }
		owner.runs(version("First"), func(call modelCall) modelAnswer {
			_, title, _ := strings.Cut(call.Text("system"), "\n# V")
			return modelAnswer{Say: "Version " + title[:min(len(title), 1)]}
		})
		owner.publish(mainEnv, workFile, version("V1"))
		owner.rollsOut(version("V2"), `{"percent": 50}`)
		sides := map[*user]string{}
		for i := range 24 {
			tenant := owner.tenant(fmt.Sprint("t", i))
			sides[tenant] = tenant.want(200, start, message("production", "")).text("reply")
			tenant.want(200, "POST "+mainEnv+"/chat/work?wait=true", `{"threadId": "a", "text": "Hi"}`).is("reply", sides[tenant])
		}
		now := owner.get(rollout).is("percent+verdict", "50:undecided", "new.badShare+low", "0:0")
		if now.text("new.sessions") == "0" || now.text("old.sessions") == "0" {
			t.Fatal(now.body)
		}

		// A version that replaces one in a rollout does not hand the other sessions to that one.
		owner.rollsOut(version("V3"), `{"percent": 50}`)
		for tenant, side := range sides {
			tenant.want(200, start, message("production", "")).is("reply", strings.Replace(side, "2", "3", 1))
		}
		owner.want(200, "PATCH "+rollout, `{"percent": 0}`).is("percent", "0", "old.version", "3")
		owner.want(200, start, message("production", "paused")).is("reply", "Version 1")
		owner.want(200, "PATCH "+rollout, `{"percent": 100}`)
		owner.want(200, start, message("production", "")).is("reply", "Version 3")
		owner.want(200, start, message("production", "paused")).is("reply", "Version 1")
		owner.refused(404, "rollout.not_found", "DELETE "+rollout)

		owner.fork("staging", "main")
		owner.publish(staging, workFile, version("V4"), "workflows/new/workflow.yaml", simple)
		owner.want(201, promote, `{"rollout": {"percent": 1}}`).is("rolloutPercent", "1")
		owner.want(200, start, message("production", "", "workflow", "new")).is("status", "completed")
		owner.want(200, "DELETE "+rollout).is("kind", "restore")
		owner.want(200, start, message("production", "")).is("reply", "Version 3")
	})
}
