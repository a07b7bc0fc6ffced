package content

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// confirmFolderDeletion requires a confirmation if a workflow of the current version mounts the Storage folder.
func (env *EnvironmentTx) confirmFolderDeletion(name string) error {
	workflows, err := env.WorkingWorkflows()
	if err != nil {
		return err
	}
	grants := func(access workflow.Access) bool {
		return slices.ContainsFunc(access.AllowMounts, func(g workflow.MountGrant) bool { return g.Mount == name })
	}
	e := Effects{}
	for _, w := range workflows {
		inState := slices.ContainsFunc(w.States, func(state *workflow.State) bool { return grants(state.Access) })
		if inState || grants(w.Access) || env.Agent.Kind == agents.KindAssistant { // an assistant has every folder
			e.Add(env.Name, "the workflow %s would lose the Storage folder %s", w.Slug, name)
		}
	}
	return RequireConfirmation(env.Tx, env.Caller, env.AuditEntry(), e)
}

var mountName = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]*\w)?$`)

// CheckMountName is for Storage folders and remote mounts, which share the top of a session's tree.
func CheckMountName(name string) error {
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
func (s *Service) Folders(ctx context.Context, ref *EnvironmentRef, at db.Cursor) (db.Page[storage.Folder], error) {
	all, err := Read(ctx, s, ref, func(env *EnvironmentTx) ([]storage.Folder, error) { return storage.Folders(env.Tx, env.ID) })
	return db.PageIn(at, all, func(f storage.Folder) string { return f.Name }), err
}

// CreateFolder does nothing if it exists.
func (s *Service) CreateFolder(ctx context.Context, ref *EnvironmentRef, name string) (storage.Folder, error) {
	return Write(ctx, s, ref, func(env *EnvironmentTx) (storage.Folder, error) { return env.ensureFolder(name) })
}

func (env *EnvironmentTx) ensureFolder(name string) (storage.Folder, error) {
	f, err := storage.FindFolder(env.Tx, env.ID, name)
	if !problem.Missing(err) {
		return f, err
	}
	if err = env.checkNewFolder(name); err == nil {
		f, err = storage.CreateFolder(env.Tx, env.ID, name)
	}
	if err != nil {
		return f, err
	}
	return f, env.Audit("folder.create", name)
}

func (env *EnvironmentTx) checkNewFolder(name string) error {
	if err := CheckMountName(name); err != nil {
		return err
	}
	if mount, err := env.Draft.Hash(authored.MountFile(name)); err != nil || !mount.IsZero() {
		return cmp.Or[error](err, problem.Conflict("mount.exists", "%s is a remote mount. Choose another name for the folder.", name))
	}
	return nil
}

// DeleteFolder removes its files too.
func (s *Service) DeleteFolder(ctx context.Context, ref *EnvironmentRef, name string) error {
	return s.Change(ctx, ref, func(env *EnvironmentTx) error {
		f, err := storage.FindFolder(env.Tx, env.ID, name)
		if err == nil {
			err = env.confirmFolderDeletion(f.Name)
		}
		if err == nil {
			err = f.Delete(env.Tx)
		}
		if err != nil {
			return err
		}
		return env.Audit("folder.delete", name)
	})
}

// StoredFiles lists a folder's.
func (s *Service) StoredFiles(ctx context.Context, ref *EnvironmentRef, folder string, at db.Cursor) (db.Page[storage.StoredFile], error) {
	return Read(ctx, s, ref, func(env *EnvironmentTx) (db.Page[storage.StoredFile], error) {
		f, err := storage.FindFolder(env.Tx, env.ID, folder)
		if err != nil {
			return db.Page[storage.StoredFile]{}, err
		}
		return f.List(env.Tx, at)
	})
}

// PageOfFiles gives a bucket's or a session's files in the shape of Storage's.
func PageOfFiles(at db.Cursor, listed []flatfs.File) db.Page[storage.StoredFile] {
	files := make([]storage.StoredFile, len(listed))
	for i, f := range listed {
		files[i] = storage.StoredFile{Path: f.Path, Size: f.Size, UpdatedAt: db.At(f.Modified)}
	}
	return db.PageOf(at, files, func(f storage.StoredFile) string { return f.Path })
}

// OpenStored reads no content yet.
func (s *Service) OpenStored(ctx context.Context, ref *EnvironmentRef, folder, path string) (d wire.Download, err error) {
	if err := names.CheckPath(path); err != nil {
		return d, err
	}
	d.Hash, err = Read(ctx, s, ref, func(env *EnvironmentTx) (string, error) {
		_, file, err := env.stored(folder, path)
		return file.Hash, err
	})
	if err == nil {
		d.ReadSeekCloser, err = s.Blobs.Open(ctx, ref.Agent.Agent.OrganizationID, d.Hash)
	}
	return d, err
}

func (env *EnvironmentTx) stored(folder, path string) (f storage.Folder, file storage.StoredFile, err error) {
	if f, err = storage.FindFolder(env.Tx, env.ID, folder); err == nil {
		file, err = f.Find(env.Tx, path)
	}
	return f, file, err
}

// Store creates the folder if it is missing.
func (s *Service) Store(ctx context.Context, ref *EnvironmentRef, folder, path string, in wire.Upload) (storage.StoredFile, error) {
	admit := func(env *EnvironmentTx) error {
		f, old, err := env.stored(folder, path)
		switch {
		case err != nil && !problem.Missing(err):
		case f.ID == "":
			err = env.checkNewFolder(folder)
		default:
			err = f.CheckRoom(env.Tx, path)
		}
		return cmp.Or(err, in.Check(path, old.Hash))
	}
	// Asking first spares the caller an upload that would be refused.
	if err := cmp.Or(names.CheckPath(path), s.ReadAgent(ctx, ref.Agent, InEnvironment(ref, admit))); err != nil {
		return storage.StoredFile{}, err
	}
	uploaded, err := s.Blobs.Upload(ctx, in.Content, in.Size)
	if err != nil {
		return storage.StoredFile{}, err
	}
	return Write(ctx, s, ref, func(env *EnvironmentTx) (file storage.StoredFile, err error) {
		if err := admit(env); err != nil {
			return file, err
		}
		f, err := env.ensureFolder(folder)
		if err == nil {
			file, err = f.Put(env.Tx, env.Agent.OrganizationID, path, uploaded)
		}
		if err != nil {
			return file, err
		}
		return file, env.Audit("storage.save", folder+"/"+path)
	})
}

// DeleteStored leaves the folder, even empty.
func (s *Service) DeleteStored(ctx context.Context, ref *EnvironmentRef, folder, path string, condition wire.Condition) error {
	return s.Change(ctx, ref, func(env *EnvironmentTx) error {
		f, file, err := env.stored(folder, path)
		if err = cmp.Or(err, condition.Check(path, file.Hash)); err == nil {
			err = f.Remove(env.Tx, path)
		}
		if err != nil {
			return err
		}
		return env.Audit("storage.delete", folder+"/"+path)
	})
}
