package engine

import (
	"context"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
)

// A callUnderWay is what must be known of a running call to keep facts current. The root's counting guards it.
type callUnderWay struct {
	since time.Time
	// watches means that the call may set a fact when it ends. overlaps then
	// lists the calls that have run at the same time, in any session under the root.
	watches  bool
	overlaps []*call
	// dropped has the values that the call has outdated, by session.
	dropped map[*run][]session.KeptFact
}

// outdatedBy names what a call outdates of a fact.
func (f *declaredFact) outdatedBy(tool string, args map[string]any) (ref session.FactRef, outdates bool) {
	if !policy.Outdates(f.Fact, tool) {
		return ref, false
	}
	return session.FactRef{Name: f.Name, Key: policy.OutdatedKey(f.Fact, args)}, true
}

func (u *callUnderWay) overlapsChangeOf(fact *declaredFact, entry session.FactRef) bool {
	return slices.ContainsFunc(u.overlaps, func(other *call) bool {
		ref, outdates := fact.outdatedBy(other.name, other.args)
		return outdates && ref.Covers(entry)
	})
}

// start notes that an allowed call is under way. It adds to entries, by how many callers
// up the session is, the facts that the call outdates. The caller holds the root's counting.
func (r *run) start(c *call, now time.Time, entries map[int][]session.Entry) {
	u := &callUnderWay{since: now.UTC().Truncate(time.Millisecond), dropped: map[*run][]session.KeptFact{}}
	for up, owner := 0, r; owner != nil; up, owner = up+1, owner.parent {
		for _, fact := range owner.Workflow.Facts {
			if ref, outdates := owner.facts[fact.Name].outdatedBy(c.name, c.args); outdates {
				if values := owner.factsUnder(ref); values != nil {
					entries[up], u.dropped[owner] = append(entries[up], session.Entry{DropFact: &ref}), append(u.dropped[owner], values...)
				}
			}
		}
	}
	root := r.root()
	if u.watches = len(u.dropped) > 0 || r.factsFrom(c.tool) != nil; u.watches {
		u.overlaps = slices.Clone(root.underWay)
	}
	for _, other := range root.underWay {
		if other.underWay.watches {
			other.underWay.overlaps = append(other.underWay.overlaps, c)
		}
	}
	c.underWay, root.underWay = u, append(root.underWay, c)
}

// settleFacts stores what a call that has ended means for facts.
func (r *run) settleFacts(ctx context.Context, c *call, res result) {
	if c.underWay == nil {
		return
	}
	lookups, root := r.lookups(c, res), r.root()
	root.counting.Lock()
	defer root.counting.Unlock()
	if lookups != nil {
		r.keep(ctx, c, lookups)
	}
	if res.neverMade() && !c.tool.runsChild() {
		c.underWay.restore(ctx)
	}
	*c.underWay = callUnderWay{}
	// A call that was given up on may still take effect, so for the rest of the invocation it overlaps every lookup.
	if res.unknown == "" {
		root.underWay = slices.DeleteFunc(root.underWay, func(other *call) bool { return other == c })
	}
}

// restore brings back the facts that a call has outdated, if it was never made. It can then pass when it is tried again.
func (u *callUnderWay) restore(ctx context.Context) {
	for owner, values := range u.dropped {
		var restored change
		for _, kept := range values {
			if !u.overlapsChangeOf(owner.facts[kept.Name], kept.Ref()) {
				kept.After = owner.startedSoFar()
				restored.store(session.Entry{Fact: &kept})
			}
		}
		_ = owner.commit(ctx, restored) // the next commit meets a failure
	}
}

// startedSoFar is the After of a fact that this session keeps now.
func (r *run) startedSoFar() int {
	if r.parent == nil {
		return 0
	}
	root := r.root()
	root.mu.Lock()
	defer root.mu.Unlock()
	return root.session.Facts.Started
}

// catchUp drops the facts of this sub-workflow, and of those above it, that the calls of
// other sessions have outdated. The caller holds the root's counting.
func (r *run) catchUp(ctx context.Context) error {
	for child := r; child.parent != nil; child = child.parent {
		started := child.startedSoFar()
		if child.caughtUp == started {
			continue
		}
		var dropped change
		for _, fact := range child.Workflow.Facts {
			if len(fact.OutdatedBy) == 0 {
				continue
			}
			for _, kept := range child.factsUnder(session.FactRef{Name: fact.Name}) {
				if child.missedChangeOf(kept) {
					dropped.store(session.Entry{DropFact: new(kept.Ref())})
				}
			}
		}
		if err := child.persist(ctx, dropped, false); err != nil {
			return err
		}
		child.caughtUp = started
	}
	return nil
}

func (r *run) missedChangeOf(kept session.KeptFact) bool {
	root := r.root()
	root.mu.Lock()
	calls, complete := root.session.Facts.StartedSince(max(kept.After, r.caughtUp))
	root.mu.Unlock()
	return !complete || slices.ContainsFunc(calls, func(call session.ActingCall) bool {
		ref, outdates := r.facts[kept.Name].outdatedBy(call.Tool, call.Args)
		return outdates && ref.Covers(kept.Ref())
	})
}
