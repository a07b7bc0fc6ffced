package workflow

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// readAccess reads the tools, skills and mounts blocks of the root or a state.
func (p *parser) readAccess(owner *yamldoc.Field, allow, forbid string) Access {
	tools := owner.Get("tools").Mapping(allow, forbid)
	skills := owner.Get("skills").Mapping(allow, forbid)
	mounts := owner.Get("mounts").Mapping(allow, forbid)
	access := Access{
		AllowTools:   readList(p, tools.Get(allow), readGrant),
		ForbidTools:  readList(p, tools.Get(forbid), readToolEntry),
		AllowSkills:  readList(p, skills.Get(allow), readSkill),
		ForbidSkills: readList(p, skills.Get(forbid), readSkill),
		AllowMounts:  readList(p, mounts.Get(allow), readMountGrant),
		ForbidMounts: readList(p, mounts.Get(forbid), readMount),
	}
	p.Gaps.Tools = p.Gaps.Tools || unclear(tools)
	p.Gaps.Skills = p.Gaps.Skills || unclear(skills)
	p.Gaps.Mounts = p.Gaps.Mounts || unclear(mounts)
	return access
}

func readList[T any](p *parser, list *yamldoc.Field, read func(*yamldoc.Field) (T, bool)) []T {
	return keep(p.Document, list, list.Items(), read)
}

// grantDefaultTools puts the default tools behind the written ones if they apply.
func (p *parser) grantDefaultTools(written *yamldoc.Field) {
	grant := &p.w.Access.AllowTools
	if written.Is(yamldoc.List) {
		namesDefault := slices.ContainsFunc(*grant, func(entry ToolEntry) bool { return slices.Contains(DefaultTools, entry.Tool) })
		if p.AddsDefaultTools = !p.hasContract(3) && !namesDefault; !p.AddsDefaultTools {
			return
		}
	}
	for _, tool := range DefaultTools {
		*grant = append(*grant, ToolEntry{Tool: tool})
	}
}

func readGrant(item *yamldoc.Field) (ToolEntry, bool) {
	entry, ok := readToolEntry(item)
	if entry.Tool == "*" {
		item.Errorf("grant.wildcard", `A grant must name its tool; "*" is only for denials.`)
	}
	return entry, ok
}

func readToolEntry(item *yamldoc.Field) (ToolEntry, bool) {
	if item.Is(yamldoc.String) {
		return ToolEntry{Tool: item.Text()}, true
	}
	if !item.Is(yamldoc.Mapping) {
		item.Expected("a tool's name or a mapping with the key tool")
		return ToolEntry{}, false
	}
	item.Mapping("tool", "args", "paths", "connection", "source").Get("source").Str()
	paths, ok := readPatterns(item, item.Get("paths"))
	entry := ToolEntry{Tool: item.Get("tool").Required().Text(), Paths: paths, Connection: item.Get("connection").Str()}
	for _, arg := range item.Get("args").Mapping().Entries() {
		globs, wellFormed := readPatterns(item, arg)
		entry.Args, ok = append(entry.Args, ArgGuard{Name: arg.Key, Globs: globs}), ok && wellFormed
	}
	return entry, ok
}

func readPatterns(entry, globs *yamldoc.Field) (patterns []Pattern, ok bool) {
	ok = true
	for _, field := range someOf(globs, "glob") {
		source := field.Str()
		template, code, problem := parsePattern(source)
		if problem != "" {
			entry.At(field.Position()).Errorf(code, "The glob %s is malformed: %s.", yamldoc.Quote(source), problem)
			ok = false
		}
		patterns = append(patterns, Pattern{Source: source, Template: template})
	}
	return patterns, ok
}

func parsePattern(source string) (template value.Template, code, problem string) {
	template, err := value.ParseTemplate(source)
	if err != nil {
		return template, "guard.reference", "a reference must be a variable's name (" + value.NameRule + "), then any segments, as in ${{order.id}}"
	}
	validate := func(filling string) error {
		pattern, _ := template.Fill(func(value.Path) (string, error) { return glob.Escape(filling), nil })
		return glob.Validate(pattern)
	}
	switch err := validate("x"); {
	case err != nil && strings.Count(source, "${{") > len(template.References())+strings.Count(source, "$${{"):
		return template, "guard.reference", "a ${{ has no closing }}"
	case err != nil:
		return template, "guard.glob", err.Error()
	case len(template.References()) > 0 && validate("{") != nil:
		return template, "guard.glob", `a \ right before a reference would undo the escaping of its value`
	}
	return template, "", ""
}

func readMountGrant(item *yamldoc.Field) (MountGrant, bool) {
	if !item.Is(yamldoc.Mapping) {
		mount, ok := readMount(item)
		return MountGrant{Mount: mount}, ok
	}
	mount, ok := readMount(item.Mapping("mount", "access").Get("mount").Required())
	return MountGrant{Mount: mount, Access: item.Get("access").OneOf(MountRead, MountReadWrite)}, ok
}
