package sessions

import (
	"math"

	"github.com/archmax/archmax/internal/infra/db"
)

// ScoreUnit is what a score of 1 is stored as.
const ScoreUnit = 1e6

// Feedback is what one person thinks of a session.
type Feedback struct {
	Author  string  `json:"author" doc:"A member's e-mail address, or 'tenant' and the tenant's id."`
	Score   float64 `json:"score"`
	Comment string  `json:"comment,omitempty"`
	At      db.Time `json:"at"`
}

// SaveFeedback replaces what its author has said of the session before.
func (r Row) SaveFeedback(tx *db.Tx, f Feedback) error {
	err := tx.Exec("INSERT INTO feedback (session_id, author, score, comment, at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (session_id, author) DO UPDATE SET score = $3, comment = $4, at = $5",
		r.ID, f.Author, int64(math.Round(f.Score*ScoreUnit)), f.Comment, f.At)
	if err != nil {
		return err
	}
	return r.QueueForIndex(tx)
}

// Feedback lists the session's feedback, oldest first.
func (r Row) Feedback(tx *db.Tx) ([]Feedback, error) {
	all, err := db.All[Feedback](tx, "SELECT author, score, comment, at FROM feedback WHERE session_id = $1 ORDER BY at, author", r.ID)
	for i := range all {
		all[i].Score /= ScoreUnit
	}
	return all, err
}
