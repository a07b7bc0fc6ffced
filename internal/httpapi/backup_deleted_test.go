package httpapi

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/app"
	"github.com/archmax/archmax/internal/testenv"
)

func (w *world) backUp() string {
	name := filepath.Join(w.t.TempDir(), "backup.zip")
	_, err := app.Backup(w.t.Context(), w.config, name)
	check(w.t, err)
	return name
}

// entriesWith names the entries of a backup that hold a word, as text or anywhere within base64.
func entriesWith(t *testing.T, backup, word string) (names []string) {
	archive, err := zip.OpenReader(backup)
	check(t, err)
	defer archive.Close()
	forms := []string{word}
	for skip := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(word[skip:][:(len(word)-skip)/3*3])))
	}
	for _, entry := range archive.File {
		content, err := fs.ReadFile(archive, entry.Name)
		check(t, err)
		for _, form := range forms {
			if bytes.Contains(content, []byte(form)) {
				names = append(names, entry.Name)
			}
		}
	}
	return names
}

func TestABackupHoldsNothingThatWasDeletedBeforeIt(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		owner := newWorld(t, database, withMasterKey).withAgent()
		owner.runs(strings.Replace(simple, "manual: }", "manual: { returns: [form] } }", 1), say("Done."))
		owner.want(200, "PUT "+ledger+"/kept.txt", "keptcontent")
		owner.want(200, "PUT "+ledger+"/a.txt", "storedcontent")
		owner.want(200, "PUT "+mainEnv+"/storage/other/a.txt", "foldercontent")
		fields := map[string]string{"workflow": "work", "mode": "production", "sessionId": "s", "message": "messagecontent", "variables": `{"form": "returnedcontent"}`}
		body, contentType := withFile(fields, "bill", "bill.txt", strings.Repeat("attachedcontent ", 10_000))
		owner.want(200, start, body, "Content-Type", contentType).is("kind", "completed")
		owner.want(201, "POST /kits", `{"name": "Tools"}`)
		owner.want(200, "PUT "+tools+"/knowledge/a.txt", "documentcontent")
		owner.fork("staging", "main")
		owner.want(200, "PUT "+staging+"/storage/ledger/b.txt", "stagedcontent")
		owner.want(204, "DELETE "+staging+"/storage/ledger/a.txt")
		owner.want(204, "DELETE "+staging+"/storage/other")
		owner.save(staging, "draft.txt", "draftedcontent")
		owner.want(201, "POST /agents", `{"name": "Other"}`)
		owner.want(200, "PUT /agents/other/environments/main/storage/ledger/a.txt", "otheragentcontent")
		owner.want(200, gateOfMain, `{"mode": "enforce", "checks": ["rehearsal"]}`)
		owner.save(mainEnv, "notes.txt", "A change.")
		candidate := owner.held(publish)
		owner.want(200, "POST "+candidate+"/run?wait=true").is("rehearsal.*.sessionId", "s")

		deletions := map[string][]string{
			sessionsOf + "/s":          {"attachedcontent", "messagecontent", "returnedcontent"},
			ledger + "/a.txt":          {"storedcontent"},
			mainEnv + "/storage/other": {"foldercontent"},
			tools + "/knowledge/a.txt": {"documentcontent"},
			staging:                    {"stagedcontent", "draftedcontent"},
			"/agents/other":            {"otheragentcontent"},
		}
		before := owner.world.backUp()
		for path := range deletions {
			owner.want(204, "DELETE "+path)
		}
		after := owner.world.backUp()
		for path, words := range deletions {
			for _, word := range words {
				if had, has := entriesWith(t, before, word), entriesWith(t, after, word); had == nil || has != nil {
					t.Errorf("%s of %s was in %v, and is in %v", word, path, had, has)
				}
			}
		}

		restored := newWorld(t, "", withMasterKey, restoredFrom(after)).user(owner.key)
		restored.get(ledger + "/kept.txt").equals("keptcontent")
		restored.want(200, "PUT "+ledger+"/again.txt", "storedcontent")
		restored.get(ledger + "/again.txt").equals("storedcontent")
	})
}
