package knowledge

import (
	"context"
	"errors"
	"io"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
)

// indexVersion is stored with each index. Raise it when a document would get other passages or terms than before,
// and the next start indexes the stored documents again.
const indexVersion = 2

// A ReindexJob renews the indexes that an earlier release made. Each serves searches until it is replaced.
type ReindexJob struct{}

// Kind is stored with the job.
func (ReindexJob) Kind() string { return "reindex_knowledge" }

// Queue is the one for long work.
func (ReindexJob) Queue() jobs.Queue { return jobs.Heavy }

// QueueReindex adds the job if an index is outdated and no such job is waiting.
func QueueReindex(tx *db.Tx) error {
	if outdated, err := tx.Has("SELECT 1 FROM knowledge_documents WHERE version < $1 LIMIT 1", indexVersion); err != nil || !outdated {
		return err
	}
	if queued, err := jobs.Exists(tx, ReindexJob{}); err != nil || queued {
		return err
	}
	return jobs.Add(tx, ReindexJob{})
}

type storedDocument struct{ ID, KitID, Path, OrganizationID, Hash string }

// Reindex does a ReindexJob. A document that fails does not hold up the others, and is tried again with the job.
func Reindex(ctx context.Context, database *db.DB, blobs blob.Blobs) error {
	var firstFailure error
	for after := ""; ; {
		outdated, err := db.Reading(ctx, database, func(tx *db.Tx) ([]storedDocument, error) {
			return db.All[storedDocument](tx, `SELECT d.id, d.kit_id, d.path, f.organization_id, f.hash
				FROM knowledge_documents d JOIN knowledge_files f ON f.folder_id = d.kit_id AND f.path = d.path
				WHERE d.version < $1 AND d.id > $2 ORDER BY d.id LIMIT $3`, indexVersion, after, rowsAtOnce)
		})
		if err != nil || len(outdated) == 0 {
			return errors.Join(err, firstFailure)
		}
		for _, d := range outdated {
			if err := d.reindex(ctx, database, blobs); firstFailure == nil {
				firstFailure = err
			}
			after = d.ID
		}
	}
}

func (d storedDocument) reindex(ctx context.Context, database *db.DB, blobs blob.Blobs) error {
	file, err := blobs.Open(ctx, d.OrganizationID, d.Hash)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	index := Read(ctx, d.Path, content)
	if err := ctx.Err(); err != nil {
		return err
	}
	return database.Write(ctx, func(tx *db.Tx) error {
		// An upload locks the file's row too, and gives its index a new id. So this never replaces a newer index.
		if err := tx.Exec("UPDATE knowledge_files SET size = size WHERE folder_id = $1 AND path = $2", d.KitID, d.Path); err != nil {
			return err
		}
		if same, err := tx.Has("SELECT 1 FROM knowledge_documents WHERE id = $1", d.ID); err != nil || !same {
			return err
		}
		return index.Save(tx, d.KitID, d.Path)
	})
}
