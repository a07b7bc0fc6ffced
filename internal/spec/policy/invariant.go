package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Trail tells what people have decided in one session. It must be safe for
// concurrent use.
type Trail interface {
	// Decided returns the type of the edge last chosen at a human state, or "" if
	// that has lapsed, and the calls on a subject that it has allowed since.
	Decided(state, subject string) (edge string, calls int)
}

// An Invariant is a workflow.Invariant, prepared for matching calls.
type Invariant struct {
	workflow.Invariant
	subject string
	onlyIn  set
	// paths has no globs if the rule is about every call of its tools.
	paths pathMatcher
	// name is the one tool that the rule is about, if its glob has no wildcard.
	name string
	// totalID is set if the rule has a limit.
	totalID string
}

// NewInvariant prepares a rule.
func NewInvariant(written workflow.Invariant) *Invariant {
	rule := &Invariant{Invariant: written, subject: workflow.SubjectOf(written)}
	rule.onlyIn.add(written.OnlyIn...)
	for _, pattern := range written.Paths {
		rule.paths.globs = append(rule.paths.globs, PathGlob(pattern))
	}
	if name, whole := glob.Literal(written.Tool); whole {
		rule.name = name
	}
	if written.Limit != nil {
		rule.totalID = written.TotalID()
	}
	return rule
}

// Names reports whether the rule is about the tool, or about one whose rules bind it too.
func (i *Invariant) Names(tool string) bool {
	return i.names(tool) || slices.ContainsFunc(judgedAs(tool), i.names)
}

// names reports whether the rule's glob matches the tool. A wildcard never matches a
// control tool, or a session could not even reach its approval.
func (i *Invariant) names(tool string) bool {
	if i.name != "" || i.Mount != "" {
		return tool == i.name && i.Mount == ""
	}
	flat := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") } // so that * matches all of a name
	return !slices.Contains(workflow.ControlTools, tool) && glob.Match(flat(i.Tool), flat(tool))
}

// conditional reports whether the rule needs more than the state and the decisions to be checked.
func (i *Invariant) conditional() bool {
	return len(i.When) > 0 || len(i.Require) > 0 || i.Asked || i.Limit != nil
}

// perCall reports whether each call under the rule is counted, or shown to a person.
func (i *Invariant) perCall() bool { return i.MaxCalls > 0 || i.Asked || i.Limit != nil }

// AllowedIn reports whether the rule's onlyIn, if it has one, lists the state.
func (i *Invariant) AllowedIn(state string) bool { return i.onlyIn == nil || i.onlyIn[state] }

// A binding is an invariant, with the session that it is judged against.
type binding struct {
	*Invariant
	// up is 0 for the workflow's own, 1 for its parent's, and so on.
	up                int
	slug, lastingSlug string
	// state is the one from which an ancestor called.
	state string
	trail Trail // nil where nobody has decided anything
}

// Following returns a copy of p for one session, whose invariants see that session's decisions.
func (p *Policy) Following(trail Trail) *Policy {
	if len(p.bindings) == 0 {
		return p
	}
	followed := *p
	followed.bindings = slices.Clone(p.bindings)
	for i := range followed.bindings {
		if followed.bindings[i].up == 0 {
			followed.bindings[i].trail = trail
		}
	}
	return &followed
}

// inherited returns p's bindings as they hold for a child that it calls from a state.
func (p *Policy) inherited(state string) []binding {
	bindings := slices.Clone(p.bindings)
	for i := range bindings {
		if bindings[i].up++; bindings[i].up == 1 {
			bindings[i].state = state
		}
	}
	return bindings
}

func (d *decision) covers(rule *Invariant) bool {
	if rule.Mount != "" {
		return slices.ContainsFunc(d.paths, func(p namedPath) bool { return d.policy.inMount(p.canonical, rule.Mount) })
	}
	return rule.Names(d.Tool.Name) && (rule.Paths == nil || rule.paths.denies(&d.Call))
}

// subjectTo returns a scope for each way in which a rule applies to the call. A rule about
// read_file applies to another tool as if read_file were called for each file that the tool reads.
func (d *decision) subjectTo(b binding) (scopes []*scope) {
	add := func(args map[string]any) {
		s := d.scope(b.up, args)
		if applies, _ := s.mayHold(b.When); applies {
			scopes = append(scopes, s)
		}
	}
	if d.covers(b.Invariant) {
		add(d.args())
		return scopes
	}
	for _, path := range d.readsUnder(b.Invariant) {
		add(readCall(path).Args)
	}
	return scopes
}

