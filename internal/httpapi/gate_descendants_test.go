package httpapi

import (
	"strings"
	"testing"
)

const (
	feature = billing + "/environments/feature"
	// careful only reads, and teller widens on it.
	careful = "instructions: Work.\nstates:\n  only: { triggers: { manual: }, instructions: Work., tools: { allow: [bank__balance] } }\n"
)

func startIn(env string) string { return "POST " + env + "/sessions?wait=true" }

// gatedBank gives two maintainers of a main that is enforced, and has the bank's credential and the child staging.
func (u *user) gatedBank() (b *bank, author, second *user) {
	b = u.withBank()
	u.save(mainEnv, "workflows/payer/workflow.yaml", payer)
	u.runs(careful, obedientWithPayer)
	u.want(200, gateOfMain, `{"mode": "enforce"}`)
	author, second = u.invite("author@example.com", "maintainer"), u.invite("second@example.com", "maintainer")
	author.fork("staging", "main")
	return b, author, second
}

// askFor proposes what an environment is told to, and gives the candidate's address.
func (u *user) askFor(env, content string) string {
	u.t.Helper()
	for _, item := range u.get(env + "/gate/withheld").at("items").([]any) {
		if w := item.(map[string]any); w["content"] == content {
			at := billing + "/environments/" + w["gate"].(string) + "/checks"
			ask := w["propose"].(map[string]any)
			return at + "/" + u.want(201, "POST "+at, object("from", ask["from"], "draft", ask["draft"] == true)).text("id")
		}
	}
	u.t.Fatalf("nothing is withheld from the %s of %s", content, env)
	return ""
}

func TestAWideningDescendantCannotUseInheritedCredentialsUntilItIsApproved(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/storage/ledger")
		owner.want(200, "PUT "+mainEnv+"/storage/archive")
		bank, author, second := owner.gatedBank()
		author.want(200, startIn(staging), order("production", "same", "bank__balance")).has("balance #1")
		author.get(staging+"/gate/withheld").is("items", "")

		author.save(staging, workFile, teller, "workflows/work/tests/pays.test.yaml", aCase("realTools: [bank__pay]", "second member", "bank__pay"))
		author.want(200, startIn(staging), order("testing", "draft", "bank__pay", "bank__balance", "archmax_workflow_payer")).
			has("archmax gate propose billing/main --from staging --draft", "!balance #", "!pay #")
		author.get(staging + "/sessions/draft/events?follow=false").has("bank__pay is withheld")
		author.want(201, "POST "+staging+"/evaluations?wait=true", `{"workflow": "work"}`).is("status", "passed")
		wide := author.publish(staging)
		author.want(200, startIn(staging), order("production", "old", "bank__pay")).has("gate propose billing/main --from staging", "!--draft")

		// Neither a restore, a push, a grandchild nor a gate of its own helps.
		author.publish(staging, workFile, careful)
		author.want(201, "POST "+staging+"/restore", object("commit", wide))
		author.want(200, startIn(staging), order("production", "restored", "bank__pay")).has("second member")
		c := author.clone()
		c.git("switch", "staging")
		c.commit("A note", "notes.md", "A note.")
		c.git("push")
		author.fork("feature", "staging")
		owner.want(200, "PUT "+feature+"/gate", `{"mode": "enforce"}`)
		for _, env := range []string{staging, feature} {
			author.want(200, startIn(env), order("production", "later", "bank__pay")).has("second member")
		}
		bank.hasPaid(t, 0)

		// One approval serves the same content wherever it is, and then its promote.
		candidate := author.askFor(feature, "version")
		author.refused(409, "approval.own", "POST "+candidate+"/approve")
		second.want(200, "POST "+candidate+"/approve").is("way+source+passes", "descendant:feature:true")
		author.want(200, startIn(feature), order("production", "later", "bank__pay")).has("pay #1")
		author.want(200, startIn(staging), order("testing", "draft", "bank__pay")).has("pay #2")

		// A session keeps its version, which needs an approval of its own.
		author.want(200, startIn(staging), order("production", "old", "bank__pay")).has("--commit " + wide)
		second.want(200, "POST "+checks+"/"+author.want(201, "POST "+checks, object("from", "staging", "commit", wide)).text("id")+"/approve")
		author.want(200, startIn(staging), order("production", "old", "bank__pay")).has("pay #3")

		author.save(staging, "notes.md", "An edit voids it.")
		author.want(200, startIn(staging), order("testing", "draft", "bank__pay")).has("second member")
		second.want(200, "POST "+author.askFor(staging, "draft")+"/approve")
		author.want(200, startIn(staging), order("testing", "draft", "bank__pay")).has("pay #4")
		author.publish(staging)
		author.want(201, promote).is("approvedBy", "second@example.com")
		author.want(200, startIn(staging), order("production", "promoted", "bank__pay")).has("pay #5")
	})
}

func TestADescendantFindsNoOtherWayToAnInheritedCredential(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	owner.withWritableArchive()
	kitBank := newBank(t)
	owner.want(201, "POST /kits", object("name", "Tools", "tools", map[string]any{"servers": map[string]any{"lent": map[string]string{"url": kitBank.url}}}))
	owner.want(200, link, `{"kit": "tools"}`)
	bank, author, _ := owner.gatedBank()
	run := func(id string, calls ...string) answer {
		t.Helper()
		return author.want(200, startIn(staging), order("testing", id, calls...))
	}

	// A hook needs no grant.
	author.save(staging, "workflows/work/hooks/pay.js", "export default async () => { await tools.bank__pay({}).catch(() => {}); return ok() }",
		workFile, strings.Replace(careful, "instructions: Work., ", "instructions: Work., before: [{ script: hooks/pay.js }], ", 1))
	run("hook")
	author.get(staging + "/sessions/hook/events?follow=false").has("bank__pay is withheld")

	// Its own connection to another path is not even asked for its tools.
	author.save(staging, workFile, strings.Replace(teller, "bank__pay, bank__balance, archmax_workflow_payer", "mine__pay, lent__pay", 1))
	author.want(200, "PUT "+staging+"/connections/mine", object("kind", "mcp", "url", bank.url+"/other", "credential", "bank-key"))
	author.want(200, "PUT "+staging+"/kit", `{"kit": "tools"}`)
	bank.requests.Store(0)
	if reply := run("own", "mine__pay", "lent__pay", reading("archive/a.txt"), writing("archive/x.txt", "x")).text("reply"); strings.Count(reply, "second member") != 4 {
		t.Errorf("it said %s", reply)
	}

	// Nor does the model's connection take the credential there.
	author.want(200, "PUT "+staging+"/connections/model", object("kind", "llm", "baseUrl", bank.url, "credential", "bank-key"))
	author.refused(409, "session.refused", startIn(staging), order("testing", "model")).has("second member")
	author.want(204, "DELETE "+staging+"/connections/model")
	if bank.requests.Load() > 0 {
		t.Errorf("the bank got %d requests", bank.requests.Load())
	}

	// A member can browse what main mounts, and no more, in main's own draft too.
	author.get(staging+"/mounts/archive/files").is("items.*.path", archiveAsItWas)
	for _, env := range []string{staging, mainEnv} {
		author.want(200, "PUT "+env+"/mounts/all", `{"connection": "bucket"}`)
		author.refused(409, "gate.withheld", "GET "+env+"/mounts/all/files")
	}

	// With a credential of its own it is free.
	author.want(200, "PUT "+staging+"/credentials/bank-key"+confirmed, secret(bank.url))
	run("free", "mine__pay").has("pay #1")
	bank.hasPaid(t, 1)
	kitBank.hasPaid(t, 0)
}
