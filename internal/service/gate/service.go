// Package gate decides whether a change may reach an environment's production sessions.
//
// Each environment has a [Gate], which lists checks and is either enforced or only reports. A proposed change is a
// [Candidate], and a [Review] says how it fares in the checks. A change "widens" if it lets the agent do more than
// before, for example call a new tool. The approval check asks for a second member's [Signature] on such a change.
//
// An enforced gate acts in three places:
//
//   - New files, or another kit, enter an environment only through [Service.Admit], inside a write that
//     [Service.WriteAgent] runs. Start reading there, in write.go.
//   - An environment's surroundings are what it has apart from its own files: inherited connections, its kit and its
//     terminal. [Service.HoldWidenings], in watch.go, rolls back a write that widens them without approval.
//   - Drafts and descendant environments can run files that the gate has not approved. Their sessions go without the
//     tools that would use the gated environment's credentials. See [Restraint], in restraint.go.
//
// Wherever a function takes the commit of some files, the zero commit stands for the draft.
package gate

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/notifications"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Service reviews candidates and enforces gates. Create one with [New]. It is safe for concurrent use.
type Service struct {
	DB            *db.DB
	Identity      *identity.Service
	Content       *content.Service
	Kits          *kits.Service
	Notifications *notifications.Service
	Runner        Runner

	// permissions caches the permission diffs by candidate id. Any edit gives a new id, so entries never go stale.
	permissions *lru.Cache[string, release.PermissionDiff]
}

// Runner is what the gate needs of the runner, which carries out the checks that call a model.
type Runner interface {
	// AwaitSettled returns when the firing has ended, or cannot end for now.
	AwaitSettled(ctx context.Context, r sessions.Receipt) error
}

// cachedDiffs is how many permission diffs a Service remembers.
const cachedDiffs = 128

// New returns a Service with the dependencies that are set in s.
func New(s Service) *Service {
	s.permissions, _ = lru.New[string, release.PermissionDiff](cachedDiffs) // This fails only for a size below one.
	return &s
}
