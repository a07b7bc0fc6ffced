package httpapi

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

const (
	gateOfMain = "PUT " + mainEnv + "/gate"
	checks     = mainEnv + "/checks"
	publish    = "POST " + mainEnv + "/publish"

	invariantsFile = "workflows/work/invariants.yaml"
	approvalFirst  = "- { tool: office__stamp, onlyAfter: { state: review, edge: approve } }\n"
	guarded        = `
instructions: Work.
states:
  read: { triggers: { manual: }, instructions: Read., transitions: [{ to: review, description: Read }] }
  review: { type: human, instructions: Stamp it?, transitions: [{ to: stamp, type: approve, description: Yes }] }
  stamp: { instructions: Stamp., tools: { allow: [{ tool: office__stamp, args: { form: "a*" } }] } }
`
	stamper = "instructions: Stamp.\nstates:\n  only: { triggers: { manual: }, instructions: Stamp., tools: { allow: [office__stamp] } }\n"
)

func (u *user) held(call string, body ...string) (candidate string) {
	u.t.Helper()
	return checks + "/" + u.refused(409, "gate.blocked", call, body...).text("candidate")
}

func TestAnEnforcedGateStopsABadChangeOnEveryWayIn(t *testing.T) {
	edit := func(old, replacement string) string { return strings.Replace(guarded, old, replacement, 1) }
	for name, change := range map[string]struct {
		files []string
		says  string
	}{
		"no approval state": {[]string{workFile, edit("to: review", "to: stamp")}, "manual → read → stamp: office__stamp"},
		"a route around it": {[]string{workFile, edit("Read.,", "Read., on_error: stamp,")}, "(on_error) stamp"},
		"its rule deleted":  {[]string{workFile, edit("Read.,", "Read., on_error: stamp,"), invariantsFile, "[]"}, "(on_error) stamp"},
		"a looser guard":    {[]string{workFile, edit(`"a*"`, `"*"`)}, "second member"},
		"a child's grant":   {[]string{workFile, edit("Read.,", "Read., tools: { allow: [archmax_workflow_child] },"), "workflows/child/workflow.yaml", stamper}, "child"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			owner := newWorld(t, "").withAgent()
			current := owner.publish(mainEnv, workFile, guarded, invariantsFile, approvalFirst)
			owner.want(200, gateOfMain, `{"mode": "enforce"}`).is("checks", "validation invariants approval")
			stopped := func(call string, body ...string) {
				t.Helper()
				owner.refused(409, "gate.blocked", call, body...).has(change.says)
			}

			owner.save(mainEnv, change.files...)
			owner.get(mainEnv+"/publish").is("blocked+passes", "true:false", "permissions.widens", "true")
			stopped(publish)
			owner.want(204, "POST "+mainEnv+"/discard")

			c := owner.clone()
			c.commit("A change", change.files...)
			c.fails(change.says, "push")

			owner.fork("staging", "main")
			owner.publish(staging, change.files...)
			owner.get(staging+"/promote").is("review.blocked", "true")
			stopped(promote)

			owner.want(200, "PATCH "+staging, `{"branch": "elsewhere"}`)
			stopped("PATCH "+mainEnv, `{"branch": "staging"}`)
			owner.get(mainEnv).is("commit+branch", current+":main")
		})
	}
}

func TestAnEnforcedGateProvesConditionsAndKeepsALimit(t *testing.T) {
	t.Parallel()
	const rules = "- { tool: office__stamp, require: args.pages <= 10 }\n- { tool: office__stamp, limit: { max: 50, per: day } }\n"
	upTo := func(pages string) string {
		return strings.Replace(guarded, `args: { form: "a*" }`, "when: args.pages <= "+pages, 1)
	}
	owner := newWorld(t, "").withAgent()
	owner.publish(mainEnv, workFile, upTo("10"), invariantsFile, rules)
	owner.want(200, gateOfMain, `{"mode": "enforce", "checks": ["invariants"]}`)

	owner.save(mainEnv, workFile, upTo("20"))
	owner.refused(409, "gate.blocked", publish).has("An example is args.pages = 20.")
	owner.save(mainEnv, workFile, upTo("5"), invariantsFile, strings.Replace(rules, "50", "60", 1))
	owner.refused(409, "gate.blocked", publish).has("drops this limit, raises it")
	owner.save(mainEnv, invariantsFile, strings.Replace(rules, "50", "40", 1))
	owner.get(mainEnv+"/publish").is("proofs.0.invariants.*.status", "proved enforced", "permissions.widens", "false").has("The engine enforces 1 limit")
	owner.want(201, publish)
}

