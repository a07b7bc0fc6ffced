package sessions

import (
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
)

// A Limit is how many sessions may run at once, on all nodes together, among those that give the same name and scope.
type Limit struct {
	Name, Scope string
	Most        int
}

func (l Limit) line() string { return l.Name + " in " + l.Scope }

// TakeSlots puts the session in line for each limit in turn, and returns the first one that it has to wait for. Its
// place in a line goes by asked. It is woken when its turn comes, and keeps its slots through a crash. It leaves the
// lines of all other limits. Call it inside [Lease.Change].
//
// Limits are taken in descending order of name, and a session that waits holds none that comes later. So no two sessions wait for each other.
func (r *Row) TakeSlots(tx *db.Tx, limits []Limit, asked db.Time) (full *Limit, err error) {
	var joined []string
	if r.InLine {
		if joined, err = db.All[string](tx, "SELECT name FROM session_slots WHERE session_id = $1", r.ID); err != nil {
			return nil, err
		}
	}
	wanted := map[string]*Limit{}
	for _, name := range joined {
		wanted[name] = nil
	}
	for _, limit := range limits {
		wanted[limit.line()] = &limit
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(wanted))) {
		if limit := wanted[name]; limit != nil && full == nil {
			var held bool
			if held, err = r.joinLine(tx, name, limit.Most, asked); !held {
				full = limit
			}
		} else if slices.Contains(joined, name) {
			err = r.leaveLine(tx, name)
		}
		if err != nil {
			return nil, err
		}
	}
	if inLine := len(limits) > 0; inLine != r.InLine {
		r.InLine = inLine
		err = tx.Exec("UPDATE sessions SET in_line = $2 WHERE id = $1", r.ID, inLine)
	}
	return full, err
}

// TakeFreeSlot adds a slot to those that the session holds, if one is free and no other session waits for it. Call it inside [Lease.Change].
func (r *Row) TakeFreeSlot(tx *db.Tx, limit Limit) (held bool, err error) {
	if held, err = r.joinLine(tx, limit.line(), limit.Most, tx.Now); err != nil {
		return false, err
	}
	if !held {
		return false, r.leaveLine(tx, limit.line())
	}
	r.InLine = true
	return true, tx.Exec("UPDATE sessions SET in_line = $2 WHERE id = $1", r.ID, true)
}

// joinLine reports whether the session holds a slot. One that it was given under a higher limit does not count.
func (r *Row) joinLine(tx *db.Tx, name string, most int, asked db.Time) (held bool, err error) {
	if err := tx.LockName(name); err != nil {
		return false, err
	}
	err = tx.Exec(`INSERT INTO session_slots AS s (session_id, name, most, held, asked_at) VALUES ($1, $2, $3, 0, $4)
		ON CONFLICT (session_id, name) DO UPDATE SET most = $3, held = CASE WHEN s.most > $3 THEN 0 ELSE s.held END`, r.ID, name, most, asked)
	if err != nil {
		return false, err
	}
	if err := r.handOutSlots(tx, name, most); err != nil {
		return false, err
	}
	return tx.Has("SELECT 1 FROM session_slots WHERE session_id = $1 AND name = $2 AND held = 1", r.ID, name)
}

// WaitForSlot frees a session that [Row.TakeSlots] has just told to wait, in the same transaction. It stays due, without a job.
func (r *Row) WaitForSlot(tx *db.Tx) error { return r.free(tx, tx.Now) }

// leaveLines gives up the session's slots and its places in line, and wakes those who are next.
func (r *Row) leaveLines(tx *db.Tx) error {
	_, err := r.TakeSlots(tx, nil, tx.Now)
	return err
}

func (r *Row) leaveLine(tx *db.Tx, name string) error {
	if err := tx.LockName(name); err != nil {
		return err
	}
	most, err := db.Get[int](tx, "DELETE FROM session_slots WHERE session_id = $1 AND name = $2 RETURNING most", r.ID, name)
	if err != nil {
		return err
	}
	return r.handOutSlots(tx, name, most)
}

// handOutSlots gives free slots to the sessions that have waited longest. most may be out of date, so each of them asks
// again when it is woken. It changes no other session's row, whose holder may be waiting for the name's lock.
func (r *Row) handOutSlots(tx *db.Tx, name string, most int) error {
	held, err := db.Get[int](tx, "SELECT COUNT(*) FROM session_slots WHERE name = $1 AND held = 1", name)
	if err != nil || held >= most {
		return err
	}
	next, err := db.All[Wake](tx, "SELECT "+wakeColumns+` FROM session_slots JOIN sessions ON id = session_id
		WHERE session_slots.name = $1 AND held = 0 ORDER BY asked_at, session_id LIMIT $2`, name, most-held)
	for i := 0; i < len(next) && err == nil; i++ {
		err = tx.Exec("UPDATE session_slots SET held = 1, most = $3 WHERE session_id = $1 AND name = $2", next[i].SessionID, name, most)
	}
	if err != nil {
		return err
	}
	return addWakes(tx, tx.Now, slices.DeleteFunc(next, func(w Wake) bool { return w.SessionID == r.ID })...)
}
