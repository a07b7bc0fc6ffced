package policy

import (
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// A listing or a search comes across files that its call does not name. The rules in this
// file leave out those for which a call that named them would be refused, counted or asked about.

// hiddenByInvariants returns what rules without conditions keep from a listing.
func (d *decision) hiddenByInvariants() (mounts set, paths globList) {
	for _, b := range d.policy.bindings {
		if b.conditional() {
			continue
		}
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

// unreadableByInvariants returns the files that such rules about read_file keep from a call that does not name them.
func (d *decision) unreadableByInvariants() (paths globList) {
	for _, b := range d.policy.bindings {
		if b.conditional() || !b.Names(workflow.ToolReadFile) {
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

// closedByConditions returns a function that says which files the rules with conditions keep from
// the call. It judges each file as a call of the tool that names it.
func (d *decision) closedByConditions(tool Tool) func(path string) bool {
	rules := slices.DeleteFunc(slices.Clone(d.policy.bindings), func(b binding) bool {
		return !b.conditional() || b.Mount == "" && !b.Names(tool.Name)
	})
	// The verdict on the call itself has already counted it, or asked about it.
	judged := make([]bool, len(rules))
	for i, b := range rules {
		judged[i] = (b.Mount != "" || b.Names(d.Tool.Name)) && d.subjectTo(b) != nil
	}
	return func(path string) bool {
		if rules == nil || slices.ContainsFunc(d.paths, func(p namedPath) bool { return p.canonical == path && p.Access != Search }) {
			return false
		}
		args := map[string]any{}
		if tool.Name == d.Tool.Name {
			maps.Copy(args, d.args())
		}
		args[GuardedPaths(tool)[0].Name] = path
		for i, b := range rules {
			if b.Mount != "" && !d.policy.inMount(path, b.Mount) || b.Paths != nil && !b.paths.globs.match(path) {
				continue
			}
			s := d.scope(b.up, args)
			if applies, _ := s.mayHold(b.When); !applies {
				continue
			}
			if rule, _ := b.breach(d.State); rule != "" && rule != RuleMaxCalls || b.perCall() && !judged[i] || s.require(b.Require) != nil {
				return true
			}
		}
		return false
	}
}
