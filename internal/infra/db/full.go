package db

import (
	"context"
	"crypto/rand"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// probeBytes is how much a disk must take before it counts as having room again. A smaller write may fit in a gap.
const probeBytes = 1 << 20

// IsFull reports whether an error means that the disk of a database or of a file has no room.
func IsFull(err error) bool {
	const postgresDiskFull, windowsDiskFull = "53100", syscall.Errno(112)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code == postgresDiskFull
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		// The second comes if it is the index of the write-ahead log that cannot grow.
		return failure.Code() == codes.SQLITE_FULL || failure.Code() == codes.SQLITE_IOERR_SHMSIZE
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || runtime.GOOS == "windows" && errors.Is(err, windowsDiskFull)
}

type disk struct {
	wasFull atomic.Bool
	probing sync.Mutex
}

// NoteIfFull has CheckRoom look into it, if an error comes from a full disk. The DB does so for its own writes.
func (d *DB) NoteIfFull(err error) {
	if err != nil && IsFull(err) {
		d.disk.wasFull.Store(true)
	}
}

// CheckRoom fails while a disk is full. It does nothing unless a write has failed for that reason. From then on it
// tries writes of its own until they succeed, since no others may come. elsewhere tries one outside the database.
func (d *DB) CheckRoom(ctx context.Context, elsewhere func(context.Context, []byte) error) error {
	d.disk.probing.Lock()
	defer d.disk.probing.Unlock()
	if !d.disk.wasFull.Load() {
		return nil
	}
	filler := make([]byte, probeBytes)
	rand.Read(filler) // so that it cannot be compressed
	if err := elsewhere(ctx, filler); err != nil {
		return err
	}
	// A notice for no node is read by nobody, and is in no backup.
	err := d.Write(ctx, func(tx *Tx) error {
		return tx.Exec("INSERT INTO notices (node_id, number, data) VALUES ('', 0, $1)", filler)
	})
	if err == nil {
		err = d.Write(ctx, func(tx *Tx) error { return tx.Exec("DELETE FROM notices WHERE node_id = ''") })
	}
	d.disk.wasFull.Store(err != nil)
	return err
}
