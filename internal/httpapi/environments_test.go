package httpapi

import (
	"strings"
	"testing"
)

const newEnvironment = "POST " + billing + "/environments"

func TestAnEmptyEnvironment(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/storage/ledger/a.csv", "1")
		owner.want(201, newEnvironment, `{"name": "QA Team"}`).is("branch", "qa-team", "parent", "", "status", "ready", "commit", "", "recursionLimit", "100")
		const qa = billing + "/environments/qa%20team"
		owner.get(qa+"/files").is("items.*.path", ".archmax/settings.yml")
		owner.get(qa+"/versions").is("items", "")
		owner.get(qa+"/storage").is("items", "")
		owner.refused(409, "environment.no_parent", "GET "+qa+"/promote")

		owner.save(qa, "a.md", "a")
		owner.want(204, "POST "+qa+"/discard")
		owner.pending(qa, ".archmax/settings.yml:added")
		owner.publish(qa)
		owner.get(qa+"/versions").is("items.*.number", "1")
		owner.pending(qa, "")
	})
}

func TestAForkStartsFromWhatIsPublished(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/connections/router", llm("https://example.com/v1", "key"))
		owner.want(200, "PUT "+mainEnv+"/credentials/key", secret("https://example.com"))
		owner.want(200, "PATCH "+mainEnv+"/profile", `{"model": {"connection": "router", "model": "small"}, "recursionLimit": 7}`)
		owner.want(200, "PUT "+mainEnv+"/storage/ledger/a.csv", "then")
		owner.publish(mainEnv, "a.md", "published")
		owner.save(mainEnv, "a.md", "pending", "b.md", "pending")

		owner.fork("staging", "main").is("parent", "main", "pendingChanges", "0", "warnings.*.code", "source.pending")
		owner.get(staging + "/files/a.md").equals("published")
		owner.get(staging+"/files").has("!b.md", "!connections")
		owner.get(staging+settingsFile).has("name: staging\n  branch: staging", "connection: router")
		owner.get(staging+"/connections").is("items.*.slug+inheritedFrom", "router:main")
		owner.get(staging+"/credentials").is("items.*.name+inheritedFrom", "key:main")
		owner.get(staging+"/profile").is("model.model", "small", "recursionLimit", "7", "warnings", "")
		owner.get(staging+"/versions").is("items.*.current", "true")

		owner.want(200, "PUT "+mainEnv+"/storage/ledger/a.csv", "now")
		owner.want(200, "PUT "+staging+"/storage/ledger/b.csv", "here")
		owner.get(staging + "/storage/ledger/a.csv").equals("then")
		owner.get(mainEnv+"/storage/ledger").is("items.*.path", "a.csv")
	})
}

func TestAForkFromAnEarlierCommit(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/connections/router", llm("https://example.com/v1", ""))
		old := owner.publish(mainEnv, "a.md", "old")
		owner.publish(mainEnv, "a.md", "new")
		owner.fork("staging", "main")
		foreign := owner.publish(staging, "a.md", "foreign")
		source := owner.get(mainEnv).text("id")

		owner.want(201, newEnvironment, object("name", "then", "fromEnvironmentId", source, "fromCommit", strings.ToUpper(old[:9]))).is("parent", "")
		owner.get(billing + "/environments/then/files/a.md").equals("old")
		// It has no parent to inherit the connection from.
		owner.get(billing+"/environments/then/connections").is("items.*.slug+inheritedFrom", "router:")

		owner.want(201, newEnvironment, object("name", "hotfix", "parent", "main", "fromCommit", old))
		owner.get(billing+"/environments/hotfix/promote").is("warnings.*.code", "parent.moved", "changes.*.path", "a.md")

		owner.refused(422, "commit.not_found", newEnvironment, object("name", "x", "fromEnvironmentId", source, "fromCommit", foreign))
		owner.refused(422, "commit.invalid", newEnvironment, object("name", "x", "fromCommit", old))
		owner.want(201, "POST /agents", `{"name": "Other"}`)
		owner.refused(422, "environment.not_found", "POST /agents/other/environments", object("name", "x", "fromEnvironmentId", source))
		owner.refused(422, "environment.not_found", newEnvironment, `{"name": "x", "parent": "nowhere"}`)
	})
}

