package httpapi

import (
	"fmt"
	"strings"
	"testing"
)

func TestPendingChangesAreTheDifferenceFileByFile(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		published := owner.publish(mainEnv, "a.md", "one\ntwo\n", "b.md", "b", "same.md", "same")
		owner.save(mainEnv, "a.md", "one\nthree\n", "new/c.bin", "\x00\xff", "same.md", "other", "same.md", "same", "brief.md", "x", "empty", "")
		owner.want(204, "DELETE "+mainEnv+"/files/b.md")
		owner.want(204, "DELETE "+mainEnv+"/files/brief.md")
		owner.refused(404, "file.not_found", "DELETE "+mainEnv+"/files/b.md")

		owner.pending(mainEnv, "a.md:modified b.md:deleted empty:added new/c.bin:added")
		owner.get(mainEnv+"/changes?diff=true").is("items.0.diff", "--- a/a.md\n+++ b/a.md\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n", "items.3.noDiff", "binary").has("+++ /dev/null")
		owner.get(mainEnv).is("commit", published, "pendingChanges", "4")
		owner.get(mainEnv + "/files/new/c.bin").equals("\x00\xff")
		owner.get(mainEnv + "/files/empty").equals("")
		owner.get(mainEnv+"/files?folder=new").is("items.*.path", "new/c.bin")
		owner.get(mainEnv + "/files/b.md?commit=" + published).equals("b")
		owner.refused(404, "file.not_found", "GET "+mainEnv+"/files/new")

		owner.get(mainEnv + "/files/empty?commit=" + owner.publish(mainEnv)).equals("")
	})
}

func TestTwoEditorsDoNotOverwriteEachOther(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const file = mainEnv + "/files/a.md"
		read := owner.want(200, "PUT "+file, "first", "If-None-Match", "*").header.Get("ETag")
		owner.refused(412, "file.changed", "PUT "+file, "again", "If-None-Match", "*")
		owner.publish(mainEnv)
		owner.want(304, "GET "+file, "", "If-None-Match", read)
		owner.want(200, "PUT "+file, "mine", "If-Match", read)
		owner.refused(412, "file.changed", "PUT "+file, "theirs", "If-Match", read)
		owner.refused(412, "file.changed", "DELETE "+file, "", "If-Match", read)
		current := owner.get(file)
		current.equals("mine")
		owner.want(204, "DELETE "+file, "", "If-Match", "W/"+current.header.Get("ETag"))
		owner.refused(412, "file.changed", "PUT "+file, "x", "If-Match", "*")
	})
}

func TestSeveralFilesAreSavedTogetherOrNotAtAll(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const save = "POST " + mainEnv + "/files"
		owner.publish(mainEnv, "notes", "a file", "docs/a.md", "a")
		owner.refused(412, "file.changed", save, `{"files": [{"path": "x.md", "content": "x"}, {"path": "notes", "content": "y", "ifMatch": "0123"}]}`)
		owner.refused(422, "input.invalid", save, `{"files": [{"path": "x.md"}]}`)
		owner.refused(422, "path.invalid", save, `{"files": [{"path": "x", "content": "1"}, {"path": "x", "delete": true}]}`)
		owner.refused(409, "path.clash", save, `{"files": [{"path": "x", "content": "1"}, {"path": "x/y", "content": "2"}]}`)
		owner.refused(409, "path.clash", "PUT "+mainEnv+"/files/notes/a.md", "a")
		owner.refused(409, "path.clash", "PUT "+mainEnv+"/files/docs", "a")
		owner.refused(409, "draft.moved", save, `{"files": [{"path": "x", "content": "1"}], "revision": 0}`)
		owner.pending(mainEnv, "")

		owner.want(200, save, `{"files": [{"path": "notes/a.md", "base64": "AP8="}, {"path": "notes", "delete": true},
			{"path": "docs", "content": ""}, {"path": "docs/a.md", "delete": true}]}`).is("files.*.path", "notes/a.md docs")
		owner.publish(mainEnv)
		owner.get(mainEnv + "/files/notes/a.md").equals("\x00\xff")
		owner.clone().fsck()
	})
}

func TestPublish(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		first := owner.get(mainEnv).text("commit")
		owner.refused(409, "draft.unchanged", "POST "+mainEnv+"/publish")
		owner.save(mainEnv, "a.md", "a")
		reviewed := owner.get(mainEnv + "/changes").at("revision")
		owner.save(mainEnv, "b.md", "slipped in")
		owner.refused(409, "draft.moved", "POST "+mainEnv+"/publish", object("revision", reviewed))

		maintainer := owner.invite("maintainer@example.com", "maintainer")
		commit := maintainer.want(201, "POST "+mainEnv+"/publish", object("description", " Two files\r\n", "revision", owner.get(mainEnv+"/changes").at("revision"))).
			is("kind", "publish", "description", "Two files", "author", "maintainer@example.com", "current", "true", "previous", first, "diagnostics", "").text("commit")
		owner.pending(mainEnv, "")
		owner.get(mainEnv+"/versions").is("items.*.commit+current", commit+":true "+first+":false")
		owner.get(mainEnv+"/versions/"+commit[:7]+"?diff=true").is("changes.*.path+change", "a.md:added b.md:added").has("+slipped in")
		owner.clone().prints("maintainer@example.com Two files\n", "log", "-1", "--format=%ae %s")
	})
}

