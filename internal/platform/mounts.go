package platform

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
)

// A RemoteMount is a mount's file.
type RemoteMount struct {
	Slug string `json:"slug"`
	authored.Mount
	Hash git.Hash `json:"hash" doc:"Of its file, for If-Match."`
}

func parseMount(slug string, content []byte) (RemoteMount, error) {
	if err := cmp.Or(checkDeclaration("mount", slug, content), checkMountName(slug)); err != nil {
		return RemoteMount{}, err
	}
	mount, findings := authored.ParseMount(slug, textfile.Text(content))
	if len(findings) > 0 {
		return RemoteMount{}, problem.Findings("mount.invalid", authored.MountFile(slug), findings)
	}
	return RemoteMount{slug, mount, git.BlobHash(content)}, nil
}

func mountsIn(content versions.Snapshot) ([]RemoteMount, error) {
	return declarationsIn(content, authored.MountsFolder, parseMount)
}

func (s *site) draftMounts() ([]RemoteMount, error) {
	draft, err := s.draft.Snapshot()
	if err != nil {
		return nil, err
	}
	return mountsIn(draft)
}

// Mounts lists the draft's.
func (e *EnvironmentScope) Mounts(ctx context.Context, at db.Cursor) (db.Page[RemoteMount], error) {
	all, err := reading(ctx, e, (*site).draftMounts)
	return db.PageIn(at, all, func(m RemoteMount) string { return m.Slug }), err
}

// PutMount saves a mount's file in the draft, as it is written. Its connection may come later.
func (e *EnvironmentScope) PutMount(ctx context.Context, slug string, content []byte, condition Condition) (RemoteMount, error) {
	mount, err := parseMount(slug, content)
	if err != nil {
		return mount, err
	}
	return mount, e.write(ctx, func(s *site) error {
		if err := s.checkNoFolder(slug); err != nil {
			return err
		}
		if err := s.apply(Edit{Path: authored.MountFile(slug), Base64: content, Condition: condition}); err != nil {
			return err
		}
		_, err := s.draftMounts() // there may be too many now
		return err
	})
}

func (s *site) checkNoFolder(slug string) error {
	if _, err := storage.FindFolder(s.tx, s.ID, slug); !problem.Missing(err) {
		return cmp.Or[error](err, problem.Conflict("folder.exists", "%s is a Storage folder. Choose another name for the mount.", slug))
	}
	return nil
}

// DeleteMount leaves the bucket as it is.
func (e *EnvironmentScope) DeleteMount(ctx context.Context, slug string, condition Condition) error {
	return e.write(ctx, func(s *site) error {
		err := s.apply(Edit{Path: authored.MountFile(slug), Delete: true, Condition: condition})
		if problem.Missing(err) {
			return problem.NotFound("mount", slug)
		}
		return err
	})
}

// A remote is a mount with its bucket open.
type remote struct {
	RemoteMount
	bucket *blob.Bucket
	secret string
}

func (e *EnvironmentScope) remote(ctx context.Context, slug string) (*remote, error) {
	return reading(ctx, e, func(s *site) (*remote, error) {
		mounts, err := s.draftMounts()
		at := slices.IndexFunc(mounts, func(m RemoteMount) bool { return m.Slug == slug })
		if err != nil || at < 0 {
			return nil, cmp.Or[error](err, problem.NotFound("mount", slug))
		}
		draft, err := s.draft.Snapshot()
		if err != nil {
			return nil, err
		}
		in, err := s.settingFor(draft)
		if err == nil {
			err = s.restrain(&in, draft, git.Hash{}, nil)
		}
		if err != nil {
			return nil, err
		}
		if why := in.restraint.unapprovedMounts[slug]; why != "" {
			return nil, problem.Conflict("gate.withheld", "The mount %s cannot be read, because %s", slug, why)
		}
		return e.platform().openRemote(mounts[at], in.connections[mounts[at].Connection], in.credentials)
	})
}

func (p *Platform) openRemote(mount RemoteMount, c Connection, held map[string]Credential) (*remote, error) {
	if c.Kind != "s3" {
		return nil, problem.Conflict("mount.connection", "The mount %s needs an s3 connection named %s.", mount.Slug, mount.Connection)
	}
	pair, err := c.secret(p.vault, held)
	if err != nil {
		return nil, err
	}
	keyID, secret, _ := strings.Cut(pair, ":")
	if keyID == "" || secret == "" {
		return nil, problem.Conflict("credential.invalid", "The credential %s must be an access key id, a colon and the secret key.", c.parsed.Credential)
	}
	origin, _ := egress.Origin(c.Address()) // secret has checked it
	bucket, err := blob.OpenBucket(blob.BucketAddress{
		Endpoint: c.Address(), Region: c.Region, Name: c.Bucket, Prefix: mount.Prefix,
		KeyID: keyID, Secret: secret, Transport: egress.Only(origin, p.outbound), OneHost: true,
	})
	if err != nil {
		return nil, problem.Conflict("connection.invalid", "The connection %s cannot be used: %v.", c.Slug, err)
	}
	return &remote{mount, bucket, pair}, nil
}

// explain tells a failure of the bucket, which is the user's to mend.
func (r *remote) explain(path string, err error) error {
	switch refusal, refused := errors.AsType[egress.Refusal](err); {
	case err == nil:
		return nil
	case refused:
		return problem.Conflict("network.refused", "The mount %s was not reached: %v.", r.Slug, refusal)
	case errors.Is(err, fs.ErrNotExist):
		return problem.NotFound("file", path)
	}
	keyID, secret, _ := strings.Cut(r.secret, ":")
	told := strings.NewReplacer(secret, "[credential]", keyID, "[credential]").Replace(err.Error())
	return problem.New(http.StatusBadGateway, "mount.failed", "The bucket of the mount %s failed: %.300s", r.Slug, told)
}

// RemoteFiles lists a mount's, live.
func (e *EnvironmentScope) RemoteFiles(ctx context.Context, slug string, at db.Cursor) (page db.Page[storage.StoredFile], err error) {
	r, err := e.remote(ctx, slug)
	if err != nil {
		return page, err
	}
	objects, err := r.bucket.List(ctx, at.After, at.Fetch())
	return pageOfFiles(at, objects), r.explain("", err)
}

// OpenRemote reads a mount's file, live.
func (e *EnvironmentScope) OpenRemote(ctx context.Context, slug, path string) (d Download, err error) {
	r, err := e.remote(ctx, slug)
	if err = cmp.Or(names.CheckPath(path), err); err != nil {
		return d, err
	}
	d.ReadSeekCloser, err = r.bucket.Open(ctx, path)
	return d, r.explain(path, err)
}
