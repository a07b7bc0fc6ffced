package policy

import "slices"

// Skills returns the skills that are enabled in a state: its own, then the
// workflow's.
func (p *Policy) Skills(state string) []Skill {
	s := p.state(state)
	var enabled []Skill
	var seen set
	for _, slug := range slices.Concat(s.skillOrder, p.root.skillOrder) {
		skill, exists := p.skillsBySlug[slug]
		if exists && !seen[slug] && p.reachesSkill(s, Agent, skill) {
			enabled = append(enabled, skill)
		}
		seen.add(slug)
	}
	return enabled
}

// Mounts returns the mounts that are present in a state, in the host's order,
// each Writable only if it is so there.
func (p *Policy) Mounts(state string) []Mount { return p.mountsFor(p.state(state), Agent) }

func (p *Policy) mountsFor(s *state, caller Caller) []Mount {
	var present []Mount
	for _, mount := range p.host.Mounts {
		if p.reachesMount(s, caller, mount) {
			mount.Writable = p.writable(s, caller, mount)
			present = append(present, mount)
		}
	}
	return present
}

func (p *Policy) reachesSkill(s *state, caller Caller, skill Skill) bool {
	return p.skillRule(s, caller, skill) == "" &&
		all(p.ancestors, func(a ancestor) bool { return !a.forbidSkills[skill.Slug] })
}

func (p *Policy) reachesMount(s *state, caller Caller, mount Mount) bool {
	return p.mountRule(s, caller, mount) == "" &&
		all(p.ancestors, func(a ancestor) bool { return !a.forbidMounts[mount.Name] })
}

// skillRule returns the rule, if any, by which this workflow closes a bundle.
func (p *Policy) skillRule(s *state, caller Caller, skill Skill) string {
	switch {
	case p.root.forbidSkills[skill.Slug]:
		return RuleSkillForbidden
	case caller == Hook:
		return ""
	case s.forbidSkills[skill.Slug]:
		return RuleSkillForbidden
	case skill.Broken || !s.allowSkills[skill.Slug] && !p.root.allowSkills[skill.Slug]:
		return RuleSkillNotAllowed
	}
	return ""
}

// mountRule returns the rule, if any, by which this workflow closes a mount.
func (p *Policy) mountRule(s *state, caller Caller, mount Mount) string {
	forbidden, granted := p.root.forbidMounts[mount.Name], p.grantedMounts[mount.Name]
	if caller != Hook {
		forbidden = forbidden || s.forbidMounts[mount.Name]
		granted = s.allowMounts[mount.Name] || p.root.allowMounts[mount.Name]
	}
	switch {
	case forbidden:
		return RuleMountForbidden
	case mount.Governed && !granted:
		return RuleMountNotAllowed
	}
	return ""
}

func (p *Policy) mountAccessRule(s *state, caller Caller, mount Mount, access Access) string {
	rule := p.mountRule(s, caller, mount)
	if rule == "" && Changes(access) && !p.writable(s, caller, mount) {
		return RuleMountReadOnly
	}
	return rule
}

func (p *Policy) writable(s *state, caller Caller, mount Mount) bool {
	narrowed := p.root.readMounts[mount.Name] || caller != Hook && s.readMounts[mount.Name]
	return mount.Writable && !narrowed && (!mount.Governed || p.writtenMounts[mount.Name])
}

func (d *decision) skills() *Verdict {
	for i, p := range d.paths {
		skill, inSkill := d.policy.bundles.at(p.canonical)
		if !inSkill {
			continue
		}
		switch rule := d.policy.skillRule(d.state, d.Caller, skill); rule {
		case RuleSkillForbidden:
			return d.block(rule, &d.paths[i], "the skill '%s' is forbidden in %s. %s", skill.Slug, d.state.name(), d.skillsHere())
		case RuleSkillNotAllowed:
			return d.block(rule, &d.paths[i], "the skill '%s' is not enabled in %s. %s", skill.Slug, d.state.name(), d.skillsHere())
		}
	}
	return nil
}

func (d *decision) mounts() *Verdict {
	for i, p := range d.paths {
		mount, mounted := d.policy.mounts.at(p.canonical)
		if !mounted {
			continue
		}
		if rule := d.policy.mountAccessRule(d.state, d.Caller, mount, p.Access); rule != "" {
			return d.block(rule, &d.paths[i], "the mount '%s' is %s in %s. %s", mount.Name, mountCauses[rule], d.state.name(), d.mountsHere())
		}
	}
	return nil
}

var mountCauses = map[string]string{RuleMountForbidden: "forbidden", RuleMountNotAllowed: "not granted", RuleMountReadOnly: "read-only"}
