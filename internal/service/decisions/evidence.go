package decisions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
)

const (
	maxFileBytes = 25 << 20
	// MaxEvidenceBytes limits the total size of one decision's files.
	MaxEvidenceBytes = 100 << 20
)

// The statuses of a piece of evidence.
const (
	Frozen     = "frozen"
	Missing    = "missing"
	TooLarge   = "too_large"
	Unreadable = "unreadable"
)

// Evidence is one file as a decision shows it.
type Evidence struct {
	Path   string `json:"path"`
	Status string `json:"status" enum:"frozen,missing,too_large,unreadable"`
	Reason string `json:"reason,omitempty" doc:"Why it is not frozen."`
	Size   int64  `json:"size,omitempty"`
	Late   bool   `json:"late,omitempty" doc:"It was changed between the park and the freeze, as after a crash."`
	Hash   string `json:"sha256,omitempty"`
	upload blob.Blob
}

// A Freezer copies the files of one decision.
type Freezer struct {
	Blobs    blob.Blobs
	Open     func(path string) (fs.File, error)
	ParkedAt time.Time
	// Room is what is left of MaxEvidenceBytes.
	Room int64
}

// Freeze copies a file into the blob store. It fails only if the copy cannot be stored. A missing, unreadable or
// oversized file is reported in the result.
func (f *Freezer) Freeze(ctx context.Context, path string) (Evidence, error) {
	file, err := f.Open(path)
	if err != nil {
		return unread(path, err), nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return unread(path, err), nil
	}
	limit := min(maxFileBytes, f.Room)
	if info.Size() > limit {
		return tooLarge(path, info.Size()), nil
	}
	content := &source{Reader: io.LimitReader(file, limit+1)}
	upload, err := f.Blobs.Upload(ctx, content, -1)
	switch {
	case content.failure != nil:
		return unread(path, content.failure), nil
	case err != nil:
		return Evidence{}, err
	case upload.Size > limit:
		return tooLarge(path, upload.Size), nil
	}
	f.Room -= upload.Size
	late := info.ModTime().Sub(f.ParkedAt) > time.Millisecond // a park's time is cut to that
	return Evidence{Path: path, Status: Frozen, Size: upload.Size, Late: late, Hash: upload.Hash, upload: upload}, nil
}

// A source remembers a read error, so that it can be told apart from an error of the blob store.
type source struct {
	io.Reader
	failure error
}

func (s *source) Read(into []byte) (int, error) {
	n, err := s.Reader.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

func unread(path string, err error) Evidence {
	if errors.Is(err, fs.ErrNotExist) {
		return Evidence{Path: path, Status: Missing, Reason: "There was no such file when the session parked."}
	}
	return Evidence{Path: path, Status: Unreadable, Reason: fmt.Sprintf("It could not be read: %v.", err)}
}

func tooLarge(path string, size int64) Evidence {
	return Evidence{Path: path, Status: TooLarge, Size: size,
		Reason: fmt.Sprintf("It passes the limit of %d MiB for a file, or of %d MiB for a decision.", maxFileBytes>>20, MaxEvidenceBytes>>20)}
}

// Keep stores the results of Freeze. A path that is already stored is not changed.
func (r Ref) Keep(tx *db.Tx, organization string, files []Evidence) (err error) {
	for _, e := range files {
		if e.Status == Frozen {
			err = blob.Keep(tx, organization, e.upload)
		}
		if err == nil {
			err = tx.Exec(`INSERT INTO evidence (session_id, seq, path, status, reason, size, late, organization_id, hash)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, NULLIF($9, '')) ON CONFLICT DO NOTHING`, r.SessionID, r.Seq, e.Path, e.Status, e.Reason, e.Size, e.Late, organization, e.Hash)
		}
		if err != nil {
			return err
		}
	}
	return nil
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

// Evidence gives an item for each of the decision's paths, and never nil.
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

// Frozen returns the evidence at a path, or a problem if there is no copy of the file.
func (r Ref) Frozen(tx *db.Tx, path string) (Evidence, error) {
	e, err := db.Find[Evidence](tx, problem.NotFound("evidence", path), selectEvidence+" AND path = $3", r.SessionID, r.Seq, path)
	if err == nil && e.Status != Frozen {
		err = problem.Conflict("evidence.not_frozen", "There is no copy of %s. %s", path, e.Reason)
	}
	return e, err
}
