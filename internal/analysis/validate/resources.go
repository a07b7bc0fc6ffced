package validate

import (
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// resources holds a workflow's skills or its mounts. Both are checked alike: a skill counts
// as a governed mount that is granted without an access level.
type resources struct {
	scopes []*scope
	lists  func(*scope) (grants []workflow.MountGrant, denials []string)

	noun, block, label       string
	unknownCode, noBlockCode string
	// gaps is set if a list is malformed, so that what it grants is not known.
	gaps bool

	byName          map[string]policy.Mount
	names, governed []string
	skipped         set

	// always has the root's grants, each with the access that prevails.
	always    map[string]string
	forbidden set // by the root
	granted   set // by any list
	// misnamed has the scopes that grant an unknown name.
	misnamed map[*scope]bool
}

func (c *checker) skills(bundles []policy.Skill) *resources {
	r := &resources{
		scopes: c.scopes, gaps: c.doc.Gaps.Skills, byName: map[string]policy.Mount{}, skipped: set{},
		noun: "skill", block: "skills", label: "Skills", unknownCode: "skill.unknown", noBlockCode: "skill.no-block",
		lists: func(s *scope) (grants []workflow.MountGrant, denials []string) {
			for _, slug := range s.AllowSkills {
				grants = append(grants, workflow.MountGrant{Mount: slug})
			}
			return grants, s.ForbidSkills
		},
	}
	for _, bundle := range bundles {
		if bundle.Broken {
			r.skipped.add(bundle.Slug)
		} else {
			r.add(policy.Mount{Name: bundle.Slug, Governed: true})
		}
	}
	return r
}

func (c *checker) mounts(table []policy.Mount) *resources {
	r := &resources{
		scopes: c.scopes, gaps: c.doc.Gaps.Mounts, byName: map[string]policy.Mount{},
		noun: "mount", block: "mounts", label: "Mounts", unknownCode: "mount.unknown", noBlockCode: "mount.no-block",
		lists: func(s *scope) ([]workflow.MountGrant, []string) { return s.AllowMounts, s.ForbidMounts },
	}
	for _, mount := range table {
		r.add(mount)
	}
	return r
}

func (r *resources) add(mount policy.Mount) {
	r.byName[mount.Name], r.names = mount, append(r.names, mount.Name)
	if mount.Governed {
		r.governed = append(r.governed, mount.Name)
	}
}

func (r *resources) check() {
	r.survey()
	for _, s := range r.scopes {
		r.checkGrants(s)
		r.checkDenials(s)
	}
	if block := r.scopes[0].list(r.block); block.Missing() && len(r.governed) > 0 {
		block.Warnf(r.noBlockCode, "The workflow has no %s block, and these are off wherever no list grants them: %s. Add '%[1]s: { allow_always: [] }' and name in it those that every state needs.",
			r.block, yamldoc.Join(r.governed))
	}
}

func (r *resources) survey() {
	grants, denials := r.lists(r.scopes[0])
	r.always, r.forbidden, r.granted, r.misnamed = map[string]string{}, setOf(denials), set{}, map[*scope]bool{}
	for _, grant := range grants {
		if earlier := r.always[grant.Mount]; earlier == "" || grant.Access == workflow.MountRead {
			r.always[grant.Mount] = grant.Access
		}
	}
	for _, s := range r.scopes {
		grants, _ := r.lists(s)
		for _, grant := range grants {
			r.granted.add(grant.Mount)
		}
	}
}

// unsure reports whether the author may have meant to grant a state more than it has.
func (r *resources) unsure(s *scope) bool { return r.gaps || r.misnamed[s] || r.misnamed[r.scopes[0]] }

func (r *resources) checkGrants(s *scope) {
	grants, denials := r.lists(s)
	written, denied, seen := s.grants(r.block), setOf(denials), set{}
	if s.state != nil && written.Is(yamldoc.List) && len(written.Node.Items) == 0 && len(r.always) > 0 {
		written.Warnf("grant.empty", "%s has an empty %s.allow, which takes nothing away from allow_always. Use forbid for that.", s, r.block)
	}
	for i, grant := range grants {
		name, at := grant.Mount, written.item(i)
		switch mount, exists := r.byName[name]; {
		case !seen.add(name):
		case !exists:
			r.misnamed[s] = true
			r.unknown(at, s, name)
		case r.forbidden[name]: // reported at the denial
		case denied[name]:
			at.Warnf("grant.cancelled", "%s both allows and forbids the %s %s, and the denial wins.", s, r.noun, quote(name))
		case grant.Access == workflow.MountReadWrite && !mount.Writable:
			at.Warnf("mount.inert", "%s asks read_write of the mount %s, which the host serves read-only.", s, quote(name))
		case !mount.Governed && (grant.Access != workflow.MountRead || !mount.Writable):
			at.Warnf("mount.inert", "%s grants the mount %s, which is not governed and so is present anyway.", s, quote(name))
		case s.state != nil && r.repeatsRoot(grant):
			at.Warnf("grant.redundant", "%s grants the %s %s, which %s.allow_always already grants.", s, r.noun, quote(name), r.block)
		}
	}
}

func (r *resources) repeatsRoot(grant workflow.MountGrant) bool {
	access, granted := r.always[grant.Mount]
	narrows := grant.Access == workflow.MountRead && access != workflow.MountRead
	widens := grant.Access == workflow.MountReadWrite && access == ""
	return granted && !narrows && !widens
}

func (r *resources) checkDenials(s *scope) {
	grants, denials := r.lists(s)
	written, own, seen := s.denials(r.block), set{}, set{}
	for _, grant := range grants {
		own.add(grant.Mount)
	}
	for i, name := range denials {
		_, always := r.always[name]
		switch mount, exists := r.byName[name]; {
		case !seen.add(name):
		case !exists:
			r.unknown(written.item(i), s, name)
		case s.state == nil && r.granted[name]:
			written.item(i).Warnf("grant.cancelled", "The workflow forbids the %s %s everywhere, so no grant of it has any effect.", r.noun, quote(name))
		case s.state != nil && mount.Governed && !always && !own[name] && !r.unsure(s):
			written.item(i).Warnf("forbid.idle", "%s forbids the %s %s, which nothing grants there.", s, r.noun, quote(name))
		}
	}
}

func (r *resources) unknown(at *yamldoc.Field, s *scope, name string) {
	if r.skipped[name] {
		at.Errorf(r.unknownCode, "%s names the skill %s, which is skipped because its SKILL.md does not load.", s, quote(name))
		return
	}
	at.Errorf(r.unknownCode, "%s names the %s %s, which the workspace lacks. %s", s, r.noun, quote(name), yamldoc.Choices{Got: name, Label: r.label, Valid: r.names})
}
