// Package publishing makes new versions of an environment: by a publish, a restore, a promote or a git push.
//
// Start reading at [Service.Publish], in publish.go. Each of the four ends in [Service.Land], in land.go. In one
// transaction, Land asks the gate, refuses to break a working workflow, stores the version and updates its triggers.
// Once that transaction is committed, the workflows that changed are validated, and the [Release] reports the findings.
package publishing

import (
	"log/slog"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/notifications"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
)

// A Service publishes versions, and serves an agent's git repository. It is safe for concurrent use.
type Service struct {
	DB            *db.DB
	Log           *slog.Logger
	Content       *content.Service
	Gate          *gate.Service
	Notifications *notifications.Service
	Breakage      *breakage.Service
}
