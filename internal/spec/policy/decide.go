package policy

import (
	"cmp"
	"maps"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A decision is one call on its way through the rules.
type decision struct {
	Call
	policy *Policy
	state  *state
	paths  []namedPath
	// canonicalArgs is made on first use.
	canonicalArgs map[string]any

	// ask and charges are what the rules so far want done before the call runs.
	ask     *workflow.Ask
	charges []Charge
}

// A namedPath is one path that a call names.
type namedPath struct {
	PathArg
	written, canonical string
}

// rules are tried in order, and the first to give a verdict decides.
var rules = [...]func(*decision) *Verdict{
	(*decision).pathArguments,
	(*decision).pathForm,
	(*decision).escape,
	(*decision).governancePlane,
	(*decision).skillOnly,
	(*decision).replyOnly,
	(*decision).ungrantable,
	(*decision).readOnlyMount,
	(*decision).internalFolder,
	(*decision).offloadFolder,
	(*decision).skills,
	(*decision).mounts,
	(*decision).denials,
	(*decision).ancestors,
	(*decision).starters,
	(*decision).closedFiles,
	(*decision).hostRulesOfOthers,
	(*decision).hostRules,
	(*decision).ungrantedFiles,
}

// lastRules can still refuse a call that those have allowed.
var lastRules = [...]func(*decision) *Verdict{
	(*decision).invariants,
	(*decision).approvals,
	(*decision).unknownEffect,
	(*decision).askFirst,
}

// Decide allows or blocks a call.
func (p *Policy) Decide(call Call) Verdict { return p.Judge(call).Verdict }

// Judge is Decide, with what must happen before the call can run.
func (p *Policy) Judge(call Call) Ruling {
	d := p.begin(call)
	verdict := d.byRules()
	if !verdict.Allowed {
		return Ruling{Verdict: verdict}
	}
	for _, rule := range lastRules {
		if refusal := rule(d); refusal != nil && refusal.Rule == RuleAsk {
			return Ruling{*refusal, d.ask, d.charges}
		} else if refusal != nil {
			return Ruling{Verdict: *refusal}
		}
	}
	return Ruling{verdict, d.ask, d.charges}
}

func (d *decision) byRules() Verdict {
	for _, rule := range rules {
		if verdict := rule(d); verdict != nil {
			return *verdict
		}
	}
	return d.grants()
}

func (p *Policy) begin(call Call) *decision {
	call.Args = NormalizeArgs(call.Tool.Name, call.Args)
	return &decision{Call: call, policy: p, state: p.state(call.State)}
}

// pathArguments collects the paths for the rules after it. A null is a missing
// argument.
func (d *decision) pathArguments() *Verdict {
	for _, arg := range d.Tool.Paths {
		for key := range d.Args {
			if key != arg.Name && strings.EqualFold(key, arg.Name) && !d.Tool.guardsAsPath(key) {
				return d.block(RulePathArgument, nil, "its path argument must be spelled '%s', in that letter case.", arg.Name)
			}
		}
		given := d.Args[arg.Name]
		items, isList := given.([]any)
		if !isList && given != nil {
			items = []any{given}
		}
		for _, item := range items {
			written, ok := item.(string)
			if !ok {
				return d.block(RulePathArgument, nil, "the argument '%s' holds %s. Give a path as a string.", arg.Name, value.Kind(item))
			}
			d.paths = append(d.paths, namedPath{PathArg: arg, written: written})
		}
	}
	return nil
}

func (d *decision) pathForm() *Verdict {
	return d.blockPath(func(p *namedPath) bool { return !Plain(p.written) }, RulePathForm,
		"a path may hold no backslash, no invisible character and no space around a name. Write it plainly, with / between folders.")
}

func (d *decision) escape() *Verdict {
	return d.blockPath(func(p *namedPath) bool {
		var err error
		p.canonical, err = Canonical(p.written)
		return err != nil
	}, RuleEscape, "the path climbs above the workspace root. Name a path inside it, such as one under scratchpad/.")
}

func (d *decision) governancePlane() *Verdict {
	if d.Caller != Script && d.Caller != Hook {
		return nil
	}
	const cause = "scripts and hooks have no access to workflows/. Keep what they read in a skill or under scratchpad/."
	if len(d.Tool.Paths) > 0 {
		return d.blockPath(func(p *namedPath) bool { return Within(p.canonical, Workflows) }, RuleGovernancePlane, cause)
	}
	var undeclared reading
	if undeclared.collect(d.Args[filePathArg]); len(undeclared.texts) == 0 {
		undeclared.collect(d.Args[pathArg])
	}
	for _, written := range undeclared.texts {
		if canonical, _ := Canonical(written); Within(canonical, Workflows) {
			return d.block(RuleGovernancePlane, &namedPath{written: written}, cause)
		}
	}
	return nil
}

func (d *decision) skillOnly() *Verdict {
	for i, p := range d.paths {
		if _, inSkill := d.policy.bundles.at(p.canonical); p.Access == Execute && !inSkill {
			return d.block(RuleSkillOnly, &d.paths[i], "only a file of a skill bundle, under %s, can be run. %s",
				d.policy.skillSources(), d.skillsHere())
		}
	}
	return nil
}

func (d *decision) replyOnly() *Verdict {
	if !d.ReplyOnly {
		return nil
	}
	return d.block(RuleReplyOnly, nil, "the session is parked, so no tool can run. Answer in text.")
}

func (d *decision) ungrantable() *Verdict {
	switch d.Tool.Name {
	case "eval":
		return d.block(RuleEval, nil, "no workflow has this tool. Code runs through %s, where a state has it.", workflow.ToolEval)
	case "task":
		return d.block(RuleUngrantable, nil, "no workflow can grant this tool. %s", d.toolsHere())
	}
	return nil
}

const useScratchpad = " Keep your own files under scratchpad/."

func (d *decision) readOnlyMount() *Verdict {
	return d.blockPath(func(p *namedPath) bool {
		mount, mounted := d.policy.mounts.at(p.canonical)
		return Changes(p.Access) && mounted && !mount.Writable
	}, RuleReadOnly, "it is in a read-only mount."+useScratchpad)
}

func (d *decision) internalFolder() *Verdict {
	return d.blockPath(func(p *namedPath) bool { return Internal(p.canonical) },
		RuleRuntimeInternal, "that folder belongs to the runtime."+useScratchpad)
}

func (d *decision) offloadFolder() *Verdict {
	return d.blockPath(func(p *namedPath) bool { return Changes(p.Access) && Offload(p.canonical) },
		RuleRuntimeManaged, "only the runtime changes that folder."+useScratchpad)
}

func (d *decision) denials() *Verdict {
	if match := d.deniedBy(d.policy.root, 0, d.Variables); match != nil {
		return d.denied(RuleForbidden, "this workflow", match)
	}
	if d.Caller == Hook {
		return nil
	}
	if match := d.deniedBy(d.state.lists, 0, d.Variables); match != nil {
		return d.denied(RuleForbiddenHere, d.state.name(), match)
	}
	return nil
}

// A denialMatch is a denial that matches a call.
type denialMatch struct {
	*entry
	// unresolved and doubt are set if it matches because a glob or a condition cannot be checked.
	unresolved error
	doubt      *unmet
}

// deniedBy takes the lists and variables of the workflow that is so many callers up.
func (d *decision) deniedBy(l *lists, up int, variables map[string]any) *denialMatch {
	for e := range l.denials(d.Tool) {
		denied, unresolved := e.denies(&d.Call, variables)
		var doubt *unmet
		if denied && len(e.written.When) > 0 {
			denied, doubt = d.scope(up, d.args()).mayHold(e.written.When)
		}
		if denied {
			return &denialMatch{e, unresolved, doubt}
		}
	}
	return nil
}

func (d *decision) ancestors() *Verdict {
	for below, a := range d.policy.ancestors {
		if match := d.deniedBy(a.lists, below+1, a.variables); match != nil {
			return d.block(RuleForbidden, nil, "%s forbids this call. %s", a.name(), cmp.Or(match.advice(), "Go on without it."))
		}
		for i, p := range d.paths {
			if skill, ok := d.policy.bundles.at(p.canonical); ok && a.forbidSkills[skill.Slug] {
				return d.block(RuleSkillForbidden, &d.paths[i], "%s forbids the skill '%s'. %s", a.name(), skill.Slug, d.skillsHere())
			}
			if mount, ok := d.policy.mounts.at(p.canonical); ok && a.forbidMounts[mount.Name] {
				return d.block(RuleMountForbidden, &d.paths[i], "%s forbids the mount '%s'. %s", a.name(), mount.Name, d.mountsHere())
			}
		}
	}
	return nil
}

func (d *decision) hostRules() *Verdict {
	if len(d.policy.host.Rules) == 0 {
		return nil
	}
	call := d.canonicalCall()
	for _, rule := range d.policy.host.Rules {
		verdict, decided := rule(call)
		if !decided {
			continue
		}
		verdict.Rule = cmp.Or(verdict.Rule, RuleHost)
		if !verdict.Allowed && verdict.Reason == "" {
			return d.block(verdict.Rule, nil, "the host forbids this call. Go on without it.")
		}
		return &verdict
	}
	return nil
}

func (d *decision) canonicalCall() Call {
	call := d.Call
	call.Args = maps.Clone(call.Args)
	rebuilt := map[string][]any{}
	for _, p := range d.paths {
		rebuilt[p.Name] = append(rebuilt[p.Name], p.canonical)
	}
	for name, paths := range rebuilt {
		if _, isList := call.Args[name].([]any); isList {
			call.Args[name] = paths
		} else {
			call.Args[name] = paths[0]
		}
	}
	return call
}
