package httpapi

import (
	"strings"
	"testing"
)

const (
	payingCase = "workflows/work/tests/pays.test.yaml"
	// decidesAndPays plays approvedPayment with the real bank.
	decidesAndPays = "title: T\ndescription: D\nrealTools: [bank__pay]\nsteps: [{ send: Pay }, { decide: { to: pay } }, { succeeded: true }]\n"
)

func (u *user) evaluates(env string) answer {
	u.t.Helper()
	return u.want(201, "POST "+env+"/evaluations?wait=true", `{"workflow": "work"}`)
}

func TestACasesDecisionIsNobodysApproval(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		bank, author := owner.withBank(), owner.invite("author@example.com", "maintainer")
		owner.save(mainEnv, payingCase, decidesAndPays)
		owner.runs(approvedPayment, payOnce)
		owner.fork("staging", "main")

		author.evaluates(mainEnv).is("status", "failed").has("author@example.com is not an approver of review")
		owner.evaluates(staging).is("status", "failed").has("the connection bank or its credential belongs to another environment")
		bank.hasPaid(t, 0)
		owner.get("/audit?action=evaluation.call").is("items", "")
		owner.evaluates(mainEnv).is("status", "passed")
		bank.hasPaid(t, 1)
		owner.get("/audit?action=evaluation.call").is("items.*.actor+target", "owner@example.com:billing/main").has("bank__pay", payingCase)

		// A gate guards its credentials even from an approver's case that it has released, and in its own check.
		owner.want(200, gateOfMain, `{"mode": "enforce", "checks": ["cases"]}`)
		owner.evaluates(mainEnv).is("status", "failed").has("the gate of main is enforced")
		owner.save(mainEnv, "notes.md", "It widens nothing.")
		owner.want(200, "POST "+checks+"/"+owner.want(201, "POST "+checks).text("id")+"/run?wait=true").has("the gate of main is enforced")
		bank.hasPaid(t, 1)

		owner.want(200, "PUT "+staging+"/credentials/bank-key"+confirmed, secret(bank.url))
		owner.evaluates(staging).is("status", "passed")
		bank.hasPaid(t, 2)
	})
}

func TestACaseWithRealToolsWidens(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	bank, author := owner.withBank(), owner.invite("author@example.com", "maintainer")
	owner.runs(strings.Replace(careful, "bank__balance", "bank__pay", 1), obedient)
	owner.want(200, gateOfMain, `{"mode": "enforce"}`)
	author.fork("staging", "main")
	for _, env := range []string{mainEnv, staging} {
		author.save(env, payingCase, aCase("realTools: [bank__pay]", "second member", "bank__pay"))
		author.evaluates(env).is("status", "passed")
	}
	author.get(author.held(publish)).has("calls the tool bank__pay for real")
	bank.hasPaid(t, 0)
}

func TestADecisionOnAnUnapprovedDraftDoesNotOutliveIt(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		bank, author := owner.withBank(), owner.invite("author@example.com", "maintainer")
		owner.runs(approvedPayment, payOnce)
		owner.want(200, gateOfMain, `{"mode": "enforce"}`)
		author.fork("staging", "main")
		for _, env := range []string{mainEnv, staging} {
			author.save(env, workFile, strings.Replace(approvedPayment, "owner@", "author@", 1))
			author.want(200, startIn(env), message("testing", "mine")).is("kind", "parked")
			author.want(204, "POST "+env+"/discard")
			author.want(200, "POST "+env+"/sessions/mine/decide?wait=true", `{"to": "pay"}`)
			author.get(env + "/sessions/mine").has("Start a new session")
		}
		bank.hasPaid(t, 0)

		author.want(200, start, message("testing", "new")).is("kind", "parked")
		owner.want(200, decide("new"), `{"to": "pay"}`)
		bank.hasPaid(t, 1)
	})
}
