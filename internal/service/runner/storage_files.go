package runner

import (
	"context"
	"io"
	"io/fs"
	"time"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A storageFiles is a Storage folder as a session sees it.
type storageFiles struct {
	service *Service
	place   sessions.Place
	folder  storage.Folder
	lease   *sessions.Lease
}

// Under returns the same files for one session, whose writes fail once it has lost its lease.
func (l *storageFiles) Under(lease *sessions.Lease) flatfs.List {
	return &storageFiles{l.service, l.place, l.folder, lease}
}

func (l *storageFiles) live() *db.Tx { return l.service.DB.Live(context.Background()) }

func flatFile(f storage.StoredFile) flatfs.File {
	return flatfs.File{Path: f.Path, Size: f.Size, Modified: f.UpdatedAt.Time}
}

func (l *storageFiles) Stat(path string) (flatfs.File, error) {
	file, err := l.folder.Find(l.live(), path)
	return flatFile(file), asFileError(err)
}

func (l *storageFiles) After(path string, most int) (files []flatfs.File, err error) {
	page, err := l.folder.List(l.live(), db.Cursor{After: path, Limit: most})
	for _, file := range page.Items {
		files = append(files, flatFile(file))
	}
	return files, err
}

func (l *storageFiles) Open(path string) (io.ReadCloser, error) {
	file, err := l.folder.Find(l.live(), path)
	if err != nil {
		return nil, asFileError(err)
	}
	return l.service.Blobs.Open(context.Background(), l.place.OrganizationID, file.Hash)
}

func (l *storageFiles) change(work func(*db.Tx) error) error {
	return l.service.DB.Write(context.Background(), func(tx *db.Tx) error {
		if err := tx.Lock("agents", l.place.AgentID); err != nil {
			return err
		}
		if err := l.lease.Check(tx); err != nil {
			return err
		}
		return asFileError(work(tx))
	})
}

func (l *storageFiles) Version(path string) (string, *time.Duration, error) {
	return l.versionIn(l.live(), path)
}

func (l *storageFiles) versionIn(tx *db.Tx, path string) (string, *time.Duration, error) {
	file, err := l.folder.Find(tx, path)
	if problem.Missing(err) {
		return folder.Absent, nil, nil
	}
	return file.Hash, new(tx.Now.Sub(file.UpdatedAt.Time)), err
}

// expect is called under the agent's lock, which every write to its Storage takes.
func (l *storageFiles) expect(tx *db.Tx, path, expected string) error {
	version, _, err := l.versionIn(tx, path)
	if err == nil && version != expected {
		return folder.ErrChanged
	}
	return err
}

func (l *storageFiles) put(path string, content io.Reader, check func(*db.Tx) error) (blob.Blob, error) {
	if err := names.CheckPath(path); err != nil {
		return blob.Blob{}, err
	}
	upload, err := l.service.Blobs.Upload(context.Background(), content, -1)
	if err != nil {
		return upload, err
	}
	return upload, l.change(func(tx *db.Tx) error {
		if err := check(tx); err != nil {
			return err
		}
		_, err := l.folder.Put(tx, l.place.OrganizationID, path, upload)
		return err
	})
}

func (l *storageFiles) WriteIf(path, expected string, content io.Reader) (string, error) {
	upload, err := l.put(path, content, func(tx *db.Tx) error { return l.expect(tx, path, expected) })
	return upload.Hash, err
}

func (l *storageFiles) RemoveIf(path, expected string) error {
	return l.change(func(tx *db.Tx) error {
		if err := l.expect(tx, path, expected); err != nil {
			return err
		}
		return l.folder.Remove(tx, path)
	})
}

func (l *storageFiles) Write(path string, content io.Reader, replace bool) (int64, error) {
	upload, err := l.put(path, content, func(tx *db.Tx) error {
		if _, err := l.folder.Find(tx, path); err == nil && !replace {
			return fs.ErrExist
		}
		return nil
	})
	return upload.Size, err
}

func (l *storageFiles) Remove(path string) error {
	return l.change(func(tx *db.Tx) error { return l.folder.Remove(tx, path) })
}
