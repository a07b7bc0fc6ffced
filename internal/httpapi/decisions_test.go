package httpapi

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	receipts = mainEnv + "/receipts"
	pay      = `{"to": "pay"}`
)

// asking is a workflow that starts in a human state with more keys.
func asking(keys string) string {
	return `
instructions: Work.
states:
  review: { type: human, title: Payment, triggers: { manual: }, instructions: Pay it?, ` + keys + `
    transitions: [{ to: pay, type: approve, description: Yes }, { to: second, description: Ask again }] }
  second: { type: human, instructions: Really?, transitions: [{ to: pay, description: Yes }, { to: review, description: Back }] }
  pay: { instructions: Pay. }
`
}

func decide(id string) string { return "POST " + sessionsOf + "/" + id + "/decide?wait=true" }

// until is for what a node does in the background, and tells no client of.
func (u *user) until(path, key, want string) answer {
	u.t.Helper()
	for tick, end := time.Tick(20*time.Millisecond), time.Now().Add(30*time.Second); ; <-tick {
		if a := u.get(path); a.text(key) == want {
			return a
		} else if time.Now().After(end) {
			u.t.Fatalf("%s never became %q in %s", key, want, a.body)
		}
	}
}

// colleague is a member without a password, which would be slow to make.
func (u *user) colleague(name string, groups ...string) *user {
	member := u.world.found("Home of "+name, name+"@example.com")
	id, organization := member.get("/me").text("id"), u.get("/me").text("organization.id")
	u.world.sql("INSERT INTO members (organization_id, user_id, joined_at) VALUES ($1, $2, 0)", organization, id)
	u.world.sql("UPDATE api_keys SET organization_id = $1 WHERE user_id = $2", organization, id)
	for _, group := range groups {
		u.want(204, "PUT /groups/"+group+"/members/"+id)
	}
	return member
}

func TestOnlyAnApproverDecides(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(201, "POST /groups", `{"name": "Finance"}`)
		payer, clerk, outsider := owner.colleague("payer", "operator"), owner.colleague("clerk", "operator", "finance"), owner.colleague("outsider", "operator")
		onlooker := owner.colleague("onlooker", "viewer", "finance")
		commit := owner.runs(asking(`approvers: [Payer@Example.com, "group:finance"],`), say("Done."))
		for _, id := range []string{"a", "b", "c"} {
			outsider.want(200, start, message("production", id))
		}
		for u, may := range map[*user]bool{payer: true, clerk: true, outsider: false, owner: false, onlooker: false} {
			u.get(sessionsOf+"/a").is("mayDecide", fmt.Sprint(may))
			u.get(sessionsOf).is("items.0.mayDecide", fmt.Sprint(may))
			u.get("/inbox").is("items.*.sessionId", map[bool]string{true: "c b a"}[may])
		}
		outsider.refused(403, "decision.not_approver", decide("a"), pay).has("Payer@Example.com or group:finance")
		owner.refused(403, "decision.not_approver", decide("a"), pay)
		onlooker.want(403, decide("a"), pay).has("session:decide")
		owner.get(receipts).is("items", "")

		payer.want(200, decide("a"), `{"to": "pay", "comment": "Checked <b>", "seq": 1}`).is("kind", "completed")
		onlooker.get(sessionsOf+"/a").is("receipts.*.member+seq+state+to+edge+comment+commit+status", "payer@example.com:1:review:pay:approve:Checked <b>:"+commit+":taken",
			"receipts.0.apiKeyId", payer.get("/api-keys").text("items.0.id"), "mayDecide", "false")
		// The second question has no approvers.
		clerk.want(200, decide("b"), `{"to": "second"}`)
		outsider.get("/inbox").is("items.*.sessionId", "b", "items.0.decision.seq", "2")
		outsider.want(200, decide("b"), pay)

		owner.want(204, "DELETE /groups/finance/members/clerk@example.com")
		clerk.refused(403, "decision.not_approver", decide("c"), pay)
		clerk.get("/inbox").is("items", "")

		outsider.want(204, "DELETE "+sessionsOf+"/a")
		onlooker.get(receipts).is("items.*.sessionId+member+sessionDeleted", "b:outsider@example.com: b:clerk@example.com: a:payer@example.com:true")
		outsider.want(200, start, message("production", "a"))
		onlooker.get(sessionsOf+"/a").is("receipts", "")
		onlooker.get(receipts+"?sessionId=a").is("items.*.member", "payer@example.com")
	})
}

