package policy

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Past tells what has happened in one session. It must be safe for concurrent use.
type Past interface {
	// Approvals returns the latest decision at each human state.
	Approvals() []Approval
	// Position returns the current state. A call can belong to an earlier state, if
	// a call before it in the same response has moved on.
	Position() string
	// InDoubt reports whether a call of the tool may have taken effect without the
	// agent learning of it. Parent and child sessions count too.
	InDoubt(tool string) bool
}

// An Approval is a person's choice at a human state, with what has happened since.
type Approval struct {
	// To is the chosen transition's target, or ByTimeout.
	State, To string
	// Values are the variables as the person was shown them.
	Values map[string]any
	// Entered lists the states that the session has been in since.
	Entered []string
	// Reset means that the session has since started over.
	Reset bool
	// Spent lists the tools that it allowed before the latest message.
	Spent []string
	// Void means that a firing has changed a frozen value, and Withdrawn that it has ended early unless it lasts for the session.
	Void, Withdrawn bool
}

// InSession returns a copy of p for one session, which checks acting calls against that session's approvals.
func (p *Policy) InSession(past Past) *Policy {
	own := *p
	own.past = past
	return &own
}

// standing returns the approvals that lead to a state. It leaves out those after
// which the session has gone back for a new decision.
func (p *Policy) standing(state string) []Approval {
	if p.past == nil {
		return nil
	}
	return slices.DeleteFunc(p.past.Approvals(), func(a Approval) bool {
		c := p.choice(a.State, a.To)
		return a.Reset || !c.within[state] || !all(a.Entered, c.holds)
	})
}

// leftBehind reports whether the call belongs to a state behind a decision, which an earlier call
// of the same response has left. Such a call still needs the approval.
func (d *decision) leftBehind() bool {
	p := d.policy
	return d.Caller != Hook && p.past != nil && d.State != p.past.Position() && slices.ContainsFunc(p.past.Approvals(), func(a Approval) bool {
		return slices.Contains(a.Entered, d.State) && p.choice(a.State, a.To).within[d.State]
	})
}

// Acts reports whether a call can change something outside the scratchpad. A script or a
// sub-workflow does not act itself: each call that it makes is judged instead.
func (p *Policy) Acts(call Call) bool { return p.located(call).acts() }

// Outlasts reports whether a call acts on more than the session's own folder.
func (p *Policy) Outlasts(call Call) bool {
	d := p.located(call)
	return d.acts() && (!isFileTool(d.Tool.Name) || slices.ContainsFunc(d.paths, func(path namedPath) bool {
		_, mounted := p.mounts.at(path.canonical)
		return mounted && Changes(path.Access)
	}))
}

// located starts a decision with the call's paths already made canonical.
func (p *Policy) located(call Call) *decision {
	d := p.begin(call)
	if d.pathArguments() == nil {
		d.escape()
	}
	return d
}

func (d *decision) acts() bool {
	if isFileTool(d.Tool.Name) {
		return slices.ContainsFunc(d.paths, func(p namedPath) bool { return Changes(p.Access) && !Within(p.canonical, Scratchpad) })
	}
	return !d.ReadOnly && !isRuntimeTool(d.Tool.Name)
}

func isRuntimeTool(name string) bool {
	return strings.HasPrefix(name, "archmax_") && !workflow.Starts(name) || name == workflow.ToolWriteTodos
}

// A demand says that a call needs an approval in one session.
type demand struct {
	// up is 0 for the session's own, 1 for its parent's, and so on.
	up int
	*decision
	standing []Approval
}

// demands returns the sessions that a call needs an approval in. A sub-workflow
// counts as being in the state that called it.
func (d *decision) demands() (needs []demand) {
	if d.policy.past == nil || !d.acts() {
		return nil
	}
	chain := []*decision{d}
	for below, a := range d.policy.ancestors {
		if a.policy.starter { // the start itself needed the approval
			break
		}
		a.call.Known, a.call.Now = d.knownAt(below+1), d.Now
		chain = append(chain, a.policy.begin(a.call))
	}
	for up, at := range chain {
		standing := at.policy.standing(at.State)
		if (len(standing) > 0 || at.policy.behindDecision(at.State) || at.leftBehind()) && !at.allowedBeforeDecisions() {
			needs = append(needs, demand{up, at, standing})
		}
	}
	return needs
}

// allowedBeforeDecisions reports whether workflow-wide grants allow the call
// before any decision too, so that it needs no approval.
func (d *decision) allowedBeforeDecisions() bool {
	if d.Caller == Hook || d.state.allow.byTool[d.Tool.Name] != nil {
		return false
	}
	return slices.ContainsFunc(d.policy.statesBeforeDecisions(d.Tool), func(s *state) bool {
		there := *d
		there.State, there.state, there.Known.Decisions = s.slug, s, nil
		return there.mounts() == nil && there.denials() == nil && there.grants().Allowed
	})
}

