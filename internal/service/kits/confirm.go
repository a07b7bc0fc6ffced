package kits

import (
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits/variables"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An equipmentWithVariables is an outfit with the variables that its sessions get.
type equipmentWithVariables struct {
	Equipment
	variables, inMachines variables.Set
}

func (s *Service) loadWithVariables(tx *db.Tx, environmentID string) (o equipmentWithVariables, err error) {
	if o.Equipment, err = EquipmentOf(tx, environmentID); err == nil {
		o.variables, err = s.Variables(o.Equipment)
	}
	if err == nil && o.Sandbox.ID != "" {
		o.inMachines, err = s.VariablesForMachine(o.Equipment)
	}
	return o, err
}

// confirmChangeFor runs a change to a kit, a link or a terminal that reaches these environments. It must be
// confirmed if one that is published loses something, or gets something else in its place, or a server that could hold it up.
func (s *Service) confirmChangeFor(tx *db.Tx, caller *identity.Caller, entry audit.Entry, reached []LinkedEnvironment, change func() error) error {
	before := map[string]equipmentWithVariables{}
	for _, environment := range reached {
		_, published, err := versions.History{Tx: tx, EnvironmentID: environment.ID}.Current()
		if err == nil && published {
			before[environment.ID], err = s.loadWithVariables(tx, environment.ID)
		}
		if err != nil {
			return err
		}
	}
	if err := change(); err != nil {
		return err
	}
	e := content.Effects{}
	for _, environment := range reached {
		if old, published := before[environment.ID]; published {
			current, err := s.loadWithVariables(tx, environment.ID)
			if err != nil {
				return err
			}
			addEquipmentChanges(e, environment.String(), old, current)
			if err := s.addServerWaits(tx, caller, e, environment, newServers(old.Equipment, current.Equipment)); err != nil {
				return err
			}
		}
	}
	return content.RequireConfirmation(tx, caller, entry, e)
}

func newServers(old, current Equipment) (names []string) {
	for name := range current.Kit.Tools.V.Servers {
		if _, had := old.Kit.Tools.V.Servers[name]; !had || old.Kit.ID != current.Kit.ID {
			names = append(names, name)
		}
	}
	return names
}

// addServerWaits names the workflows that new servers could hold up although they grant none of their tools.
// An assistant has every tool, and a hook may call any.
func (s *Service) addServerWaits(tx *db.Tx, caller *identity.Caller, e content.Effects, environment LinkedEnvironment, servers []string) error {
	if len(servers) == 0 {
		return nil
	}
	env, err := s.Content.LoadEnvironment(tx, caller, environment.AgentID, environment.ID)
	if err != nil {
		return err
	}
	workflows, err := env.WorkingWorkflows()
	if err != nil {
		return err
	}
	var waiting []string
	for _, w := range workflows {
		hasHooks := slices.ContainsFunc(w.States, func(state *workflow.State) bool { return len(state.Before)+len(state.After) > 0 })
		if !w.Disabled && (hasHooks || env.Agent.Kind == agents.KindAssistant) {
			waiting = append(waiting, w.Slug)
		}
	}
	if len(waiting) > 0 {
		for _, name := range servers {
			e.Add(environment.String(), "sessions of %s would wait whenever the server %s cannot be used, since an assistant or a hook may call any tool", lists.Enumerate(waiting), name)
		}
	}
	return nil
}

// ConfirmChange is changingOutfits for this environment alone.
func (s *Service) ConfirmChange(env *content.EnvironmentTx, change func() error) error {
	return s.confirmChangeFor(env.Tx, env.Caller, env.AuditEntry(), []LinkedEnvironment{{ID: env.ID, AgentID: env.Agent.ID, Agent: env.Agent.Slug, Environment: env.Name}}, change)
}

func addEquipmentChanges(e content.Effects, environment string, old, current equipmentWithVariables) {
	for name, was := range old.variables {
		switch now, kept := current.variables[name]; {
		case !kept:
			e.Add(environment, "the variable %s would be gone", name)
		case now != was && strings.TrimSpace(now) == "":
			e.Add(environment, "the variable %s would be empty", name)
		case now != was:
			e.Add(environment, "the variable %s would get another value", name)
		}
	}
	for name := range old.inMachines {
		_, exists := current.variables[name]
		if _, given := current.inMachines[name]; exists && !given && current.Sandbox.ID != "" {
			e.Add(environment, "machines would no longer get the variable %s", name)
		}
	}
	if old.Sandbox.ID != "" && current.Sandbox.ID == "" {
		e.Add(environment, "sessions would lose their sandbox")
	} else if old.Sandbox.ID != "" && old.Sandbox.ID != current.Sandbox.ID {
		e.Add(environment, "sessions would get another sandbox")
	}
	if old.Kit.ID != "" && old.Kit.ID != current.Kit.ID {
		e.Add(environment, "sessions would lose the tools and knowledge of the kit %s", old.Kit.Slug)
		return
	}
	for name, was := range old.Kit.Tools.V.Servers {
		chosenBefore, chosenNow := old.Kit.Tools.V.Chosen(name), current.Kit.Tools.V.Chosen(name)
		dropped := func(tool string) bool { return !slices.Contains(chosenNow, tool) }
		switch now, kept := current.Kit.Tools.V.Servers[name]; {
		case !kept:
			e.Add(environment, "sessions would lose the server %s", name)
		case now.URL != was.URL:
			e.Add(environment, "the server %s would be called at another URL", name)
		case !maps.Equal(now.Headers, was.Headers):
			e.Add(environment, "the server %s would be called with other headers", name)
		case chosenNow != nil && (chosenBefore == nil || slices.ContainsFunc(chosenBefore, dropped)):
			e.Add(environment, "sessions would get fewer tools of the server %s", name)
		}
		if _, kept := current.Kit.Tools.V.Servers[name]; kept && !slices.Equal(old.Kit.Tools.V.ReadOnly(name), current.Kit.Tools.V.ReadOnly(name)) {
			e.Add(environment, "other tools of the server %s would count as only reading, which needs no approval", name)
		}
	}
}
