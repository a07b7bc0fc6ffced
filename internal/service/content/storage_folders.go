package content

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/purge"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Folders lists the environment's Storage folders.
func (s *Service) Folders(ctx context.Context, ref *EnvironmentRef, at db.Cursor) (db.Page[storage.Folder], error) {
	all, err := Read(ctx, s, ref, func(env *EnvironmentTx) ([]storage.Folder, error) { return storage.Folders(env.Tx, env.ID) })
	return db.PageIn(at, all, func(f storage.Folder) string { return f.Name }), err
}

// CreateFolder creates a Storage folder. If the folder exists already, it returns that one.
func (s *Service) CreateFolder(ctx context.Context, ref *EnvironmentRef, name string) (storage.Folder, error) {
	return Write(ctx, s, ref, func(env *EnvironmentTx) (storage.Folder, error) { return env.ensureFolder(name) })
}

func (env *EnvironmentTx) ensureFolder(name string) (storage.Folder, error) {
	existing, err := storage.FindFolder(env.Tx, env.ID, name)
	if !problem.Missing(err) {
		return existing, err
	}
	if err := env.checkNewFolder(name); err != nil {
		return storage.Folder{}, err
	}
	created, err := storage.CreateFolder(env.Tx, env.ID, name)
	if err != nil {
		return storage.Folder{}, err
	}
	return created, env.Audit("folder.create", name)
}

func (env *EnvironmentTx) checkNewFolder(name string) error {
	if err := CheckMountName(name); err != nil {
		return err
	}
	mount, err := env.Draft.Hash(authored.MountFile(name))
	if err != nil {
		return err
	}
	if !mount.IsZero() {
		return problem.Conflict("mount.exists", "%s is a remote mount. Choose another name for the folder.", name)
	}
	return nil
}

// DeleteFolder deletes a Storage folder with its files. The caller must confirm it if production uses the folder.
func (s *Service) DeleteFolder(ctx context.Context, ref *EnvironmentRef, name string) error {
	row := purge.Row{Table: purge.Folders}
	err := s.Change(ctx, ref, func(env *EnvironmentTx) error {
		found, err := storage.FindFolder(env.Tx, env.ID, name)
		if err != nil {
			return err
		}
		if err := env.confirmFolderDeletion(found.Name); err != nil {
			return err
		}
		if err := found.Hide(env.Tx); err != nil {
			return err
		}
		row.ID = found.ID
		if err := jobs.Add(env.Tx, row); err != nil {
			return err
		}
		return env.Audit("folder.delete", name)
	})
	if err != nil {
		return err
	}
	return row.Await(ctx, s.DB)
}

// confirmFolderDeletion requires a confirmation if a workflow of the current version mounts the Storage folder.
func (env *EnvironmentTx) confirmFolderDeletion(name string) error {
	workflows, err := env.WorkingWorkflows()
	if err != nil {
		return err
	}
	grants := func(access workflow.Access) bool {
		return slices.ContainsFunc(access.AllowMounts, func(g workflow.MountGrant) bool { return g.Mount == name })
	}
	effects := Effects{}
	for _, w := range workflows {
		inState := slices.ContainsFunc(w.States, func(state *workflow.State) bool { return grants(state.Access) })
		if inState || grants(w.Access) || env.Agent.Kind == agents.KindAssistant { // an assistant has every folder
			effects.Add(env.Name, "the workflow %s would lose the Storage folder %s", w.Slug, name)
		}
	}
	return RequireConfirmation(env.Tx, env.Caller, env.AuditEntry(), effects)
}
