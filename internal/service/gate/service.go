// Package gate decides whether a change may reach an environment's production sessions.
//
// A change that an enforced gate holds is stored as a [Candidate]. It passes once its
// checks have, and once a second member has approved it if it lets the agent do more.
// Until then, sessions that run such content go without some tools: see [Restraint].
package gate

import (
	"cmp"
	"context"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/sessions"
)

// Gate gives the environment's.
func (s *Service) Gate(ctx context.Context, ref *content.EnvironmentRef) (Gate, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Gate, error) { return Of(env.Tx, env.ID) })
}

// SetGate takes effect at once, and a fork does not copy it.
func (s *Service) SetGate(ctx context.Context, ref *content.EnvironmentRef, g Gate) (Gate, error) {
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Gate, error) {
		g, err := g.Save(env.Tx, env.ID)
		return g, cmp.Or(err, env.Audit("gate.set", g.Mode+": "+strings.Join(g.Checks, ", ")))
	})
}

const cachedDiffs = 128

// Runner is what the gate needs of the runner, which carries out the checks that call a model.
type Runner interface {
	// Wake starts on a session that has a stored firing.
	Wake(sessionID, agentID string)
	// AwaitSettled returns when the firing has ended, or cannot end for now.
	AwaitSettled(ctx context.Context, r sessions.Receipt) error
}

// A Service is safe for concurrent use.
type Service struct {
	DB      *db.DB
	Content *content.Service
	Kits    *kits.Service
	Runner  Runner

	// permissions has the permission diffs by candidate id, which changes with any edit.
	permissions *lru.Cache[string, release.PermissionDiff]
}

// New takes the exported fields, and adds the cache.
func New(s Service) *Service {
	s.permissions, _ = lru.New[string, release.PermissionDiff](cachedDiffs) // it fails only if it has no size
	return &s
}

// IsProposed reports whether a commit holds the files of one of the environment's candidates.
func (s *Service) IsProposed(env *content.EnvironmentTx, commit git.Hash) (bool, error) {
	return HasCommit(env.Tx, env.ID, commit)
}
