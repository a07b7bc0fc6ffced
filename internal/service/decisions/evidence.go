package decisions

import (
	"cmp"
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/wire"
)

// Evidence is one file as a decision shows it. To freeze a file is to copy it when the session parks, so that later
// edits cannot change what the person saw.
type Evidence struct {
	Path   string `json:"path"`
	Status string `json:"status" enum:"frozen,missing,too_large,unreadable"`
	Reason string `json:"reason,omitempty" doc:"Why it is not frozen."`
	Size   int64  `json:"size,omitempty"`
	Late   bool   `json:"late,omitempty" doc:"It was changed between the park and the freeze, as after a crash."`
	Hash   string `json:"sha256,omitempty"`
	upload blob.Blob
}

// The statuses of a piece of evidence.
const (
	Frozen     = "frozen"
	Missing    = "missing"
	TooLarge   = "too_large"
	Unreadable = "unreadable"
)

// OpenEvidence opens a file as it was shown with one of a session's decisions, pending or past.
func (s *Service) OpenEvidence(ctx context.Context, ref *content.EnvironmentRef, name string, seq int, path string) (wire.Download, error) {
	file, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Evidence, error) {
		row, err := env.FindSession(name)
		if err != nil {
			return Evidence{}, err
		}
		return Ref{SessionID: row.ID, Seq: seq}.findFrozen(env.Tx, path)
	})
	if err != nil {
		return wire.Download{}, err
	}
	data, err := s.Blobs.Open(ctx, ref.Agent.Agent.OrganizationID, file.Hash)
	if err != nil {
		return wire.Download{}, err
	}
	return wire.Download{ReadSeekCloser: data, Hash: file.Hash}, nil
}

// Evidence returns an item for each of the decision's paths. The result is never nil.
func (r Ref) Evidence(tx *db.Tx, paths []string) ([]Evidence, error) {
	files := make([]Evidence, len(paths))
	if len(paths) == 0 {
		return files, nil
	}
	stored, err := r.Stored(tx)
	for i, path := range paths {
		files[i] = cmp.Or(stored[path], Evidence{Path: path, Status: Unreadable, Reason: "It has not been frozen yet."})
	}
	return files, err
}

const selectEvidence = "SELECT path, status, reason, size, late, COALESCE(hash, '') AS hash FROM evidence WHERE session_id = $1 AND seq = $2"

// Stored returns the evidence that is already stored, by path.
func (r Ref) Stored(tx *db.Tx) (map[string]Evidence, error) {
	stored := map[string]Evidence{}
	return stored, db.Each(tx, func(e Evidence) error {
		stored[e.Path] = e
		return nil
	}, selectEvidence, r.SessionID, r.Seq)
}

// findFrozen returns the evidence at a path, or a problem if there is no copy of the file.
func (r Ref) findFrozen(tx *db.Tx, path string) (Evidence, error) {
	e, err := db.Find[Evidence](tx, problem.NotFound("evidence", path), selectEvidence+" AND path = $3", r.SessionID, r.Seq, path)
	if err != nil {
		return Evidence{}, err
	}
	if e.Status != Frozen {
		return Evidence{}, problem.Conflict("evidence.not_frozen", "There is no copy of %s. %s", path, e.Reason)
	}
	return e, nil
}

// Keep stores the results of [Freezer.Freeze]. A path that is already stored is not changed.
func (r Ref) Keep(tx *db.Tx, organization string, files []Evidence) error {
	for _, e := range files {
		if e.Status == Frozen {
			if err := blob.Keep(tx, organization, e.upload); err != nil {
				return err
			}
		}
		err := tx.Exec(`INSERT INTO evidence (session_id, seq, path, status, reason, size, late, organization_id, hash)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, NULLIF($9, '')) ON CONFLICT DO NOTHING`, r.SessionID, r.Seq, e.Path, e.Status, e.Reason, e.Size, e.Late, organization, e.Hash)
		if err != nil {
			return err
		}
	}
	return nil
}
