package sessions

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/runtime/session"
)

const (
	// LongestPostponement is how long a firing waits for services, counted from its first failure.
	LongestPostponement = 24 * time.Hour

	// A service is probed often while any session has waited for less than earlyWaiting, and then less so.
	earlyWaiting    = time.Hour
	earlyProbeEvery = 20 * time.Second
	lateProbeEvery  = 2 * time.Minute
)

// An Outage is a service that the sessions of one environment wait for. Environments
// do not share one, since each may have its own key and its own rate limit.
type Outage struct{ EnvironmentID, Service string }

// OutageOf returns the Outage for a service in the session's environment.
func (r Row) OutageOf(service string) Outage {
	return Outage{r.EnvironmentID, fmt.Sprintf("%.300s", storable(service))}
}

// storable removes the bytes that PostgreSQL cannot store as text.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}

// Postponed reports whether the next firing waits for a service.
func (r Row) Postponed() bool { return r.Outage != "" }

// Asleep reports whether the session is postponed, and is not being tried just now.
func (r Row) Asleep(now db.Time) bool { return r.Postponed() && r.DueAt.After(now.Time) }

// DecisionQueued reports whether a decision is among the firings that are not settled.
func (r Row) DecisionQueued(tx *db.Tx) (bool, error) {
	return tx.Has("SELECT 1 FROM firings WHERE session_id = $1 AND number > $2 AND kind = $3", r.ID, r.Settled, Decide)
}

// A Postponement says why a firing cannot go on yet.
type Postponement struct {
	Service, Reason string
	// RetryAfter is zero unless the service has said when to come back.
	RetryAfter time.Duration
	// Decidable means that the session awaits a decision, which people can make meanwhile.
	Decidable bool
}

// Postpone frees the session until the service is back, the session is chosen to probe it, or the longest wait has
// passed. Call it inside [Lease.Change].
func (r *Row) Postpone(tx *db.Tx, p Postponement) error {
	if r.PostponedAt.IsZero() {
		r.PostponedAt = tx.Now
	}
	if r.Status = session.Running; p.Decidable {
		r.Status = session.AwaitingDecision
	}
	outage := r.OutageOf(p.Service)
	if err := outage.join(tx, r.PostponedAt, p.RetryAfter, r.Outage == outage.Service); err != nil {
		return err
	}
	if err := tx.Exec("UPDATE firings SET attempts = attempts + 1 WHERE session_id = $1 AND number = $2", r.ID, r.Settled+1); err != nil {
		return err
	}
	err := tx.Exec("UPDATE sessions SET outage = $2, outage_reason = $3, postponed_at = $4, status = $5 WHERE id = $1",
		r.ID, outage.Service, storable(p.Reason), r.PostponedAt, string(r.Status))
	if err != nil {
		return err
	}
	if err := r.leaveLines(tx); err != nil {
		return err
	}
	lastTry := r.PostponedAt.Plus(LongestPostponement)
	if !lastTry.After(tx.Now.Time) { // a firing that is never given up
		lastTry = tx.Now.Plus(LongestPostponement)
	}
	return r.releaseUntil(tx, lastTry)
}

// TryNow makes a postponed session due.
func (r *Row) TryNow(tx *db.Tx) error {
	r.DueAt = tx.Now
	return wakeAll(tx, "UPDATE sessions SET due_at = $2 WHERE id = $1 RETURNING "+wakeColumns, r.ID, tx.Now)
}

// probeWait returns the time until the next probe. It grows with the outage's age, from one second up to limit.
func probeWait(age, retryAfter, limit time.Duration) time.Duration {
	return min(max(time.Second, age/4, retryAfter), limit)
}

func probeLimit(waited time.Duration) time.Duration {
	if waited < earlyWaiting {
		return earlyProbeEvery
	}
	return lateProbeEvery
}

// join records the outage if it is new. For a known outage, a newly waiting session can only make the next probe
// earlier. A failed probe can only make it later, and only if the service asked for that.
func (o Outage) join(tx *db.Tx, since db.Time, retryAfter time.Duration, wasProbe bool) error {
	waited := tx.Now.Sub(since.Time)
	limit := probeLimit(waited)
	moves, to := "o.probe_at > $5", tx.Now.Plus(limit)
	if wasProbe {
		moves, to = "o.probe_at < $5", tx.Now.Plus(min(retryAfter, earlyProbeEvery))
	}
	at, moved, err := db.Maybe[db.Time](tx, `INSERT INTO outages AS o (environment_id, service, began_at, probe_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (environment_id, service) DO UPDATE SET probe_at = $5 WHERE `+moves+" RETURNING probe_at",
		o.EnvironmentID, o.Service, since, tx.Now.Plus(probeWait(waited, retryAfter, limit)), to)
	if err != nil || !moved {
		return err
	}
	return jobs.AddAt(tx, at, Probe{o, at})
}

