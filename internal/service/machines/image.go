package machines

import (
	"cmp"
	"context"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/wire"
)

// MaxImageBytes is the size limit of an uploaded image.
const MaxImageBytes = 5 << 30

// PutImage stores an image archive as the sandbox's base, in place of an image or a runtime. It creates the sandbox if
// needed. The archive is not checked until the next bake.
func (s *Service) PutImage(ctx context.Context, ref *SandboxRef, upload wire.Upload) (kits.Sandbox, error) {
	// Loading the sandbox first spares the caller an upload that would be refused.
	if _, err := readingSandbox(ctx, s, ref, func(*db.Tx, sandboxes.Sandbox) (any, error) { return nil, nil }); err != nil {
		return kits.Sandbox{}, err
	}
	uploaded, err := s.Blobs.Upload(ctx, upload.Content, upload.Size)
	if err != nil {
		return kits.Sandbox{}, err
	}
	var view *kits.Sandbox
	err = s.change(ctx, ref, "image.save", uploaded.Hash, func(tx *db.Tx, box sandboxes.Sandbox) (err error) {
		box.ID, box.OrganizationID, box.Archive = cmp.Or(box.ID, db.NewID()), ref.caller.Organization.ID, uploaded.Hash
		clearBase := kits.SandboxChange{Image: new(""), Runtime: new("")}
		if err := clearBase.ApplyTo(&box); err != nil {
			return err
		}
		if err := blob.Keep(tx, box.OrganizationID, uploaded); err != nil {
			return err
		}
		if err := box.Save(tx); err != nil {
			return err
		}
		view, err = s.Kits.ViewSandbox(tx, box.Owner)
		return err
	})
	return wire.Given(view, kits.Sandbox{}), err
}
