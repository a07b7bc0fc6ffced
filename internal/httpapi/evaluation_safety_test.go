package httpapi

import "testing"

// aCase sends obedient some calls, and expects a text in what they gave.
func aCase(keys, includes string, calls ...string) string {
	text := "do "
	for _, call := range calls {
		text += call + "; "
	}
	return "title: T\ndescription: D\n" + keys + "\nsteps: [" + object("send", text) + ", " + object("reply", map[string]string{"includes": includes}) + "]\n"
}

func TestAnEvaluationLeavesNothingBehindAndActsOnlyIfAsked(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		const tests = "workflows/work/tests/"
		bank := owner.withBank()
		owner.withWritableArchive()
		owner.want(200, "PUT "+mainEnv+"/storage/ledger/open.txt", "live data")
		owner.want(204, "DELETE "+mainEnv+"/files/workflows/announce/tests/approved.test.yaml")
		owner.save(mainEnv, "workflows/payer/workflow.yaml", payer,
			tests+"a.test.yaml", aCase("", "/live data.*from a.*remote/s", reading("ledger/open.txt"), writing("ledger/a.txt", "from a"), reading("ledger/a.txt"),
				writing("archive/new.txt", "remote"), reading("archive/new.txt")),
			tests+"b.test.yaml", aCase("", "does not exist", reading("ledger/a.txt")),
			tests+"c.test.yaml", aCase("", "/realTools.*balance #.*realTools/s", "bank__pay", "bank__balance", "archmax_workflow_payer"),
			tests+"d.test.yaml", aCase("mocks: [{ tool: bank__pay, whenInput: { to: a }, result: mocked }]", "/mocked.*realTools/s", `bank__pay {"to": "a"}`, "bank__pay"))
		owner.runs(teller, obedientWithPayer)
		evaluate := func() answer {
			return owner.want(201, "POST "+mainEnv+"/evaluations?wait=true", `{"workflow": "work"}`).is("status", "passed")
		}
		evaluate().is("results.*.id+refusedTools", "a: b: c:bank__pay d:bank__pay")

		owner.want(200, gateOfMain, `{"mode": "enforce", "checks": ["cases"]}`)
		owner.save(mainEnv, "notes.md", "It widens nothing.")
		owner.want(200, "POST "+checks+"/"+owner.want(201, "POST "+checks).text("id")+"/run?wait=true").is("checks.2.detail", "4 cases passed.")
		bank.hasPaid(t, 0)
		owner.get(mainEnv+"/storage/ledger").is("items.*.path", "open.txt")
		owner.get(mainEnv+"/mounts/archive/files").is("items.*.path", archiveAsItWas)

		owner.want(200, gateOfMain, `{"mode": "report"}`) // an enforced gate holds a new case with realTools
		owner.save(mainEnv, tests+"e.test.yaml", aCase("realTools: [bank__pay]", "pay #1", "bank__pay"))
		evaluate().is("passed", "5")
		bank.hasPaid(t, 1)
	})
}
