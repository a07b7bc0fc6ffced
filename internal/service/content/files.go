package content

import (
	"cmp"
	"context"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
)

// Files lists the files of the draft, or of a version if commit is given. A folder limits the list to the files below
// it.
func (s *Service) Files(ctx context.Context, ref *EnvironmentRef, commit, folder string, at db.Cursor) (db.Page[versions.File], error) {
	files, err := Read(ctx, s, ref, func(env *EnvironmentTx) ([]versions.File, error) {
		snapshot, err := env.FindFiles(commit)
		if err != nil {
			return nil, err
		}
		return snapshot.Files(cmp.Or(strings.Trim(folder, "/"), "."))
	})
	return db.PageIn(at, files, func(f versions.File) string { return f.Path }), err
}

// ReadFile returns a file of the draft, or of a version if commit is given.
func (s *Service) ReadFile(ctx context.Context, ref *EnvironmentRef, path, commit string) ([]byte, error) {
	if err := names.CheckPath(path); err != nil {
		return nil, err
	}
	return Read(ctx, s, ref, func(env *EnvironmentTx) ([]byte, error) {
		if commit == "" {
			return env.Draft.Read(path)
		}
		files, err := env.FindFiles(commit)
		if err != nil {
			return nil, err
		}
		return files.Read(path)
	})
}

// A reader reads files from a draft or a snapshot.
type reader interface {
	Read(path string) ([]byte, error)
}

// ReadOptional returns a file's content, or nil if there is no such file.
func ReadOptional(files reader, path string) ([]byte, error) {
	content, err := files.Read(path)
	if problem.Missing(err) {
		return nil, nil
	}
	return content, err
}
