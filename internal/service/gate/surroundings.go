package gate

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/resources"
	"github.com/archmax/archmax/internal/spec/connection"
)

// surroundings are what gives an environment's sessions their reach, beside its own files. They hold no secret's value.
type surroundings struct {
	// Line has the ancestors' ids, up to the first whose own gate holds a widening.
	Line []string
	// Inherited has the ancestors' connections by slug. Unjudged has those that have passed no such gate.
	Inherited, Unjudged map[string]git.Hash
	// Holders gives, for each credential that a connection names, the id of the environment that has it.
	Holders map[string]string
	Kit     kitReach
	// Outsiders has the ids of the agent's environments that share the kit and are no descendants, so that the gate does not hold them.
	Outsiders []string
}

// kitReach is what a kit or a terminal gives.
type kitReach struct {
	KitID string
	Tools kits.Tools
	// Sandbox is nil without one.
	Sandbox *sandboxes.Settings
	Archive string
	// Variables are the names of those that a machine gets.
	Variables []string
}

func digest(of any) string { return fmt.Sprintf("%x", sha256.Sum256(value.JSON(of))) }

func (s *Service) kitReachOf(equipment kits.Equipment) (kitReach, error) {
	e := kitReach{KitID: equipment.Kit.ID, Tools: equipment.Kit.Tools.V}
	if equipment.Sandbox.ID == "" {
		return e, nil
	}
	set, err := s.Kits.VariablesForMachine(equipment)
	e.Sandbox, e.Archive, e.Variables = &equipment.Sandbox.Settings.V, equipment.Sandbox.Archive, slices.Sorted(maps.Keys(set))
	return e, err
}

// bindToKit makes the approval of a link hold only for the kit as it was reviewed.
func (s *Service) bindToKit(env *content.EnvironmentTx, c *Candidate) error {
	if c.Content.KitID == c.Base.KitID {
		return nil
	}
	equipment, err := kits.EquipmentWith(env.Tx, env.ID, c.Content.KitID)
	if err != nil {
		return err
	}
	e, err := s.kitReachOf(equipment)
	c.After = digest(e)
	return err
}

func (s *Service) surroundingsOf(env *content.EnvironmentTx) (now surroundings, err error) {
	now = surroundings{Inherited: map[string]git.Hash{}, Unjudged: map[string]git.Hash{}, Holders: map[string]string{}}
	judged := false
	for _, e := range env.Family.Ancestors(env.Environment) {
		if !judged {
			gate, err := Of(env.Tx, e.ID)
			if err != nil {
				return now, err
			}
			now.Line, judged = append(now.Line, e.ID), gate.HoldsWidenings()
		}
		ancestor, err := env.Load(e)
		if err != nil {
			return now, err
		}
		connections, err := s.Content.ConnectionsIn(ancestor.Published())
		if err != nil {
			return now, err
		}
		for slug, c := range connections {
			if _, shadowed := now.Inherited[slug]; shadowed {
				continue
			}
			if now.Inherited[slug] = c.Hash; !judged {
				now.Unjudged[slug] = c.Hash
			}
		}
	}
	res, err := resources.For(env, env.Published())
	if err != nil {
		return now, err
	}
	for _, c := range res.Connections {
		if credential, held := res.Credentials[c.Parsed.Credential]; held {
			now.Holders[credential.Name] = credential.EnvironmentID
		}
	}
	if now.Outsiders, err = outsidersWith(env, res.Kit.ID); err != nil {
		return now, err
	}
	now.Kit, err = s.kitReachOf(res.Equipment)
	return now, err
}

func outsidersWith(env *content.EnvironmentTx, kitID string) ([]string, error) {
	linked, err := kits.LinkedIDs(env.Tx, kitID)
	return lists.Filter(linked, func(id string) bool {
		e, ofAgent := env.Family.ByID(id)
		return ofAgent && id != env.ID && !env.IsAncestorOf(&content.EnvironmentTx{Environment: e})
	}), err
}

