package platform

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/sessions"
)

// mounts lets a Storage folder win over a remote mount of its name, as an old version may have.
func (in setting) mounts(p *Platform, place sessions.Place, content versions.Snapshot) (mounts []workspace.Mount, err error) {
	for _, f := range in.folders {
		mounts = append(mounts, workspace.Mount{Name: f.Name, FS: flatfs.FS{List: &storedList{p, place, f, nil}}, Writable: true, Governed: true})
	}
	remotes, err := mountsIn(content)
	for _, m := range remotes {
		if !slices.ContainsFunc(in.folders, func(f storage.Folder) bool { return f.Name == m.Slug }) {
			list := &remoteList{p: p}
			list.remote, list.broken = p.openRemote(m, in.connections[m.Connection], in.credentials)
			mounts = append(mounts, workspace.Mount{Name: m.Slug, FS: flatfs.FS{List: list}, Writable: !m.ReadOnly, Governed: true})
		}
	}
	return mounts, err
}

func asFileError(err error) error {
	if problem.Missing(err) {
		return fs.ErrNotExist
	}
	return err
}

// A storedList is a Storage folder as a session sees it.
type storedList struct {
	p      *Platform
	place  sessions.Place
	folder storage.Folder
	lease  *sessions.Lease
}

func (l *storedList) Under(lease *sessions.Lease) flatfs.List {
	return &storedList{l.p, l.place, l.folder, lease}
}

func (l *storedList) live() *db.Tx { return l.p.db.Live(context.Background()) }

func flatFile(f storage.StoredFile) flatfs.File {
	return flatfs.File{Path: f.Path, Size: f.Size, Modified: f.UpdatedAt.Time}
}

func (l *storedList) Stat(path string) (flatfs.File, error) {
	file, err := l.folder.Find(l.live(), path)
	return flatFile(file), asFileError(err)
}

func (l *storedList) After(path string, most int) (files []flatfs.File, err error) {
	page, err := l.folder.List(l.live(), db.Cursor{After: path, Limit: most})
	for _, file := range page.Items {
		files = append(files, flatFile(file))
	}
	return files, err
}

func (l *storedList) Open(path string) (io.ReadCloser, error) {
	file, err := l.folder.Find(l.live(), path)
	if err != nil {
		return nil, asFileError(err)
	}
	return l.p.blobs.Open(context.Background(), l.place.OrganizationID, file.Hash)
}

func (l *storedList) change(work func(*db.Tx) error) error {
	return l.p.db.Write(context.Background(), func(tx *db.Tx) error {
		if err := cmp.Or(tx.Lock("agents", l.place.AgentID), l.lease.Check(tx)); err != nil {
			return err
		}
		return asFileError(work(tx))
	})
}

// The session's tree changes files only through these, so both lists must have them.
var _, _ folder.Versioned = (*storedList)(nil), (*remoteList)(nil)

func (l *storedList) Version(path string) (string, *time.Duration, error) {
	return l.versionIn(l.live(), path)
}

func (l *storedList) versionIn(tx *db.Tx, path string) (string, *time.Duration, error) {
	file, err := l.folder.Find(tx, path)
	if problem.Missing(err) {
		return folder.Absent, nil, nil
	}
	return file.Hash, new(tx.Now.Sub(file.UpdatedAt.Time)), err
}

// expect is called under the agent's lock, which every write to its Storage takes.
func (l *storedList) expect(tx *db.Tx, path, expected string) error {
	version, _, err := l.versionIn(tx, path)
	if err == nil && version != expected {
		return folder.ErrChanged
	}
	return err
}

