package platform

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/kits"
)

// A restraint is what gates keep from content that they have not approved. Each value is the reason.
type restraint struct {
	// everything is set by the environment's own gate, for a draft. It reaches nothing outside and changes no mount.
	everything string
	// connections are those of tools and mounts that use a gated ancestor's credential, or its server with none, by slug.
	connections map[string]string
	// kit is set if a gated ancestor has the same kit, whose variables are its credentials too, or if the kit leads to its server with no header.
	kit string
	// redirected connections would send a gated environment's credential to an address that it does
	// not use itself. They are not contacted at all, since even a request for a list could act there.
	redirected map[string]string
	// unapprovedMounts would read with such a credential what the gated environment does not mount.
	unapprovedMounts map[string]string
}

func (r restraint) isEmpty() bool {
	return r.everything == "" && r.kit == "" && len(r.connections)+len(r.redirected) == 0
}

// restraintOf works out what the holds on some content keep from it.
func (s *site) restraintOf(holds []hold, content versions.Snapshot, in setting) (r restraint, err error) {
	if len(holds) == 0 {
		return r, nil
	}
	mounts, err := mountsIn(content)
	if err != nil {
		return r, err
	}
	r = restraint{connections: map[string]string{}, redirected: map[string]string{}, unapprovedMounts: map[string]string{}}
	for _, h := range holds {
		live, err := h.at.settingFor(h.at.published())
		if err != nil {
			return r, err
		}
		liveMounts, err := mountsIn(h.at.published())
		if err != nil {
			return r, err
		}
		own := h.at.ID == s.ID
		if own {
			r.everything = h.reason
		} else if live.guardsKit(in.kit) {
			r.kit = h.reason
		}
		for slug, c := range in.connections {
			// Without a credential, the address may hold a token, or the server may trust the network.
			guarded := live.leadsTo(c.Address())
			if c.parsed.Credential != "" {
				credential, held := in.credentials[c.parsed.Credential]
				// A credential that the environment's own version does not use yet is one that the draft is trying out.
				guarded = held && h.at.inheritsOrHolds(credential) && (!own || live.uses(func(other Connection) bool { return other.parsed.Credential == credential.Name }))
			}
			if !guarded {
				continue
			}
			if !own && c.Kind != "llm" && c.Kind != "access" {
				r.connections[slug] = h.reason
			}
			if c.Kind != "access" && !live.uses(c.sameDestination) {
				r.redirected[slug] = h.reason
			}
			for _, m := range mounts {
				approved := c.sameDestination(live.connections[slug]) && slices.ContainsFunc(liveMounts, func(other RemoteMount) bool {
					return other.Connection == m.Connection && other.Prefix == m.Prefix
				})
				if m.Connection == slug && !approved {
					r.unapprovedMounts[m.Slug] = h.reason
				}
			}
		}
	}
	return r, nil
}

func (s *site) inheritsOrHolds(c Credential) bool {
	return c.EnvironmentID == s.ID || slices.ContainsFunc(s.family.Ancestors(s.Environment), func(e agents.Environment) bool { return e.ID == c.EnvironmentID })
}

func (in setting) uses(matches func(Connection) bool) bool {
	for _, c := range in.connections {
		if matches(c) {
			return true
		}
	}
	return false
}

// leadsTo reports whether a connection or a server of the kit is at the origin of an address.
// A server answers to many spellings of a path, so paths are not compared.
func (in setting) leadsTo(address string) bool {
	origin := originOf(address)
	for _, server := range in.kit.Tools.V.Servers {
		if originOf(server.URL) == origin {
			return true
		}
	}
	return in.uses(func(c Connection) bool { return c.Kind != "access" && originOf(c.Address()) == origin })
}

// guardsKit reports whether a gate over this setting also guards a descendant's kit.
func (in setting) guardsKit(kit kits.Kit) bool {
	for _, server := range kit.Tools.V.Servers {
		if len(server.Headers) == 0 && in.leadsTo(server.URL) {
			return true
		}
	}
	return kit.ID != "" && kit.ID == in.kit.ID
}

// sameDestination reports whether two connections send the same credential to the same place in the same way.
func (c Connection) sameDestination(other Connection) bool {
	destination := func(k ConnectionKeys) [5]string {
		return [5]string{k.Kind, k.Address(), k.Bucket, k.Header, k.Credential}
	}
	return destination(c.ConnectionKeys) == destination(other.ConnectionKeys)
}

// whyWithheld is empty for a tool that may run.
func (in setting) whyWithheld(tool engine.Tool) string {
	r := in.restraint
	if !tool.Outside && tool.ReadOnly {
		return ""
	}
	if _, own := in.connections[tool.Connection]; own {
		return cmp.Or(r.everything, r.connections[tool.Connection])
	}
	return cmp.Or(r.everything, r.kit)
}

// withhold is the engine's Intercept. The warning is for the member, who may never read the tool's result.
func (in setting) withhold(ctx context.Context, tool engine.Tool, _ engine.ToolCall, call func() (string, error)) (string, error) {
	why := in.whyWithheld(tool)
	if why == "" {
		return call()
	}
	runIn(ctx).tell(engine.EventWarning, map[string]any{"level": "warn", "scope": "server", "message": tool.Name + " is withheld: " + why})
	return "", errors.New(tool.Name + " was not called, because " + why)
}

// withholdMounts closes the remote mounts that the content may not use, and freezes all for a draft that is held.
func (in setting) withholdMounts(mounts []workspace.Mount, content versions.Snapshot) ([]workspace.Mount, error) {
	r := in.restraint
	remotes, err := mountsIn(content)
	closed := map[string]string{}
	for _, m := range remotes {
		closed[m.Slug] = cmp.Or(r.connections[m.Connection], r.unapprovedMounts[m.Slug])
	}
	for _, f := range in.folders {
		delete(closed, f.Name) // a folder wins over a remote mount of its name
	}
	return withLists(mounts, func(name string, list flatfs.List) flatfs.List {
		switch {
		case closed[name] != "":
			return flatfs.Closed{Why: workspace.Refusal("cannot be used: " + closed[name])}
		case r.everything != "":
			return flatfs.Frozen{List: list, Why: workspace.Refusal("cannot be changed: " + r.everything)}
		}
		return list
	}), err
}