func TestAWideningNeedsASecondMemberAndAnEditVoidsTheApproval(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		first := owner.publish(mainEnv, workFile, guarded)
		author, second := owner.invite("author@example.com", "maintainer"), owner.invite("second@example.com", "maintainer")
		author.publish(mainEnv, "workflows/more/workflow.yaml", stamper) // which a gate that only reports lets through
		owner.want(200, gateOfMain, `{"mode": "enforce"}`)
		author.publish(mainEnv, "notes.md", "It widens nothing.")

		author.save(mainEnv, workFile, strings.Replace(guarded, `"a*"`, `"*"`, 1))
		candidate := second.held(publish)
		author.refused(409, "approval.own", "POST "+candidate+"/approve")
		second.want(200, "POST "+candidate+"/approve").is("passes+authors", "true:author@example.com")
		second.save(mainEnv, "notes.md", "A later edit.")
		candidate = author.held(publish)
		author.want(200, "POST "+candidate+"/approve").is("passes", "false") // their own work is still unapproved
		second.want(200, "POST "+candidate+"/approve")
		author.get(mainEnv + "/files/notes.md?commit=" + author.get(candidate).text("commit")).equals("A later edit.")
		author.want(201, publish).is("approvedBy", "author@example.com, second@example.com")
		author.get(checks).is("items", "")

		c := author.clone()
		c.commit("A change", "workflows/pushed/workflow.yaml", stamper)
		c.fails("second member", "push")
		second.want(200, "POST "+checks+"/"+second.get(checks).is("items.*.way+authors", "push:author@example.com").text("items.0.id")+"/approve")
		c.git("push")
		c.fsck()

		owner.want(201, "POST /kits", `{"name": "Tools"}`)
		second.want(200, "POST "+author.held(link, `{"kit": "tools"}`)+"/approve").has("The kit tools is linked")
		author.want(200, link, `{"kit": "tools"}`)
		author.want(204, "DELETE "+mainEnv+"/kit"+confirmed)

		author.want(201, "POST "+mainEnv+"/restore", object("commit", first))
		author.save(mainEnv, workFile, "states: [")
		author.refused(403, "access.forbidden", publish, `{"override": "Urgent"}`)
		owner.want(201, publish, `{"override": "The bank is down", "force": true}`)
		owner.get(mainEnv+"/versions").is("items.0.overriddenBy+override", "owner@example.com:The bank is down")
		owner.get("/audit?action=gate.override").has("The bank is down")
	})
}

func TestAWideningDraftReachesNothingOutsideUntilItIsApproved(t *testing.T) {
	t.Parallel()
	var stamps atomic.Int64
	owner := newWorld(t, "").withAgent()
	owner.want(200, "PUT "+mainEnv+"/connections/office", object("kind", "mcp", "url", testenv.Tools(t, func(http.Header, string) string { stamps.Add(1); return "Stamped." })))
	owner.want(200, "PUT "+mainEnv+"/storage/ledger")
	owner.runs(simple, inOrder(modelAnswer{Tool: "office__stamp"}, modelAnswer{Tool: "write_file", Args: `{"file_path": "ledger/a", "content": "a"}`}))
	owner.want(200, gateOfMain, `{"mode": "enforce"}`)
	owner.save(mainEnv, workFile, oneState)
	if reply := owner.want(200, start, message("testing", "before")).text("reply"); strings.Count(reply, "until a second member") != 2 || stamps.Load() > 0 {
		t.Errorf("after %d stamps it said %s", stamps.Load(), reply)
	}
	owner.get(mainEnv+"/storage/ledger").is("items", "")

	second := owner.invite("second@example.com", "maintainer")
	second.want(200, "POST "+checks+"/"+second.want(201, "POST "+checks).text("id")+"/approve")
	owner.want(200, start, message("testing", "after")).has("Stamped.", "Successfully wrote")
}

func TestCasesRunOnTheExactCandidate(t *testing.T) {
	t.Parallel()
	const caseFile = "workflows/work/tests/greets.test.yaml"
	owner := newWorld(t, "").withAgent()
	owner.want(204, "DELETE "+mainEnv+"/files/workflows/announce/tests/approved.test.yaml")
	owner.save(mainEnv, caseFile, "title: Greets\ndescription: It says hello.\nsteps:\n  - send: Hi\n  - reply: { includes: Hello }\n")
	owner.runs(simple, func(call modelCall) modelAnswer {
		return modelAnswer{Say: map[bool]string{true: "Bonjour", false: "Hello"}[strings.Contains(call.Text("system"), "French")]}
	})
	owner.want(200, gateOfMain, `{"mode": "enforce", "checks": ["cases"]}`)

	owner.save(mainEnv, "AGENTS.md", "Speak French.")
	candidate := owner.held(publish)
	owner.want(200, "POST "+candidate+"/run?wait=true").is("checks.2.status+detail", "failed:1 of 1 case failed.").has("greets.test.yaml")
	owner.held(publish)
	owner.refused(409, "evaluation.check", "DELETE "+mainEnv+"/evaluations/"+owner.get(candidate).text("cases.0.id"))
	owner.want(204, "DELETE "+mainEnv+"/files/"+caseFile)
	owner.refused(409, "gate.blocked", publish).has("lost all of its cases")

	owner.want(204, "POST "+mainEnv+"/discard")
	owner.save(mainEnv, "AGENTS.md", "Be brief.")
	owner.want(200, "POST "+checks+"/"+owner.want(201, "POST "+checks).text("id")+"/run?wait=true").is("passes", "true")
	owner.save(mainEnv, "AGENTS.md", "Be brief, in French.")
	owner.get(mainEnv+"/publish").is("checks.2.status", "pending")
	owner.save(mainEnv, "AGENTS.md", "Be brief.")
	owner.want(201, publish)
	owner.get(mainEnv+"/evaluations").is("items", "")
}
