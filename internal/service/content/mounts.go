package content

import (
	"cmp"
	"context"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/policy"
)

// A RemoteMount is a mount's file.
type RemoteMount struct {
	Slug string `json:"slug"`
	authored.Mount
	Hash git.Hash `json:"hash" doc:"Of its file, for If-Match."`
}

func ParseMount(slug string, content []byte) (RemoteMount, error) {
	if err := cmp.Or(checkDeclaration("mount", slug, content), CheckMountName(slug)); err != nil {
		return RemoteMount{}, err
	}
	mount, findings := authored.ParseMount(slug, textfile.Text(content))
	if len(findings) > 0 {
		return RemoteMount{}, problem.Findings("mount.invalid", authored.MountFile(slug), findings)
	}
	return RemoteMount{slug, mount, git.BlobHash(content)}, nil
}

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

// Mounts lists the draft's.
func (s *Service) Mounts(ctx context.Context, ref *EnvironmentRef, at db.Cursor) (db.Page[RemoteMount], error) {
	all, err := Read(ctx, s, ref, (*EnvironmentTx).draftMounts)
	return db.PageIn(at, all, func(m RemoteMount) string { return m.Slug }), err
}

// PutMount saves a mount's file in the draft, as it is written. Its connection may come later.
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

func (env *EnvironmentTx) CheckNoFolder(slug string) error {
	if _, err := storage.FindFolder(env.Tx, env.ID, slug); !problem.Missing(err) {
		return cmp.Or[error](err, problem.Conflict("folder.exists", "%s is a Storage folder. Choose another name for the mount.", slug))
	}
	return nil
}

// DeleteMount leaves the bucket as it is.
func (s *Service) DeleteMount(ctx context.Context, ref *EnvironmentRef, slug string, condition wire.Condition) error {
	return s.Change(ctx, ref, func(env *EnvironmentTx) error {
		err := env.apply(Edit{Path: authored.MountFile(slug), Delete: true, Condition: condition})
		if problem.Missing(err) {
			return problem.NotFound("mount", slug)
		}
		return err
	})
}

// KnowledgeMount is where a session has its kit's documents.
const KnowledgeMount = policy.KnowledgeMount

func IsKnowledge(mount string) bool { return strings.EqualFold(mount, KnowledgeMount) }
