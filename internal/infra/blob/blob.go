// Package blob keeps large content once for each organization and hash.
//
// An object's key waits in the trash while it is uploaded, and leaves it in the
// transaction that first uses the content. So whatever dies, every object is
// either in use or due to be deleted.
package blob

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
)

// grace is how long an unused object stays, for the readers and backups that began before.
const grace = 24 * time.Hour

// Blobs combines the blobs table with the Store that holds the content.
type Blobs struct {
	DB    *db.DB
	Store Store
}

// A Blob is content in the Store.
type Blob struct {
	Key string `db:"object_key"`
	// Hash is its SHA-256, in hexadecimal.
	Hash string
	Size int64
}

// Upload streams content into the Store. It is deleted in time unless a write calls [Keep].
func (b Blobs) Upload(ctx context.Context, content io.Reader, size int64) (Blob, error) {
	name := strings.ToLower(rand.Text())
	key := name[:2] + "/" + name
	if err := b.DB.Write(ctx, func(tx *db.Tx) error { return trash(tx, key) }); err != nil {
		return Blob{}, err
	}
	digest := NewDigest(content)
	if err := b.Store.Put(ctx, key, digest, size); err != nil {
		b.DB.NoteIfFull(err)
		_ = b.Store.Delete(context.WithoutCancel(ctx), key) // else the collector does
		if digest.err != nil {
			return Blob{}, digest.err
		}
		return Blob{}, err
	}
	return digest.Blob(key), nil
}

// CheckRoom fails while the disk of the database or of the Store is full.
func (b Blobs) CheckRoom(ctx context.Context) error {
	return b.DB.CheckRoom(ctx, func(ctx context.Context, filler []byte) error {
		folder, local := b.Store.(Folder)
		if !local {
			return nil
		}
		const key = "00/probe" // no upload gets this key, since theirs have no zero
		return errors.Join(folder.Put(ctx, key, bytes.NewReader(filler), -1), folder.Delete(ctx, key))
	})
}

// A Digest measures what is read through it.
type Digest struct {
	content io.Reader
	sum     hash.Hash
	size    int64
	// err is the content's own failure, which a Store may not pass on.
	err error
}

// NewDigest starts at the content's present position.
func NewDigest(content io.Reader) *Digest { return &Digest{content: content, sum: sha256.New()} }

func (d *Digest) Read(into []byte) (int, error) {
	n, err := d.content.Read(into)
	d.sum.Write(into[:n])
	if d.size += int64(n); !errors.Is(err, io.EOF) {
		d.err = err
	}
	return n, err
}

// Failure is the content's own error, if it had one.
func (d *Digest) Failure() error { return d.err }

// Blob describes what was read.
func (d *Digest) Blob(key string) Blob { return Blob{key, hex.EncodeToString(d.sum.Sum(nil)), d.size} }

func trash(tx *db.Tx, key string) error {
	return tx.Exec("INSERT INTO blob_trash (object_key, delete_at) VALUES ($1, $2)", key, tx.Now.Plus(grace))
}

// Keep makes an upload permanent, so that the same transaction can refer to its hash. If the organization already has
// that content, the upload is deleted at the next collection.
func Keep(tx *db.Tx, organization string, upload Blob) error {
	// The update locks a row that the collector may be about to take.
	key, err := db.Get[string](tx, `INSERT INTO blobs (organization_id, hash, object_key, size) VALUES ($1, $2, $3, $4)
		ON CONFLICT (organization_id, hash) DO UPDATE SET size = excluded.size RETURNING object_key`, organization, upload.Hash, upload.Key, upload.Size)
	if err != nil {
		return err
	}
	if key != upload.Key {
		return tx.Exec("UPDATE blob_trash SET delete_at = $2 WHERE object_key = $1", upload.Key, tx.Now)
	}
	rescued, err := tx.Affect("DELETE FROM blob_trash WHERE object_key = $1 AND delete_at > $2", key, tx.Now.Plus(time.Hour))
	if err == nil && !rescued {
		err = errors.New("the upload took most of a day, and has expired")
	}
	return err
}

// Open reads the content with a hash.
func (b Blobs) Open(ctx context.Context, organization, hash string) (io.ReadSeekCloser, error) {
	key, err := db.Get[string](b.DB.Live(ctx), "SELECT object_key FROM blobs WHERE organization_id = $1 AND hash = $2", organization, hash)
	if err != nil {
		return nil, err
	}
	return b.Store.Open(ctx, key)
}

// InMemory wraps bytes so that they can be used like an opened object.
func InMemory(content []byte) io.ReadSeekCloser { return inMemory{bytes.NewReader(content)} }

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

// All lists every organization's blobs.
func All(tx *db.Tx) ([]Blob, error) {
	return db.All[Blob](tx, "SELECT object_key, hash, size FROM blobs ORDER BY object_key")
}

// InUse is All without the deleted content that has yet to be collected.
func InUse(tx *db.Tx) ([]Blob, error) {
	return db.All[Blob](tx, "SELECT object_key, hash, size FROM blobs WHERE "+db.BlobInUse+" ORDER BY object_key")
}

// Collect trashes what nothing uses, and deletes the trash that is due.
func (b Blobs) Collect(ctx context.Context) error {
	const unused = "NOT EXISTS (SELECT 1 FROM blob_uses u WHERE u.organization_id = blobs.organization_id AND u.hash = blobs.hash)"
	live := b.DB.Live(ctx)
	type row struct{ OrganizationID, Hash, ObjectKey string }
	rows, err := db.All[row](live, "SELECT organization_id, hash, object_key FROM blobs WHERE "+unused)
	failures := []error{err}
	for _, r := range rows {
		// A use that has just begun wins, by the condition or by its foreign key.
		failures = append(failures, b.DB.Write(ctx, func(tx *db.Tx) error {
			deleted, err := tx.Affect("DELETE FROM blobs WHERE organization_id = $1 AND hash = $2 AND object_key = $3 AND "+unused, r.OrganizationID, r.Hash, r.ObjectKey)
			if !deleted {
				return err
			}
			return trash(tx, r.ObjectKey)
		}))
	}
	due, err := db.All[string](live, "SELECT object_key FROM blob_trash WHERE delete_at <= $1", live.Now)
	for i := 0; i < len(due) && err == nil; i++ {
		if err = b.Store.Delete(ctx, due[i]); err == nil {
			err = b.DB.Write(ctx, func(tx *db.Tx) error { return tx.Exec("DELETE FROM blob_trash WHERE object_key = $1", due[i]) })
		}
	}
	return errors.Join(append(failures, err)...)
}
