package httpapi

import "testing"

const moreFile = "workflows/more/workflow.yaml"

func TestAnAuthorCannotApproveTheirOwnWorkByWhicheverWayItComes(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		author, colleague := owner.invite("author@example.com", "maintainer"), owner.invite("colleague@example.com", "maintainer")
		owner.want(200, gateOfMain, `{"mode": "enforce"}`)
		stillHeld := func(candidate string) {
			owner.t.Helper()
			author.do("POST " + candidate + "/approve")
			author.get(candidate).is("blocked", "true").has(`"authors":["author@example.com"`)
		}
		colleague.fork("staging", "main")
		colleague.fork("feature", "staging")
		author.save(feature, moreFile, stamper)
		colleague.publish(feature)

		// Through two promotes.
		colleague.want(201, "POST "+feature+"/promote")
		stillHeld(colleague.held(promote))
		owner.want(204, "DELETE "+colleague.held(promote))

		// Through a copy, whose source is gone.
		colleague.want(201, newEnvironment, `{"name": "copy", "parent": "main", "fromEnvironmentId": "feature"}`)
		owner.want(204, "DELETE "+feature)
		const copied = billing + "/environments/copy"
		colleague.publish(copied, "notes.md", "A note.")
		stillHeld(colleague.held("POST " + copied + "/promote"))

		// Through a change of branch.
		colleague.want(200, "PATCH "+staging, `{"branch": "elsewhere"}`)
		stillHeld(colleague.held("PATCH "+mainEnv, `{"branch": "staging"}`))

		// Pressing Publish made the colleague no author, and what has been released is nobody's any more.
		colleague.want(200, "POST "+colleague.held(promote)+"/approve").is("passes", "true")
		colleague.want(201, promote)
		colleague.publish(staging, "workflows/next/workflow.yaml", stamper)
		author.want(200, "POST "+colleague.held(promote)+"/approve").is("passes+authors", "true:colleague@example.com")
	})
}

func TestASignatureEndsWithTheRightToGiveIt(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, gateOfMain, `{"mode": "enforce"}`)
		owner.save(mainEnv, moreFile, stamper)
		candidate := owner.held(publish)
		owner.invite("removed@example.com", "maintainer").want(200, "POST "+candidate+"/approve").is("passes", "true")
		owner.invite("demoted@example.com", "maintainer", "viewer").want(200, "POST "+candidate+"/approve")
		owner.invite("admin@example.com", "administrator", "maintainer").want(200, "POST "+candidate+"/override", `{"reason": "Urgent"}`)
		owner.get(mainEnv+"/gate/withheld").is("items", "")

		owner.want(204, "DELETE /members/removed@example.com")
		owner.want(204, "DELETE /groups/maintainer/members/demoted@example.com")
		owner.want(204, "DELETE /groups/administrator/members/admin@example.com")
		owner.get(owner.held(publish)).is("approvals", "", "override", "", "blocked", "true")
		owner.get(mainEnv+"/gate/withheld").is("items.*.content+gate", "draft:main")
	})
}

func TestAnOutdatedCandidateDoesNotPass(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		second := owner.invite("second@example.com", "maintainer")
		owner.want(200, gateOfMain, `{"mode": "enforce"}`)
		owner.fork("staging", "main")
		owner.publish(staging, moreFile, stamper)
		promoted := owner.held(promote)
		owner.save(mainEnv, "workflows/own/workflow.yaml", stamper)
		published := owner.held(publish)
		for _, candidate := range []string{promoted, published} {
			second.want(200, "POST "+candidate+"/approve").is("passes+outdated", "true:")
		}

		owner.save(mainEnv, "notes.md", "A later edit.")
		owner.publish(staging, "notes.md", "A later edit.")
		owner.get(checks).is("items.*.outdated", "The draft has changed since this was proposed. staging has changed since this was proposed.")
		for _, candidate := range []string{promoted, published} {
			owner.get(candidate).is("passes+blocked", "false:true")
			second.refused(409, "candidate.outdated", "POST "+candidate+"/approve")
		}
		owner.want(204, "DELETE "+staging)
		owner.get(promoted).has("renamed or deleted")
	})
}

func TestCreatingAnAgentDoesNotMakeAnApprover(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.runs(asking(`approvers: ["group:finance"],`), say("Done."))
		owner.want(201, "POST /groups", `{"name": "Builders", "createAgents": true}`)
		builder := owner.invite("builder@example.com", "operator", "builders")
		owner.want(200, start, message("production", "s"))
		isNone := func() {
			owner.t.Helper()
			builder.get("/groups").has(`"slug":"finance"`)
			builder.get("/inbox").is("items", "")
			builder.refused(403, "decision.not_approver", decide("s"), `{"to": "pay"}`)
		}
		builder.want(201, "POST /agents", `{"name": "Finance"}`)
		isNone()

		// Nor when the group outlives its agent.
		builder.want(201, "POST /agents", `{"name": "Spare"}`)
		builder.want(204, "PUT /agents/spare/groups/finance", `{"role": "viewer"}`)
		builder.want(204, "DELETE /agents/finance")
		isNone()

		owner.want(204, "PUT "+billing+"/groups/finance", `{"role": "viewer"}`)
		builder.get("/inbox").is("items.*.sessionId", "s")
		builder.want(200, decide("s"), `{"to": "pay"}`)
	})
}

func TestAReleaseIsInTheInboxOfThoseWhoCanApproveIt(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const inbox, rows = "/inbox/releases", "items.*.agent+environment+way"
		author, operator := owner.invite("author@example.com", "maintainer"), owner.invite("operator@example.com", "operator")
		owner.want(200, gateOfMain, `{"mode": "enforce"}`)
		author.save(mainEnv, moreFile, stamper)
		owner.get(inbox).is("items", "")
		candidate := author.held(publish)
		owner.get(inbox).is(rows, "billing:main:publish")
		for _, other := range []*user{author, operator, owner.world.found("Other", "other@example.com")} {
			other.get(inbox).is("items", "")
		}
		owner.want(200, "POST "+candidate+"/approve")
		owner.get(inbox).is("items", "")
	})
}
