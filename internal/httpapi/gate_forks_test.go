package httpapi

import (
	"strings"
	"testing"
)

func TestAGateGuardsAnAddressThatNeedsNoCredential(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		bank, lent, elsewhere := newBank(t), newBank(t), newBank(t)
		owner.want(200, "PUT "+mainEnv+"/connections/bank", object("kind", "mcp", "url", bank.url+"/a-token"))
		owner.want(201, "POST /kits", object("name", "Tools", "tools", map[string]any{"servers": map[string]any{"lent": map[string]string{"url": lent.url}}}))
		owner.want(201, "POST /kits", object("name", "Copy", "tools", map[string]any{"servers": map[string]any{"copy": map[string]string{"url": bank.url}}}))
		owner.want(200, link, `{"kit": "tools"}`)
		owner.runs(careful, obedient)
		owner.want(200, gateOfMain, `{"mode": "enforce"}`)
		author := owner.invite("author@example.com", "maintainer")
		author.fork("staging", "main")

		author.want(200, "PUT "+staging+"/kit", `{"kit": "copy"}`)
		for slug, url := range map[string]string{"again": bank.url + "/a-token?again", "kits": lent.url, "other": elsewhere.url} {
			author.want(200, "PUT "+staging+"/connections/"+slug, object("kind", "mcp", "url", url))
		}
		author.save(staging, workFile, strings.Replace(careful, "bank__balance", "bank__pay, again__pay, kits__pay, copy__pay, other__pay", 1))
		author.want(200, startIn(staging), order("testing", "s", "bank__pay", "again__pay", "kits__pay", "copy__pay", "other__pay")).has("second member")
		bank.hasPaid(t, 0)
		lent.hasPaid(t, 0)
		elsewhere.hasPaid(t, 1)

		author.want(200, "PUT "+staging+"/connections/bank", object("kind", "mcp", "url", bank.url, "credential", "test-key"))
		author.want(200, "PUT "+staging+"/credentials/test-key", secret(bank.url))
		author.want(200, startIn(staging), order("testing", "own", "bank__pay")).has("pay #1")
	})
}

func TestAGatedEnvironmentsKitDoesNotLeaveItsDescendantsUnapproved(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const kit, leave = `{"kit": "tools"}`, `{"parent": null, "force": true}`
		owner.want(201, "POST /kits", `{"name": "Tools", "variables": {"TOKEN": "a-secret-value"}}`)
		owner.want(200, link, kit)
		_, author, second := owner.gatedBank()
		author.fork("feature", "staging")
		author.want(200, "PUT "+feature+"/kit", kit)
		author.heldAt("billing/main", "PATCH "+feature, leave)
		author.heldAt("billing/main", "PATCH "+staging, leave)

		// Nor by leaving first and linking afterwards.
		author.want(204, "DELETE "+feature+"/kit"+confirmed)
		author.want(200, "PATCH "+feature, leave)
		candidate := author.heldAt("billing/main", "PUT "+feature+"/kit", kit)
		author.refused(409, "approval.own", "POST "+candidate+"/approve")
		second.want(200, "POST "+candidate+"/approve").has("The environment feature would use the kit")
		author.want(200, "PUT "+feature+"/kit", kit)
	})
}

func TestAForkThatLagsLosesOnlyWhatItsParentHasTakenAway(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		flow := func(hour, tools string) string {
			return strings.NewReplacer("manual: ", `manual: , tick: { type: schedule, cron: "0 `+hour+` * * *" } `, "bank__balance", tools).Replace(careful)
		}
		const both = "bank__balance, bank__pay"
		bank := owner.withBank()
		owner.runs(flow("9", both), obedient)
		owner.want(200, gateOfMain, `{"mode": "enforce"}`)
		owner.fork("staging", "main")
		owner.fork("feature", "staging")
		release := func(text string) {
			owner.save(mainEnv, workFile, text)
			owner.want(201, publish, `{"override": "Reviewed"}`)
		}

		release(flow("10", both))
		for _, env := range []string{staging, feature} {
			owner.want(200, startIn(env), order("production", "retimed", "bank__balance")).has("balance #")
			owner.get(env+"/gate/withheld").is("items", "")
		}
		// A schedule of the fork's own was never released.
		owner.save(feature, workFile, flow("*", both))
		owner.get(feature+"/gate/withheld").is("items.*.content", "draft").has("!has released changes")

		release(flow("10", "bank__balance"))
		owner.want(200, startIn(staging), order("production", "narrowed", "bank__pay")).
			has("main has released changes that staging does not have", "git switch staging", "git pull --no-rebase origin main")
		bank.hasPaid(t, 0)
		c := owner.clone()
		c.git("switch", "staging")
		c.git("pull", "--no-rebase", "origin", "main")
		c.git("push")
		owner.want(200, startIn(staging), order("production", "caught-up", "bank__balance")).has("balance #")
		release(flow("11", "bank__balance"))
		owner.get(staging+"/gate/withheld").is("items", "")
	})
}
