package index

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/sessions"
)

// lock makes the writes to an environment's index take turns, on whichever node.
func lock(tx *db.Tx, environmentID string) error { return tx.LockName("index " + environmentID) }

// storeEntries leaves out a session that was deleted, or indexed by another node, since it was read.
const storeEntries = `INSERT INTO session_index (session_id, environment_id, revision, firings, records, trigger_id, code, about, worked_ms, reading)
	SELECT * FROM {values} WHERE EXISTS (SELECT 1 FROM sessions s WHERE s.id = v.session_id AND s.mode IN ('production', 'testing'))
	ON CONFLICT (session_id) DO UPDATE SET revision = excluded.revision, firings = excluded.firings, records = excluded.records, trigger_id = excluded.trigger_id,
	code = excluded.code, about = excluded.about, worked_ms = excluded.worked_ms, reading = excluded.reading WHERE session_index.revision = excluded.revision - 1`

// store saves the entries and takes their sessions off the queue. It reports whether that was all of them.
func store(tx *db.Tx, environmentID string, queue []queued, entries map[string]*entry) (storedAll bool, err error) {
	if err := cmp.Or(tx.PreferIndexes(), lock(tx, environmentID)); err != nil {
		return false, err
	}
	rows := db.NewValues("session_id", "environment_id", "revision", "firings", "records", "trigger_id", "code", "about", "worked_ms", "reading")
	for _, e := range entries {
		rows.Add(e.SessionID, environmentID, e.Revision+1, e.Firings, e.Records, e.TriggerID, e.Code, e.About, e.Reading.V.sums()[countWorked], value.JSON(e.Reading.V))
	}
	stored, err := tx.ChangeOver(rows, "session_id", storeEntries)
	if err != nil {
		return false, err
	}
	words, done, days := db.NewValues("session_id", "environment_id", "words"), db.NewValues("environment_id", "session_id", "id"), dayChanges{}
	for _, id := range stored {
		e := entries[id]
		if days.replace(e.row, e.counted, e.Reading.V.figures()); e.vocabulary.grown {
			words.Add(id, environmentID, e.vocabulary.String())
		}
	}
	for _, q := range queue {
		if entries[q.SessionID] == nil || slices.Contains(stored, q.SessionID) {
			done.Add(environmentID, q.SessionID, q.ID)
		}
	}
	if err := tx.ExecOver(words, "INSERT INTO session_words (session_id, environment_id, words) SELECT * FROM {values} WHERE true ON CONFLICT (session_id) DO UPDATE SET words = excluded.words"); err != nil {
		return false, err
	}
	if err := tx.ExecOver(done, "DELETE FROM index_queue WHERE (environment_id, session_id, id) IN (SELECT * FROM {values})"); err != nil {
		return false, err
	}
	return len(stored) == len(entries), days.store(tx, environmentID)
}

// Forget takes a session that is being deleted out of the search. Its day goes on counting it, as cancelled if it had not ended.
// Call it before the delete.
func Forget(tx *db.Tx, row sessions.Row) error {
	if err := lock(tx, row.EnvironmentID); err != nil {
		return err
	}
	if err := tx.Exec("DELETE FROM session_words WHERE session_id = $1", row.ID); err != nil {
		return err
	}
	stored, _, err := db.Maybe[db.JSON[reading]](tx, "DELETE FROM session_index WHERE session_id = $1 RETURNING reading", row.ID)
	if err != nil || !stored.V.Outcome.Open() {
		return err
	}
	counted, summary := stored.V.figures(), sessions.SettledSummary(row)
	if stored.V.Outcome = sessions.OutcomeOf(summary); stored.V.Outcome.Open() || row.Working() {
		stored.V.Outcome = sessions.OutcomeCancelled
	}
	days := dayChanges{}
	days.replace(row, counted, stored.V.figures())
	return days.store(tx, row.EnvironmentID)
}

// A dayKey names the sessions whose figures share a row.
type dayKey struct {
	Day, Mode, Workflow, Commit string
	Rollout                     int64
}

type dayChange struct {
	firstID, lastID string
	figures         figures
}

type dayChanges map[dayKey]*dayChange

func (d dayChanges) replace(row sessions.Row, before, after figures) {
	key := dayKey{row.CreatedAt.Format(time.DateOnly), row.Mode, row.Workflow, row.Commit.String(), row.Rollout}
	if d[key] == nil {
		d[key] = &dayChange{row.ID, row.ID, figures{}}
	}
	change := d[key]
	change.firstID, change.lastID = min(change.firstID, row.ID), max(change.lastID, row.ID)
	change.figures.add(before, -1)
	change.figures.add(after, 1)
}

func (d dayChanges) store(tx *db.Tx, environmentID string) error {
	const isDay = " WHERE environment_id = $1 AND day = $2 AND mode = $3 AND workflow = $4 AND commit_id = $5 AND rollout = $6"
	for key, change := range d {
		stored, _, err := db.Maybe[struct {
			FirstID, LastID string
			Figures         db.JSON[figures]
		}](tx, "SELECT first_id, last_id, figures FROM session_days"+isDay, environmentID, key.Day, key.Mode, key.Workflow, key.Commit, key.Rollout)
		if err != nil {
			return err
		}
		change.figures.add(stored.Figures.V, 1)
		err = tx.Exec(`INSERT INTO session_days (environment_id, day, mode, workflow, commit_id, rollout, first_id, last_id, figures) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
			ON CONFLICT (environment_id, day, mode, workflow, commit_id, rollout) DO UPDATE SET first_id = $7, last_id = $8, figures = $9`,
			environmentID, key.Day, key.Mode, key.Workflow, key.Commit, key.Rollout,
			min(change.firstID, cmp.Or(stored.FirstID, change.firstID)), max(change.lastID, stored.LastID), value.JSON(change.figures))
		if err != nil {
			return err
		}
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(d)), func(key dayKey) bool { return key.Rollout > 0 }) {
		return jobs.Add(tx, RolloutJob{environmentID})
	}
	return nil
}

// A RolloutJob is added when the figures of an environment's rollout have changed, so that it is judged again.
type RolloutJob struct{ EnvironmentID string }

// Kind implements jobs.Job.
func (RolloutJob) Kind() string { return "rollout" }

// Queue implements jobs.Job.
func (RolloutJob) Queue() jobs.Queue { return jobs.Heavy }
