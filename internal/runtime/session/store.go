package session

import (
	"context"
	"errors"

	"github.com/archmax/archmax/internal/base/folder"
)

var (
	// ErrNotFound means that no session, or no spec snapshot, has the id.
	ErrNotFound = errors.New("not found")
	// ErrBusy means that another invocation holds the session.
	ErrBusy = errors.New("another invocation is running it")
)

// A Store keeps sessions. A session is a list of records, which the store does
// not read, and a tree of files. It exists from its first record on.
// A Store is safe for concurrent use.
type Store interface {
	// Hold locks a session, whether or not it exists, until Release. It fails at once with ErrBusy
	// if any process holds it. A process that has died holds nothing.
	Hold(ctx context.Context, id string) (Journal, error)
	// Read returns a session's records and whether it is held, or ErrNotFound.
	// It changes nothing and makes no Hold fail.
	Read(ctx context.Context, id string) (records [][]byte, held bool, err error)
	// List returns the ids of all sessions, sorted.
	List(ctx context.Context) ([]string, error)
	// Delete removes a session with its files, or fails with ErrNotFound or ErrBusy.
	Delete(ctx context.Context, id string) error

	// SaveSpec keeps a spec snapshot, unless the hash already has one.
	SaveSpec(ctx context.Context, hash string, spec []byte) error
	// Spec returns a snapshot, or ErrNotFound.
	Spec(ctx context.Context, hash string) ([]byte, error)
}

// A Journal is a held session. Only its Files are used concurrently.
type Journal interface {
	// Records returns what was stored before the hold, oldest first.
	Records() [][]byte
	// Append adds one line of JSON, whole or not at all. Once it returns, the
	// record outlives the process.
	Append(ctx context.Context, record []byte) error
	// Sync makes all appended records survive a power cut.
	Sync(ctx context.Context) error
	// Files is the session's own folder.
	Files() folder.Writable
	// Release ends the hold.
	Release() error
}

// A FoldedJournal is a Journal whose store keeps records decoded between holds. [Open] then does not call Records.
type FoldedJournal interface {
	Journal
	// Fold returns the fold of all stored records.
	Fold() (*Fold, error)
}

// A QueueingJournal stores the session's files along with its records, so that a step which stays within the
// session needs only one write. Its host syncs it before each request to a model.
type QueueingJournal interface {
	// Queue is Append for a record that may wait a moment for the next Append or Sync. Nothing that
	// follows it, a file included, is stored without it.
	Queue(record []byte) error
}

// A SummaryJournal has a folder that people read, and keeps a summary of the session there.
type SummaryJournal interface {
	// WriteSummary replaces the summary. It need not be durable.
	WriteSummary(data []byte) error
}
