package runner

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A bucketFiles is a remote mount as a session sees it. One that is broken fails only when it is used.
type bucketFiles struct {
	service *Service
	*content.Bucket
	broken error
	lease  *sessions.Lease
}

// Under returns the same files for one session, whose writes fail once it has lost its lease.
func (m *bucketFiles) Under(lease *sessions.Lease) flatfs.List {
	return &bucketFiles{m.service, m.Bucket, m.broken, lease}
}

// remoteTime bounds a call to a bucket, other than a read that streams.
const remoteTime = 5 * time.Minute

func (m *bucketFiles) call(path string, writes bool, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), remoteTime)
	defer cancel()
	err := m.broken
	if err == nil && writes {
		err = m.service.DB.Write(ctx, m.lease.Check) // A bucket cannot check the lease itself, so it is checked just before.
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
	return asFileError(m.Explain(path, err))
}

func (m *bucketFiles) Stat(path string) (file flatfs.File, err error) {
	err = m.call(path, false, func(ctx context.Context) (err error) {
		file, err = m.Client.Stat(ctx, path)
		return err
	})
	return file, err
}

func (m *bucketFiles) After(path string, most int) (files []flatfs.File, err error) {
	err = m.call(path, false, func(ctx context.Context) (err error) {
		files, err = m.Client.List(ctx, path, most)
		return err
	})
	return files, err
}

func (m *bucketFiles) Open(path string) (content io.ReadCloser, err error) {
	err = m.call(path, false, func(context.Context) (err error) {
		content, err = m.Client.Open(context.Background(), path)
		return err
	})
	return content, err
}

func (m *bucketFiles) Write(path string, content io.Reader, replace bool) (int64, error) {
	counted := blob.NewDigest(content)
	err := m.call(path, true, func(ctx context.Context) error {
		if _, err := m.Client.Stat(ctx, path); err == nil && !replace {
			return fs.ErrExist
		}
		return m.Client.Put(ctx, path, counted, -1)
	})
	return counted.Blob(path).Size, err
}

func (m *bucketFiles) Remove(path string) error {
	return m.call(path, true, func(ctx context.Context) error { return m.Client.Delete(ctx, path) })
}

func (m *bucketFiles) Version(path string) (version string, age *time.Duration, err error) {
	err = m.call(path, false, func(ctx context.Context) (err error) {
		version, age, err = m.Client.Version(ctx, path)
		return err
	})
	return version, age, err
}

func (m *bucketFiles) WriteIf(path, expected string, content io.Reader) (version string, err error) {
	counted := blob.NewDigest(content)
	err = m.call(path, true, func(ctx context.Context) (err error) {
		version, err = m.Client.PutIf(ctx, path, expected, counted)
		return err
	})
	if unread := counted.Failure(); unread != nil {
		return version, unread
	}
	return version, err
}

func (m *bucketFiles) RemoveIf(path, expected string) error {
	return m.call(path, true, func(ctx context.Context) error { return m.Client.DeleteIf(ctx, path, expected) })
}