// outsiderWidenings finds the environments that have taken the kit from under the gate, by a link or by a change of parent.
func outsiderWidenings(env *content.EnvironmentTx, before, after surroundings) (found []release.PermissionChange) {
	if before.Kit.KitID != after.Kit.KitID {
		return nil // the environment's own link has a candidate of its own
	}
	for _, id := range added(before.Outsiders, after.Outsiders) {
		e, _ := env.Family.ByID(id)
		found = append(found, widening("The environment %s would use the kit of %s, and its secrets, without being held by this gate.", e.Name, env.Name))
	}
	return found
}

func widening(format string, args ...any) release.PermissionChange {
	return release.PermissionChange{Kind: "connection", Direction: release.Widened, Message: fmt.Sprintf(format, args...)}
}

// inheritedWidenings compares what the environment inherits. Its own connections hide those of the same slug.
func (s *Service) inheritedWidenings(env *content.EnvironmentTx, before, after surroundings) (found []release.PermissionChange, err error) {
	sides := [2]map[string]git.Hash{before.Unjudged, after.Unjudged}
	if !slices.Equal(before.Line, after.Line) {
		sides = [2]map[string]git.Hash{before.Inherited, after.Inherited}
		for _, name := range slices.Sorted(maps.Keys(after.Holders)) {
			if holder, _ := env.Family.ByID(after.Holders[name]); holder.ID != before.Holders[name] && holder.ID != env.ID {
				found = append(found, widening("The credential %s would be that of %s.", name, holder.Name))
			}
		}
	}
	if maps.Equal(sides[0], sides[1]) {
		return found, nil
	}
	own, err := s.Content.ConnectionsIn(env.Published())
	if err != nil {
		return nil, err
	}
	var trees [2]git.Hash
	for i, connections := range sides {
		files := map[string]git.Hash{}
		for slug, hash := range connections {
			if _, hidden := own[slug]; !hidden {
				files[connection.File(slug)] = hash
			}
		}
		if trees[i], err = env.Repo.Edit(git.EmptyTree, files); err != nil {
			return nil, err
		}
	}
	diff, err := release.Compare(env.Repo.FS(trees[0]), env.Repo.FS(trees[1]), release.Host{})
	return append(found, lists.Filter(diff.Changes, func(c release.PermissionChange) bool { return c.Direction == release.Widened })...), err
}

// wideningsSince does not count a variable's new value, so that a leaked secret can always be replaced at once.
func (e kitReach) wideningsSince(before kitReach) (found []release.PermissionChange) {
	if e.KitID != before.KitID {
		return nil // linking and unlinking have a candidate of their own
	}
	for _, name := range slices.Sorted(maps.Keys(e.Tools.Servers)) {
		server := e.Tools.Servers[name]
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
		for _, tool := range added(before.Tools.ReadOnly(name), e.Tools.ReadOnly(name)) {
			found = append(found, widening("The kit's tool %s__%s counts as only reading, which needs no approval.", name, tool))
		}
		chosen, was := e.Tools.Chosen(name), before.Tools.Chosen(name)
		if was != nil && chosen == nil {
			found = append(found, widening("Sessions get every tool of the kit's server %s.", name))
		} else if was != nil {
			for _, tool := range added(was, chosen) {
				found = append(found, widening("Sessions get the kit's tool %s__%s.", name, tool))
			}
		}
	}
	return append(found, e.sandboxWideningsSince(before)...)
}

func (e kitReach) sandboxWideningsSince(before kitReach) (found []release.PermissionChange) {
	now, old := e.Sandbox, before.Sandbox
	switch {
	case now == nil:
		return nil
	case old == nil:
		old, found = &sandboxes.Settings{}, append(found, widening("Sessions get a sandbox."))
	case now.Image != old.Image || now.Runtime != old.Runtime || e.Archive != before.Archive:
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
	for _, name := range added(before.Variables, e.Variables) {
		found = append(found, widening("Sandbox commands get the variable %s.", name))
	}
	return found
}

func added(before, after []string) []string {
	return slices.DeleteFunc(lists.SortedSet(after), func(name string) bool { return slices.Contains(before, name) })
}

// originOf leaves out the path, where some services put a key.
func originOf(address string) string {
	origin, _ := egress.Origin(address) // it was checked when it was saved
	return origin
}
