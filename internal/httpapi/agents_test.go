package httpapi

import (
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

const settingsFile = "/files/.archmax/settings.yml"

func TestANewAgentIsSeededAndPublished(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.get(billing).is("name", "Billing", "kind", "agent", "project", "default", "gitPath", "/git/acme/billing.git")
		owner.get(billing+"/environments").is("items.*.name+branch+default+status+parent", "main:main:true:ready:")
		owner.get(mainEnv+"/versions").is("items.*.kind+author+current", "publish:owner@example.com:true")
		owner.get(mainEnv+"/files").is("items.*.path", ".archmax/settings.yml AGENTS.md workflows/announce/tests/approved.test.yaml workflows/announce/workflow.yaml")
		owner.get(mainEnv + settingsFile).equals("version: 1\nagent:\n  name: Billing\nenvironment:\n  name: main\n  branch: main\nworkflowsDir: workflows\n")
		owner.pending(mainEnv, "")

		for _, template := range []string{"starter", "helpdesk", "invoices", "alerts", "blank"} {
			owner.want(201, "POST /agents", object("name", template, "template", template))
			owner.get("/agents/"+template+"/environments/main/validation").is("valid", "true", "diagnostics", "")
			owner.get("/agents/"+template+"/environments/main/files").has("!.env", "!replies.yaml")
		}
		owner.refused(422, "input.invalid", "POST /agents", `{"name": "x", "template": "../starter"}`).has("starter, invoices")
	})
}

func TestAnAssistantHasNoWorkflows(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const helper = "/agents/helper/environments/main"
		owner.want(201, "POST /agents", `{"name": "Helper", "kind": "assistant"}`).is("kind", "assistant")
		owner.get(helper+"/files").is("items.*.path", ".archmax/settings.yml AGENTS.md")
		owner.refused(422, "path.reserved", "PUT "+helper+"/files/workflows/a/workflow.yaml", "states: {}")
		owner.refused(422, "template.invalid", "POST /agents", `{"name": "x", "kind": "assistant", "template": "alerts"}`)
	})
}

func TestSlugs(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		for _, c := range [][2]string{
			{"billing", "billing-2"}, {" BILLING! ", "billing-3"}, {"Straße & Café", "strasse-cafe"}, {"請求", "agent"}, {"💸", "agent-2"}, {"Owner", "owner"},
		} {
			owner.want(201, "POST /agents", object("name", c[0])).is("slug", c[1], "name", strings.TrimSpace(c[0]))
		}
		owner.get("/groups").has(`"slug":"owner-2","name":"Owner","builtIn":false`)
		for _, name := range []string{"", "  ", "two\nlines", "a\x00b", "\u202eevil", strings.Repeat("é", 101)} {
			owner.refused(422, "name.invalid", "POST /agents", object("name", name))
		}
		other := owner.world.found("Other", "other@example.com")
		other.want(201, "POST /agents", `{"name": "Billing"}`).is("slug", "billing")
		other.get("/agents").is("items.*.slug", "billing")
	})
}

func TestTheCreatorAdministersTheAgentThroughItsGroup(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(201, "POST /groups", `{"name": "Builders", "createAgents": true}`)
		builder := owner.invite("builder@example.com", "builders")
		builder.get("/agents").is("items", "")
		builder.want(201, "POST /agents", `{"name": "Support Desk"}`).is("role", "administrator")
		builder.get("/agents").is("items.*.slug+role", "support-desk:administrator")
		builder.get("/groups").has(`"name":"Support Desk","builtIn":false,"createAgents":false,"members":["builder@example.com"],"roles":{"support-desk":"administrator"}`, `!"billing":"`)

		owner.want(201, "POST /groups", `{"name": "Readers"}`)
		reader := owner.invite("reader@example.com", "readers")
		const desk = "/agents/support-desk"
		reader.refused(404, "agent.not_found", "GET "+desk)
		builder.want(204, "PUT "+desk+"/groups/readers", `{"role": "viewer"}`)
		reader.get(desk).is("role", "viewer", "permissions", "agent:read")
		builder.want(204, "PUT "+desk+"/groups/readers", `{"role": "maintainer"}`)
		owner.want(204, "PUT /groups/operator/members/reader@example.com")
		reader.get("/agents").is("items.*.slug+role", "billing:operator support-desk:maintainer")
		builder.want(204, "DELETE "+desk+"/groups/readers")
		reader.get(desk).is("role", "operator")
		builder.refused(409, "group.built_in", "PUT "+desk+"/groups/viewer", `{"role": "administrator"}`)
		builder.refused(422, "input.invalid", "PUT "+desk+"/groups/readers", `{"role": "owner"}`)

		builder.want(204, "DELETE "+desk)
		owner.get("/groups").has("!Support Desk")
	})
}

