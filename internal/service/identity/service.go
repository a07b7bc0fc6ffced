// Package identity knows who is calling, and what they may do. It has sign-in, API keys,
// organizations with their members, groups and projects, and the audit log.
//
// A request starts here: [Service.Authenticate] gives a [Caller], and [Service.OpenAgent]
// checks the caller's role on one agent and gives an [OpenedAgent]. The other services take those.
package identity

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
)

// A Service is safe for concurrent use.
type Service struct {
	DB *db.DB
	// AfterSetUp runs after each attempt to create the first organization that had the right token.
	AfterSetUp func(context.Context)
}
