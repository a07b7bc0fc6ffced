package app

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
)

// A backup is a zip file: the manifest, tables/<name>.jsonl and blobs/<key>. It holds no master key.
const (
	backupFormat = 1
	manifestFile = "manifest.json"
)

// A Manifest describes a backup.
type Manifest struct {
	Format int `json:"format"`
	// Schema is the database's format.
	Schema    int       `json:"schema"`
	CreatedAt time.Time `json:"createdAt"`
	Blobs     int       `json:"blobs"`
}

func tableFile(table string) string { return "tables/" + table + ".jsonl" }

func blobFile(b blob.Blob) string { return "blobs/" + b.Key }

// Backup writes one moment of the data to a new file, while servers run on. It
// needs no master key, and migrates nothing.
func Backup(ctx context.Context, c Config, name string) (m Manifest, err error) {
	if _, err := os.Lstat(name); err == nil {
		return m, fmt.Errorf("%s exists; give the backup a new name", name)
	}
	a, err := connectTo(ctx, c)
	if err != nil {
		return m, err
	}
	defer a.Close()
	err = folder.WritePrivately(name, func(file *os.File) error {
		archive := zip.NewWriter(file)
		if m, err = a.backUp(ctx, archive); err != nil {
			return err
		}
		return archive.Close()
	})
	return m, err
}

func (a *App) backUp(ctx context.Context, archive *zip.Writer) (Manifest, error) {
	m := Manifest{Format: backupFormat, CreatedAt: a.config.Now().UTC()}
	create := func(name string, method uint16) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: m.CreatedAt})
	}
	blobs, err := db.Reading(ctx, a.db, func(tx *db.Tx) (_ []blob.Blob, err error) {
		if m.Schema, err = tx.Dump(func(table string) (io.Writer, error) { return create(tableFile(table), zip.Deflate) }); err != nil {
			return nil, err
		}
		return blob.InUse(tx)
	})
	if err != nil {
		return m, err
	}
	// An object outlives its last use by a day, so those of the snapshot are still there.
	for _, b := range blobs {
		content, err := a.blobs.Store.Open(ctx, b.Key)
		if err != nil {
			return m, fmt.Errorf("blob %s: %w; give the same --data and --blobs as the server has", b.Key, err)
		}
		err = copyBlob(b, content, func(content io.Reader) error {
			w, err := create(blobFile(b), zip.Store)
			if err == nil {
				_, err = io.Copy(w, content)
			}
			return err
		})
		if err != nil {
			return m, err
		}
	}
	m.Blobs = len(blobs)
	w, err := create(manifestFile, zip.Deflate)
	if err != nil {
		return m, err
	}
	return m, json.NewEncoder(w).Encode(m)
}

// copyBlob checks the content on its way, and closes it.
func copyBlob(b blob.Blob, content io.ReadCloser, write func(io.Reader) error) error {
	defer content.Close()
	digest := blob.NewDigest(content)
	err := write(digest)
	if err == nil && digest.Blob(b.Key) != b {
		err = errors.New("its content is damaged")
	}
	if err != nil {
		return fmt.Errorf("blob %s: %w", b.Key, err)
	}
	return nil
}

// Restore fills an empty database, of either kind, and its blob store. It needs
// the master key that the backup was made under. A failure leaves the database empty.
func Restore(ctx context.Context, c Config, name string) (m Manifest, err error) {
	archive, err := zip.OpenReader(name)
	if err != nil {
		return m, fmt.Errorf("%s cannot be read as a backup: %w", name, err)
	}
	defer archive.Close()
	manifest, err := fs.ReadFile(archive, manifestFile)
	if err != nil || json.Unmarshal(manifest, &m) != nil || m.Format < 1 || m.Schema < 1 {
		return m, fmt.Errorf("%s is not a backup that archmax admin backup made", name)
	}
	if m.Format > backupFormat {
		return m, fmt.Errorf("the backup has format %d, and this release of archmax reads %d; run a newer release", m.Format, backupFormat)
	}
	a, err := connectTo(ctx, c)
	if err != nil {
		return m, err
	}
	defer a.Close()
	// Nothing else uses the database yet, so this write may take its time.
	return m, a.db.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Load(m.Schema, func(table string) (io.ReadCloser, error) { return archive.Open(tableFile(table)) }); err != nil {
			return err
		}
		if err := a.unlock(tx); err != nil {
			return err
		}
		return a.restoreBlobs(ctx, tx, archive)
	})
}

func (a *App) restoreBlobs(ctx context.Context, tx *db.Tx, archive fs.FS) error {
	blobs, err := blob.All(tx)
	if err != nil {
		return err
	}
	for _, b := range blobs {
		if err := ctx.Err(); err != nil {
			return err
		}
		data, err := archive.Open(blobFile(b))
		if err != nil {
			return err
		}
		if err := copyBlob(b, data, func(data io.Reader) error { return a.blobs.Store.Put(ctx, b.Key, data, b.Size) }); err != nil {
			return err
		}
	}
	return nil
}
