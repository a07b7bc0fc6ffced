package validate

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A pathChecker finds the globs of grants that the policy will never honour.
type pathChecker struct {
	*checker
	skills, mounts *resources
	denials        denialBudget
}

// A target is what is known about the paths that a glob matches.
type target struct {
	source string
	// path is the one match if literal, or else the directory that holds all.
	path    string
	literal bool
}

// shapeOf returns the glob with a wildcard for each reference.
func shapeOf(pattern workflow.Pattern) string {
	shape, _ := pattern.Template.Fill(func(value.Path) (string, error) { return "*", nil })
	return shape
}

func targetOf(pattern workflow.Pattern) target {
	path, literal := glob.Literal(policy.PathGlob(shapeOf(pattern)))
	if !literal {
		path = path[:max(0, strings.LastIndexByte(path, '/'))]
	}
	return target{pattern.Source, path, literal}
}

// An obstacle says why a granted glob can never be used for an argument. The zero value means that it can.
type obstacle struct {
	code, cause string
	warning     bool
}

// check reports whether a denial blocks one of the grant's paths.
func (p *pathChecker) check(g grant) (denied bool) {
	if g.Tool == policy.SearchKnowledge && len(g.tool.Paths) == 0 {
		p.checkKnowledge(g)
		return false
	}
	args := policy.GuardedPaths(g.tool)
	var targets []target
	try := func(patterns []workflow.Pattern, args []policy.PathArg) {
		for _, pattern := range patterns {
			t := targetOf(pattern)
			targets = append(targets, t)
			if found := p.worstObstacle(g, t, args, len(patterns) == 1); found.code != "" {
				report := g.at.Errorf
				if found.warning {
					report = g.at.Warnf
				}
				report(found.code, "%s grants %s on %s, %s.", g.scope, quote(g.Tool), quote(t.source), found.cause)
				denied = denied || found.code == "tool.denied"
			}
		}
	}
	try(g.Paths, args)
	guarded := 0
	for _, guard := range g.Args {
		if i := slices.IndexFunc(args, func(arg policy.PathArg) bool { return arg.Name == guard.Name }); i >= 0 {
			try(guard.Globs, args[i:i+1])
			guarded++
		}
	}
	if !denied && (len(g.Paths) > 0 || guarded == len(args)) {
		checkScratchpad(g, targets)
	}
	return denied
}

// checkKnowledge finds a grant of a kit's search in a state that may not read the kit's documents.
func (p *pathChecker) checkKnowledge(g grant) {
	if g.scope.state == nil || p.mounts.unsure(g.scope) {
		return
	}
	if mount, rule := p.policy.MountAt(g.scope.state.Slug, policy.KnowledgeMount, policy.Read); rule != "" {
		g.at.Warnf("path.mount-off", "%s grants %s, but does not have the mount %s, so it finds nothing. Grant it under mounts, and remove any denial of it.", g.scope, quote(g.Tool), quote(mount.Name))
	} else if !p.policy.MayFindKnowledge(g.scope.state.Slug) {
		g.at.Warnf("path.no-knowledge", "%s grants %s, but its paths, or else those of read_file, leave out knowledge/, so it finds nothing. Give it paths such as knowledge/**.", g.scope, quote(g.Tool))
	}
}

// worstObstacle returns the most serious obstacle to a glob. If the glob is one of several, it is enough that one
// argument can use it, since the paths of copy_file list sources beside destinations.
func (p *pathChecker) worstObstacle(g grant, t target, args []policy.PathArg, alone bool) (worst obstacle) {
	for _, arg := range args {
		switch found := p.obstacleTo(g, t, arg); {
		case found.code == "" && !alone:
			return found
		case found.code != "" && (worst.code == "" || worst.warning):
			worst = found
		}
	}
	return worst
}

