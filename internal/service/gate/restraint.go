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
	"github.com/archmax/archmax/internal/spec/connection"
)

// A Restraint is what the gates withhold from sessions that run unapproved files. Each string is the reason to show,
// and is empty if nothing is withheld.
type Restraint struct {
	// Everything is set by the environment's own gate. The sessions then reach nothing outside, and change no mount.
	Everything string
	// Connections has, by slug, the tool and mount connections that use a gated ancestor's credential, or that call its
	// server without one.
	Connections map[string]string
	// kit is set if the kit is shared with a gated ancestor, since its variables are secrets too, or if it calls that
	// ancestor's server without headers.
	kit string
	// Redirected has, by slug, the connections that would send a gated environment's credential to an address that the
	// gated environment does not use. They are not contacted at all, since even a request to list tools could act there.
	Redirected map[string]string
	// UnapprovedMounts has, by slug, the mounts that would use such a credential to read what the gated environment
	// does not mount.
	UnapprovedMounts map[string]string
}

// IsEmpty reports whether no tool and no connection is withheld.
func (r Restraint) IsEmpty() bool {
	return r.Everything == "" && r.kit == "" && len(r.Connections)+len(r.Redirected) == 0
}

// WhyWithheld returns the reason why a tool may not run. It is empty if the tool may run.
func (r Restraint) WhyWithheld(res resources.Resources, tool engine.Tool) string {
	if !tool.Outside && tool.ReadOnly {
		return ""
	}
	if _, own := res.Connections[tool.Connection]; own {
		return cmp.Or(r.Everything, r.Connections[tool.Connection])
	}
	return cmp.Or(r.Everything, r.kit)
}

// RestraintOn works out what the gates withhold from the files of a commit, or from the draft if the commit is zero.
// trial is set if the files are those of a candidate at the environment's own gate. more are further holds that apply.
func (s *Service) RestraintOn(env *content.EnvironmentTx, res resources.Resources, files versions.Snapshot, commit git.Hash, trial *Proposal, more ...Hold) (Restraint, error) {
	holds, err := s.holdsOn(env, files, commit, trial)
	if err != nil {
		return Restraint{}, err
	}
	return RestraintOf(env, append(more, holds...), files, res)
}

// WhyMountIsWithheld returns the reason why the draft may not read a remote mount. It is empty if the draft may read it.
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

// RestraintOf works out what the holds withhold from sessions that run the files in env with the resources res.
func RestraintOf(env *content.EnvironmentTx, holds []Hold, files versions.Snapshot, res resources.Resources) (Restraint, error) {
	if len(holds) == 0 {
		return Restraint{}, nil
	}
	mounts, err := content.MountsIn(files)
	if err != nil {
		return Restraint{}, err
	}
	r := Restraint{Connections: map[string]string{}, Redirected: map[string]string{}, UnapprovedMounts: map[string]string{}}
	for _, hold := range holds {
		if err := r.add(hold, hold.gated.ID == env.ID, res, mounts); err != nil {
			return Restraint{}, err
		}
	}
	return r, nil
}

// add withholds what one hold covers of res and mounts, by comparing them with those of the gated environment's current
// version. ownGate is true if the sessions run in the gated environment itself.
func (r *Restraint) add(hold Hold, ownGate bool, res resources.Resources, mounts []content.RemoteMount) error {
	live, err := resources.For(hold.gated, hold.gated.Published())
	if err != nil {
		return err
	}
	liveMounts, err := content.MountsIn(hold.gated.Published())
	if err != nil {
		return err
	}
	if ownGate {
		r.Everything = hold.reason
	} else if guardsKit(live, res.Kit) {
		r.kit = hold.reason
	}
	guards := func(c content.Connection) bool {
		// A draft may try out a sign-in that its environment's current version does not use yet.
		if holder := res.SignIns[c.Slug]; holder != "" && inheritsFrom(hold.gated, holder) &&
			(!ownGate || live.UsesConnection(func(other content.Connection) bool { return other.TokenKey() == c.TokenKey() })) {
			return true
		} else if holder != "" && len(c.Credentials()) == 0 {
			return false
		}
		if len(c.Credentials()) == 0 {
			// Even so, the address may hold a token, or the server may trust the network.
			return leadsTo(live, c.Address())
		}
		return slices.ContainsFunc(c.Credentials(), func(name string) bool {
			credential, found := res.Credentials[name]
			if !found || !inheritsFrom(hold.gated, credential.EnvironmentID) {
				return false
			}
			// A draft may try out a credential that its environment's current version does not use yet.
			return !ownGate || live.UsesConnection(func(other content.Connection) bool { return slices.Contains(other.Credentials(), name) })
		})
	}
	for slug, c := range res.Connections {
		if !guards(c) {
			continue
		}
		if !ownGate && c.Kind != connection.LLM && c.Kind != connection.Access {
			r.Connections[slug] = hold.reason
		}
		if c.Kind != connection.Access && !live.UsesConnection(func(other content.Connection) bool { return c.SameDestination(other.Keys) }) {
			r.Redirected[slug] = hold.reason
		}
		for _, m := range mounts {
			approved := c.SameDestination(live.Connections[slug].Keys) && slices.ContainsFunc(liveMounts, func(other content.RemoteMount) bool {
				return other.Connection == m.Connection && other.Prefix == m.Prefix
			})
			if m.Connection == slug && !approved {
				r.UnapprovedMounts[m.Slug] = hold.reason
			}
		}
	}
	return nil
}

// inheritsFrom reports whether the holder of a secret is the environment or one of its ancestors.
func inheritsFrom(env *content.EnvironmentTx, holderID string) bool {
	return holderID == env.ID || slices.ContainsFunc(env.Family.Ancestors(env.Environment), func(e agents.Environment) bool { return e.ID == holderID })
}

// leadsTo reports whether one of the connections or kit servers in res has the same origin as the address.
// A server answers to many spellings of a path, so paths are not compared.
func leadsTo(res resources.Resources, address string) bool {
	origin := originOf(address)
	for _, server := range res.Kit.Tools.V.Servers {
		if originOf(server.URL) == origin {
			return true
		}
	}
	return res.UsesConnection(func(c content.Connection) bool { return c.Kind != connection.Access && originOf(c.Address()) == origin })
}

// guardsKit reports whether the gate of an environment with the resources live also covers a descendant's kit.
func guardsKit(live resources.Resources, kit kits.Row) bool {
	for _, server := range kit.Tools.V.Servers {
		if len(server.Headers) == 0 && leadsTo(live, server.URL) {
			return true
		}
	}
	return kit.ID != "" && kit.ID == live.Kit.ID
}
