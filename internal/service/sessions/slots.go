package sessions

import (
	"github.com/archmax/archmax/internal/infra/db"
)

// A Limit is how many sessions may run at once, on all nodes together, among those that give the same name and scope.
type Limit struct {
	Name, Scope string
	Most        int
}

// TakeSlots puts the session in line for each limit in turn, and returns the first one that it has to wait for.
// A session is woken when its turn comes, and keeps its slots through a crash. Limits must come in descending
// order of name, so that no two sessions wait for each other. Call it inside [Lease.Change].
func (r *Row) TakeSlots(tx *db.Tx, limits []Limit) (full *Limit, err error) {
	if !r.InLine {
		if err := r.setInLine(tx, true); err != nil {
			return nil, err
		}
	}
	for _, limit := range limits {
		name := limit.Name + " in " + limit.Scope
		if err := tx.LockName(name); err != nil {
			return nil, err
		}
		err := tx.Exec(`INSERT INTO session_slots (session_id, name, most, held, asked_at) VALUES ($1, $2, $3, 0, $4)
			ON CONFLICT (session_id, name) DO UPDATE SET most = $3`, r.ID, name, limit.Most, tx.Now)
		if err != nil {
			return nil, err
		}
		if err := r.handOutSlots(tx, name); err != nil {
			return nil, err
		}
		if held, err := tx.Has("SELECT 1 FROM session_slots WHERE session_id = $1 AND name = $2 AND held = 1", r.ID, name); err != nil || !held {
			return &limit, err
		}
	}
	return nil, nil
}

// WaitForSlot frees a session that [Row.TakeSlots] has just told to wait, in the same transaction. It stays due, without a job.
func (r *Row) WaitForSlot(tx *db.Tx) error { return r.free(tx, tx.Now) }

// leaveLines gives up the session's slots and its places in line, and wakes those who are next.
func (r *Row) leaveLines(tx *db.Tx) error {
	if !r.InLine {
		return nil
	}
	names, err := db.All[string](tx, "SELECT name FROM session_slots WHERE session_id = $1 ORDER BY name DESC", r.ID)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := tx.LockName(name); err != nil {
			return err
		}
		if err := tx.Exec("DELETE FROM session_slots WHERE session_id = $1 AND name = $2", r.ID, name); err != nil {
			return err
		}
		if err := r.handOutSlots(tx, name); err != nil {
			return err
		}
	}
	return r.setInLine(tx, false)
}

func (r *Row) setInLine(tx *db.Tx, inLine bool) error {
	r.InLine = inLine
	return tx.Exec("UPDATE sessions SET in_line = $2 WHERE id = $1", r.ID, inLine)
}

// handOutSlots gives free slots to the sessions that have waited longest. Each goes by the limit of its own version.
// It changes no other session's row, whose holder may be waiting for the name's lock.
func (r *Row) handOutSlots(tx *db.Tx, name string) error {
	held, err := db.Get[int](tx, "SELECT COUNT(*) FROM session_slots WHERE name = $1 AND held = 1", name)
	for ; err == nil; held++ {
		next, found, err := db.Maybe[struct {
			Wake
			Most int
		}](tx, "SELECT "+wakeColumns+", most FROM session_slots JOIN sessions ON id = session_id WHERE session_slots.name = $1 AND held = 0 ORDER BY asked_at, session_id LIMIT 1", name)
		if err != nil || !found || held >= next.Most {
			return err
		}
		if err := tx.Exec("UPDATE session_slots SET held = 1 WHERE session_id = $1 AND name = $2", next.SessionID, name); err != nil {
			return err
		}
		if next.SessionID != r.ID {
			if err := addWakes(tx, tx.Now, next.Wake); err != nil {
				return err
			}
		}
	}
	return err
}
