package content

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/wire"
)

// A RemoteMount lets sessions use a part of an S3 bucket as a folder. Each is declared by a file in the draft.
type RemoteMount struct {
	Slug string `json:"slug"`
	authored.Mount
	Hash git.Hash `json:"hash" doc:"Of its file, for If-Match."`
}

// Mounts lists the draft's remote mounts.
func (s *Service) Mounts(ctx context.Context, ref *EnvironmentRef, at db.Cursor) (db.Page[RemoteMount], error) {
	all, err := Read(ctx, s, ref, (*EnvironmentTx).draftMounts)
	return db.PageIn(at, all, func(m RemoteMount) string { return m.Slug }), err
}

// PutMount saves a remote mount's file in the draft, byte for byte. The connection that it names need not exist yet.
func (s *Service) PutMount(ctx context.Context, ref *EnvironmentRef, slug string, content []byte, condition wire.Condition) (RemoteMount, error) {
	mount, err := ParseMount(slug, content)
	if err != nil {
		return mount, err
	}
	return mount, s.Change(ctx, ref, func(env *EnvironmentTx) error {
		if err := env.CheckNoFolder(slug); err != nil {
			return err
		}
		if err := env.apply(Edit{Path: authored.MountFile(slug), Base64: content, Condition: condition}); err != nil {
			return err
		}
		_, err := env.draftMounts() // there may be too many now
		return err
	})
}

// DeleteMount deletes a remote mount's file from the draft. It does not touch the bucket.
func (s *Service) DeleteMount(ctx context.Context, ref *EnvironmentRef, slug string, condition wire.Condition) error {
	return s.Change(ctx, ref, func(env *EnvironmentTx) error {
		err := env.apply(Edit{Path: authored.MountFile(slug), Delete: true, Condition: condition})
		if problem.Missing(err) {
			return problem.NotFound("mount", slug)
		}
		return err
	})
}

// ParseMount checks a remote mount's slug and parses its file.
func ParseMount(slug string, content []byte) (RemoteMount, error) {
	if err := checkDeclaration("mount", slug, content); err != nil {
		return RemoteMount{}, err
	}
	if err := CheckMountName(slug); err != nil {
		return RemoteMount{}, err
	}
	mount, findings := authored.ParseMount(slug, textfile.Text(content))
	if len(findings) > 0 {
		return RemoteMount{}, problem.Findings("mount.invalid", authored.MountFile(slug), findings)
	}
	return RemoteMount{slug, mount, git.BlobHash(content)}, nil
}

// MountsIn parses all the remote mounts that files declare.
func MountsIn(files versions.Snapshot) ([]RemoteMount, error) {
	return declarationsIn(files, authored.MountsFolder, ParseMount)
}

func (env *EnvironmentTx) draftMounts() ([]RemoteMount, error) {
	draft, err := env.Draft.Snapshot()
	if err != nil {
		return nil, err
	}
	return MountsIn(draft)
}

// CheckNoFolder fails if a Storage folder has the name that a remote mount is about to get.
func (env *EnvironmentTx) CheckNoFolder(slug string) error {
	_, err := storage.FindFolder(env.Tx, env.ID, slug)
	if problem.Missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return problem.Conflict("folder.exists", "%s is a Storage folder. Choose another name for the mount.", slug)
}
