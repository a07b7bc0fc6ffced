package sessions

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
)

// ErrLost means that the session was deleted, or that another holder has it.
var ErrLost = errors.New("this node no longer holds the session")

// A Lease is the exclusive right to write a root session and its children. After one failed write it refuses all further
// writes, and the next holder recovers the session.
type Lease struct {
	// Row is the session's row at the time of the claim.
	Row
	node *Node

	// writing orders the writes, and guards the fields up to mu.
	writing sync.Mutex
	tail    journalTail
	// starting is the number of a firing that has not written a record yet, or zero.
	starting             int64
	appended, progressed bool
	// wroteFiles is set before the first file is written.
	wroteFiles atomic.Bool

	mu      sync.Mutex
	failure error
	state   string
	emitted int64
	// These wait for the next write, or else for the flusher.
	unsaved        []byte
	unsavedRecords []record
	unsavedFile    *smallFile
	flusher        *time.Timer
}

// Err is nil while the lease can write.
func (l *Lease) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

// Abandon makes all further writes fail. The journal stays as it is, for the next holder.
func (l *Lease) Abandon(why error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil {
		l.failure = why
	}
}

// Check fails if the lease is lost. Otherwise it locks the session's row, so that the lease is held until the
// transaction ends.
func (l *Lease) Check(tx *db.Tx) error {
	held, err := tx.Has("SELECT 1 FROM sessions WHERE id = $1 AND fence = $2"+tx.ForUpdate(), l.ID, l.Fence)
	if err == nil && !held {
		err = ErrLost
	}
	return errors.Join(err, l.Err())
}

// first reports whether nobody held the session before, so that nothing is stored but what this lease wrote.
func (l *Lease) first() bool { return l.Fence == 1 }

// append adds a record to a journal. Unless now is set, the record waits for the next write.
func (l *Lease) append(journal string, number int, data []byte, now bool) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	// The first record after a recovery only says that the session resumes, so it is not progress.
	l.progressed, l.appended = l.appended || l.starting > 0, true
	r := record{journal: journal, number: int64(number), data: data}
	if journal == "" {
		r.starts, l.starting = l.starting, 0
	}
	if err := l.queueRecord(r); err != nil || !now {
		return err
	}
	return l.commit()
}

func (l *Lease) rootLength() int {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.tail.length()
}

// Session returns a copy of the root session. A session in the middle of a turn is reported as running.
func (l *Lease) Session() (*session.Session, error) {
	fold, err := l.fold()
	if err != nil {
		return nil, err
	}
	return fold.Session(true), nil
}

// End ends the root session's turn directly, without running the engine.
func (l *Lease) End(end session.End) error {
	return l.append("", l.rootLength(), session.Encode(l.node.db.Now().Time, []session.Entry{{End: &end}}), true)
}

// Mark stores a person's answer about a call with an unknown effect. The record belongs to no turn, so it does not start
// the current firing.
func (l *Lease) Mark(mark session.Mark) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	data := session.Encode(l.node.db.Now().Time, []session.Entry{{Mark: &mark}})
	if err := l.queueRecord(record{number: int64(l.tail.length()), data: data}); err != nil {
		return err
	}
	return l.commit()
}

// Begin says which firing runs next. The firing is marked as started in the same transaction as its first record, so it
// runs only once.
func (l *Lease) Begin(f Firing) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.starting = 0; !f.Started() {
		l.starting = f.Number
	}
}

// A Settlement is how a firing ended.
type Settlement struct {
	// Refusal is a problem as JSON, or empty.
	Refusal  []byte
	WasTimer bool
	// Repeatable means that a resume can start the refused firing again.
	Repeatable bool
}

// Settle records that the oldest open firing is done, and the session's status after it. Call it inside [Lease.Change].
func (l *Lease) Settle(tx *db.Tx, r *Row, s *session.Session, how Settlement) error {
	r.Settled++
	// A timer that was refused must not fire again and again.
	if r.TimerAt = db.At(s.Summary().ResumeAt.Time); len(how.Refusal) > 0 && how.WasTimer {
		r.TimerAt = db.Time{}
	}
	err := settleFiring.Exec(tx, r.ID, r.Settled, l.tail.length(), how.Refusal)
	return errors.Join(err, r.describe(tx, s, how.Repeatable), r.noteUsage(tx, s), r.leaveLines(tx), r.QueueForIndex(tx))
}

