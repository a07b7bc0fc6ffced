// Package tenants lets a team's own end users talk to an agent. It makes their tokens,
// and narrows each answer to what a tenant may read.
package tenants

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/runner"
)

// A Service is safe for concurrent use.
type Service struct {
	DB       *db.DB
	Identity *identity.Service
	Content  *content.Service
	Runner   *runner.Service
}
