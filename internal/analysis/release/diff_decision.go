package release

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// decision compares what two versions of a human state say about the decision.
func (c *comparison) decision(was, is *workflow.State) {
	c.deciders(deciders{was.Approvers, was.Quorum, was.NotBy}, deciders{is.Approvers, is.Quorum, is.NotBy})
	c.fewerWidens("evidence", shownAt(was), shownAt(is), "The decision no longer shows %s.", "The decision also shows %s.")
	if is.Lasting && !was.Lasting {
		c.add(Widened, "approval", "A decision now lasts for the whole session.")
	} else if was.Lasting && !is.Lasting {
		c.add(Narrowed, "approval", "A decision no longer lasts for the whole session.")
	}
	if thawed := missing(c.new.policy.SetBehind(is.Slug), c.old.policy.SetBehind(was.Slug)); thawed != nil {
		c.add(Widened, "approval", "The decision does not freeze %s, which a state behind it now owns.", listed(thawed))
	}
	c.fields(was.Fields, is.Fields)
	if was.Timeout.To != "" { // a new timeout is a new route
		rejects := slices.ContainsFunc(is.Transitions, func(edge workflow.Transition) bool { return edge.To == is.Timeout.To && edge.Type == "reject" })
		c.deadline(was.Timeout.After, is.Timeout.After, rejects)
		_, closed := c.old.policy.TimeoutRoute(was.Slug)
		open, _ := c.new.policy.TimeoutRoute(is.Slug)
		if opened := missing(closed, missing(closed, open)); opened != nil {
			c.add(Widened, "route", "A timeout may now act in %s without an approval.", listed(opened))
		}
	}
}

// shownAt lists the evidence of a decision, and the values that its instructions hold.
func shownAt(state *workflow.State) []string {
	shown := slices.Clone(state.Evidence)
	template, _ := value.ParseTemplate(state.Instructions) // a malformed one is shown as it is
	for _, reference := range template.References() {
		shown = append(shown, "${{"+reference.String()+"}}")
	}
	return shown
}

// deciders says who may decide at a human state, or about a call.
type deciders struct {
	approvers []string
	quorum    int
	notBy     []string
}

func (c *comparison) deciders(was, is deciders) {
	c.approvers(was.approvers, is.approvers)
	if before, after := max(was.quorum, 1), max(is.quorum, 1); before != after {
		c.add(widenedIf(after < before), "approvers", "The quorum goes from %d to %d.", before, after)
	}
	c.fewerWidens("approvers", was.notBy, is.notBy, "notBy no longer keeps %s from deciding.", "notBy now keeps %s from deciding.")
}

func (c *comparison) approvers(was, is []string) {
	added, removed := missing(is, was), missing(was, is)
	switch {
	case len(was) > 0 && len(is) == 0:
		c.add(Widened, "approvers", "Anyone may decide, and not only %s.", listed(was))
		return
	case len(was) == 0 && len(is) > 0:
		c.add(Narrowed, "approvers", "Only %s may decide.", listed(is))
	case added != nil:
		c.add(Widened, "approvers", "%s may now decide.", listed(added))
	}
	if removed != nil {
		c.add(Narrowed, "approvers", "%s may no longer decide.", listed(removed))
	}
}

// deadline compares how long a decision waits, where 0 is without end. A longer wait accepts decisions that
// were too late. A shorter one takes the question from the person sooner, which is narrower only if that rejects.
func (c *comparison) deadline(was, is time.Duration, rejects bool) {
	text := func(wait time.Duration) string {
		if wait == 0 {
			return "none"
		}
		return workflow.FormatDuration(wait)
	}
	switch longer := is == 0 || was != 0 && is > was; {
	case was == is:
	case longer || rejects:
		c.add(widenedIf(longer), "approval", "The timeout goes from %s to %s.", text(was), text(is))
	default:
		c.add(Widened, "approval", "The timeout goes from %s to %s, so the session goes on sooner without a decision.", text(was), text(is))
	}
}

func (c *comparison) fields(was, is workflow.Signature) {
	for _, field := range is {
		old, existed := was.Param(field.Name)
		switch {
		case !existed:
			c.add(Widened, "approval", "The approver may now change %s.", bounds(field))
		case !acceptsNoMore(field, old) || !acceptsNoMore(old, field):
			c.add(widenedIf(!acceptsNoMore(field, old)), "approval", "The approver may set %s; before, %s.", bounds(field), bounds(old))
		case field.Description != old.Description:
			c.add(Changed, "prompt", "The description of the field %s is edited.", field.Name)
		}
	}
	for _, field := range was {
		if _, kept := is.Param(field.Name); !kept {
			c.add(Widened, "approval", "The decision no longer checks and locks %s.", bounds(field))
		}
	}
}

func bounds(field workflow.Param) string {
	field.Description = ""
	return field.String()
}

// acceptsNoMore reports whether every value that a field accepts is accepted by another too.
func acceptsNoMore(field, other workflow.Param) bool {
	if other.Type == "" {
		return true
	}
	own, theirs := field.Rules, other.Rules
	within := (field.Type == other.Type || field.Type == workflow.TypeInteger && other.Type == workflow.TypeNumber) &&
		boundWithin(own.Minimum, theirs.Minimum, 1) && boundWithin(own.Maximum, theirs.Maximum, -1) &&
		countWithin(own.MinLength, theirs.MinLength, 1) && countWithin(own.MaxLength, theirs.MaxLength, -1) &&
		countWithin(own.MinItems, theirs.MinItems, 1) && countWithin(own.MaxItems, theirs.MaxItems, -1) &&
		countWithin(own.MaxSize, theirs.MaxSize, -1) && choicesWithin(own.Enum, theirs.Enum) && choicesWithin(own.Accept, theirs.Accept)
	kept := func(own, other string) bool { return other == "" || own == other }
	return within && kept(own.Format, theirs.Format) && kept(own.Pattern, theirs.Pattern) && kept(own.Content, theirs.Content)
}

// boundWithin reports whether a bound is as strict as another. A stricter one lies in the direction inwards, 1 or -1.
func boundWithin(own, other string, inwards int) bool {
	if other == "" || own == other {
		return true
	}
	a, b := value.Exact(json.Number(own)), value.Exact(json.Number(other))
	return a != nil && b != nil && a.Cmp(b) != -inwards
}

func countWithin(own, other *int, inwards int) bool {
	return other == nil || own != nil && cmp.Compare(*own, *other) != -inwards
}

func choicesWithin(own, other []string) bool {
	return other == nil || own != nil && missing(own, other) == nil
}
