package gate

import (
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/spec/connection"
)

// inheritedWidenings lists how the connections and credentials that the environment inherits let it do more than before.
func (s *Service) inheritedWidenings(env *content.EnvironmentTx, before, after surroundings) (found []release.PermissionChange, err error) {
	// Under the same ancestors, a change that has passed the gate of one of them needs no second approval.
	old, now := before.Unjudged, after.Unjudged
	if !slices.Equal(before.Line, after.Line) {
		old, now = before.Inherited, after.Inherited
		for _, name := range slices.Sorted(maps.Keys(after.Holders)) {
			holder, _ := env.Family.ByID(after.Holders[name])
			if holder.ID != before.Holders[name] && holder.ID != env.ID {
				found = append(found, widening("The credential %s would be that of %s.", name, holder.Name))
			}
		}
	}
	if maps.Equal(old, now) && maps.Equal(before.Documents, after.Documents) {
		return found, nil
	}
	own, err := s.Content.ConnectionsIn(env.Published())
	if err != nil {
		return nil, err
	}
	for _, slug := range slices.Sorted(maps.Keys(now)) {
		was, existed := before.Documents[slug]
		if _, hidden := own[slug]; existed && !hidden && was != after.Documents[slug] {
			found = append(found, widening("The inherited connection %s would have another OpenAPI document.", slug))
		}
	}
	// The environment's own connections hide the inherited ones that have the same slug.
	visibleTree := func(inherited map[string]git.Hash) (git.Hash, error) {
		files := map[string]git.Hash{}
		for slug, hash := range inherited {
			if _, hidden := own[slug]; !hidden {
				files[connection.File(slug)] = hash
			}
		}
		return env.Repo.Edit(git.EmptyTree, files)
	}
	oldTree, err := visibleTree(old)
	if err != nil {
		return nil, err
	}
	newTree, err := visibleTree(now)
	if err != nil {
		return nil, err
	}
	diff, err := release.Compare(env.Repo.FS(oldTree), env.Repo.FS(newTree), release.Host{})
	if err != nil {
		return nil, err
	}
	return append(found, lists.Filter(diff.Changes, isWidening)...), nil
}

// outsiderWidenings lists the environments that would newly use the kit out of the gate's reach, because they link to it
// or get another parent.
func outsiderWidenings(env *content.EnvironmentTx, before, after surroundings) (found []release.PermissionChange) {
	if before.Kit.KitID != after.Kit.KitID {
		return nil // Linking and unlinking have a candidate of their own.
	}
	for _, id := range added(before.Outsiders, after.Outsiders) {
		e, _ := env.Family.ByID(id)
		found = append(found, widening("The environment %s would use the kit of %s, and its secrets, without being held by this gate.", e.Name, env.Name))
	}
	return found
}

// wideningsSince lists what the kit gives now and did not give before. A variable's new value does not count, so that a
// leaked secret can always be replaced at once.
func (k kitAccess) wideningsSince(before kitAccess) (found []release.PermissionChange) {
	if k.KitID != before.KitID {
		return nil // Linking and unlinking have a candidate of their own.
	}
	for _, name := range slices.Sorted(maps.Keys(k.Tools.Servers)) {
		server := k.Tools.Servers[name]
		old, existed := before.Tools.Servers[name]
		if !existed {
			found = append(found, widening("The kit's server %s is new, and points at %s.", name, originOf(server.URL)))
			continue
		}
		if server.URL != old.URL {
			found = append(found, widening("The kit's server %s gets another URL, at %s.", name, originOf(server.URL)))
		}
		if !maps.Equal(server.Headers, old.Headers) {
			found = append(found, widening("The kit's server %s gets other headers.", name))
		}
		if !server.SameOAuth(old) {
			found = append(found, widening("The kit's server %s gets other OAuth settings%s.", name, server.TokenPlace()))
		}
		listedBefore, listed := before.Tools.Lists(name), k.Tools.Lists(name)
		for _, tool := range added(listed.Acts, listedBefore.Acts) {
			found = append(found, widening("The kit's tool %s__%s is no longer listed as acting, so a call may need no approval.", name, tool))
		}
		for _, tool := range added(listedBefore.Idempotent, listed.Idempotent) {
			found = append(found, widening("The kit's tool %s__%s counts as idempotent, so a call that gets no answer is sent again.", name, tool))
		}
		for _, tool := range added(listedBefore.ReadOnly, listed.ReadOnly) {
			found = append(found, widening("The kit's tool %s__%s counts as only reading, which needs no approval.", name, tool))
		}
		chosen, was := k.Tools.Chosen(name), before.Tools.Chosen(name)
		if was != nil && chosen == nil {
			found = append(found, widening("Sessions get every tool of the kit's server %s.", name))
		} else if was != nil {
			for _, tool := range added(was, chosen) {
				found = append(found, widening("Sessions get the kit's tool %s__%s.", name, tool))
			}
		}
	}
	if k.EmbeddingURL != "" && k.EmbeddingURL != before.EmbeddingURL {
		found = append(found, widening("What sessions search for, and the kit's documents, are sent to an embedding model at %s.", originOf(k.EmbeddingURL)))
	}
	return append(found, k.sandboxWideningsSince(before)...)
}

// sandboxWideningsSince is the part of wideningsSince that concerns the sandbox.
func (k kitAccess) sandboxWideningsSince(before kitAccess) (found []release.PermissionChange) {
	now, old := k.Sandbox, before.Sandbox
	switch {
	case now == nil:
		return nil
	case old == nil:
		old = &sandboxes.Settings{}
		found = append(found, widening("Sessions get a sandbox."))
	case now.Image != old.Image || now.Runtime != old.Runtime || k.Archive != before.Archive:
		found = append(found, widening("The sandbox starts from another image."))
	}
	if now.InitScript != old.InitScript {
		found = append(found, widening("The sandbox's init script becomes: %.2000q", now.InitScript))
	}
	for _, cli := range added(old.CLIs, now.CLIs) {
		found = append(found, widening("The sandbox gets the program %s.", cli))
	}
	if now.Limits().Outbound && !old.Limits().Outbound {
		found = append(found, widening("The sandbox can reach the internet."))
	}
	for _, name := range added(before.Variables, k.Variables) {
		found = append(found, widening("Sandbox commands get the variable %s.", name))
	}
	return found
}

// added returns the names that are in after and not in before, sorted.
func added(before, after []string) []string {
	return slices.DeleteFunc(lists.SortedSet(after), func(name string) bool { return slices.Contains(before, name) })
}

// originOf returns an address without its path, where some services put a key.
func originOf(address string) string {
	origin, _ := egress.Origin(address) // The address was checked when it was saved.
	return origin
}