// readsUnder lists the files that the call reads, and that a rule about read_file is about. One call cannot
// be counted or approved for all that a search finds, so under such a rule a search leaves those files out.
func (d *decision) readsUnder(rule *Invariant) (paths []string) {
	if len(d.Tool.Paths) == 0 || !rule.Names(workflow.ToolReadFile) {
		return nil
	}
	for _, p := range d.pathsRead() {
		if (p.Access != Search || !rule.perCall() && !rule.conditional()) && (rule.Paths == nil || rule.paths.globs.match(p.canonical)) {
			paths = append(paths, p.canonical)
		}
	}
	return paths
}

func (p *Policy) inMount(canonical, name string) bool {
	mount, mounted := p.mounts.at(canonical)
	return mounted && mount.Name == name
}

// breach returns the id of the rule, if any, under which the invariant now refuses the calls that it covers.
func (b binding) breach(state string) (rule, cause string) {
	if b.up > 0 {
		state = b.state
	}
	switch {
	case b.Never:
		return RuleNever, "Go on without it."
	case !b.AllowedIn(state):
		return RuleOnlyIn, fmt.Sprintf("The call comes from '%s'. Go on without it.", state)
	case !b.NeedsApproval():
		return "", ""
	}
	switch _, stands, hasRoom := b.approval(); {
	case !stands:
		return RuleOnlyAfter, "A person has not decided so in this turn, or the decision has lapsed. It takes a new one."
	case !hasRoom:
		return RuleMaxCalls, "That decision is used up, even if a call failed. It takes a new one."
	}
	return "", ""
}

// approval returns the human state of the first of the rule's approvals that stands and allows another call.
func (b binding) approval() (state string, stands, hasRoom bool) {
	if b.trail == nil {
		return b.OnlyAfter.State, false, false
	}
	for _, wanted := range b.Approvals() {
		if edge, calls := b.trail.Decided(wanted.State, b.subject); edge == wanted.Edge {
			if stands = true; b.MaxCalls == 0 || calls < b.MaxCalls {
				return wanted.State, true, true
			}
		}
	}
	return b.OnlyAfter.State, stands, false
}

// invariants refuses a call that the other rules allow, if it would break an invariant.
func (d *decision) invariants() *Verdict {
	for _, b := range d.policy.bindings {
		for _, s := range d.subjectTo(b) {
			if rule, cause := d.check(b, s); rule != "" {
				return d.block(rule, nil, "the workflow '%s' has the invariant \"%s\". %s", b.slug, b.Invariant, cause)
			}
		}
	}
	return nil
}

// check holds a call to a rule that applies to it. It notes in d whom the rule wants asked, and what it wants reserved.
func (d *decision) check(b binding, s *scope) (rule, cause string) {
	if rule, cause = b.breach(d.State); rule != "" {
		if _, doubt := s.mayHold(b.When); doubt != nil {
			why, _ := s.explainError("It applies as long as its condition", doubt.err)
			cause += " " + why
		}
		return rule, cause
	}
	if cause = d.uncountable(b); cause != "" {
		return RuleStarter, cause
	}
	if failed := s.require(b.Require); failed != nil {
		return RuleRequire, failed.explain()
	}
	if b.Asked && d.ask == nil {
		if d.ask = d.findAsk(); d.ask == nil {
			return RuleAsked, "No grant here asks a person about this call. Go on without it."
		}
	}
	if b.Limit != nil {
		if cause = d.charge(b, s); cause != "" {
			return RuleLimit, cause
		}
	}
	return "", ""
}

// A Use is one call counted against an approval that has maxCalls.
type Use struct {
	// Up says whose approval it is: 0 for the session's own, 1 for its parent's.
	Up             int
	State, Subject string
}

// Counts reports whether any call can have a Use.
func (p *Policy) Counts() bool {
	return slices.ContainsFunc(p.bindings, func(b binding) bool { return b.MaxCalls > 0 })
}

// Uses returns what the Trails must count before an allowed call runs. No other call of
// these sessions may be decided until they have counted it.
func (p *Policy) Uses(call Call) (uses []Use) {
	d := p.located(call)
	for _, b := range p.bindings {
		if b.MaxCalls == 0 || d.subjectTo(b) == nil {
			continue
		}
		state, _, _ := b.approval()
		if use := (Use{b.up, state, b.subject}); !slices.Contains(uses, use) {
			uses = append(uses, use)
		}
	}
	return uses
}
