package content

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/connection"
)

// A Bucket is a remote mount with a client for its S3 bucket.
type Bucket struct {
	RemoteMount
	Client *blob.Bucket
	// secret is kept so that it can be removed from error messages.
	secret string
}

// OpenBucket returns a client for a remote mount, given its connection and the environment's credentials. The client
// can reach only the connection's own host.
func (s *Service) OpenBucket(mount RemoteMount, c Connection, available map[string]Credential) (*Bucket, error) {
	if c.Kind != connection.S3 {
		return nil, problem.Conflict("mount.connection", "The mount %s needs an s3 connection named %s.", mount.Slug, mount.Connection)
	}
	pair, err := c.Secret(s.Vault, available)
	if err != nil {
		return nil, err
	}
	keyID, secret, _ := strings.Cut(pair, ":")
	if keyID == "" || secret == "" {
		return nil, problem.Conflict("credential.invalid", "The credential %s must be an access key id, a colon and the secret key.", c.Credential)
	}
	origin, _ := egress.Origin(c.Address()) // c.Secret has checked the address
	bucket, err := blob.OpenBucket(blob.BucketAddress{
		Endpoint: c.Address(), Region: c.Region, Name: c.Bucket, Prefix: mount.Prefix,
		KeyID: keyID, Secret: secret, Transport: egress.Only(origin, s.Outbound), OneHost: true,
	})
	if err != nil {
		return nil, problem.Conflict("connection.invalid", "The connection %s cannot be used: %v.", c.Slug, err)
	}
	return &Bucket{mount, bucket, pair}, nil
}

// Explain turns an error from the bucket into a problem that the user can act on, without the credential in its text.
// It returns nil for nil.
func (b *Bucket) Explain(path string, err error) error {
	switch refusal, refused := errors.AsType[egress.Refusal](err); {
	case err == nil:
		return nil
	case refused:
		return problem.Conflict("network.refused", "The mount %s was not reached: %v.", b.Slug, refusal)
	case errors.Is(err, fs.ErrNotExist):
		return problem.NotFound("file", path)
	}
	keyID, secret, _ := strings.Cut(b.secret, ":")
	redacted := strings.NewReplacer(secret, "[credential]", keyID, "[credential]").Replace(err.Error())
	return problem.New(http.StatusBadGateway, "mount.failed", "The bucket of the mount %s failed: %.300s", b.Slug, redacted)
}

// RemoteFiles lists the files that are now in the bucket of one of the draft's remote mounts.
func (s *Service) RemoteFiles(ctx context.Context, ref *EnvironmentRef, slug string, at db.Cursor) (page db.Page[storage.StoredFile], err error) {
	bucket, err := s.draftBucket(ctx, ref, slug)
	if err != nil {
		return page, err
	}
	objects, err := bucket.Client.List(ctx, at.After, at.Fetch())
	return PageOfFiles(at, objects), bucket.Explain("", err)
}

// OpenRemote opens a file in one of the draft's remote mounts for streaming. The caller must close it.
func (s *Service) OpenRemote(ctx context.Context, ref *EnvironmentRef, slug, path string) (wire.Download, error) {
	if err := names.CheckPath(path); err != nil {
		return wire.Download{}, err
	}
	bucket, err := s.draftBucket(ctx, ref, slug)
	if err != nil {
		return wire.Download{}, err
	}
	opened, err := bucket.Client.Open(ctx, path)
	return wire.Download{ReadSeekCloser: opened}, bucket.Explain(path, err)
}

// draftBucket opens one of the draft's remote mounts, unless a gate keeps it from the draft.
func (s *Service) draftBucket(ctx context.Context, ref *EnvironmentRef, slug string) (*Bucket, error) {
	return Read(ctx, s, ref, func(env *EnvironmentTx) (*Bucket, error) {
		mounts, err := env.draftMounts()
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(mounts, func(m RemoteMount) bool { return m.Slug == slug })
		if at < 0 {
			return nil, problem.NotFound("mount", slug)
		}
		why, err := s.Gate.WhyMountIsWithheld(env, slug)
		if err != nil {
			return nil, err
		}
		if why != "" {
			return nil, problem.Conflict("gate.withheld", "The mount %s cannot be read, because %s", slug, why)
		}
		connections, err := env.DraftConnections()
		if err != nil {
			return nil, err
		}
		available, err := env.Credentials()
		if err != nil {
			return nil, err
		}
		return s.OpenBucket(mounts[at], connections[mounts[at].Connection], available)
	})
}