func TestProvisioningSurvivesACrashOrSaysWhyItFailed(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		w := owner.world
		w.expectFaults = true
		owner.want(200, "PUT "+mainEnv+"/storage/ledger/a.csv", "1")
		w.sql("ALTER TABLE storage_folders RENAME TO unavailable")
		owner.want(201, newEnvironment, `{"name": "staging", "parent": "main"}`).is("status", "failed").has("its log has the cause")
		w.sql("ALTER TABLE unavailable RENAME TO storage_folders")
		owner.refused(409, "environment.not_ready", "GET "+staging+"/files").has("Delete it")

		// This is what a backup holds that was made between the two steps.
		w.sql("UPDATE environments SET status = 'provisioning', reason = '' WHERE name = 'staging'")
		owner.get(staging).is("status", "provisioning")
		owner.refused(409, "environment.not_ready", "PUT "+staging+"/files/a.md", "a")
		owner.fork("feature", "main")
		owner.want(200, "PATCH "+billing+"/environments/feature", `{"parent": "staging"}`)
		owner.get(billing+"/environments/feature/promote").is("blockers.*.code", "parent.not_ready")
		owner.refused(409, "promote.blocked", "POST "+billing+"/environments/feature/promote")

		w.restartWithoutJobs()
		owner.until(staging, "status", "ready").is("reason", "")
		owner.get(staging + "/storage/ledger/a.csv").equals("1")
		owner.get(staging+"/versions").is("items.*.author", "owner@example.com")
	})
}

func TestNamesBranchesAndParents(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.fork("staging", "main")
		owner.fork("feature", "staging")
		owner.fork("日本", "main")
		owner.fork("中文", "main")
		owner.refused(409, "environment.exists", newEnvironment, `{"name": "Staging", "branch": "other"}`)
		owner.refused(409, "environment.exists", "PATCH "+staging, `{"name": "main"}`)
		owner.refused(409, "branch.exists", "PATCH "+staging, `{"branch": "main"}`)
		for _, branch := range []string{"staging", "MAIN", "main/next"} {
			owner.refused(409, "branch.exists", newEnvironment, object("name", "x", "branch", branch))
		}
		for _, branch := range []string{"a..b", "-x", "a b", "a.lock", "HEAD", "a/", "a.", "refs/heads/x", "a/.b", "a@{1}"} {
			owner.refused(422, "branch.invalid", newEnvironment, object("name", "x", "branch", branch))
		}
		for _, name := range []string{"a/b", "..", " "} {
			owner.refused(422, "name.invalid", newEnvironment, object("name", name, "branch", "x"))
		}
		for _, parent := range []string{"main", "feature"} {
			owner.refused(409, "environment.cycle", "PATCH "+mainEnv, object("parent", parent))
		}

		owner.want(200, "PATCH "+staging, `{"name": "preview"}`).is("branch", "staging", "parent", "main", "pendingChanges", "0")
		owner.get(billing + "/environments/preview" + settingsFile).has("name: preview\n  branch: staging")
		owner.get(billing+"/environments").is("items.*.name+parent", "main: preview:main feature:preview 日本:main 中文:main")
		owner.want(200, "PATCH "+billing+"/environments/feature", `{"parent": null}`).is("parent", "")
	})
}

func TestChangingTheBranchReseedsTheDraft(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		first := owner.publish(mainEnv, "a.md", "on main")
		owner.save(mainEnv, "b.md", "pending")
		owner.refused(409, "draft.pending", "PATCH "+mainEnv, `{"branch": "release/2"}`)
		owner.want(204, "POST "+mainEnv+"/discard")

		owner.want(200, "PATCH "+mainEnv, `{"branch": "release/2"}`).is("commit", first, "pendingChanges", "0")
		owner.get(mainEnv + settingsFile).has("branch: release/2")
		second := owner.publish(mainEnv, "a.md", "on release")

		owner.want(200, "PATCH "+mainEnv, `{"branch": "main"}`).is("commit", first)
		owner.get(mainEnv + "/files/a.md").equals("on main")
		owner.get(mainEnv+"/versions?limit=3").is("items.*.commit+current", first+":true "+second+":false "+first+":false")
	})
}

func TestDeletingAnEnvironment(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		objects := owner.world.count("git_objects")
		owner.fork("staging", "main")
		owner.publish(staging, "a.md", "only here")
		owner.want(200, "PUT "+staging+"/storage/ledger/a.csv", "1")
		owner.want(200, "PATCH "+staging, `{"branch": "later"}`)
		owner.fork("feature", "staging")
		owner.refused(409, "environment.default", "DELETE "+mainEnv)
		owner.refused(409, "environment.has_children", "DELETE "+staging)

		owner.want(200, "PATCH "+billing+"/environments/feature", `{"parent": "main"}`)
		owner.want(204, "DELETE "+staging)
		owner.refused(404, "environment.not_found", "GET "+staging)
		owner.get(billing + "/environments/feature/files/a.md").equals("only here")
		owner.clone().fsck()

		owner.want(204, "DELETE "+billing+"/environments/feature")
		if left := owner.world.count("git_objects"); left != objects {
			t.Errorf("%d objects are left, and main has %d", left, objects)
		}
		owner.fork("staging", "main")
		owner.get(staging+"/storage").is("items", "")
		owner.get(staging+"/versions").is("items.*.number", "1")
	})
}
