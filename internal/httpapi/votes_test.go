package httpapi

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

// refunding is a workflow that starts at a manager's decision with more keys. The director decides after the manager.
func refunding(keys string) string {
	return `
instructions: Work.
states:
  manager: { type: human, triggers: { manual: , webhook: }, instructions: Refund it?, ` + keys + `
    transitions: [{ to: pay, type: approve, description: Yes }, { to: close, type: reject, description: No }, { to: director, description: Pass it on }] }
  director: { type: human, instructions: Really?, notBy: [manager], transitions: [{ to: pay, type: approve, description: Yes }] }
  pay: { instructions: Pay. }
  close: { instructions: Close. }
`
}

// operators gives three colleagues who may decide.
func (u *user) operators() (ann, bob, eve *user) {
	return u.colleague("ann", "operator"), u.colleague("bob", "operator"), u.colleague("eve", "operator")
}

func (u *user) hasInInbox(ids string) {
	u.t.Helper()
	u.get("/inbox").is("items.*.sessionId", ids)
}

// race runs the calls at the same moment.
func race(calls ...func()) {
	var racers sync.WaitGroup
	for _, call := range calls {
		racers.Go(call)
	}
	racers.Wait()
}

func TestAQuorumTakesDifferentPeople(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		ann, bob, eve := owner.operators()
		owner.runs(refunding("quorum: 2,"), echoUser)
		for _, id := range []string{"paid", "rejected", "lapsed"} {
			owner.want(200, start, message("production", id)).is("voting.needed", "2")
			ann.want(200, decide(id), `{"to": "pay", "comment": "Fine by me"}`, "Idempotency-Key", "first").
				is("status+invocation", "awaiting_decision:decide", "voting.needed", "1", "voting.votes.*.member+to", "ann@example.com:pay")
		}
		ann.want(200, decide("paid"), pay, "Idempotency-Key", "first").is("voting.needed", "1")
		ann.refused(409, "decision.already_voted", decide("paid"), pay)
		secondKey := owner.world.user(ann.want(201, "POST /api-keys", `{"name": "Second"}`).text("key"))
		secondKey.refused(409, "decision.already_voted", decide("paid"), pay)
		ann.hasInInbox("")
		bob.hasInInbox("lapsed rejected paid")
		owner.get(receipts).is("items", "")

		// The votes are stored, and a message to the agent leaves them standing.
		owner.world.restart()
		owner.want(200, "POST "+sessionsOf+"/paid/reply?wait=true", `{"message": "Well?"}`).is("voting.needed", "1")
		ann.hasInInbox("")
		eve.want(200, decide("paid"), `{"to": "director"}`).is("status", "awaiting_decision", "voting.needed", "1")
		bob.want(200, decide("paid"), `{"to": "pay", "comment": "Checked"}`).is("kind", "completed").has("Fine by me", "Checked")
		owner.get(sessionsOf+"/paid").is("receipts.*.decidedBy+member+quorum+status", "ann@example.com and bob@example.com:bob@example.com:2:taken",
			"receipts.0.votes.*.member+to", "ann@example.com:pay eve@example.com:director bob@example.com:pay")

		bob.want(200, decide("rejected"), `{"to": "close"}`).is("kind", "completed")
		owner.get(sessionsOf+"/rejected").is("workflowState", "close", "receipts.*.decidedBy", "bob@example.com")

		// A vote is worth nothing once its voter has lost the right, and regaining it does not bring the vote back.
		owner.want(204, "DELETE /groups/operator/members/ann@example.com")
		owner.get(sessionsOf+"/lapsed").is("voting.needed", "2")
		bob.want(200, decide("lapsed"), pay).is("status", "awaiting_decision", "voting.votes.0.void", "ann@example.com is no longer an approver.")
		owner.want(204, "PUT /groups/operator/members/ann@example.com")
		ann.get("/inbox").is("items.*.sessionId", "lapsed", "items.0.voting.needed", "1")
		ann.want(200, decide("lapsed"), pay).is("kind", "completed")
		owner.get("/audit?action=session.vote&actor=eve@example.com").is("items.*.detail", "paid to director")
	})
}

