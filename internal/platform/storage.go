package platform

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/spec/policy"
)

var mountName = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]*\w)?$`)

// checkMountName is for Storage folders and remote mounts, which share the top of a session's tree.
func checkMountName(name string) error {
	taken := func(other string) bool { return strings.EqualFold(name, other) }
	switch {
	case len(name) > 64 || !mountName.MatchString(name):
		return problem.Invalid("name.invalid", "A folder's name has up to 64 letters, digits and . _ - and starts with a letter or a digit.")
	case policy.Reserved(name) || slices.ContainsFunc([]string{policy.Workflows, policy.SkillsDir, authored.PromptFile}, taken):
		return problem.Invalid("name.reserved", "Every session has its own %s. Choose another name.", name)
	}
	return nil
}

// Folders lists the environment's Storage.
func (e *EnvironmentScope) Folders(ctx context.Context, at db.Cursor) (db.Page[storage.Folder], error) {
	all, err := reading(ctx, e, func(s *site) ([]storage.Folder, error) { return storage.Folders(s.tx, s.ID) })
	return db.PageIn(at, all, func(f storage.Folder) string { return f.Name }), err
}

// CreateFolder does nothing if it exists.
func (e *EnvironmentScope) CreateFolder(ctx context.Context, name string) (storage.Folder, error) {
	return writing(ctx, e, func(s *site) (storage.Folder, error) { return s.ensureFolder(name) })
}

func (s *site) ensureFolder(name string) (storage.Folder, error) {
	f, err := storage.FindFolder(s.tx, s.ID, name)
	if !problem.Missing(err) {
		return f, err
	}
	if err = s.checkNewFolder(name); err == nil {
		f, err = storage.CreateFolder(s.tx, s.ID, name)
	}
	if err != nil {
		return f, err
	}
	return f, s.record("folder.create", name)
}

func (s *site) checkNewFolder(name string) error {
	if err := checkMountName(name); err != nil {
		return err
	}
	if mount, err := s.draft.Hash(authored.MountFile(name)); err != nil || !mount.IsZero() {
		return cmp.Or[error](err, problem.Conflict("mount.exists", "%s is a remote mount. Choose another name for the folder.", name))
	}
	return nil
}

// DeleteFolder removes its files too.
func (e *EnvironmentScope) DeleteFolder(ctx context.Context, name string) error {
	return e.write(ctx, func(s *site) error {
		f, err := storage.FindFolder(s.tx, s.ID, name)
		if err == nil {
			err = s.confirmFolderDeletion(f.Name)
		}
		if err == nil {
			err = f.Delete(s.tx)
		}
		if err != nil {
			return err
		}
		return s.record("folder.delete", name)
	})
}

// StoredFiles lists a folder's.
func (e *EnvironmentScope) StoredFiles(ctx context.Context, folder string, at db.Cursor) (db.Page[storage.StoredFile], error) {
	return reading(ctx, e, func(s *site) (db.Page[storage.StoredFile], error) {
		f, err := storage.FindFolder(s.tx, s.ID, folder)
		if err != nil {
			return db.Page[storage.StoredFile]{}, err
		}
		return f.List(s.tx, at)
	})
}

// pageOfFiles gives a bucket's or a session's files in the shape of Storage's.
func pageOfFiles(at db.Cursor, listed []flatfs.File) db.Page[storage.StoredFile] {
	files := make([]storage.StoredFile, len(listed))
	for i, f := range listed {
		files[i] = storage.StoredFile{Path: f.Path, Size: f.Size, UpdatedAt: db.At(f.Modified)}
	}
	return db.PageOf(at, files, func(f storage.StoredFile) string { return f.Path })
}

// A Download is a file to stream, and then to close.
type Download struct {
	io.ReadSeekCloser
	// Hash is empty if it is not known.
	Hash string
}

// OpenStored reads no content yet.
func (e *EnvironmentScope) OpenStored(ctx context.Context, folder, path string) (d Download, err error) {
	if err := names.CheckPath(path); err != nil {
		return d, err
	}
	d.Hash, err = reading(ctx, e, func(s *site) (string, error) {
		_, file, err := s.stored(folder, path)
		return file.Hash, err
	})
	if err == nil {
		d.ReadSeekCloser, err = e.platform().blobs.Open(ctx, e.agent.agent.OrganizationID, d.Hash)
	}
	return d, err
}

func (s *site) stored(folder, path string) (f storage.Folder, file storage.StoredFile, err error) {
	if f, err = storage.FindFolder(s.tx, s.ID, folder); err == nil {
		file, err = f.Find(s.tx, path)
	}
	return f, file, err
}

// An Upload is content to stream. Size is -1 if it is not known.
type Upload struct {
	Content io.Reader
	Size    int64
	Condition
}

// Store creates the folder if it is missing.
func (e *EnvironmentScope) Store(ctx context.Context, folder, path string, in Upload) (storage.StoredFile, error) {
	admit := func(s *site) error {
		f, old, err := s.stored(folder, path)
		switch {
		case err != nil && !problem.Missing(err):
		case f.ID == "":
			err = s.checkNewFolder(folder)
		default:
			err = f.CheckRoom(s.tx, path)
		}
		return cmp.Or(err, in.check(path, old.Hash))
	}
	// Asking first spares the caller an upload that would be refused.
	if err := cmp.Or(names.CheckPath(path), e.agent.read(ctx, e.onSite(admit))); err != nil {
		return storage.StoredFile{}, err
	}
	uploaded, err := e.platform().blobs.Upload(ctx, in.Content, in.Size)
	if err != nil {
		return storage.StoredFile{}, err
	}
	return writing(ctx, e, func(s *site) (file storage.StoredFile, err error) {
		if err := admit(s); err != nil {
			return file, err
		}
		f, err := s.ensureFolder(folder)
		if err == nil {
			file, err = f.Put(s.tx, s.agent.OrganizationID, path, uploaded)
		}
		if err != nil {
			return file, err
		}
		return file, s.record("storage.save", folder+"/"+path)
	})
}

// DeleteStored leaves the folder, even empty.
func (e *EnvironmentScope) DeleteStored(ctx context.Context, folder, path string, condition Condition) error {
	return e.write(ctx, func(s *site) error {
		f, file, err := s.stored(folder, path)
		if err = cmp.Or(err, condition.check(path, file.Hash)); err == nil {
			err = f.Remove(s.tx, path)
		}
		if err != nil {
			return err
		}
		return s.record("storage.delete", folder+"/"+path)
	})
}