const (
	theOutage = " WHERE environment_id = $1 AND service = $2"
	// itsSessions repeats the condition of the partial index, so that it is used.
	itsSessions = " WHERE environment_id = $1 AND outage = $2 AND outage <> ''"
)

// Known reports whether sessions wait for the service.
func (o Outage) Known(tx *db.Tx) (bool, error) {
	return tx.Has("SELECT 1 FROM outages"+theOutage, o.EnvironmentID, o.Service)
}

// EndOutage wakes all sessions that wait for the same service, and reports whether this call ended the outage. Call it
// inside [Lease.Change].
func (r *Row) EndOutage(tx *db.Tx) (first bool, err error) {
	if first, err = tx.Affect("DELETE FROM outages"+theOutage, r.EnvironmentID, r.Outage); err != nil {
		return false, err
	}
	// Sessions that another node is running will notice by themselves.
	err = wakeAll(tx, "UPDATE sessions SET outage = '', outage_reason = '', due_at = $3"+itsSessions+" AND (node_id = '' OR id = $4) RETURNING "+wakeColumns, r.EnvironmentID, r.Outage, tx.Now, r.ID)
	r.Outage, r.OutageReason = "", ""
	return first, err
}

// A Probe is the job that has one of the waiting sessions try a service for all. One is added whenever the time of the next probe is set.
type Probe struct {
	Outage
	ProbeAt db.Time
}

// Kind implements jobs.Job.
func (Probe) Kind() string { return "probe" }

// Queue implements jobs.Job.
func (Probe) Queue() jobs.Queue { return jobs.Brief }

// StartProbe does a Probe job.
func (n *Node) StartProbe(ctx context.Context, p Probe) error {
	return n.db.Write(ctx, p.start)
}

func restoreProbes(tx *db.Tx) error {
	probes, err := db.All[Probe](tx, "SELECT environment_id, service, probe_at FROM outages")
	for i := 0; i < len(probes) && err == nil; i++ {
		err = jobs.AddAt(tx, probes[i].ProbeAt, probes[i])
	}
	return err
}

func (p Probe) start(tx *db.Tx) error {
	o := p.Outage
	// This goes by the job's own time, since the clock may have been set back since it was fetched.
	began, due, err := db.Maybe[db.Time](tx, "SELECT began_at FROM outages"+theOutage+" AND probe_at <= $3"+tx.ForUpdate(), o.EnvironmentID, o.Service, p.ProbeAt)
	if err != nil || !due { // the outage is over, or a later job has the next probe
		return err
	}
	latest, err := db.Get[db.Time](tx, "SELECT MAX(postponed_at) FROM sessions"+itsSessions, o.EnvironmentID, o.Service)
	if err != nil {
		return err
	}
	if latest.IsZero() { // nobody waits any more
		return tx.Exec("DELETE FROM outages"+theOutage, o.EnvironmentID, o.Service)
	}
	// The sessions take turns, so that one whose own request always fails cannot hold up the rest.
	err = wakeAll(tx, `UPDATE sessions SET due_at = $3 WHERE node_id = '' AND id = (SELECT s.id FROM sessions s JOIN firings f ON f.session_id = s.id AND f.number = s.settled + 1`+
		itsSessions+" AND due_at > $3 ORDER BY f.attempts, s.postponed_at DESC LIMIT 1) RETURNING "+wakeColumns, o.EnvironmentID, o.Service, tx.Now)
	if err != nil {
		return err
	}
	next := tx.Now.Plus(probeWait(tx.Now.Sub(began.Time), 0, probeLimit(tx.Now.Sub(latest.Time))))
	if err := tx.Exec("UPDATE outages SET probe_at = $3"+theOutage, o.EnvironmentID, o.Service, next); err != nil {
		return err
	}
	return jobs.AddAt(tx, next, Probe{o, next})
}
