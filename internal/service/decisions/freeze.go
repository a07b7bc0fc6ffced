package decisions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/archmax/archmax/internal/infra/blob"
)

// A Freezer copies the files that one decision shows into the blob store.
type Freezer struct {
	Blobs    blob.Blobs
	Open     func(path string) (fs.File, error)
	ParkedAt time.Time
	// Room is what is left of MaxEvidenceBytes.
	Room int64
}

const (
	maxFileBytes = 25 << 20
	// MaxEvidenceBytes limits the total size of one decision's files.
	MaxEvidenceBytes = 100 << 20
)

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
	late := info.ModTime().Sub(f.ParkedAt) > time.Millisecond // ParkedAt is rounded down to the millisecond.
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

// unread describes a file that is missing or could not be read.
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
