package session

import (
	"maps"
	"slices"
)

// roomForTurn is the spare capacity of a copy's transcript and trail, so that a short turn does not copy them again.
const roomForTurn = 4

// clone returns a copy that shares only JSON with s: values, objects of values and raw JSON. Those can be large, and are
// replaced but never changed.
func (s *Session) clone() *Session {
	c := *s
	c.Park, c.End = s.Park.clone(), clonePointer(s.End)
	c.Usage, c.Origin, c.Starts, c.reports = cloneUsage(s.Usage), s.Origin.clone(), slices.Clone(s.Starts), maps.Clone(s.reports)
	c.numbers = maps.Clone(s.numbers)
	for id, report := range c.reports {
		report.Usage = cloneUsage(report.Usage)
		c.reports[id] = report
	}
	c.Variables, c.Seen, c.Waits, c.Corrections = maps.Clone(s.Variables), maps.Clone(s.Seen), maps.Clone(s.Waits), maps.Clone(s.Corrections)
	c.Messages, c.Trail = cloneWithRoom(s.Messages), cloneWithRoom(s.Trail)
	c.OpenAnswers = slices.Clone(s.OpenAnswers)
	c.Briefings = cloneEach(s.Briefings, func(b *Briefing) {
		if b.Variables = slices.Clone(b.Variables); b.Limits != nil {
			b.Limits = new(slices.Clone(*b.Limits))
		}
	})
	for i := range c.Messages {
		if m := &c.Messages[i]; m.ToolCalls != nil || m.Images != nil {
			m.ToolCalls, m.Images = slices.Clone(m.ToolCalls), slices.Clone(m.Images)
		}
	}
	c.Failures = cloneEach(s.Failures, func(f *Failure) { f.Attempt = clonePointer(f.Attempt) })
	c.Approvals = cloneEach(s.Approvals, func(a *Approval) {
		a.Entered, a.Uses, a.By = slices.Clone(a.Entered), slices.Clone(a.Uses), slices.Clone(a.By)
	})
	c.Asks, c.Senders = slices.Clone(s.Asks), slices.Clone(s.Senders)
	c.Children, c.Interrupted, c.Held, c.Rerun = slices.Clone(s.Children), slices.Clone(s.Interrupted), slices.Clone(s.Held), slices.Clone(s.Rerun)
	c.Checkpoint.Calls = slices.Clone(s.Checkpoint.Calls)
	c.Facts, c.Charges = s.Facts.clone(), s.Charges.clone()
	c.Effects = Effects{
		Running: slices.Clone(s.Effects.Running), Unknown: slices.Clone(s.Effects.Unknown), Closed: slices.Clone(s.Effects.Closed),
		Nested: cloneEach(s.Effects.Nested, func(n *NestedCall) { n.Within = slices.Clone(n.Within) }),
		Untold: slices.Clone(s.Effects.Untold),
		keyed:  cloneEach(s.Effects.keyed, func(k *RepeatableCall) { k.Within = slices.Clone(k.Within) }),
	}
	return &c
}

func (p *Park) clone() *Park {
	if p == nil {
		return nil
	}
	others := cloneEach(p.Others, func(q *Question) { q.Decision, q.Delegation = q.Decision.clone(), clonePointer(q.Delegation) })
	return &Park{Decision: p.Decision.clone(), Wait: clonePointer(p.Wait), Delegation: clonePointer(p.Delegation), Others: others}
}

func (d *Decision) clone() *Decision {
	if d = clonePointer(d); d != nil {
		d.Approvers, d.Transitions = slices.Clone(d.Approvers), slices.Clone(d.Transitions)
		d.Evidence, d.Allows = slices.Clone(d.Evidence), slices.Clone(d.Allows)
		d.NotBy, d.Barred = slices.Clone(d.NotBy), slices.Clone(d.Barred)
		d.Conditions, d.Call = maps.Clone(d.Conditions), clonePointer(d.Call)
		d.Fields = cloneEach(d.Fields, func(f *Field) { f.Rules = f.Rules.clone() })
	}
	return d
}

func (r FieldRules) clone() FieldRules {
	r.Enum, r.Accept = slices.Clone(r.Enum), slices.Clone(r.Accept)
	for _, bound := range []**int{&r.MinLength, &r.MaxLength, &r.MinItems, &r.MaxItems, &r.MaxSize} {
		*bound = clonePointer(*bound)
	}
	return r
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	c := *p
	return &c
}

func cloneWithRoom[T any](list []T) []T {
	if list == nil {
		return nil
	}
	return append(make([]T, 0, len(list)+roomForTurn), list...)
}

// cloneEach copies a list, and lets detach replace what each item still shares.
func cloneEach[T any](list []T, detach func(*T)) []T {
	list = slices.Clone(list)
	for i := range list {
		detach(&list[i])
	}
	return list
}