func (p *pathChecker) obstacleTo(g grant, t target, arg policy.PathArg) obstacle {
	state, internal, offload := g.scope.state, policy.Internal(t.path), policy.Offload(t.path)
	switch {
	case policy.Changes(arg.Access) && (internal || offload):
		return obstacle{code: "path.runtime-area", cause: "where only the runtime writes. Use scratchpad/"}
	case internal && (state == nil || len(g.tool.Paths) > 1):
		return obstacle{code: "path.runtime-area", cause: "which only the runtime can reach"}
	case state == nil && offload && arg.Access != policy.Search && len(g.tool.Paths) < 2:
		return obstacle{code: "path.runtime-area", cause: "where the runtime decides what may be read; remove the path"}
	case state == nil:
		return obstacle{}
	case policy.Within(t.path, policy.Workflows):
		return obstacle{code: "path.authoring", cause: "but workflows/ is never served. Move the files into a skill"}
	}
	skill, skillRule := p.policy.SkillAt(state.Slug, t.path)
	mount, mountRule := p.policy.MountAt(state.Slug, t.path, arg.Access)
	writes := t.literal && policy.Changes(arg.Access)
	switch {
	case arg.Access == policy.Execute && skill.Dir == "" && !p.inSkillSource(t):
		return obstacle{code: "path.outside-skill", cause: "but only the files of a skill can be run. Give a glob such as skills/<slug>/scripts/**"}
	case writes && mountRule == policy.RuleReadOnly:
		return obstacle{code: "path.read-only", cause: "which is in the read-only mount " + quote(mount.Name) + ". Write under scratchpad/"}
	case writes && mountRule == policy.RuleMountReadOnly && !p.mounts.unsure(g.scope):
		return obstacle{code: "path.read-only", cause: "but the mount " + quote(mount.Name) + " is read-only there. Give it access: read_write"}
	case skillRule != "" && !p.skills.unsure(g.scope):
		return obstacle{code: "path.skill-off", cause: "but does not have the skill " + quote(skill.Slug) + ". Grant it under skills, and remove any denial of it"}
	case mount.Governed && (mountRule == policy.RuleMountNotAllowed || mountRule == policy.RuleMountForbidden) && !p.mounts.unsure(g.scope):
		return obstacle{code: "path.mount-off", cause: "but does not have the mount " + quote(mount.Name) + ". Grant it under mounts, and remove any denial of it", warning: true}
	}
	if t.literal {
		if rule := p.readDenialOf(g, arg, t.path); rule != "" {
			return obstacle{code: "tool.denied", cause: "which " + denyingLists[rule] + " closes to reading, with any tool"}
		}
	}
	if !writes {
		return obstacle{}
	}
	rule := mountRule
	if rule != policy.RuleMountForbidden {
		rule = p.denialOf(g, arg, t.path)
	}
	if rule == "" {
		return obstacle{}
	}
	return obstacle{code: "tool.denied", cause: "which " + denyingLists[rule] + " blocks, and a denial beats every grant"}
}

func (p *pathChecker) inSkillSource(t target) bool {
	sources := p.host.SkillSources
	if sources == nil {
		sources = []string{policy.SkillsDir}
	}
	return slices.ContainsFunc(sources, func(source string) bool {
		dir, _ := policy.Canonical(source) // the workspace has accepted it
		return policy.Within(t.path, dir)
	})
}

// checkScratchpad warns of a guard inside the scratchpad, where guards do not apply. A glob for the
// whole scratchpad is fine, since it keeps the tool out of everything else.
func checkScratchpad(g grant, targets []target) {
	changes := slices.ContainsFunc(policy.Builtin(g.Tool).Paths, func(arg policy.PathArg) bool { return policy.Changes(arg.Access) })
	spared := slices.ContainsFunc(targets, func(t target) bool {
		return !policy.Within(t.path, policy.Scratchpad) || policy.PathGlob(t.source) == policy.Scratchpad+"/**"
	})
	if changes && !spared {
		g.at.Warnf("path.scratchpad", "%s grants %s on %s, but any grant of a file tool opens all of scratchpad/. Write scratchpad/** to say so, or narrow it with a denial.",
			g.scope, quote(g.Tool), quote(targets[0].source))
	}
}
