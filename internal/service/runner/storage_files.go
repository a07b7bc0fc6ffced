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
func (m *storageFiles) Under(lease *sessions.Lease) flatfs.List {
	return &storageFiles{m.service, m.place, m.folder, lease}
}

func (m *storageFiles) live() *db.Tx { return m.service.DB.Live(context.Background()) }

func flatFile(f storage.StoredFile) flatfs.File {
	return flatfs.File{Path: f.Path, Size: f.Size, Modified: f.UpdatedAt.Time}
}

func (m *storageFiles) Stat(path string) (flatfs.File, error) {
	file, err := m.folder.Find(m.live(), path)
	return flatFile(file), asFileError(err)
}

func (m *storageFiles) After(path string, most int) (files []flatfs.File, err error) {
	page, err := m.folder.List(m.live(), db.Cursor{After: path, Limit: most})
	for _, file := range page.Items {
		files = append(files, flatFile(file))
	}
	return files, err
}

func (m *storageFiles) Open(path string) (io.ReadCloser, error) {
	file, err := m.folder.Find(m.live(), path)
	if err != nil {
		return nil, asFileError(err)
	}
	return m.service.Blobs.Open(context.Background(), m.place.OrganizationID, file.Hash)
}

func (m *storageFiles) change(work func(*db.Tx) error) error {
	return m.service.DB.Write(context.Background(), func(tx *db.Tx) error {
		if err := tx.Lock("agents", m.place.AgentID); err != nil {
			return err
		}
		if err := m.lease.Check(tx); err != nil {
			return err
		}
		return asFileError(work(tx))
	})
}

func (m *storageFiles) Version(path string) (string, *time.Duration, error) {
	return m.versionIn(m.live(), path)
}

func (m *storageFiles) versionIn(tx *db.Tx, path string) (string, *time.Duration, error) {
	file, err := m.folder.Find(tx, path)
	if problem.Missing(err) {
		return folder.Absent, nil, nil
	}
	return file.Hash, new(tx.Now.Sub(file.UpdatedAt.Time)), err
}

// expect is called under the agent's lock, which every write to its Storage takes.
func (m *storageFiles) expect(tx *db.Tx, path, expected string) error {
	version, _, err := m.versionIn(tx, path)
	if err == nil && version != expected {
		return folder.ErrChanged
	}
	return err
}

func (m *storageFiles) put(path string, content io.Reader, check func(*db.Tx) error) (blob.Blob, error) {
	if err := names.CheckPath(path); err != nil {
		return blob.Blob{}, err
	}
	upload, err := m.service.Blobs.Upload(context.Background(), content, -1)
	if err != nil {
		return upload, err
	}
	return upload, m.change(func(tx *db.Tx) error {
		if err := check(tx); err != nil {
			return err
		}
		_, err := m.folder.Put(tx, m.place.OrganizationID, path, upload)
		return err
	})
}

func (m *storageFiles) WriteIf(path, expected string, content io.Reader) (string, error) {
	upload, err := m.put(path, content, func(tx *db.Tx) error { return m.expect(tx, path, expected) })
	return upload.Hash, err
}

func (m *storageFiles) RemoveIf(path, expected string) error {
	return m.change(func(tx *db.Tx) error {
		if err := m.expect(tx, path, expected); err != nil {
			return err
		}
		return m.folder.Remove(tx, path)
	})
}

func (m *storageFiles) Write(path string, content io.Reader, replace bool) (int64, error) {
	upload, err := m.put(path, content, func(tx *db.Tx) error {
		if _, err := m.folder.Find(tx, path); err == nil && !replace {
			return fs.ErrExist
		}
		return nil
	})
	return upload.Size, err
}

func (m *storageFiles) Remove(path string) error {
	return m.change(func(tx *db.Tx) error { return m.folder.Remove(tx, path) })
}