func TestAVoteCountsOnlyForTheValuesThatItsVoterSaw(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const order = "12345678901234567891"
		ann, bob, eve := owner.operators()
		owner.runs(refunding("quorum: 2, fields: [{ name: amount, type: number, maximum: 1000 }, { name: order, type: integer }],"), say("Done."))
		owner.want(200, start, `{"workflow": "work", "mode": "production", "sessionId": "s", "message": "Go", "variables": {"amount": 40, "order": `+order+`}}`)
		paying := func(amount string) string { return `{"to": "pay", "variables": {"amount": ` + amount + `}}` }
		for _, wrong := range []string{paying("1001"), paying(`"40"`), paying("null"), `{"to": "pay", "variables": {"iban": "X"}}`} {
			ann.refused(422, "input.invalid", decide("s"), wrong)
		}
		owner.get(sessionsOf+"/s").is("voting.votes", "", "voting.values.*.name+json", "amount:40 order:"+order)

		ann.want(200, decide("s"), paying("40.0")).is("voting.variables", "")
		bob.want(200, decide("s"), paying("900")).is("status", "awaiting_decision", "voting.needed", "1", "voting.votes.0.void", "bob@example.com changed amount afterwards.")
		ann.get("/inbox").is("items.0.voting.values.0.json+asked", "900:40")
		eve.refused(409, "decision.changed", decide("s"), pay).has(`{\"amount\":900}`)
		// Back at 40, Ann's vote stays void, and someone who last saw 900 still cannot vote blindly.
		bob.want(200, decide("s"), paying("40")).is("voting.needed", "1")
		eve.refused(409, "decision.changed", decide("s"), pay)

		eve.want(200, decide("s"), paying("30")).is("voting.needed", "1")
		ann.want(200, decide("s"), paying("30")).is("kind", "completed", "variables.amount.value", "30")
		owner.get(receipts).is("items.*.decidedBy", "eve@example.com and ann@example.com", "items.0.values.*.name+json+asked", "amount:30:40 order:"+order+":").
			has(`"variables":{"amount":30,"order":` + order)
	})
}

func TestAReceiptDoesNotNameTheValueThatWasReplaced(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.hasOffice()
	owner.runs(strings.Replace(refunding("fields: [{ name: amount, type: number }],"), "Pay. }",
		`Pay., tools: { allow: [{ tool: office__stamp, args: { order: "${{order}}", amount: "${{amount}}" } }] } }`, 1), say("Done."))
	owner.want(200, start, message("production", "s", "variables", map[string]any{"order": "A-17", "amount": 40}))
	owner.want(200, decide("s"), `{"to": "pay", "variables": {"amount": 30}}`)
	owner.get(receipts).is("items.0.frozen.order+amount", "A-17:", "items.0.variables.amount", "30", "items.0.allowed.0.where", "order matches 'A-17' and amount matches '${{amount}}'")
}

func TestNotByBarsTheRequesterAndEarlierDeciders(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		ann, bob, eve := owner.operators()
		owner.runs(refunding("quorum: 2, notBy: [requester],"), say("Done."))
		ann.want(200, start, message("production", "s")).is("voting.whyNot", "You made this request, so someone else must decide it.")
		ann.refused(403, "decision.barred", decide("s"), `{"to": "close"}`)
		ann.get(sessionsOf).is("items.0.mayDecide", "false")
		ann.hasInInbox("")
		bob.want(200, decide("s"), `{"to": "director"}`)
		eve.want(200, decide("s"), `{"to": "director"}`).is("pending.state", "director")
		for _, voter := range []*user{bob, eve} {
			voter.refused(403, "decision.barred", decide("s"), pay).has("You decided the earlier step manager")
			voter.hasInInbox("")
		}
		ann.hasInInbox("s")
		ann.want(200, decide("s"), pay).is("kind", "completed")

		// A replay repeats the decisions, although its sender made one of them.
		bob.want(200, "POST "+sessionsOf+"/s/replay?wait=true", `{}`).is("kind", "completed")

		// Whoever can make a tenant's token could make the request with it.
		owner.tenant("t").want(200, start, message("production", "t")).has("!voting")
		owner.refused(403, "decision.barred", decide("t"), pay)
		// A live replay is a new request, by whoever asks for it.
		live := bob.want(200, "POST "+sessionsOf+"/t/replay?wait=true", `{"live": true}`).text("sessionId")
		bob.refused(403, "decision.barred", decide(live), pay)
	})
}

