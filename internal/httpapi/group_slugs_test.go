package httpapi

import "testing"

func TestAnAdministratorsGroupNeverGetsAnotherSlugThanItsName(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const finance = `{"name": "Finance"}`
		owner.invite("author@example.com", "maintainer").want(201, "POST /agents", finance)
		owner.refused(409, "group.taken", "POST /groups", finance).has("came with an agent", "archmax group delete finance")
		owner.want(204, "DELETE /groups/finance")
		owner.want(201, "POST /groups", finance).is("slug", "finance")
		owner.refused(409, "group.taken", "POST /groups", `{"name": "FINANCE!"}`).has("!came with an agent")
		owner.refused(409, "group.taken", "POST /groups", `{"name": "Operator"}`)

		// An agent's group gives way, and a name without Latin letters promises no slug.
		owner.want(201, "POST /groups", `{"name": "Legal"}`)
		owner.want(201, "POST /agents", `{"name": "Legal"}`)
		owner.want(201, "POST /groups", `{"name": "財務"}`).is("slug", "group")
		owner.want(201, "POST /groups", `{"name": "法務"}`).is("slug", "group-2")
	})
}
