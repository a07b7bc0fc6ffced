// Package content keeps what an environment holds: its draft and versions, with the prompt,
// connections and mounts in them, and its credentials and Storage, which are not versioned.
//
// The other services reach an environment through this one. [Read] and [Write] load it
// inside a transaction, and hand it over as an [EnvironmentTx].
package content

import (
	"net/http"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	cachedOutlines = 64
	cachedFolders  = 256
)

// Kits is what this service needs to know of the kits, which are built on top of it.
type Kits interface {
	// IsLinked reports whether the environment has a kit, and so the mount of its knowledge.
	IsLinked(env *EnvironmentTx) (bool, error)
}

// Gate is what this service needs to know of the release gate, which is built on top of it.
type Gate interface {
	// IsProposed reports whether a commit holds the files of one of the environment's candidates.
	IsProposed(env *EnvironmentTx, commit git.Hash) (bool, error)
	// WhyMountIsWithheld is empty if the draft may read the remote mount.
	WhyMountIsWithheld(env *EnvironmentTx, slug string) (string, error)
}

// A Service is safe for concurrent use.
type Service struct {
	DB       *db.DB
	Blobs    blob.Blobs
	Vault    *vault.Vault
	Outbound http.RoundTripper
	Kits     Kits
	Gate     Gate

	// Each cache is keyed by the hash of what its entries were made from, so none goes stale.
	outlines    *lru.Cache[string, *workspace.Workspace]
	workflows   *lru.Cache[string, *workflow.Workflow]
	connections *lru.Cache[git.Hash, []Connection]
}

// New takes the exported fields, and adds the caches.
func New(s Service) *Service {
	// A cache fails only if it has no size.
	s.outlines, _ = lru.New[string, *workspace.Workspace](cachedOutlines)
	s.workflows, _ = lru.New[string, *workflow.Workflow](cachedFolders)
	s.connections, _ = lru.New[git.Hash, []Connection](cachedFolders)
	return &s
}
