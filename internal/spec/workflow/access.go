package workflow

import (
	"slices"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

// readAccess reads the tools, skills and mounts blocks of the root or a state.
func (p *parser) readAccess(owner *yamldoc.Field, allow, forbid string) Access {
	tools := owner.Get("tools").Mapping(allow, forbid)
	skills := owner.Get("skills").Mapping(allow, forbid)
	mounts := owner.Get("mounts").Mapping(allow, forbid)
	access := Access{
		AllowTools:   readList(p, tools.Get(allow), p.readGrant),
		ForbidTools:  readList(p, tools.Get(forbid), p.readDenial),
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

func (p *parser) readGrant(item *yamldoc.Field) (ToolEntry, bool) {
	entry, ok := p.readToolEntry(item)
	if entry.Tool == "*" {
		item.Errorf("grant.wildcard", `A grant must name its tool; "*" is only for denials.`)
	}
	if slices.Contains(ControlTools, entry.Tool) && (entry.When != nil || entry.Ask != nil) {
		item.Errorf("grant.control", "%s needs no grant, so a grant's when or ask cannot limit it. Put the condition on a denial or on a transition, or use a human state.", entry.Tool)
	}
	return entry, ok
}

func (p *parser) readDenial(item *yamldoc.Field) (ToolEntry, bool) {
	entry, ok := p.readToolEntry(item)
	if entry.Ask != nil {
		item.Get("ask").AtKey().Errorf(yamldoc.CodeUnknownKey, "A denial cannot have ask; put it on the tool's grant.")
	}
	return entry, ok
}

func readMountGrant(item *yamldoc.Field) (MountGrant, bool) {
	if !item.Is(yamldoc.Mapping) {
		mount, ok := readMount(item)
		return MountGrant{Mount: mount}, ok
	}
	mount, ok := readMount(item.Mapping("mount", "access").Get("mount").Required())
	return MountGrant{Mount: mount, Access: item.Get("access").OneOf(MountRead, MountReadWrite)}, ok
}
