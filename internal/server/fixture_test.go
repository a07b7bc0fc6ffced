package server

import (
	"archive/zip"
	"os"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

// The fixtures stand for users' data: every later release must open them, so they are never regenerated.

func TestADataFolderOfFormat1Opens(t *testing.T) {
	t.Parallel()
	readFormat1(newWorld(t, "", withMasterKey, func(w *world) {
		archive, err := zip.OpenReader("testdata/data-v1.zip")
		check(t, err)
		defer archive.Close()
		check(t, os.CopyFS(w.config.Data, archive))
	}))
}

func TestABackupOfFormat1Restores(t *testing.T) {
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		readFormat1(newWorld(t, database, withMasterKey, restoredFrom("testdata/backup-v1.zip")))
	})
}

func readFormat1(w *world) {
	owner := w.user("")
	owner.want(200, "POST /auth/login", signIn("owner@example.com", password))
	owner.get("/api-keys").is("items.*.name", "fixture")
	owner.get(billing+"/groups").is("items.*.group+role", "auditors:viewer billing:administrator")
	owner.get("/audit?action=environment.promote").is("items.*.target", "billing/staging")
	history := owner.get(mainEnv+"/versions").is("items.*.kind+source", "promote:staging publish: publish:")
	owner.get(mainEnv + "/files/a.md?commit=" + history.text("items.1.commit")).equals("published")
	owner.pending(staging, "a.md:deleted b.md:added")
	owner.get(staging + "/storage/ledger/2026/a.csv").equals("stored")
	// The credential is no pair of keys, which shows only once it is decrypted. So nothing is dialled.
	owner.refused(409, "credential.invalid", "GET "+staging+"/mounts/archive/files")

	owner.publish(staging)
	owner.want(201, promote)
	owner.key = owner.want(201, "POST /api-keys", `{"name": "git"}`).text("key")
	c := owner.clone()
	c.fsck()
	c.prints("pending", "show", "HEAD:b.md")
}
