// Package content manages what an environment holds. The prompt, workflows, connections and remote mounts are files:
// people edit them in a draft, and publishing makes a version of them. Credentials and Storage are not versioned, so a
// change to them applies at once.
//
// Start with transaction.go. A request names an environment with an [EnvironmentRef]. [Read] and [Write] open a
// transaction, load that environment as an [EnvironmentTx], and pass it to a function. The other services reach an
// environment in the same way.
package content

import (
	"net/http"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Service reads and changes the content of environments. It is safe for concurrent use.
type Service struct {
	DB       *db.DB
	Blobs    blob.Blobs
	Vault    *vault.Vault
	Outbound http.RoundTripper
	Index    *index.Service
	Kits     Kits
	Gate     Gate

	// Each cache is keyed by the hash of what its entries were made from, so none goes stale.
	outlines    *lru.Cache[string, *workspace.Workspace]
	workflows   *lru.Cache[string, *workflow.Workflow]
	connections *lru.Cache[git.Hash, []Connection]
}

// New returns a copy of s with its caches set up. Fill in the exported fields of s first.
func New(s Service) *Service {
	// lru.New fails only if the size is not positive.
	s.outlines, _ = lru.New[string, *workspace.Workspace](cachedOutlines)
	s.workflows, _ = lru.New[string, *workflow.Workflow](cachedFolders)
	s.connections, _ = lru.New[git.Hash, []Connection](cachedFolders)
	return &s
}

// Kits is what this service needs to know of the kits, which are built on top of it.
type Kits interface {
	// IsLinked reports whether the environment is linked to a kit, and so has the knowledge mount.
	IsLinked(env *EnvironmentTx) (bool, error)
}

// Gate is what this service needs to know of the release gate, which is built on top of it.
type Gate interface {
	// IsProposed reports whether a commit holds the files of one of the environment's candidates.
	IsProposed(env *EnvironmentTx, commit git.Hash) (bool, error)
	// WhyMountIsWithheld says why the draft may not read a remote mount, or returns "" if it may.
	WhyMountIsWithheld(env *EnvironmentTx, slug string) (string, error)
}

const (
	cachedOutlines = 64
	cachedFolders  = 256
)
