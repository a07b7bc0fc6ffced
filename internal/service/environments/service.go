// Package environments creates, changes and deletes agents and their environments, forks included.
package environments

import (
	"log/slog"
	"sync"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/publishing"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
)

// A Service is safe for concurrent use.
type Service struct {
	DB         *db.DB
	Log        *slog.Logger
	Identity   *identity.Service
	Content    *content.Service
	Gate       *gate.Service
	Breakage   *breakage.Service
	Publishing *publishing.Service
	// Background has the work that outlasts its request, which the node waits for when it closes.
	Background *sync.WaitGroup
}