func TestASubWorkflowsDecisionKnowsTheRequester(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	ann, bob, _ := owner.operators()
	owner.save(mainEnv, "workflows/refund/workflow.yaml", refunding("quorum: 2, notBy: [requester],"))
	owner.runs("states:\n  only: { triggers: { manual: }, instructions: Call it., tools: { allow: [archmax_workflow_refund] } }\n", func(call modelCall) modelAnswer {
		if strings.Contains(call.Text("system"), "Call it.") && call.Answers() == 0 {
			return modelAnswer{Tool: "archmax_workflow_refund", Args: "{}"}
		}
		return modelAnswer{Say: "Done."}
	})
	owner.want(200, start, message("production", "s")).is("pending.state", "manager")
	owner.refused(403, "decision.barred", decide("s"), pay)
	ann.want(200, decide("s"), `{"to": "director"}`).is("pending.state", "manager")
	bob.want(200, decide("s"), `{"to": "director"}`).is("pending.state", "director")
	ann.refused(403, "decision.barred", decide("s"), pay)
	owner.want(200, decide("s"), pay).is("kind", "completed")
}

func TestADecisionSaysWhenItsMembersCannotReachIt(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(201, "POST /groups", `{"name": "Finance"}`)
		ann, bob, _ := owner.operators()
		owner.colleague("onlooker", "viewer", "finance")
		owner.runs(refunding(`quorum: 2, approvers: ["group:finance"],`), say("Done."))
		owner.want(200, start, message("production", "s")).has("No member may decide this.", "Only members of the group finance can decide this.")
		owner.want(204, "PUT /groups/finance/members/ann@example.com")
		ann.want(200, decide("s"), pay).has("This needs 2 different people, but only ann@example.com may decide it.")
		owner.want(204, "PUT /groups/finance/members/bob@example.com")
		owner.get(sessionsOf+"/s").is("voting.stuck", "")

		bob.want(200, decide("s"), `{"to": "director"}`).has("The votes are split")
		ann.hasInInbox("s")
		bob.want(200, decide("s"), pay).is("kind", "completed")
	})
}

func TestRacingApproversOnTwoNodesReachAQuorumOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		ann, bob, eve := owner.operators()
		owner.runs(refunding("quorum: 3,"), say("Done."))
		nodes := []*world{owner.world, owner.secondNode().world}
		for round := range 4 {
			id := fmt.Sprint("s", round)
			owner.want(200, start, message("production", id))
			var votes []func()
			accepted := make(chan int, 8)
			for i, voter := range []*user{ann, bob, eve, owner} {
				for _, node := range nodes {
					votes = append(votes, func() {
						if a := node.user(voter.key).do(decide(id), `{"to": "director", "seq": 1}`); a.status == 200 {
							accepted <- i
						} else if a.status != 409 {
							t.Errorf("%d %s", a.status, a.body)
						}
					})
				}
			}
			race(votes...)
			if len(accepted) != 3 {
				t.Fatalf("%d votes were accepted", len(accepted))
			}
			if people := map[int]bool{<-accepted: true, <-accepted: true, <-accepted: true}; len(people) != 3 {
				t.Errorf("the votes came from %v", people)
			}
			owner.settled(id).is("receipts.*.seq+status", "1:taken", "receipts.0.votes.*.to", "director director director", "auditTrail.*.kind", "trigger human", "decision.seq", "2")
		}
	})
}

