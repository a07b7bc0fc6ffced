package gate

import (
	"cmp"
	"slices"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/resources"
)

// RestraintOn works out what the gates keep from a commit's files, or from the draft's if the commit is zero.
// trial is set if the files are those of a candidate at the environment's own gate. more are further holds that apply.
func (s *Service) RestraintOn(env *content.EnvironmentTx, res resources.Resources, files versions.Snapshot, commit git.Hash, trial *Proposal, more ...Hold) (Restraint, error) {
	holds, err := s.holdsOn(env, files, commit, trial)
	if err != nil {
		return Restraint{}, err
	}
	return RestraintOf(env, append(more, holds...), files, res)
}

// WhyMountIsWithheld is empty if the draft may read the remote mount.
func (s *Service) WhyMountIsWithheld(env *content.EnvironmentTx, slug string) (string, error) {
	draft, err := env.Draft.Snapshot()
	if err != nil {
		return "", err
	}
	res, err := resources.For(env, draft)
	if err != nil {
		return "", err
	}
	restraint, err := s.RestraintOn(env, res, draft, git.Hash{}, nil)
	return restraint.UnapprovedMounts[slug], err
}

// A Restraint is what gates keep from content that they have not approved. Each value is the reason.
type Restraint struct {
	// everything is set by the environment's own gate, for a draft. It reaches nothing outside and changes no mount.
	Everything string
	// connections are those of tools and mounts that use a gated ancestor's credential, or its server with none, by slug.
	Connections map[string]string
	// kit is set if a gated ancestor has the same kit, whose variables are its credentials too, or if the kit leads to its server with no header.
	kit string
	// redirected connections would send a gated environment's credential to an address that it does
	// not use itself. They are not contacted at all, since even a request for a list could act there.
	Redirected map[string]string
	// unapprovedMounts would read with such a credential what the gated environment does not mount.
	UnapprovedMounts map[string]string
}

func (r Restraint) IsEmpty() bool {
	return r.Everything == "" && r.kit == "" && len(r.Connections)+len(r.Redirected) == 0
}

// RestraintOf works out what the holds on some content keep from it.
func RestraintOf(env *content.EnvironmentTx, holds []Hold, files versions.Snapshot, res resources.Resources) (r Restraint, err error) {
	if len(holds) == 0 {
		return r, nil
	}
	mounts, err := content.MountsIn(files)
	if err != nil {
		return r, err
	}
	r = Restraint{Connections: map[string]string{}, Redirected: map[string]string{}, UnapprovedMounts: map[string]string{}}
	for _, h := range holds {
		live, err := resources.For(h.at, h.at.Published())
		if err != nil {
			return r, err
		}
		liveMounts, err := content.MountsIn(h.at.Published())
		if err != nil {
			return r, err
		}
		own := h.at.ID == env.ID
		if own {
			r.Everything = h.reason
		} else if guardsKit(live, res.Kit) {
			r.kit = h.reason
		}
		for slug, c := range res.Connections {
			// Without a credential, the address may hold a token, or the server may trust the network.
			guarded := leadsTo(live, c.Address())
			if c.Parsed.Credential != "" {
				credential, held := res.Credentials[c.Parsed.Credential]
				// A credential that the environment's own version does not use yet is one that the draft is trying out.
				guarded = held && inheritsOrHolds(h.at, credential) && (!own || live.UsesConnection(func(other content.Connection) bool { return other.Parsed.Credential == credential.Name }))
			}
			if !guarded {
				continue
			}
			if !own && c.Kind != "llm" && c.Kind != "access" {
				r.Connections[slug] = h.reason
			}
			if c.Kind != "access" && !live.UsesConnection(c.SameDestination) {
				r.Redirected[slug] = h.reason
			}
			for _, m := range mounts {
				approved := c.SameDestination(live.Connections[slug]) && slices.ContainsFunc(liveMounts, func(other content.RemoteMount) bool {
					return other.Connection == m.Connection && other.Prefix == m.Prefix
				})
				if m.Connection == slug && !approved {
					r.UnapprovedMounts[m.Slug] = h.reason
				}
			}
		}
	}
	return r, nil
}

func inheritsOrHolds(env *content.EnvironmentTx, c content.Credential) bool {
	return c.EnvironmentID == env.ID || slices.ContainsFunc(env.Family.Ancestors(env.Environment), func(e agents.Environment) bool { return e.ID == c.EnvironmentID })
}

// leadsTo reports whether a connection or a server of the kit is at the origin of an address.
// A server answers to many spellings of a path, so paths are not compared.
func leadsTo(res resources.Resources, address string) bool {
	origin := originOf(address)
	for _, server := range res.Kit.Tools.V.Servers {
		if originOf(server.URL) == origin {
			return true
		}
	}
	return res.UsesConnection(func(c content.Connection) bool { return c.Kind != "access" && originOf(c.Address()) == origin })
}

// guardsKit reports whether a gate over this setting also guards a descendant's kit.
func guardsKit(res resources.Resources, kit kits.Row) bool {
	for _, server := range kit.Tools.V.Servers {
		if len(server.Headers) == 0 && leadsTo(res, server.URL) {
			return true
		}
	}
	return kit.ID != "" && kit.ID == res.Kit.ID
}

// WhyWithheld is empty for a tool that may run.
func (r Restraint) WhyWithheld(res resources.Resources, tool engine.Tool) string {
	if !tool.Outside && tool.ReadOnly {
		return ""
	}
	if _, own := res.Connections[tool.Connection]; own {
		return cmp.Or(r.Everything, r.Connections[tool.Connection])
	}
	return cmp.Or(r.Everything, r.kit)
}