func TestNoOtherWayLeadsOutOfAHumanState(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		outsider := owner.colleague("outsider", "operator")
		owner.runs(asking("approvers: [owner@example.com],"), func(call modelCall) modelAnswer {
			if strings.Contains(call.Text("user"), "I approve") {
				return modelAnswer{Tool: "archmax_advance", Args: `{"to": "pay", "reason": "They said so."}`}
			}
			return modelAnswer{Say: "Done."}
		})
		const s = "POST " + sessionsOf + "/s/"
		outsider.want(200, start, message("production", "s"))
		outsider.want(200, s+"reply?wait=true", `{"message": "I approve"}`).is("pending.state+seq", "review:1")
		outsider.want(200, start, message("production", "s", "trigger", "decide", "variables", map[string]string{"to": "pay"})).is("pending.state+seq", "review:1")
		outsider.refused(409, "session.refused", s+"deliver", `{"trigger": "approve"}`)
		outsider.want(200, s+"cancel?wait=true")
		owner.get("/inbox").is("items", "")
		outsider.want(200, start, message("production", "s")).is("pending.state+seq", "review:2")

		// A tenant's token stands on the owner's key, who is the approver.
		tenant := owner.world.user(owner.want(201, "POST /tenant-sessions", `{"agent": "billing", "environment": "main", "tenantId": "t"}`).text("token"))
		tenant.want(200, start, message("production", "t"))
		tenant.get(sessionsOf+"/t").is("mayDecide", "false")
		tenant.get(sessionsOf).is("items.*.mayDecide", "false")
		for _, call := range []string{decide("t"), "GET /inbox", "GET " + receipts, "GET " + sessionsOf + "/t/evidence/1/a.md"} {
			tenant.want(403, call, pay)
		}
		owner.want(200, decide("t"), `{"to": "second"}`)
		owner.want(200, decide("t"), pay)
		tenant.get(sessionsOf + "/t").has("!receipts")
	})
}

func TestRacingDecisionsOnTwoNodesActOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.runs(asking(""), say("Done."))
		nodes := []*user{owner, owner.secondNode()}
		for round := range 5 {
			id := fmt.Sprint("s", round)
			owner.want(200, start, message("production", id))
			// Both questions have the edge pay, so only the seq keeps a late answer from the second.
			var accepted atomic.Int32
			var racers sync.WaitGroup
			for i := range 12 {
				racers.Go(func() {
					if a := nodes[i%2].do(decide(id), `{"to": "second", "seq": 1}`); a.status == 200 {
						accepted.Add(1)
					} else if a.status != 409 {
						t.Errorf("%d %s", a.status, a.body)
					}
				})
			}
			racers.Wait()
			nodes[round%2].refused(409, "session.refused", decide(id), `{"to": "pay", "seq": 1}`).has("now awaits decision 2")
			owner.get(sessionsOf+"/"+id).is("receipts.*.seq+status", "1:taken", "auditTrail.*.kind", "trigger human", "decision.seq", "2")
			if accepted.Load() != 1 {
				t.Errorf("%d were accepted", accepted.Load())
			}
		}
	})
}

func TestADecisionThatCannotBeCarriedOutIsVoid(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs(reviewed, say("Done."))
		owner.want(200, start, message("testing", "s"))
		owner.save(mainEnv, workFile, strings.NewReplacer("to: pay", "to: other", "  pay:", "  other:").Replace(reviewed))
		owner.refused(409, "session.refused", decide("s"), pay)
		owner.get("/inbox").is("items.*.sessionId", "s")
		owner.want(204, "POST "+mainEnv+"/discard")
		owner.want(200, decide("s"), pay)
		owner.get(receipts).is("items.*.status", "taken void").has("no longer has the state")
		owner.get("/inbox").is("items", "")
	})
}

func TestTheInboxPagesAcrossTheAgentsThatOneMayDecide(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const other = "/agents/other/environments/main"
		owner.want(201, "POST /agents", `{"name": "Other"}`)
		owner.want(201, "POST /groups", `{"name": "finance"}`)
		owner.want(204, "PUT "+billing+"/groups/finance", `{"role": "operator"}`)
		clerk := owner.colleague("clerk", "finance")
		owner.runs(asking("approvers: [clerk@example.com, finance],"), say("Done."))
		owner.save(mainEnv, workFile, asking(""))
		owner.publish(other, workFile, reviewed)
		for i := range 3 {
			owner.want(200, start, message("production", fmt.Sprint("p", i)))
			owner.want(200, "POST "+other+"/sessions?wait=true", message("production", fmt.Sprint("o", i)))
			owner.want(200, start, message("testing", fmt.Sprint("t", i)))
		}
		for u, want := range map[*user]string{clerk: "t2 p2 t1 p1 t0 p0", owner: "t2 o2 p2 t1 o1 p1 t0 o0 p0"} {
			var seen []string
			for cursor, more := "", true; more; more = cursor != "" {
				page := u.get("/inbox?limit=2&cursor=" + cursor)
				seen, cursor = append(seen, page.text("items.*.sessionId")), page.text("next")
			}
			if got := strings.Join(seen, " "); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		clerk.get("/inbox").is("items.0.agent+agentName+environment+workflow+mode", "billing:Billing:main:work:testing", "items.0.decision.title", "Payment")
		owner.world.found("Stranger", "stranger@example.com").get("/inbox").is("items", "")
		owner.want(204, "DELETE "+billing+"/groups/finance")
		clerk.get("/inbox").is("items", "")
	})
}
