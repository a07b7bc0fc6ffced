package httpapi

import (
	"strings"
	"testing"
)

// heldAt gives the address of the candidate that a refusal names, at whichever gate.
func (u *user) heldAt(gate, call string, body ...string) string {
	u.t.Helper()
	id := u.refused(409, "gate.blocked", call, body...).is("gate", gate).text("candidate")
	return "/agents/" + strings.Replace(gate, "/", "/environments/", 1) + "/checks/" + id
}

func servers(urls ...string) string {
	all := map[string]any{}
	for i, url := range urls {
		all[string(rune('a'+i))] = map[string]string{"url": url}
	}
	return object("tools", map[string]any{"servers": all})
}

func TestAKitsWideningWaitsAtEveryGateThatItReaches(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const edit, other = "PATCH /kits/tools" + confirmed, "/agents/other/environments/main"
		author, second := owner.invite("author@example.com", "maintainer"), owner.invite("second@example.com", "maintainer")
		owner.want(201, "POST /agents", `{"name": "Other"}`)
		owner.want(201, "POST /kits", `{"name": "Tools", "variables": {"TOKEN": "old-value"}}`)
		for _, env := range []string{mainEnv, other} {
			owner.want(200, "PUT "+env+"/kit", `{"kit": "tools"}`)
			owner.want(200, "PUT "+env+"/gate", `{"mode": "enforce"}`)
		}

		change := servers("https://a.example/mcp")
		first := author.heldAt("billing/main", edit, change)
		author.get("/kits/tools").is("tools.servers", "")
		author.refused(409, "approval.own", "POST "+first+"/approve")
		second.want(200, "POST "+first+"/approve").is("way+source+passes", "kit-edit:tools:true").has("server a is new, and points at https://a.example")
		author.heldAt("billing/main", edit, servers("https://b.example/mcp")) // the approval is for that edit alone
		second.want(200, "POST "+author.heldAt("other/main", edit, change)+"/approve")
		author.want(200, edit, change)
		author.want(404, "GET "+first)
		author.get(checks).has("has changed since this was proposed")

		// What narrows, and a secret's new value, need nobody.
		owner.want(200, "PUT "+other+"/gate", `{"mode": "report"}`)
		author.want(200, edit, `{"tools": {"servers": {"a": {"url": "https://a.example/mcp"}}, "groups": {"readers": ["a__find"]}}, "variables": {"TOKEN": "new-value"}}`)
		for change, says := range map[string]string{
			change: "every tool",
			`{"tools": {"servers": {"a": {"url": "https://a.example/mcp"}}, "groups": {"readers": ["a__find", "a__pay"]}}}`:              "a__pay",
			`{"tools": {"servers": {"a": {"url": "https://a.example/mcp", "headers": {"X-As": "root"}}}, "groups": {"r": ["a__find"]}}}`: "other headers",
			`{"sandbox": {"network": "outbound"}}`: "can reach the internet",
		} {
			author.get(author.heldAt("billing/main", edit, change)).has(says)
		}

		const sandbox = `{"sandbox": {"runtime": "debian"}}`
		owner.want(200, "POST "+author.heldAt("billing/main", edit, sandbox)+"/override", `{"reason": "Urgent"}`)
		author.want(200, edit, sandbox)
		author.get(author.heldAt("billing/main", link, `{"kit": "tools", "variables": {"MORE": "value"}}`)).has("get the variable MORE")
		author.heldAt("billing/main", "PUT /kits/tools/image", "an archive")
	})
}

func TestALinksApprovalHoldsOnlyForTheKitAsItWas(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	second := owner.invite("second@example.com", "maintainer")
	owner.want(201, "POST /kits", `{"name": "Tools"}`)
	owner.want(200, gateOfMain, `{"mode": "enforce"}`)
	candidate := owner.held(link, `{"kit": "tools"}`)
	second.want(200, "POST "+candidate+"/approve")
	owner.want(200, "PATCH /kits/tools", servers("https://a.example/mcp"))
	owner.held(link, `{"kit": "tools"}`)
	owner.get(candidate).is("passes", "false").has("has changed")

	owner.get(owner.held("PUT "+mainEnv+"/terminal", `{"network": "outbound"}`)).is("way", "terminal").has("Sessions get a sandbox")
	owner.get(mainEnv+"/terminal").is("enabled", "false")
}

func TestAParentsReleaseAndAChangeOfParentWaitAtTheChildsGate(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		author, second := owner.invite("author@example.com", "maintainer"), owner.invite("second@example.com", "maintainer")
		connect := func(env, url string) {
			author.want(200, "PUT "+env+"/connections/bank", object("kind", "mcp", "url", url, "credential", "bank-key"))
			author.want(200, "PUT "+env+"/credentials/bank-key", secret(url))
		}
		connect(mainEnv, "https://bank.example/sandbox")
		first := author.publish(mainEnv)
		owner.fork("staging", "main")
		owner.want(200, "PUT "+staging+"/gate", `{"mode": "enforce"}`)
		author.publish(mainEnv, "notes.md", "Nothing that staging inherits.")

		author.want(200, "PUT "+mainEnv+"/connections/bank", object("kind", "mcp", "url", "https://bank.example/real", "credential", "bank-key"))
		candidate := second.heldAt("billing/staging", publish)
		owner.get(staging+"/connections").is("items.*.url", "https://bank.example/sandbox")
		author.refused(409, "approval.own", "POST "+candidate+"/approve")
		second.want(200, "POST "+candidate+"/approve").is("way+source+passes", "parent:main:true").has("The connection bank")
		author.want(201, publish)

		author.heldAt("billing/staging", "POST "+mainEnv+"/restore", object("commit", first))
		c := author.clone()
		c.commit("More", ".archmax/connections/more.yml", "version: 1\nkind: mcp\nurl: https://more.example\n")
		c.fails("billing/staging", "push")

		// The same connection with another's credential is another reach, also through a grandparent.
		author.want(201, newEnvironment, `{"name": "feature"}`)
		connect(feature, "https://bank.example/real")
		author.publish(feature)
		author.get(author.heldAt("billing/staging", "PATCH "+staging, `{"parent": "feature"}`)).has("The credential bank-key would be that of feature")
		author.get(staging).is("parent", "main")
		author.want(200, "PUT "+feature+"/connections/extra", object("kind", "mcp", "url", "https://extra.example"))
		author.publish(feature)
		author.get(author.heldAt("billing/staging", "PATCH "+mainEnv, `{"parent": "feature"}`)).has("The connection extra is new")
		owner.want(200, "PATCH "+staging, `{"parent": "feature", "override": "We move"}`).is("parent", "feature")

		// What the parent's own gate has approved is not asked for twice.
		owner.want(200, "PUT "+feature+"/gate", `{"mode": "enforce"}`)
		author.want(204, "DELETE "+feature+"/connections/extra")
		second.want(200, "POST "+author.heldAt("billing/feature", "POST "+feature+"/publish")+"/approve")
		author.want(201, "POST "+feature+"/publish")
	})
}
