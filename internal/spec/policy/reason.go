package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/spec/workflow"
)

// block builds a refusal. It names the tool and the path at fault, or else all
// paths. The cause should end with what to do instead.
func (d *decision) block(rule string, at *namedPath, cause string, args ...any) *Verdict {
	paths := d.paths
	if at != nil {
		paths = []namedPath{*at}
	}
	subject := d.Tool.Name
	if len(paths) > 0 {
		subject += " on " + join(paths, ", ", func(p namedPath) string {
			if len(d.Tool.Paths) > 1 {
				return fmt.Sprintf("%s (%s)", quote(p.written), p.Name)
			}
			return quote(p.written)
		})
	}
	return &Verdict{Rule: rule, Reason: subject + ": " + fmt.Sprintf(cause, args...)}
}

// blockPath blocks the call for the first path at fault.
func (d *decision) blockPath(atFault func(*namedPath) bool, rule, cause string) *Verdict {
	for i := range d.paths {
		if atFault(&d.paths[i]) {
			return d.block(rule, &d.paths[i], "%s", cause)
		}
	}
	return nil
}

// advice is what a denial's conditions have to tell the model. It may be empty.
func (m *denialMatch) advice() string {
	if m.doubt != nil {
		text, _ := m.doubt.scope.explainError("Its condition `"+workflow.Conditions{m.doubt.Condition}.String()+"`", m.doubt.err)
		return text
	}
	var texts []string
	for _, condition := range m.written.When {
		texts = append(texts, condition.Else)
	}
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " ")
}

func (d *decision) denied(rule, by string, match *denialMatch) *Verdict {
	e, unresolved := match.entry, match.unresolved
	if advice := match.advice(); advice != "" {
		return d.block(rule, nil, "%s forbids this call. %s", by, advice)
	}
	if e.unguarded() {
		return d.block(rule, nil, "%s forbids this tool. %s", by, d.toolsHere())
	}
	if unresolved != nil {
		return d.block(rule, nil, "a denial of %s cannot be checked, because %v. It applies until the variable has a usable value.", by, unresolved)
	}
	matchers, _ := e.resolve(d.Tool, d.Variables)
	hint := explain(matchers, func(m explainer) string { return m.whyDenied(&d.Call) })
	return d.block(rule, nil, "%s forbids it where %s. Stay clear of that, or go on without the call.%s", by, e.describe(matchers, d.Tool, "any path"), hint)
}

func (d *decision) notAllowed() *Verdict {
	if !d.policy.hasEntry(d.state, d.Tool) {
		return d.block(RuleNotAllowed, nil, "%s does not have this tool. %s", d.state.name(), d.toolsHere())
	}
	grants := slices.DeleteFunc(slices.Clone(d.policy.effective(d.state, d.Tool.Name)), func(e *entry) bool { return !e.reaches(d.Tool) })
	var hint string
	for i := 0; i < len(grants) && hint == ""; i++ {
		matchers, _ := grants[i].resolve(d.Tool, d.Variables)
		hint = explain(matchers, func(m explainer) string { return m.whyNotAdmitted(&d.Call) })
	}
	return d.block(RuleNotAllowed, nil, "%s allows it only where %s.%s", d.state.name(), describeGrants(grants, d.Tool, d.Variables), hint)
}

func describeGrants(grants []*entry, tool Tool, variables map[string]any) string {
	return join(grants, ", or where ", func(e *entry) string {
		matchers, _ := e.resolve(tool, variables)
		return e.describe(matchers, tool, "every path")
	})
}

func (s *state) name() string {
	if s == noState {
		return "this workflow"
	}
	return "state '" + s.slug + "'"
}

func (a ancestor) name() string { return "the calling workflow '" + a.slug + "'" }

func (d *decision) toolsHere() string {
	if d.Caller == Hook {
		return "Go on without it."
	}
	var names []string
	for _, e := range slices.Concat(d.state.allow.inOrder, d.policy.root.allow.inOrder) {
		names = append(names, e.tool)
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !d.policy.Offers(d.State, Builtin(name)) })
	return here("Tools granted", names, func(name string) string { return name })
}

func (d *decision) skillsHere() string {
	return here("Skills enabled", d.policy.Skills(d.State), func(skill Skill) string { return skill.Dir + "/" })
}

func (d *decision) mountsHere() string {
	return here("Mounts present", d.policy.mountsFor(d.state, d.Caller), func(mount Mount) string {
		if mount.Writable {
			return mount.Name + " (writable)"
		}
		return mount.Name
	})
}

func (p *Policy) skillSources() string {
	if len(p.host.SkillSources) == 0 {
		return SkillsDir + "/"
	}
	return join(p.host.SkillSources, " or ", func(source string) string { return strings.Trim(source, "/") + "/" })
}

func here[T any](label string, items []T, name func(T) string) string {
	if len(items) == 0 {
		return label + " here: none."
	}
	return label + " here: " + join(items, ", ", name) + "."
}

// describe words an entry's matchers as one condition.
func describe(matchers []matcher, tool Tool, several string) string {
	return join(matchers, " and ", func(m matcher) string { return m.describe(tool, several) })
}

// describe adds the entry's conditions to its matchers.
func (e *entry) describe(matchers []matcher, tool Tool, several string) string {
	text := describe(matchers, tool, several)
	if len(e.written.When) == 0 {
		return text
	}
	if text != "" {
		text += " and "
	}
	return text + "`" + e.written.When.String() + "`"
}

func join[T any](items []T, separator string, text func(T) string) string {
	const most = 100
	var texts []string
	for _, item := range items[:min(len(items), most)] {
		texts = append(texts, text(item))
	}
	if len(items) > most {
		texts = append(texts, fmt.Sprintf("%d more", len(items)-most))
	}
	return strings.Join(texts, separator)
}

// quote keeps a path or a variable's value to one short line, so that it
// cannot pass for the prompt around it.
func quote(text string) string {
	const most = 300
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	escaped := strconv.Quote(text)
	return "'" + strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(escaped[1:len(escaped)-1]) + "'"
}