func TestRenamingAnAgent(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.fork("staging", "main")
		owner.save(staging, "a.md", "a")
		owner.want(200, "PATCH "+billing, `{"name": "Payables: EU"}`).is("slug", "payables-eu")
		owner.refused(404, "agent.not_found", "GET "+billing)
		const main, staging = "/agents/payables-eu/environments/main", "/agents/payables-eu/environments/staging"
		owner.pending(main, "")
		owner.pending(staging, "a.md:added")
		owner.refused(409, "draft.unchanged", "POST "+main+"/publish")
		owner.want(204, "POST "+staging+"/discard")
		for _, env := range []string{main, staging} {
			owner.get(env + settingsFile).has("name: 'Payables: EU'")
		}
		owner.get(staging+"/promote").is("changes", "", "blockers", "")
		owner.get(main + settingsFile + "?commit=" + owner.publish(main, "b.md", "b")).has("Payables")

		owner.want(201, "POST /agents", `{"name": "Taken"}`)
		owner.want(200, "PATCH /agents/payables-eu", `{"name": "taken"}`).is("slug", "taken-2")
		owner.want(200, "PATCH /agents/taken-2", `{"name": "TAKEN"}`).is("slug", "taken-2")
	})
}

func TestDeletingAnAgentLeavesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/storage/ledger/a.csv", "1")
		owner.want(200, "PUT "+mainEnv+"/credentials/key", secret(""))
		owner.fork("staging", "main")
		owner.save(staging, "a.md", "a")
		owner.want(204, "DELETE "+billing)
		for _, table := range []string{"agents", "environments", "versions", "git_objects", "branches", "draft_files", "credentials", "storage_files", "group_roles"} {
			if n := owner.world.count(table); n > 0 {
				t.Errorf("%s has %d rows", table, n)
			}
		}
		owner.get("/audit?action=agent.delete").is("items.*.target", "billing")
	})
}

func TestProjects(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(201, "POST /projects", `{"name": "Back Office"}`).is("slug", "back-office", "default", "false")
		owner.want(201, "POST /agents", `{"name": "Payroll", "project": "Back Office"}`).is("project", "back-office")
		owner.refused(422, "project.not_found", "POST /agents", `{"name": "x", "project": "none"}`)
		owner.want(200, "PATCH /projects/back-office", `{"name": "Finance"}`).is("slug", "finance")
		owner.get("/agents?project=finance").is("items.*.slug", "payroll")
		owner.refused(409, "project.not_empty", "DELETE /projects/finance")
		owner.refused(409, "project.default", "DELETE /projects/default")
		owner.want(200, "PATCH /agents/payroll", `{"project": "default"}`).is("slug", "payroll", "project", "default")
		owner.want(204, "DELETE /projects/finance")
		owner.get("/projects").is("items.*.slug", "default")
	})
}

func TestTheAuditLogHasEveryChangeAndNoRefusal(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		owner := newWorld(t, database).withAgent()
		owner.fork("staging", "main")
		owner.publish(staging, "a.md", "a")
		owner.want(409, "POST "+staging+"/publish")
		owner.want(201, "POST "+staging+"/promote")
		owner.want(200, "PUT "+mainEnv+"/credentials/key", secret("https://example.com"))
		log := owner.get("/audit?agent=billing&actor=Owner@example.com").is("items.*.action+target", "credential.save:billing/main environment.promote:billing/staging "+
			"environment.publish:billing/staging file.save:billing/staging environment.create:billing/staging agent.create:billing")
		if at, err := time.Parse(time.RFC3339, log.text("items.0.at")); err != nil || time.Since(at).Abs() > time.Hour {
			t.Errorf("at %v: %v", at, err)
		}
		log.is("items.0.apiKeyId", owner.get("/me").text("apiKeyId"))
		page := owner.get("/audit?limit=6")
		owner.get("/audit?cursor="+page.text("next")).is("items.*.action+actor", "key.create:admin organization.create:admin", "next", "")
	})
}
