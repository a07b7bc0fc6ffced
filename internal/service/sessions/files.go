package sessions

import (
	"bytes"
	"context"
	"io"
	"io/fs"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
)

// maxInlineBytes is the size up to which a file is stored in its row rather than in the blob store.
const maxInlineBytes = 64 << 10

// Files reads the files of a root session or of one of its children.
type Files struct {
	ctx     context.Context
	node    *Node
	row     Row
	journal string
}

// Files opens a session's files. journal is empty for the root. For a child, it is the part of the child's id that
// follows the root's.
func (n *Node) Files(ctx context.Context, r Row, journal string) Files {
	return Files{ctx, n, r, journal}
}

const fromFiles = " FROM session_files WHERE session_id = $1 AND journal = $2 AND path "

type fileRow struct {
	Path      string
	Size      int64
	UpdatedAt db.Time
}

func (r fileRow) file() flatfs.File {
	return flatfs.File{Path: r.Path, Size: r.Size, Modified: r.UpdatedAt.Time}
}

// Stat implements flatfs.List.
func (f Files) Stat(path string) (flatfs.File, error) {
	row, err := db.Find[fileRow](f.node.db.Live(f.ctx), fs.ErrNotExist, "SELECT path, size, updated_at"+fromFiles+"= $3", f.row.ID, f.journal, path)
	return row.file(), err
}

// After implements flatfs.List.
func (f Files) After(path string, most int) (files []flatfs.File, err error) {
	err = db.Each(f.node.db.Live(f.ctx), func(row fileRow) error {
		files = append(files, row.file())
		return nil
	}, "SELECT path, size, updated_at"+fromFiles+"> $3 ORDER BY path LIMIT $4", f.row.ID, f.journal, path, most)
	return files, err
}

// Download opens a file. It fails with fs.ErrNotExist if there is none.
func (f Files) Download(path string) (io.ReadSeekCloser, error) {
	tx := f.node.db.Live(f.ctx)
	row, err := db.Find[struct {
		Hash string
		Data []byte
	}](tx, fs.ErrNotExist, "SELECT COALESCE(hash, '') AS hash, data"+fromFiles+"= $3", f.row.ID, f.journal, path)
	if err != nil || row.Hash == "" {
		return blob.InMemory(row.Data), err
	}
	return f.node.blobs.Open(f.ctx, f.row.OrganizationID, row.Hash)
}

// files is a session's folder that can be written, for as long as the lease is held.
type files struct {
	listing
	lease *Lease
}

func (l *Lease) files(journal string) *files {
	f := &files{lease: l}
	f.stored = l.node.Files(context.Background(), l.Row, journal)
	f.saveFile = l.saveFile
	f.knownEmpty = func() bool { return l.first() && !l.wroteFiles.Load() }
	return f
}

func (f *files) Open(path string) (io.ReadCloser, error) {
	if err := f.saveFile(); err != nil {
		return nil, err
	}
	return f.stored.Download(path)
}

func (f *files) Write(path string, content io.Reader, replace bool) (int64, error) {
	data, err := io.ReadAll(io.LimitReader(content, maxInlineBytes+1))
	if err != nil {
		return 0, err
	}
	f.lease.wroteFiles.Store(true)
	if len(data) > maxInlineBytes {
		return f.writeLarge(path, io.MultiReader(bytes.NewReader(data), content), replace)
	}
	file := &smallFile{organizationID: f.lease.OrganizationID, journal: f.stored.journal, path: path, data: data, at: f.lease.node.db.Now()}
	return int64(len(data)), f.update(path, replace, func() ([]flatfs.File, error) {
		return []flatfs.File{fileRow{path, int64(len(data)), file.at}.file()}, f.lease.queueFile(file)
	})
}

func (f *files) writeLarge(path string, content io.Reader, replace bool) (int64, error) {
	upload, err := f.lease.node.blobs.Upload(f.stored.ctx, content, -1)
	if err != nil {
		return 0, err
	}
	return upload.Size, f.change(path, replace, func(tx *db.Tx) ([]flatfs.File, error) {
		if err := blob.Keep(tx, f.lease.OrganizationID, upload); err != nil {
			return nil, err
		}
		err := tx.Exec(`INSERT INTO session_files (session_id, journal, path, size, updated_at, organization_id, hash, data)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) `+replaceFile,
			f.lease.ID, f.stored.journal, path, upload.Size, tx.Now, f.lease.OrganizationID, upload.Hash, []byte{})
		return []flatfs.File{fileRow{path, upload.Size, tx.Now}.file()}, err
	})
}

func (f *files) Remove(path string) error {
	return f.change(path, true, func(tx *db.Tx) ([]flatfs.File, error) {
		return nil, tx.Change(fs.ErrNotExist, "DELETE"+fromFiles+"= $3", f.lease.ID, f.stored.journal, path)
	})
}

// change runs a write under the lease. write returns the file that is now at the path, or none if it was removed.
func (f *files) change(path string, replace bool, write func(*db.Tx) ([]flatfs.File, error)) error {
	return f.update(path, replace, func() ([]flatfs.File, error) {
		if err := f.lease.Sync(); err != nil {
			return nil, err
		}
		return db.Writing(f.stored.ctx, f.lease.node.db, func(tx *db.Tx) ([]flatfs.File, error) {
			if err := f.lease.Check(tx); err != nil {
				return nil, err
			}
			return write(tx)
		})
	})
}

// A Fenced is a mount's file list that can refuse writes once a lease is lost.
type Fenced interface {
	Under(lease *Lease) flatfs.List
}

type sessionFolder struct {
	flatfs.FS
	lease *Lease
}

// Guard implements workspace.Fence.
func (s sessionFolder) Guard(mount folder.Writable) folder.Writable {
	return s.lease.Guard(mount).(folder.Writable)
}

// Guard returns a mount that refuses writes once the lease is lost.
func (l *Lease) Guard(mount fs.FS) fs.FS {
	if flat, ok := mount.(flatfs.FS); ok {
		if fenced, ok := flat.List.(Fenced); ok {
			return flatfs.FS{List: fenced.Under(l)}
		}
	}
	return mount
}