var (
	settleFiring = db.NewStatement("UPDATE firings SET last_record = v.record, refusal = v.problem FROM {values} WHERE session_id = v.id AND number = v.firing",
		"id", "firing", "record", "problem")
	describeSession = db.NewStatement(`UPDATE sessions SET settled = v.settled, status = v.status, state = v.state, summary = v.summary, deferred = v.deferred,
		unknown_effects = v.unknown_effects, recoveries = 0, outage = '', outage_reason = '', postponed_at = NULL FROM {values} WHERE id = v.session_id`,
		"session_id", "settled", "status", "state", "summary", "deferred", "unknown_effects")
	freeSession = db.NewStatement(`UPDATE sessions SET node_id = '', fence = fence + 1, recoveries = 0, due_at = NULLIF(v.due, 0), timer_at = NULLIF(v.timer, 0)
		FROM {values} WHERE id = v.session_id`, "session_id", "due", "timer")
)

func (r *Row) describe(tx *db.Tx, s *session.Session, repeatable bool) error {
	summary := s.Summary()
	summary.Variables, summary.Resumable = nil, summary.Resumable || repeatable
	summary.UnknownEffects = withoutArgs(summary.UnknownEffects)
	if title, set := s.Variables["title"]; set {
		summary.Variables = map[string]session.Variable{"title": title}
	}
	if r.Deferred, r.Recoveries = false, 0; !r.Busy() {
		r.Status, r.Deferred = s.Status, s.Park != nil && s.Park.Wait != nil && s.Park.Wait.Deferred
	}
	r.Summary, r.Outage, r.OutageReason, r.PostponedAt = value.JSON(summary), "", "", db.Time{}
	return describeSession.Exec(tx, r.ID, r.Settled, string(r.Status), s.Position, r.Summary, r.Deferred, len(summary.UnknownEffects))
}

// Flag updates the summary's list of calls with an unknown effect, without settling a firing. Call it inside
// [Lease.Change].
func (r *Row) Flag(tx *db.Tx, unknown []session.ActingCall) error {
	var summary session.Summary
	if err := value.Unmarshal(r.Summary, &summary); err != nil || len(summary.UnknownEffects)+len(unknown) == 0 {
		return err
	}
	summary.UnknownEffects = withoutArgs(unknown)
	r.Summary = value.JSON(summary)
	return tx.Exec("UPDATE sessions SET summary = $2, unknown_effects = $3 WHERE id = $1", r.ID, r.Summary, len(unknown))
}

// withoutArgs drops the calls' arguments, to keep the row small.
func withoutArgs(effects []session.ActingCall) []session.ActingCall {
	effects = slices.Clone(effects)
	for i := range effects {
		effects[i].Args = map[string]any{}
	}
	return effects
}

// Release frees the session. It becomes due again when its timer fires, if it has one. Call it inside [Lease.Change].
func (r *Row) Release(tx *db.Tx) error { return r.releaseUntil(tx, r.TimerAt) }

// Yield frees a session that has more to do, and leaves it due. Call it inside [Lease.Change].
func (r *Row) Yield(tx *db.Tx) error { return r.releaseUntil(tx, tx.Now) }

func (r *Row) releaseUntil(tx *db.Tx, due db.Time) error {
	if err := r.free(tx, due); err != nil {
		return err
	}
	return r.wakeAt(tx, due)
}

func (r *Row) free(tx *db.Tx, due db.Time) error {
	return freeSession.Exec(tx, r.ID, due, r.TimerAt)
}

// HandOver frees a session in the middle of a turn, so that another node can continue it at once.
func (l *Lease) HandOver() {
	// After a failure the session is freed when the node leaves.
	_, _ = l.Change(func(tx *db.Tx, current *Row) (bool, error) { return true, current.Yield(tx) })
}
