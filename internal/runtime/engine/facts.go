package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// maxFactBytes bounds all of a session's facts together, as JSON.
const maxFactBytes = 16 << 20

// A declaredFact is a fact of the workflow.
type declaredFact struct {
	*workflow.Fact
	// definition changes when a value that was kept earlier would mean something else, or could be stale.
	definition string
}

func declareFacts(w *workflow.Workflow) (facts map[string]*declaredFact) {
	facts = make(map[string]*declaredFact, len(w.Facts))
	for _, fact := range w.Facts {
		meaning := value.JSON([]any{fact.Value, fact.Key, slices.Sorted(slices.Values(fact.OutdatedBy)), fact.MaxAge})
		facts[fact.Name] = &declaredFact{fact, fmt.Sprintf("%.8x", sha256.Sum256(meaning))}
	}
	return facts
}

// counts reports whether conditions may rely on a value. The workflow may have been edited since it was kept.
func (f *declaredFact) counts(kept session.KeptFact, now time.Time) bool {
	return kept.Definition == f.definition && slices.Contains(f.From, kept.Tool) && (kept.ExpiresAt.IsZero() || now.Before(kept.ExpiresAt.Time))
}

func (r *run) factsUnder(ref session.FactRef) []session.KeptFact {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.session.Facts.Under(ref)
}

// currentFacts lists the values that conditions may rely on now.
func (r *run) currentFacts() (facts []session.Fact) {
	for _, fact := range r.Workflow.Facts {
		for _, kept := range r.factsUnder(session.FactRef{Name: fact.Name}) {
			if r.facts[fact.Name].counts(kept, r.ruleTime()) {
				facts = append(facts, kept.Fact)
			}
		}
	}
	return facts
}

// factsFrom lists the facts that a tool sets. Only a host's tool sets any, because the
// model could write the result of a file tool, a script or a sub-workflow itself.
func (r *run) factsFrom(t *tool) (facts []*declaredFact) {
	for _, fact := range r.Workflow.Facts {
		if t.host && slices.Contains(fact.From, t.Name) {
			facts = append(facts, r.facts[fact.Name])
		}
	}
	return facts
}

// factResult is what a fact's expressions see as `result`.
func factResult(res result) (any, error) {
	data := []byte(res.text)
	if res.structured != nil {
		data = res.structured
	}
	if !json.Valid(data) {
		return res.text, nil
	}
	if err := value.CountText(data).Check(); err != nil {
		return nil, fmt.Errorf("the result %w", err)
	}
	var parsed any
	return parsed, value.Unmarshal(data, &parsed)
}

// A lookup is what a successful call says about one fact.
type lookup struct {
	fact *declaredFact
	kept session.KeptFact
	// err says why there is no value. If keyErr is set too, it is not even known which entry was read.
	err, keyErr error
}

// lookups reads a call's result. It changes nothing.
func (r *run) lookups(c *call, res result) (found []lookup) {
	facts := r.factsFrom(c.tool)
	if len(facts) == 0 || !res.ok() {
		return nil
	}
	parsed, unreadable := factResult(res)
	for _, fact := range facts {
		l := lookup{fact: fact, err: unreadable, kept: session.KeptFact{Definition: fact.definition}}
		l.kept.Fact = session.Fact{Name: fact.Name, Tool: c.name, ReadAt: session.Instant{Time: c.underWay.since}}
		if fact.MaxAge > 0 {
			l.kept.ExpiresAt.Time = c.underWay.since.Add(fact.MaxAge)
		}
		if l.kept.Key, l.keyErr = policy.FactKey(fact.Fact, c.args, parsed); l.err == nil {
			l.err = l.keyErr
		}
		if l.err == nil {
			l.kept.Value, l.err = policy.FactValue(fact.Fact, c.args, parsed)
		}
		if l.err == nil && nestedDeeperThan(l.kept.Value, maxNesting) {
			l.err = fmt.Errorf("its value is nested deeper than %d levels", maxNesting)
		}
		found = append(found, l)
	}
	return found
}

// keep stores what a call has looked up, in one record. The caller holds the root's counting.
func (r *run) keep(ctx context.Context, c *call, lookups []lookup) {
	var kept change
	r.mu.Lock()
	room := maxFactBytes - r.session.Facts.Bytes
	r.mu.Unlock()
	for _, l := range lookups {
		ref := l.kept.Ref()
		var old []session.KeptFact
		if l.keyErr == nil {
			old = r.factsUnder(ref)
		}
		if l.fact.Once && slices.ContainsFunc(old, func(first session.KeptFact) bool { return l.fact.counts(first, r.ruleTime()) }) {
			continue
		}
		for _, replaced := range old {
			room += replaced.Bytes()
		}
		if l.err == nil && c.underWay.overlapsChangeOf(l.fact, ref) {
			l.err = errors.New("a call that outdates it was under way at the same time")
		} else if l.err == nil && l.kept.Bytes() > room {
			l.err = errors.New("the session's facts would pass the limit of 16 MiB; keep less of each result with `value`")
		}
		if l.err == nil {
			l.kept.After, room = r.startedSoFar(), room-l.kept.Bytes()
			kept.store(session.Entry{Fact: &l.kept})
			continue
		}
		if old != nil { // the tool no longer gives that value
			kept.store(session.Entry{DropFact: &ref})
		}
		kept.emit(warning("facts", fmt.Sprintf("A call of %s did not set the fact '%s': %v.", c.name, ref.Name, l.err)))
	}
	_ = r.commit(ctx, kept) // the commit of the call's result meets a failure
}