func TestACaseCannotStandInForSeveralPeople(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	bank := owner.withBank()
	owner.save(mainEnv, payingCase, decidesAndPays)
	owner.runs(approvedPayment, payOnce)
	for _, key := range []string{"quorum: 2", "notBy: [requester]"} {
		owner.save(mainEnv, workFile, strings.Replace(approvedPayment, "type: human,", "type: human, "+key+",", 1))
		owner.evaluates(mainEnv).is("status", "failed").has("the decision at review needs more than one person")
	}
	bank.hasPaid(t, 0)
}

func TestARehearsalGoesOnWhenTheCandidateAsksForMorePeople(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.runs(refunding("fields: [{ name: amount, type: number }],"), say("Done."))
	owner.want(200, gateOfMain, `{"mode": "enforce", "checks": ["rehearsal"]}`)
	owner.want(200, start, message("production", "s"))
	owner.want(200, decide("s"), `{"to": "pay", "variables": {"amount": 30}}`)
	owner.save(mainEnv, workFile, refunding("fields: [{ name: amount, type: number }], quorum: 2, notBy: [requester],"))
	owner.want(200, "POST "+owner.held(publish)+"/run?wait=true").is("rehearsal.0.new.path+outcome", "manager pay:completed")
}

func TestWhoeverWakesASessionMayNotDecideAsItsRequester(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	ann, bob, eve := owner.operators()
	owner.runs(`
states:
  desk: { triggers: { manual: }, instructions: Ask., transitions: [{ to: manager, description: Due }] }
  manager: { type: human, instructions: Pay?, notBy: [requester], transitions: [{ to: pay, type: approve, description: Yes }] }
  pay: { instructions: Pay. }
`, func(call modelCall) modelAnswer {
		switch {
		case strings.Contains(call.Text("tool"), "Advanced"):
			return modelAnswer{Say: "Done."}
		case strings.Contains(fmt.Sprint(call.Messages), "amount=900"):
			return modelAnswer{Tool: "archmax_advance", Args: `{"to": "manager", "reason": "Due"}`}
		}
		return modelAnswer{Tool: "archmax_wait", Args: `{"reason": "The amount", "message": "How much?"}`}
	})
	owner.want(200, start, message("production", "s"))
	ann.want(200, start, message("production", "s"))
	bob.want(200, "POST "+sessionsOf+"/s/deliver?wait=true", `{"trigger": "amount", "variables": {"amount": 900}}`).is("pending.state", "manager")
	for _, requester := range []*user{owner, ann, bob} {
		requester.refused(403, "decision.barred", decide("s"), pay)
	}
	eve.want(200, decide("s"), pay).is("kind", "completed")
}

func TestPeopleVoteDuringAnOutageAndTheTimeoutDoesNotOvertakeThem(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "", stoppedClock).withAgent()
	ann, bob, eve := owner.operators()
	office, stamps := owner.hasOffice()
	owner.runs(strings.Replace(stampAfterReview, "type: human,", "type: human, quorum: 2, timeout: { after: 1h, to: pay },", 1), stampsOnce)
	owner.want(200, start, message("production", "s"))
	office.die()
	owner.world.restart() // after which the workflow cannot even be loaded
	owner.want(202, "POST "+sessionsOf+"/s/reply?wait=true", `{"message": "Why?"}`).has("postponed")
	const vote = "POST " + sessionsOf + "/s/decide"
	ann.want(202, vote, pay)
	ann.refused(409, "decision.already_voted", vote, pay)
	owner.get(sessionsOf+"/s").is("status", "awaiting_decision", "voting.needed", "1")
	bob.want(202, vote, pay)
	eve.refused(409, "session.refused", vote, pay)
	owner.sweepAfter(2 * time.Hour)
	office.listen()
	owner.world.pass(2 * time.Minute)
	if owner.ended("s").is("status", "completed", "receipts.*.decidedBy+status", "ann@example.com and bob@example.com:taken"); stamps.Load() != 1 {
		t.Errorf("%d stamps", stamps.Load())
	}
}
