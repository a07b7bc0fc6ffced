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

// AllowedIn reports whether the rule's onlyIn, if it has one, lists the state.
func (i *Invariant) AllowedIn(state string) bool { return i.onlyIn == nil || i.onlyIn[state] }

// A binding is an invariant, with the session that it is judged against.
type binding struct {
	*Invariant
	// up is 0 for the workflow's own, 1 for its parent's, and so on.
	up   int
	slug string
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
	return rule.Names(d.Tool.Name) && (rule.Paths == nil || rule.paths.denies(&d.Call)) || d.readsUnder(rule)
}

// readsUnder reports whether the call reads a file that a rule about read_file
// is about. One call cannot be counted for all that a search finds, so a search
// does not draw on maxCalls and leaves those files out.
func (d *decision) readsUnder(rule *Invariant) bool {
	return len(d.Tool.Paths) > 0 && rule.Names(workflow.ToolReadFile) && slices.ContainsFunc(d.pathsRead(), func(p namedPath) bool {
		return (p.Access != Search || rule.MaxCalls == 0) && (rule.Paths == nil || rule.paths.globs.match(p.canonical))
	})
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
	edge, calls := "", 0
	if b.trail != nil {
		edge, calls = b.trail.Decided(b.OnlyAfter.State, b.subject)
	}
	switch {
	case edge != b.OnlyAfter.Edge:
		return RuleOnlyAfter, "A person has not decided so in this turn, or the decision has lapsed. It takes a new one."
	case b.MaxCalls > 0 && calls >= b.MaxCalls:
		return RuleMaxCalls, "That decision is used up, even if a call failed. It takes a new one."
	}
	return "", ""
}

// invariants refuses a call that the other rules allow, if it would break an invariant.
func (d *decision) invariants() *Verdict {
	for _, b := range d.policy.bindings {
		if !d.covers(b.Invariant) {
			continue
		}
		if rule, cause := b.breach(d.State); rule != "" {
			return d.block(rule, nil, "the workflow '%s' has the invariant \"%s\". %s", b.slug, b.Invariant, cause)
		}
	}
	return nil
}

// hiddenByInvariants returns what a listing may not show, since a call that named
// it would be refused, or would be counted while this one is not.
func (d *decision) hiddenByInvariants() (mounts set, paths globList) {
	for _, b := range d.policy.bindings {
		switch rule, _ := b.breach(d.State); {
		case b.Mount != "" && rule != "":
			mounts.add(b.Mount)
		case b.Paths == nil || !b.Names(d.Tool.Name):
		case b.MaxCalls > 0 && !b.paths.denies(&d.Call), rule != "" && rule != RuleMaxCalls:
			paths = append(paths, b.paths.globs...)
		}
	}
	return mounts, paths
}

// unreadableByInvariants returns the files that rules about read_file keep from a
// call that does not name them: those that are refused now, and those that are counted.
func (d *decision) unreadableByInvariants() (paths globList) {
	for _, b := range d.policy.bindings {
		if !b.Names(workflow.ToolReadFile) {
			continue
		}
		counted := b.MaxCalls > 0 && b.Names(d.Tool.Name) && d.covers(b.Invariant) // the rule is about this call itself
		switch rule, _ := b.breach(d.State); {
		case counted || rule == "" && b.MaxCalls == 0:
		case b.Paths == nil:
			paths = append(paths, "**")
		default:
			paths = append(paths, b.paths.globs...)
		}
	}
	return paths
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
	d := p.begin(call)
	for _, b := range p.bindings {
		if use := (Use{b.up, b.OnlyAfter.State, b.subject}); b.MaxCalls > 0 && d.covers(b.Invariant) && !slices.Contains(uses, use) {
			uses = append(uses, use)
		}
	}
	return uses
}