func TestAPublishReportsValidationAndGoesAhead(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const (
			publish = "POST " + mainEnv + "/publish"
			uses    = "instructions: Pay.\nstates:\n  a: { triggers: { manual: }, instructions: Pay., skills: { allow: [payables] }, mounts: { allow: [ledger] } }\n"
			skill   = "skills/payables/SKILL.md"
		)
		owner.save(mainEnv, "workflows/pay/workflow.yaml", uses)
		owner.want(201, publish).is("diagnostics.*.code", "mount.unknown skill.unknown", "diagnostics.0.file", "workflows/pay/workflow.yaml")

		owner.want(200, "PUT "+mainEnv+"/storage/ledger")
		owner.save(mainEnv, skill, "---\ndescription: How to pay\n---\n")
		owner.get(mainEnv+"/validation").is("valid", "true")
		owner.want(201, publish).is("diagnostics", "")

		owner.want(204, "DELETE "+mainEnv+"/files/"+skill)
		owner.want(201, publish).has("skill.unknown")
		owner.save(mainEnv, "workflows/typo/workflow.yml", uses)
		owner.want(201, publish).has("Rename 'workflow.yml'")
	})
}

func TestDiscardRestoreAndStorage(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const restore = "POST " + mainEnv + "/restore"
		old := owner.publish(mainEnv, "a.md", "old")
		current := owner.publish(mainEnv, "a.md", "new", "b.md", "b")
		owner.fork("staging", "main")
		owner.want(200, "PUT "+mainEnv+"/storage/ledger/a.csv", "kept")
		owner.pending(mainEnv, "")

		owner.save(mainEnv, "a.md", "pending", "c.md", "c")
		owner.refused(409, "draft.pending", restore, object("commit", old))
		owner.want(204, "POST "+mainEnv+"/discard")
		owner.get(mainEnv + "/files/a.md").equals("new")
		owner.get(mainEnv).is("commit", current, "pendingChanges", "0")

		owner.refused(409, "version.current", restore, object("commit", current))
		owner.refused(422, "version.not_found", restore, object("commit", owner.get(staging).text("commit")))
		owner.refused(422, "commit.invalid", restore, `{"commit": "HEAD~1"}`)
		owner.want(200, "PATCH "+mainEnv, `{"branch": "trunk"}`)
		restored := owner.want(201, restore, object("commit", old[:7])).is("kind", "restore", "source", old).text("commit")

		owner.get(mainEnv + "/files/a.md").equals("old")
		owner.refused(404, "file.not_found", "GET "+mainEnv+"/files/b.md")
		owner.get(mainEnv + settingsFile + "?commit=" + restored).has("branch: trunk")
		owner.get(mainEnv + "/files/b.md?commit=" + current).equals("b")
		owner.get(mainEnv+"/versions").is("items.*.kind+current", "restore:true publish:false publish:false publish:false")
		owner.get(mainEnv + "/storage/ledger/a.csv").equals("kept")
		owner.pending(mainEnv, "")
	})
}

func TestListsArePaged(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		for i := range 11 {
			owner.publish(mainEnv, fmt.Sprintf("notes/%c%d", "aAbB-_~1z"[i%9], i), "x")
			owner.want(200, fmt.Sprintf("PUT %s/storage/ledger/%d", mainEnv, i), "x")
		}
		for _, list := range [][2]string{{mainEnv + "/versions", "number"}, {mainEnv + "/files", "path"}, {mainEnv + "/storage/ledger", "path"}, {"/groups", "slug"}, {"/audit", "id"}} {
			var pages []string
			for cursor := ""; len(pages) == 0 || cursor != ""; {
				page := owner.get(list[0] + "?limit=4&cursor=" + cursor)
				pages, cursor = append(pages, page.text("items.*."+list[1])), page.text("next")
			}
			if owner.get(list[0]).is("items.*."+list[1], strings.Join(pages, " ")); len(pages) < 2 {
				t.Errorf("%s has one page", list[0])
			}
		}
		for _, query := range []string{"limit=0", "limit=1001", "limit=x", "cursor=*"} {
			owner.refused(422, "input.invalid", "GET /agents?"+query)
		}
	})
}
