package httpapi

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The ranks of the role table. Nothing here is read from the code under test.
const (
	anyone = iota
	signedIn
	viewerRank
	operatorRank
	maintainerRank
	administratorRank
	ownerRank
)

// linking needs its rank in the organization, whatever the role on the agent.
const linking = `(PUT|DELETE) /agents/{slug}/environments/{name}/kit`

// leastRank fails for a route that it does not know, so that a new one is thought about.
func leastRank(t *testing.T, call string) int {
	for _, rule := range []struct {
		rank   int
		routes string
	}{
		{anyone, `GET /server|POST /auth/(setup|login|invitation|accept)`},
		{signedIn, `POST /auth/logout|\w+ /me(/.*)?|\w+ /api-keys.*|GET /(agents|members|groups|projects|spend|sandbox|inbox|inbox/releases)|POST /tenant-sessions`},
		{ownerRank, `POST /organizations`},
		{administratorRank, `\w+ /(organization|audit|members/.*|invitations.*|groups.*|projects.*)`},
		{maintainerRank, `POST /agents|\w+ /kits.*|` + linking},
		{maintainerRank, `\w+ /agents/{slug}/environments/{name}/terminal/.*|(PUT|DELETE) /agents/{slug}/environments/{name}/terminal`},
		{maintainerRank, `\w+ /agents/{slug}/environments/{name}/(decision-webhook|channels).*`},
		{viewerRank, `GET /agents/.*`},
		{administratorRank, `PUT /agents/{slug}/environments/{name}/(gate|retention)|POST .*/(override|erase)`},
		{maintainerRank, `\w+ /agents/{slug}/environments/{name}/(rollout|sessions/{id}/case)`},
		{maintainerRank, `\w+ /agents/{slug}/environments/{name}/(checks.*|workflows/{workflow}/check)`},
		{operatorRank, `\w+ /agents/{slug}/environments/{name}/(sessions|actions|chat|ag-ui|mcp|evaluations|triggers/.*/(listen|run)).*`},
		{administratorRank, `DELETE /agents/{slug}(/environments/{name})?|\w+ /agents/{slug}/groups/{group}`},
		{maintainerRank, `PATCH /agents/{slug}|\w+ /agents/{slug}/environments(/{name}(/(files|profile|icon|publish|discard|restore|promote|connections|openapi|credentials|storage|mounts|spend-caps|triggers).*)?)?`},
	} {
		if regexp.MustCompile("^(" + rule.routes + ")$").MatchString(call) {
			return rule.rank
		}
	}
	t.Fatalf("%s is not in the role table", call)
	return 0
}

func documentedCalls(u *user) (calls []string) {
	var document struct{ Paths map[string]map[string]any }
	check(u.t, json.Unmarshal([]byte(u.get("/openapi.json").body), &document))
	for path, item := range document.Paths {
		for method := range item {
			calls = append(calls, strings.ToUpper(method)+" "+path)
		}
	}
	slices.Sort(calls)
	return calls
}

type caller struct {
	*user
	// The ranks in the organization and on the agent.
	organization, agent int
}

func (c caller) mayCall(t *testing.T, call string) bool {
	if strings.Contains(call, "{slug}") && !regexp.MustCompile(linking).MatchString(call) {
		return c.agent >= leastRank(t, call)
	}
	return c.organization >= leastRank(t, call)
}

func (c caller) refusal(call string) int {
	switch {
	case c.organization == anyone:
		return 401
	case c.agent < viewerRank && strings.Contains(call, "{slug}"):
		return 404
	}
	return 403
}

