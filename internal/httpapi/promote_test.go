package httpapi

import "testing"

const promote = "POST " + staging + "/promote"

func TestPromoteReplacesTheParentAndMergesConnections(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/connections/kept", llm("https://example.com/kept", ""))
		owner.want(200, "PUT "+mainEnv+"/connections/replaced", llm("https://example.com/old", ""))
		before := owner.publish(mainEnv, "a.md", "old", "gone.md", "x")
		owner.fork("staging", "main")
		owner.want(200, "PUT "+staging+"/connections/replaced", llm("https://example.com/new", ""))
		owner.want(200, "PUT "+staging+"/connections/added", llm("https://example.com/added", ""))
		owner.want(200, "PATCH "+staging+"/profile", object("prompt", "Be brief.", "description", "Pays", "icon", picture("png", 8, 8),
			"model", map[string]string{"connection": "added", "model": "small"}, "recursionLimit", 5))
		owner.want(204, "DELETE "+staging+"/files/gone.md")
		owner.want(200, "PUT "+staging+"/credentials/key", secret(""))
		owner.want(200, "PUT "+staging+"/storage/ledger/a.csv", "1")
		owner.publish(staging, "a.md", "new")

		owner.get(staging+"/promote?diff=true").is("blockers", "", "warnings", "", "connections.*.slug+change", "added:added kept:kept replaced:replaced",
			"changes.*.path+change", ".archmax/connections/added.yml:added .archmax/connections/replaced.yml:modified .archmax/settings.yml:modified "+
				"AGENTS.md:modified a.md:modified gone.md:deleted icon.png:added").has(`+new`, "!+  name: staging")
		owner.get(mainEnv).is("commit", before)

		owner.want(201, promote, `{"description": "Ship"}`).is("kind", "promote", "source", "staging", "environment", "main", "previous", before)
		owner.get(mainEnv+"/versions").is("items.*.kind+source+current", "promote:staging:true publish::false publish::false")
		owner.get(mainEnv+"/connections").is("items.*.baseUrl", "https://example.com/added https://example.com/kept https://example.com/new")
		owner.get(mainEnv+"/profile").is("prompt", "Be brief.", "description", "Pays", "model.connection", "added", "recursionLimit", "100").has(`"icon"`)
		owner.get(mainEnv + settingsFile).has("name: main\n  branch: main")
		owner.refused(404, "file.not_found", "GET "+mainEnv+"/files/gone.md")
		owner.get(mainEnv+"/credentials").is("items", "")
		owner.get(mainEnv+"/storage").is("items", "")
		owner.pending(mainEnv, "")
		owner.get(staging+"/promote").is("changes", "", "warnings", "")

		owner.want(201, promote)
		owner.want(201, promote+"/undo", withForce).is("kind", "restore", "source", before, "environment", "main")
		owner.get(mainEnv + "/files/gone.md").equals("x")
		owner.get(mainEnv+"/connections").is("items.*.slug", "kept replaced")
		owner.refused(409, "promote.not_current", promote+"/undo")
	})
}

func TestPendingChangesBlockAPromote(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.fork("staging", "main")
		owner.save(staging, "a.md", "a")
		owner.save(mainEnv, "b.md", "b")
		owner.get(staging+"/promote").is("blockers.*.code", "source.pending parent.pending")
		owner.refused(409, "promote.blocked", promote).has("a.md", "b.md")
		owner.publish(staging)
		owner.refused(409, "promote.blocked", promote)

		stale := owner.get(staging + "/promote")
		owner.publish(mainEnv)
		owner.get(staging+"/promote").is("blockers", "", "warnings.*.code", "parent.moved", "changes.*.path+change", "a.md:added b.md:deleted")
		owner.refused(409, "promote.moved", promote, object("from", stale.text("from"), "onto", stale.text("onto")))
		owner.want(201, promote)
	})
}

func TestMissingCredentialsBlockAPromote(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const feature = billing + "/environments/feature"
		owner.fork("staging", "main")
		owner.fork("feature", "staging")
		owner.want(200, "PUT "+feature+"/connections/router", llm("https://example.com/v1", "router-key"))
		owner.want(200, "PUT "+feature+"/credentials/router-key", secret("https://example.com"))
		owner.publish(feature)
		owner.get(feature+"/promote").is("missingCredentials", "router-key", "blockers.*.code", "credential.missing")
		owner.refused(409, "promote.blocked", "POST "+feature+"/promote").has("router-key")

		owner.want(200, "PUT "+mainEnv+"/credentials/router-key", secret("https://other.example.com"))
		owner.get(feature+"/promote").is("missingCredentials", "", "blockers.*.code", "credential.origin")
		owner.refused(409, "promote.blocked", "POST "+feature+"/promote", withForce).has("is for https://other.example.com")

		owner.want(200, "PUT "+mainEnv+"/credentials/router-key", secret("https://example.com"))
		owner.want(201, "POST "+feature+"/promote").is("environment", "staging")
	})
}

func TestThePreviewNamesMissingStorageAndMountConnections(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/storage/shared")
		owner.fork("staging", "main")
		owner.want(200, "PUT "+staging+"/storage/ledger")
		owner.want(200, "PUT "+staging+"/storage/unused")
		owner.want(200, "PUT "+staging+"/mounts/archive", `{"connection": "bucket"}`)
		owner.publish(staging, "workflows/pay/workflow.yaml", `
mounts: { allow_always: [shared, rates] }
states:
  a: { triggers: { manual: }, instructions: Pay., mounts: { allow: [{ mount: ledger, access: read }, archive, skills] } }`)
		owner.get(staging+"/promote").is("missingStorage", "ledger rates", "missingMountConnections.*.mount+connection", "archive:bucket", "blockers", "")
		owner.want(200, "PUT "+mainEnv+"/storage/archive")
		owner.refused(409, "promote.blocked", promote).has("archive is a Storage folder")
		owner.want(204, "DELETE "+mainEnv+"/storage/archive")
		owner.want(201, promote).has("mount.unknown")
		owner.get(mainEnv+"/mounts").is("items.*.slug", "archive")
	})
}
