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

// ConfirmChange runs a change to one environment's link or sandbox. It then requires a confirmation if the change
// disturbs production. A refusal rolls the change back with the transaction.
func (s *Service) ConfirmChange(env *content.EnvironmentTx, change func() error) error {
	reached := LinkedEnvironment{ID: env.ID, AgentID: env.Agent.ID, Agent: env.Agent.Slug, Environment: env.Name}
	return s.confirmChangeFor(env.Tx, env.Caller, env.AuditEntry(), []LinkedEnvironment{reached}, change)
}

// confirmChangeFor runs a change that reaches some environments, and compares their equipment before and after it. It
// requires a confirmation if a published environment loses something, has something replaced, or gains a server that
// its sessions might have to wait for.
func (s *Service) confirmChangeFor(tx *db.Tx, caller *identity.Caller, entry audit.Entry, reached []LinkedEnvironment, change func() error) error {
	before := map[string]equipmentWithVariables{}
	for _, environment := range reached {
		published, err := environment.isPublished(tx)
		if err != nil {
			return err
		}
		if !published {
			continue
		}
		if before[environment.ID], err = s.loadWithVariables(tx, environment.ID); err != nil {
			return err
		}
	}
	if err := change(); err != nil {
		return err
	}
	effects := content.Effects{}
	for _, environment := range reached {
		old, published := before[environment.ID]
		if !published {
			continue
		}
		current, err := s.loadWithVariables(tx, environment.ID)
		if err != nil {
			return err
		}
		addVariableChanges(effects, environment.String(), old, current)
		addSandboxChanges(effects, environment.String(), old.Sandbox.ID, current.Sandbox.ID)
		addToolChanges(effects, environment.String(), old.Kit, current.Kit)
		if err := s.addServerWaits(tx, caller, effects, environment, newServers(old.Equipment, current.Equipment)); err != nil {
			return err
		}
	}
	return content.RequireConfirmation(tx, caller, entry, effects)
}

func (e LinkedEnvironment) isPublished(tx *db.Tx) (bool, error) {
	_, published, err := versions.History{Tx: tx, EnvironmentID: e.ID}.Current()
	return published, err
}

// An equipmentWithVariables is an environment's equipment with its variables decrypted.
type equipmentWithVariables struct {
	Equipment
	variables variables.Set
	// inMachines holds the variables that sandbox commands receive. It is empty without a sandbox.
	inMachines variables.Set
}

func (s *Service) loadWithVariables(tx *db.Tx, environmentID string) (loaded equipmentWithVariables, err error) {
	if loaded.Equipment, err = EquipmentOf(tx, environmentID); err != nil {
		return loaded, err
	}
	if loaded.variables, err = s.Variables(loaded.Equipment); err != nil {
		return loaded, err
	}
	if loaded.Sandbox.ID != "" {
		loaded.inMachines, err = s.VariablesForMachine(loaded.Equipment)
	}
	return loaded, err
}

func newServers(old, current Equipment) (names []string) {
	for name := range current.Kit.Tools.V.Servers {
		if _, had := old.Kit.Tools.V.Servers[name]; !had || old.Kit.ID != current.Kit.ID {
			names = append(names, name)
		}
	}
	return names
}

// addServerWaits adds an effect for the workflows that would wait for a new server although they grant none of its
// tools. That happens to an assistant, which has every tool, and to a workflow with hooks, which may call any.
func (s *Service) addServerWaits(tx *db.Tx, caller *identity.Caller, effects content.Effects, environment LinkedEnvironment, servers []string) error {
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
			effects.Add(environment.String(), "sessions of %s would wait whenever the server %s cannot be used, since an assistant or a hook may call any tool", lists.Enumerate(waiting), name)
		}
	}
	return nil
}

func addVariableChanges(effects content.Effects, environment string, old, current equipmentWithVariables) {
	for name, was := range old.variables {
		switch now, kept := current.variables[name]; {
		case !kept:
			effects.Add(environment, "the variable %s would be gone", name)
		case now != was && strings.TrimSpace(now) == "":
			effects.Add(environment, "the variable %s would be empty", name)
		case now != was:
			effects.Add(environment, "the variable %s would get another value", name)
		}
	}
	for name := range old.inMachines {
		_, exists := current.variables[name]
		if _, given := current.inMachines[name]; exists && !given && current.Sandbox.ID != "" {
			effects.Add(environment, "machines would no longer get the variable %s", name)
		}
	}
}

func addSandboxChanges(effects content.Effects, environment, oldID, currentID string) {
	if oldID != "" && currentID == "" {
		effects.Add(environment, "sessions would lose their sandbox")
	} else if oldID != "" && oldID != currentID {
		effects.Add(environment, "sessions would get another sandbox")
	}
}

func addToolChanges(effects content.Effects, environment string, old, current Row) {
	if old.ID != "" && old.ID != current.ID {
		effects.Add(environment, "sessions would lose the tools and knowledge of the kit %s", old.Slug)
		return
	}
	for name, was := range old.Tools.V.Servers {
		chosenBefore, chosenNow := old.Tools.V.Chosen(name), current.Tools.V.Chosen(name)
		dropped := func(tool string) bool { return !slices.Contains(chosenNow, tool) }
		switch now, kept := current.Tools.V.Servers[name]; {
		case !kept:
			effects.Add(environment, "sessions would lose the server %s", name)
		case now.URL != was.URL:
			effects.Add(environment, "the server %s would be called at another URL", name)
		case !maps.Equal(now.Headers, was.Headers):
			effects.Add(environment, "the server %s would be called with other headers", name)
		case !now.SameOAuth(was):
			effects.Add(environment, "the server %s would have other OAuth settings%s", name, now.TokenPlace())
		case chosenNow != nil && (chosenBefore == nil || slices.ContainsFunc(chosenBefore, dropped)):
			effects.Add(environment, "sessions would get fewer tools of the server %s", name)
		}
		if _, kept := current.Tools.V.Servers[name]; !kept {
			continue
		}
		before, after := old.Tools.V.Lists(name), current.Tools.V.Lists(name)
		if !slices.Equal(before.ReadOnly, after.ReadOnly) || !slices.Equal(before.Acts, after.Acts) {
			effects.Add(environment, "other tools of the server %s would count as only reading, which needs no approval", name)
		}
		if !slices.Equal(before.Idempotent, after.Idempotent) {
			effects.Add(environment, "other tools of the server %s would count as safe to repeat", name)
		}
	}
}
