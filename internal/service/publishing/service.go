// Package publishing makes new versions: by a publish, a promote, a restore or a git push.
// All of them end in [Service.Land], which asks the gate, refuses to break a working
// workflow, stores the version and deploys its triggers, in one transaction.
package publishing

import (
	"log/slog"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
)

// A Service is safe for concurrent use.
type Service struct {
	DB       *db.DB
	Log      *slog.Logger
	Content  *content.Service
	Gate     *gate.Service
	Breakage *breakage.Service
}
