// Package editor serves the app's workflow editor: graphs and diagnostics, the names
// that a workflow can use, and the design agent, which edits a draft for a member.
package editor

import (
	"log/slog"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/evaluations"
	"github.com/archmax/archmax/internal/service/runner"
)

// A Service is safe for concurrent use.
type Service struct {
	DB          *db.DB
	Log         *slog.Logger
	Content     *content.Service
	Runner      *runner.Service
	Evaluations *evaluations.Service
}