// everyone makes members in the database, since a password for each would be slow.
func everyone(owner *user) map[string]caller {
	w := owner.world
	member := func(name, group string) *user {
		u := w.found("Home of "+name, name+"@example.com")
		id, organization := u.get("/me").text("id"), owner.get("/me").text("organization.id")
		w.sql("INSERT INTO members (organization_id, user_id, joined_at) VALUES ($1, $2, 0)", organization, id)
		w.sql("UPDATE api_keys SET organization_id = $1 WHERE user_id = $2", organization, id)
		if group != "" {
			owner.want(204, "PUT /groups/"+group+"/members/"+id)
		}
		return u
	}
	all := map[string]caller{
		"no key": {w.user(""), anyone, anyone}, "a wrong key": {w.user("amx_key_wrong"), anyone, anyone},
		"no group": {member("nobody", ""), signedIn, anyone},
	}
	owner.want(201, "POST /agents", `{"name": "Decoy"}`)
	all["administrator of another agent"] = caller{member("decoy", "decoy"), signedIn, anyone}
	for i, role := range []string{"viewer", "operator", "maintainer", "administrator", "owner"} {
		all[role] = caller{member("built-in-"+role, role), viewerRank + i, viewerRank + i}
		if role != "owner" {
			owner.want(201, "POST /groups", object("name", "custom "+role))
			owner.want(204, "PUT "+billing+"/groups/custom-"+role, object("role", role))
			all["custom "+role] = caller{member("custom-"+role, "custom-"+role), signedIn, viewerRank + i}
		}
	}
	return all
}

func TestEveryRouteKeepsToTheRoleTable(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		callers, stranger := everyone(owner), owner.world.found("Other", "stranger@example.com")
		owner.invite("target@example.com")
		owner.fork("staging", "main")
		owner.want(201, "POST /projects", `{"name": "target"}`)
		owner.want(201, "POST /groups", `{"name": "target"}`)
		owner.want(200, "PUT "+staging+"/connections/target", llm(owner.world.url, "target"))
		owner.want(200, "PUT "+staging+"/credentials/target", secret(owner.world.url))
		owner.want(200, "PUT "+staging+"/mounts/remote", `{"connection": "none"}`)
		owner.want(200, "PUT "+staging+"/storage/target/a.md", "private")
		owner.want(201, "POST /kits", `{"name": "target"}`)
		targets := strings.NewReplacer(
			"{slug}", "billing", "{name}", "staging", "{path}", "a.md", "{mount}", "remote", "{member}", "target@example.com",
			"{commit}", owner.publish(staging, "a.md", "private"), "{key}", owner.want(201, "POST /api-keys", `{"name": "target"}`).text("id"),
			"{invitation}", owner.want(201, "POST /invitations", `{"email": "invited@example.com"}`).text("id"),
			"{group}", "target", "{project}", "target", "{connection}", "target", "{credential}", "target", "{folder}", "target",
			"{seq}", "1", "{channel}", "target", "{workflow}", "announce", "{id}", "target", "{kit}", "target", "{candidate}", "target", "{machine}", "target", "{snapshot}", "target")
		calls := documentedCalls(owner)

		// First all that must be refused, after which nothing has changed.
		before := owner.world.tables()
		for _, call := range calls {
			for name, c := range callers {
				if c.mayCall(t, call) {
					continue
				}
				if got := c.do(targets.Replace(call), "{}"); got.status != c.refusal(call) {
					t.Errorf("%s as %s: got %d, want %d", call, name, got.status, c.refusal(call))
				}
			}
			if strings.Contains(call, "{") {
				body := map[bool]string{true: `{"name": "taken over"}`}[strings.HasPrefix(call, "PATCH")]
				stranger.want(404, targets.Replace(call), body)
			} else if strings.HasPrefix(call, "GET") {
				stranger.want(200, call).has("!billing", `!:"target`, "!acme", "!invited")
			}
		}
		if owner.world.tables() != before {
			t.Fatal("a refused call changed the data")
		}

		// Then all that must get through. What would end later calls goes last.
		for _, name := range slices.Sorted(maps.Keys(callers)) {
			c := callers[name]
			for _, call := range calls {
				if !c.mayCall(t, call) || call == "DELETE /me/membership" || call == "DELETE /agents/{slug}" {
					continue
				}
				if got := c.do(targets.Replace(call), "{}"); got.status == 401 || got.status == 403 && !strings.Contains(got.body, "Only an owner") || got.status >= 500 ||
					strings.Contains(got.body, "agent.not_found") {
					t.Errorf("%s as %s: %d %s", call, name, got.status, got.body)
				}
			}
		}
		callers["custom administrator"].want(204, "DELETE "+billing)
		callers["no group"].want(204, "DELETE /me/membership")
	})
}
