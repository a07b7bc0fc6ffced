package content

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/wire"
)

// StoredFiles lists the files in a Storage folder.
func (s *Service) StoredFiles(ctx context.Context, ref *EnvironmentRef, folder string, at db.Cursor) (db.Page[storage.StoredFile], error) {
	return Read(ctx, s, ref, func(env *EnvironmentTx) (db.Page[storage.StoredFile], error) {
		f, err := storage.FindFolder(env.Tx, env.ID, folder)
		if err != nil {
			return db.Page[storage.StoredFile]{}, err
		}
		return f.List(env.Tx, at)
	})
}

// OpenStored opens a file in Storage for streaming. The caller must close it.
func (s *Service) OpenStored(ctx context.Context, ref *EnvironmentRef, folder, path string) (wire.Download, error) {
	if err := names.CheckPath(path); err != nil {
		return wire.Download{}, err
	}
	hash, err := Read(ctx, s, ref, func(env *EnvironmentTx) (string, error) {
		_, file, err := env.findStored(folder, path)
		return file.Hash, err
	})
	if err != nil {
		return wire.Download{}, err
	}
	opened, err := s.Blobs.Open(ctx, ref.Agent.Agent.OrganizationID, hash)
	return wire.Download{ReadSeekCloser: opened, Hash: hash}, err
}

// Store saves an upload as a file in Storage, and creates the folder if it is missing.
func (s *Service) Store(ctx context.Context, ref *EnvironmentRef, folder, path string, upload wire.Upload) (storage.StoredFile, error) {
	if err := names.CheckPath(path); err != nil {
		return storage.StoredFile{}, err
	}
	// The first check spares the caller an upload that would be refused. The upload
	// happens outside any transaction, so the check is repeated after it.
	check := func(env *EnvironmentTx) error { return env.checkStorable(folder, path, upload.Condition) }
	if err := s.ReadAgent(ctx, ref.Agent, inEnvironment(ref, check)); err != nil {
		return storage.StoredFile{}, err
	}
	uploaded, err := s.Blobs.Upload(ctx, upload.Content, upload.Size)
	if err != nil {
		return storage.StoredFile{}, err
	}
	return Write(ctx, s, ref, func(env *EnvironmentTx) (storage.StoredFile, error) {
		if err := check(env); err != nil {
			return storage.StoredFile{}, err
		}
		target, err := env.ensureFolder(folder)
		if err != nil {
			return storage.StoredFile{}, err
		}
		file, err := target.Put(env.Tx, env.Agent.OrganizationID, path, uploaded)
		if err != nil {
			return storage.StoredFile{}, err
		}
		return file, env.Audit("storage.save", folder+"/"+path)
	})
}

// checkStorable fails if a file could not be saved at a path. Neither the folder nor the file has to exist yet.
func (env *EnvironmentTx) checkStorable(folder, path string, condition wire.Condition) error {
	target, old, err := env.findStored(folder, path)
	if err != nil && !problem.Missing(err) {
		return err
	}
	if target.ID == "" {
		err = env.checkNewFolder(folder)
	} else {
		err = target.CheckRoom(env.Tx, path)
	}
	if err != nil {
		return err
	}
	return condition.Check(path, old.Hash)
}

// DeleteStored deletes a file in Storage. Its folder stays, even if it is now empty.
func (s *Service) DeleteStored(ctx context.Context, ref *EnvironmentRef, folder, path string, condition wire.Condition) error {
	return s.Change(ctx, ref, func(env *EnvironmentTx) error {
		found, file, err := env.findStored(folder, path)
		if err != nil {
			return err
		}
		if err := condition.Check(path, file.Hash); err != nil {
			return err
		}
		if err := found.Remove(env.Tx, path); err != nil {
			return err
		}
		return env.Audit("storage.delete", folder+"/"+path)
	})
}

// findStored looks up a file in Storage. If only the file is missing, it returns the folder with the error.
func (env *EnvironmentTx) findStored(folder, path string) (storage.Folder, storage.StoredFile, error) {
	found, err := storage.FindFolder(env.Tx, env.ID, folder)
	if err != nil {
		return storage.Folder{}, storage.StoredFile{}, err
	}
	file, err := found.Find(env.Tx, path)
	return found, file, err
}

// PageOfFiles presents the files of a bucket or a session in the same form as files in Storage.
func PageOfFiles(at db.Cursor, listed []flatfs.File) db.Page[storage.StoredFile] {
	files := make([]storage.StoredFile, len(listed))
	for i, f := range listed {
		files[i] = storage.StoredFile{Path: f.Path, Size: f.Size, UpdatedAt: db.At(f.Modified)}
	}
	return db.PageOf(at, files, func(f storage.StoredFile) string { return f.Path })
}