func (l *storedList) put(path string, content io.Reader, check func(*db.Tx) error) (blob.Blob, error) {
	if err := names.CheckPath(path); err != nil {
		return blob.Blob{}, err
	}
	upload, err := l.p.blobs.Upload(context.Background(), content, -1)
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

func (l *storedList) WriteIf(path, expected string, content io.Reader) (string, error) {
	upload, err := l.put(path, content, func(tx *db.Tx) error { return l.expect(tx, path, expected) })
	return upload.Hash, err
}

func (l *storedList) RemoveIf(path, expected string) error {
	return l.change(func(tx *db.Tx) error {
		if err := l.expect(tx, path, expected); err != nil {
			return err
		}
		return l.folder.Remove(tx, path)
	})
}

func (l *storedList) Write(path string, content io.Reader, replace bool) (int64, error) {
	upload, err := l.put(path, content, func(tx *db.Tx) error {
		if _, err := l.folder.Find(tx, path); err == nil && !replace {
			return fs.ErrExist
		}
		return nil
	})
	return upload.Size, err
}

func (l *storedList) Remove(path string) error {
	return l.change(func(tx *db.Tx) error { return l.folder.Remove(tx, path) })
}

// A remoteList is a remote mount as a session sees it. One that is broken fails only when it is used.
type remoteList struct {
	p *Platform
	*remote
	broken error
	lease  *sessions.Lease
}

func (l *remoteList) Under(lease *sessions.Lease) flatfs.List {
	return &remoteList{l.p, l.remote, l.broken, lease}
}

// remoteTime bounds a call to a bucket, other than a read that streams.
const remoteTime = 5 * time.Minute

func (l *remoteList) call(path string, writes bool, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), remoteTime)
	defer cancel()
	err := l.broken
	if err == nil && writes {
		err = l.p.db.Write(ctx, l.lease.Check) // a bucket knows no fence, so this is as near as it gets
	}
	if err != nil {
		return err
	}
	switch err = work(ctx); {
	case errors.Is(err, fs.ErrExist), errors.Is(err, folder.ErrChanged):
		return err
	case errors.Is(err, blob.ErrUnanswered):
		return workspace.Refusal("may or may not have been changed, because the bucket's answer was lost. Read it to find out")
	}
	return asFileError(l.explain(path, err))
}

func (l *remoteList) Stat(path string) (file flatfs.File, err error) {
	err = l.call(path, false, func(ctx context.Context) (err error) {
		file, err = l.bucket.Stat(ctx, path)
		return err
	})
	return file, err
}

func (l *remoteList) After(path string, most int) (files []flatfs.File, err error) {
	err = l.call(path, false, func(ctx context.Context) (err error) {
		files, err = l.bucket.List(ctx, path, most)
		return err
	})
	return files, err
}

func (l *remoteList) Open(path string) (content io.ReadCloser, err error) {
	err = l.call(path, false, func(context.Context) (err error) {
		content, err = l.bucket.Open(context.Background(), path)
		return err
	})
	return content, err
}

func (l *remoteList) Write(path string, content io.Reader, replace bool) (int64, error) {
	counted := blob.NewDigest(content)
	err := l.call(path, true, func(ctx context.Context) error {
		if _, err := l.bucket.Stat(ctx, path); err == nil && !replace {
			return fs.ErrExist
		}
		return l.bucket.Put(ctx, path, counted, -1)
	})
	return counted.Blob(path).Size, err
}

func (l *remoteList) Remove(path string) error {
	return l.call(path, true, func(ctx context.Context) error { return l.bucket.Delete(ctx, path) })
}

func (l *remoteList) Version(path string) (version string, age *time.Duration, err error) {
	err = l.call(path, false, func(ctx context.Context) (err error) {
		version, age, err = l.bucket.Version(ctx, path)
		return err
	})
	return version, age, err
}

func (l *remoteList) WriteIf(path, expected string, content io.Reader) (version string, err error) {
	counted := blob.NewDigest(content)
	err = l.call(path, true, func(ctx context.Context) (err error) {
		version, err = l.bucket.PutIf(ctx, path, expected, counted)
		return err
	})
	return version, cmp.Or(counted.Failure(), err)
}

func (l *remoteList) RemoveIf(path, expected string) error {
	return l.call(path, true, func(ctx context.Context) error { return l.bucket.DeleteIf(ctx, path, expected) })
}
