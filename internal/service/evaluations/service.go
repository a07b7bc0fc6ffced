// Package evaluations runs a workflow's cases, or rehearses production sessions on a candidate.
// An evaluation is a session with one firing, so the runner gives it a lease and a spend cap.
package evaluations

import (
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/runner"
)

// A Service is safe for concurrent use.
type Service struct {
	DB      *db.DB
	Now     func() time.Time
	Content *content.Service
	Runner  *runner.Service
	Intake  *intake.Service
}
