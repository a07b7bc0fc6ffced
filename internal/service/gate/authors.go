package gate

import (
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
)

// NoteAuthors records who wrote the changes in a commit.
func NoteAuthors(tx *db.Tx, agentID string, commit git.Hash, emails []string) error {
	for _, email := range emails {
		if err := tx.Exec("INSERT INTO commit_authors (agent_id, commit_id, email) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", agentID, commit, email); err != nil {
			return err
		}
	}
	return nil
}

// AuthorsOf returns the e-mail addresses of a commit's authors. There are none for a commit that was never a version, or
// for the first commit of a fork.
func AuthorsOf(tx *db.Tx, agentID string, commit git.Hash) ([]string, error) {
	return db.All[string](tx, "SELECT email FROM commit_authors WHERE agent_id = $1 AND commit_id = $2", agentID, commit)
}
