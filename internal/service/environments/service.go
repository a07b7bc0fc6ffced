// Package environments creates, changes and deletes agents and their environments.
//
// These operations sit above the publishing and gate services, because several of them make a version: a new agent
// starts from a template, a fork copies its source, and a change of branch publishes that branch's head.
// Start reading at [Service.CreateAgent], in agents.go, and [Service.CreateEnvironment], in create.go.
package environments

import (
	"log/slog"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/publishing"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
)

// A Service manages agents and their environments. It is safe for concurrent use.
type Service struct {
	DB         *db.DB
	Log        *slog.Logger
	Identity   *identity.Service
	Content    *content.Service
	Gate       *gate.Service
	Breakage   *breakage.Service
	Publishing *publishing.Service
}
