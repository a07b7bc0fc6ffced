package httpapi

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

const inAnHour = "timeout: { after: 1h, to: director },"

func TestADecisionTimesOutAfterARestartAndARestore(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs(refunding("quorum: 2, "+inAnHour), say("Done."))
		for id, restart := range map[string]func(){"restarted": owner.world.restart, "restored": func() { owner.world.restartWithoutJobs() }} {
			owner.want(200, start, message("production", id))
			owner.want(200, decide(id), pay)
			restart()
			owner.world.pass(59 * time.Minute)
			owner.get(sessionsOf+"/"+id).is("decision.state", "manager")
			owner.world.pass(time.Minute)
			owner.until(sessionsOf+"/"+id, "decision.state", "director").is("auditTrail.*.kind", "trigger timeout", "voting.votes", "", "mayDecide", "true",
				"receipts.*.timedOut+member+to+status+decidedBy", "true::director:taken:nobody: it timed out", "receipts.0.votes.*.member", "owner@example.com")
		}
		owner.want(200, "POST "+sessionsOf+"/restored/replay?wait=true", `{}`).is("pending.state", "director")
	})
}

func TestADecisionThatRacesItsTimeoutHasOneOutcome(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.runs(refunding(inAnHour), say("Done."))
		nodes := []*user{owner, owner.secondNode()}
		for round := range 6 {
			id := fmt.Sprint("s", round)
			owner.want(200, start, message("production", id))
			var a answer
			choose := func() { a = nodes[round%2].do(decide(id), `{"to": "pay", "seq": 1}`) }
			pass := func() { owner.world.pass(time.Hour) }
			switch round {
			case 0: // The choice is stored in time, and perhaps carried out too late.
				a = owner.want(202, "POST "+sessionsOf+"/"+id+"/decide", pay)
				pass()
			case 1: // The time is up, and the job has not run yet.
				owner.world.ahead.Add(int64(time.Hour))
				choose()
			default:
				race(choose, pass)
			}
			want := "pay:human"
			if a.status == 409 {
				want = "director:timeout"
			} else if a.status/100 != 2 || round == 1 {
				t.Fatalf("%d %s", a.status, a.body)
			}
			to, kind, _ := strings.Cut(want, ":")
			owner.until(sessionsOf+"/"+id, "receipts.*.to+status", to+":taken").is("workflowState", to, "auditTrail.*.kind", "trigger "+kind)
		}
		owner.get(receipts).is("items.*.sessionId", "s5 s4 s3 s2 s1 s0")
	})
}

func TestATimeoutThatCannotBeFollowedIsRepeatedOnlyByALateChoice(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.runs(refunding(inAnHour), say("Done."))
	owner.want(200, start, message("testing", "s"))
	owner.save(mainEnv, workFile, strings.ReplaceAll(refunding(inAnHour), "director", "board"))
	owner.world.pass(time.Hour)
	owner.until(sessionsOf+"/s", "receipts.*.status", "void").has("no longer has the state 'director'")
	owner.want(204, "POST "+mainEnv+"/discard")
	owner.refused(409, "decision.timed_out", decide("s"), pay)
	owner.until(sessionsOf+"/s", "decision.state", "director").is("receipts.*.status", "void taken")
}

func TestAnAskedCallIsAnnouncedVotedOnAndTimedOut(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		stamped, r := make(chan string, 10), newReceiver(t)
		office := testenv.Tools(t, func(_ http.Header, args string) string {
			stamped <- args
			return "Stamped."
		})
		owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", office))
		secret := owner.want(200, "PUT "+decisionWebhook, object("url", r.url)).text("secret")
		ann, bob, eve := owner.operators()
		owner.runs(`
states:
  desk:
    triggers: { manual: }
    instructions: Stamp it.
    tools:
      allow:
        - tool: office__stamp
          when: args.amount <= 500
          ask: { approvers: [owner@example.com, ann@example.com, bob@example.com], quorum: 2, notBy: [requester], timeout: 1h }
`, inOrder(modelAnswer{Tool: "office__stamp", Args: `{"amount": 400, "form": "private"}`}))
		approve := func(amount int) string { return object("to", "approve", "variables", map[string]int{"amount": amount}) }

		owner.want(200, start, message("production", "s")).is("pending.call.tool", "office__stamp")
		r.answers(200, secret).is("data.tool+quorum+state", "office__stamp:2:desk").has("dueAt", "!private")
		owner.refused(403, "decision.barred", decide("s"), approve(400))
		eve.refused(403, "decision.not_approver", decide("s"), approve(400))
		ann.get("/inbox").is("items.0.voting.values.*.name+json", `amount:400 form:"private"`)

		// Two people cannot approve what the rules forbid, and may then try again.
		ann.want(200, decide("s"), approve(600))
		bob.refused(409, "session.refused", decide("s"), approve(600))
		if refusal := bob.get("/inbox").text("items.0.voting.refusal"); refusal == "" {
			t.Error("the inbox does not say that the answer was refused")
		}
		bob.want(200, decide("s"), approve(300)).is("status", "awaiting_decision")
		ann.want(200, decide("s"), approve(300)).is("kind", "completed")
		owner.get(sessionsOf+"/s").is("receipts.*.tool+status", "office__stamp:void office__stamp:taken", "receipts.1.variables.amount+form", "300:private", "receipts.1.asked.amount", "400")

		owner.want(200, start, message("production", "late"))
		r.answers(200, secret)
		ann.want(200, decide("late"), `{"to": "approve"}`)
		owner.world.pass(time.Hour)
		owner.until(sessionsOf+"/late", "status", "completed").is("receipts.*.timedOut+to+tool", "true:reject:office__stamp")
		bob.hasInInbox("")
		if len(stamped) != 1 || <-stamped != `{"amount":300,"form":"private"}` {
			t.Error("the office did not get exactly the approved call")
		}
	})
}
