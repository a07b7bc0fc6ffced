// Package insights answers what has happened: sessions with their transcripts, files and results, spend, and the totals of limits. It only reads.
package insights

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Service is safe for concurrent use.
type Service struct {
	DB      *db.DB
	Node    *sessions.Node
	Content *content.Service
	Runner  *runner.Service
}