// approvals refuses a call that acts behind a human state, unless a decision there covers it.
func (d *decision) approvals() *Verdict {
	covered := false
	for _, need := range d.demands() {
		// A decision in a sub-workflow is newer than its callers' decisions, which then only must not be void.
		if rule, cause := need.unmet(d.Tool.Name); rule == "" {
			covered = covered || need.opened()
		} else if rule == RuleApprovalUsed && d.Approved {
			continue // the call was made before the latest message, which only came while a person was asked about it
		} else if !covered || rule == RuleApprovalVoid {
			return d.block(rule, nil, "%s Another call takes a new decision. If one is wanted, go back for it by a transition or with %s.", cause, workflow.ToolReset)
		}
	}
	return nil
}

// opened reports whether a person's decision leads to the state without another.
func (need demand) opened() bool {
	return slices.ContainsFunc(need.standing, func(a Approval) bool {
		return a.To != ByTimeout && need.policy.choice(a.State, a.To).opens[need.State]
	})
}

func (need demand) unmet(tool string) (rule, cause string) {
	p := need.policy
	for _, a := range need.standing {
		if a.Void || p.choice(a.State, a.To).changed(need.State, a.Values, need.Variables) {
			return RuleApprovalVoid, "a value that was approved at '" + a.State + "' has changed since."
		}
	}
	timedOut := slices.ContainsFunc(need.standing, func(a Approval) bool { return a.To == ByTimeout })
	if p.behindDecision(need.State) || len(need.standing) == 0 || timedOut {
		rule, cause = RuleApprovalMissing, "it needs a person's approval at a human state, and none stands."
	}
	for _, a := range need.standing {
		switch {
		case !p.choice(a.State, a.To).opens[need.State]:
		case a.Withdrawn && !p.Lasts(a.State):
			rule, cause = RuleApprovalMissing, "the approval at '"+a.State+"' no longer stands."
		case slices.Contains(a.Spent, tool) && !p.Lasts(a.State):
			rule, cause = RuleApprovalUsed, "it has already been used under the approval at '"+a.State+"'."
		default:
			return "", ""
		}
	}
	return rule, cause
}

// Lasts reports whether a decision at the state holds for the whole session.
func (p *Policy) Lasts(human string) bool {
	state := p.workflow.State(human)
	return state != nil && state.Lasting
}

func (d *decision) unknownEffect() *Verdict {
	if d.policy.past == nil || isFileTool(d.Tool.Name) && !d.acts() || !d.policy.past.InDoubt(d.Tool.Name) {
		return nil
	}
	return d.block(RuleUnknownEffect, nil, "an earlier call of this tool may have taken effect, so it is not called again for this request. Say what is done, and what is not.")
}

// Draws says whose approvals an allowed call uses: 0 for the session's own, 1 for its parent's, and so on.
func (p *Policy) Draws(call Call) (ups []int) {
	for _, need := range p.located(call).demands() {
		ups = append(ups, need.up)
	}
	return ups
}

// VoidAt returns a human state whose approval leads to a state but is void, or "". No later decision can make up for it.
func (p *Policy) VoidAt(state string) string {
	for _, a := range p.standing(state) {
		if a.Void {
			return a.State
		}
	}
	if len(p.ancestors) > 0 {
		return p.ancestors[0].policy.VoidAt(p.ancestors[0].call.State)
	}
	return ""
}

// CalledUnderApproval reports whether this workflow was called from a state that is under an approval.
func (p *Policy) CalledUnderApproval() bool {
	return slices.ContainsFunc(p.ancestors, func(a ancestor) bool { return len(a.policy.standing(a.call.State)) > 0 })
}

// Freezes checks a change of variables in a state. It returns a frozen reference that
// would change, and the human state whose approval froze it.
func (p *Policy) Freezes(state string, before, after map[string]any) (reference value.Path, human string) {
	for _, a := range p.standing(state) {
		if a.Void {
			continue
		}
		for _, f := range p.choice(a.State, a.To).frozenAt(a.Values) {
			if f.ahead[state] && differs(f.path, before, after) {
				return f.path, a.State
			}
		}
	}
	return nil, ""
}

// Voided lists the human states whose decisions were about a value that a firing changes.
func (p *Policy) Voided(before, after map[string]any) (humans []string) {
	for _, a := range p.past.Approvals() {
		frozen := p.choice(a.State, a.To).frozenAt(a.Values)
		if !a.Void && slices.ContainsFunc(frozen, func(f frozenReference) bool { return differs(f.path, before, after) }) {
			humans = append(humans, a.State)
		}
	}
	return humans
}

// StillAsShown reports whether the guards of the tools that invariants keep behind
// a decision still refer to the values that the person was shown.
func (p *Policy) StillAsShown(a Approval, variables map[string]any) bool {
	return !slices.ContainsFunc(p.choice(a.State, a.To).ofInvariants, func(path value.Path) bool { return differs(path, a.Values, variables) })
}

// ChangesGuard reports whether some guard of the workflow refers to a value that changes.
func (p *Policy) ChangesGuard(before, after map[string]any) bool {
	all := []*lists{p.root}
	for _, s := range p.states {
		all = append(all, s.lists)
	}
	return slices.ContainsFunc(all, func(l *lists) bool {
		read := append(referencesOf(slices.Concat(l.allow.inOrder, l.forbid.inOrder)), p.ruleReferences(l.allow.inOrder)...)
		return slices.ContainsFunc(read, func(path value.Path) bool { return differs(path, before, after) })
	})
}
