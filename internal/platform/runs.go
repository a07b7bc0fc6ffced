package platform

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/archmax/archmax/internal/engine"
	"github.com/archmax/archmax/internal/platform/sessions"
	"github.com/archmax/archmax/internal/platform/spend"
	"github.com/archmax/archmax/internal/session"
)

const (
	// One agent can take half of a node, so that the others always have room.
	maxRunning         = 4096
	maxRunningPerAgent = maxRunning / 2

	beatEvery  = 2 * time.Second
	sweepEvery = 500 * time.Millisecond
	// handOverTime is how long a stopping node waits for its sessions' next steps.
	handOverTime = 20 * time.Second
)

// runs are the sessions that this node works on.
type runs struct {
	mu sync.Mutex
	// life is nil until the node runs sessions.
	life context.Context
	stop <-chan struct{}
	// attended has the sessions with a goroutine, and whether more has come for each.
	attended map[string]bool
	perAgent map[string]int
	// byName is keyed by environment and session name.
	byName  map[[2]string]*run
	running sync.WaitGroup
}

// A run is one firing being carried out.
type run struct {
	p      *Platform
	lease  *sessions.Lease
	number int64
	cancel context.CancelFunc
	// refusedBy is the cap that last had no room for a call.
	refusedBy atomic.Pointer[spend.Cap]
	machines  sessionMachines
}

type runKey struct{}

func runIn(ctx context.Context) *run { return ctx.Value(runKey{}).(*run) }

func leaseIn(ctx context.Context) *sessions.Lease { return runIn(ctx).lease }

// abandonUnless leaves the session to be recovered after a failure of the database, unless ctx caused it.
func (r *run) abandonUnless(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.lease.Abandon(err)
	}
}

func (rs *runs) stopping() bool {
	select {
	case <-rs.stop:
		return true
	default:
		return false
	}
}

func (rs *runs) enter(r *run) (leave func()) {
	key := [2]string{r.lease.EnvironmentID, r.lease.Name}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.byName[key] = r
	return func() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		if rs.byName[key] == r {
			delete(rs.byName, key)
		}
	}
}

func (rs *runs) named(environmentID, name string) *run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.byName[[2]string{environmentID, name}]
}

// relay hands an engine's event to its session's stream.
func (rs *runs) relay(environmentID string, event engine.Event) {
	r := rs.named(environmentID, session.RootID(event.SessionID))
	switch {
	case r == nil:
	case event.Type == engine.EventTextDelta:
		event.Seq = 0
		r.lease.Whisper(event)
	default:
		var state string
		if event.Type == engine.EventStateEnter && event.SubWorkflowDispatchID == "" {
			state = event.State
		}
		r.lease.Emit(state, func(number int64) any {
			event.Seq = number
			return event
		})
		if event.Type == engine.EventParked && event.SubWorkflowDispatchID == "" {
			r.freezeShared()
		}
	}
}

// wake works on a due session now, if this node has room. Otherwise a sweep finds it.
func (p *Platform) wake(sessionID, agentID string) {
	rs := &p.runs
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if _, attended := rs.attended[sessionID]; attended {
		rs.attended[sessionID] = true
		return
	}
	if rs.life == nil || rs.stopping() || len(rs.attended) >= maxRunning || rs.perAgent[agentID] >= maxRunningPerAgent {
		return
	}
	rs.attended[sessionID] = false
	rs.perAgent[agentID]++
	rs.running.Go(func() {
		for again := true; again; again = rs.done(sessionID, agentID) {
			p.attend(rs.life, sessionID)
		}
	})
}

func (rs *runs) done(sessionID, agentID string) (again bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if again, rs.attended[sessionID] = rs.attended[sessionID] && !rs.stopping(), false; again {
		return true
	}
	delete(rs.attended, sessionID)
	if rs.perAgent[agentID]--; rs.perAgent[agentID] == 0 {
		delete(rs.perAgent, agentID)
	}
	return false
}

// StartSessions makes this node run sessions and schedules until ctx ends. The
// function that it returns then waits for the running ones to be handed on.
func (p *Platform) StartSessions(ctx context.Context) (wait func(), err error) {
	if err := cmp.Or(p.node.Beat(ctx), p.openYard(ctx)); err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	p.runs.mu.Lock()
	p.runs.life, p.runs.stop = life, ctx.Done()
	p.runs.mu.Unlock()
	var tickers sync.WaitGroup
	tickers.Go(func() { p.every(ctx, sweepEvery, "the machines' sweep", p.SweepMachines) })
	tickers.Go(func() { p.every(life, beatEvery, "the heartbeat", p.node.Beat) })
	tickers.Go(func() { p.every(life, sweepEvery, "the sweep", p.Sweep) })
	tickers.Go(func() { p.every(ctx, sweepEvery, "the schedules", p.FireSchedules) })
	tickers.Go(func() { p.sendAnnouncements(ctx) })
	return func() {
		<-ctx.Done()
		patience := time.AfterFunc(handOverTime, func() {
			for _, r := range p.runs.all() {
				r.lease.HandOver()
			}
			end()
		})
		p.runs.all() // orders this after any wake that saw the node running
		p.runs.running.Wait()
		patience.Stop()
		end()
		tickers.Wait()
		if err := p.node.Leave(context.WithoutCancel(ctx)); err != nil {
			p.config.Log.Warn("the node could not sign off, so its leases will run out", "error", err)
		}
	}, nil
}

func (rs *runs) all() []*run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return slices.Collect(maps.Values(rs.byName))
}

func (p *Platform) every(ctx context.Context, interval time.Duration, what string, work func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		err := work(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			p.config.Log.Warn(what+" failed, and is tried again", "error", err)
		}
		select {
		case <-ticker.C:
			failing = err != nil
		case <-ctx.Done():
			return
		}
	}
}

// Sweep stops what this node has lost or must cancel, and takes up what is due. Every node does it.
func (p *Platform) Sweep(ctx context.Context) error {
	err := errors.Join(p.node.FreeDeadLeases(ctx), p.sweepHeld(ctx), p.chargeOrphans(ctx))
	p.runs.mu.Lock()
	room, saturated := maxRunning-len(p.runs.attended), []string{}
	for agent, count := range p.runs.perAgent {
		if count >= maxRunningPerAgent {
			saturated = append(saturated, agent)
		}
	}
	p.runs.mu.Unlock()
	due, failed := p.node.Due(ctx, room, saturated)
	for _, job := range due {
		p.wake(job.SessionID, job.AgentID)
	}
	return errors.Join(err, failed)
}

func (p *Platform) sweepHeld(ctx context.Context) error {
	running := p.runs.all()
	jobs, err := p.node.Held(ctx)
	if err != nil {
		return err
	}
	held := map[string]sessions.Job{}
	for _, job := range jobs {
		held[job.SessionID] = job
	}
	for _, r := range running {
		job := held[r.lease.ID]
		if delete(held, r.lease.ID); job.Fence != r.lease.Fence {
			r.lease.Abandon(sessions.ErrLost)
			r.cancel()
		} else if job.CancelBefore > r.number {
			r.cancel()
		}
	}
	for _, job := range held { // dropped after a failure to store, or just between two firings
		p.wake(job.SessionID, job.AgentID)
	}
	return nil
}

func (p *Platform) chargeOrphans(ctx context.Context) error {
	orphans, err := spend.Orphans(p.db.Live(ctx))
	for i := 0; i < len(orphans) && err == nil; i++ {
		err = p.db.Write(ctx, orphans[i].Settle)
	}
	return err
}
