package platform

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/variables"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// CodeUnconfirmed is the code of the refusal that [Caller.Confirmed] overrules.
const CodeUnconfirmed = "change.unconfirmed"

// effects says what an unversioned change does to production. It maps a clause, such as
// "the variable TOKEN would be deleted", to the environments where that happens.
type effects map[string][]string

func (e effects) add(environment, format string, args ...any) {
	if clause := fmt.Sprintf(format, args...); !slices.Contains(e[clause], environment) {
		e[clause] = append(e[clause], environment)
	}
}

func (e effects) String() string {
	const most = 20
	var sentences []string
	for _, clause := range slices.Sorted(maps.Keys(e)) {
		if len(sentences) == most {
			sentences = append(sentences, fmt.Sprintf("There are %d more changes.", len(e)-most))
			break
		}
		sentences = append(sentences, "In "+listOf(e[clause])+", "+clause+".")
	}
	return strings.Join(sentences, " ")
}

// requireConfirmation refuses a change that has effects, unless the caller has confirmed it.
// A confirmed one goes in the audit log, under the entry's target.
func (c *Caller) requireConfirmation(tx *db.Tx, entry audit.Entry, e effects) error {
	if len(e) == 0 {
		return nil
	}
	if !c.Confirmed {
		return problem.Conflict(CodeUnconfirmed, "This changes production at once, so it needs your confirmation. %s", e)
	}
	entry.Action, entry.Detail = "production.confirm", e.String()
	return c.record(tx, entry)
}

func (s *site) auditEntry() audit.Entry {
	return audit.Entry{AgentID: s.agent.ID, Target: s.agent.Slug + "/" + s.Name}
}

// A credentialUse is a connection that production calls with a credential.
type credentialUse struct {
	environment *site
	connection  Connection
}

// credentialUses finds, by name, the working uses of the credentials that this environment has or inherits.
// It looks here and in the descendants, at each current version and at those that open sessions still run on.
func (s *site) credentialUses() (map[string][]credentialUse, error) {
	states, err := s.liveStates(s.published())
	if err != nil {
		return nil, err
	}
	uses := map[string][]credentialUse{}
	for _, l := range states {
		if !l.isPublished() {
			continue
		}
		connections, err := l.connectionsInUse()
		if err != nil {
			return nil, err
		}
		for _, c := range connections {
			name := c.parsed.Credential
			if name != "" && c.credentialTrouble(l.credentials) == nil && l.credentials[name].EnvironmentID == states[0].credentials[name].EnvironmentID {
				uses[name] = append(uses[name], credentialUse{l.environment, c})
			}
		}
	}
	return uses, nil
}

func (l liveState) connectionsInUse() ([]Connection, error) {
	s, all := l.environment, slices.Collect(maps.Values(l.connections))
	commits, err := sessions.OpenCommits(s.tx, s.ID)
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		files, err := s.repo.At(commit)
		if err != nil {
			return nil, err
		}
		pinned, err := s.connectionsFor(files)
		if err != nil {
			return nil, err
		}
		all = slices.AppendSeq(all, maps.Values(pinned))
	}
	return all, nil
}

// changingCredential runs a change to the credential of that name, which must be confirmed if production uses it.
func (s *site) changingCredential(name string, change func() error) error {
	uses, err := s.credentialUses()
	if err != nil {
		return err
	}
	before, err := s.credentials()
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	held, err := s.credentials()
	if err != nil {
		return err
	}
	e := effects{}
	for _, use := range uses[name] {
		// Overriding an inherited credential loses no secret, so it is no risk to a fork that is not in use yet.
		if before[name].InheritedFrom != "" {
			if inUse, err := use.environment.isInUse(); err != nil {
				return err
			} else if !inUse {
				continue
			}
		}
		switch next, found := held[name]; {
		case !found:
			e.add(use.environment.Name, "the connection %s would lose the credential %s and stop working", use.connection.Slug, name)
		case use.connection.credentialTrouble(held) != nil:
			e.add(use.environment.Name, "the connection %s would stop working, because %s would no longer be sent to its host. "+
				"To keep it working until you publish, save the new secret under another name, and name that in the draft's connection", use.connection.Slug, name)
		case next.InheritedFrom != "":
			e.add(use.environment.Name, "the connection %s would use the credential %s of %s instead", use.connection.Slug, name, next.InheritedFrom)
		default:
			e.add(use.environment.Name, "the connection %s would use the new secret of %s", use.connection.Slug, name)
		}
	}
	return s.caller.requireConfirmation(s.tx, s.auditEntry(), e)
}

// isInUse reports whether the environment has a production session, or a schedule that will start one.
func (s *site) isInUse() (bool, error) {
	deployed, err := triggers.List(s.tx, s.ID)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(deployed, func(d triggers.Deployment) bool { return d.Live && d.Type == triggers.Scheduled && !d.IsPaused() }) {
		return true, nil
	}
	return sessions.AnyInProduction(s.tx, s.ID)
}

// workingWorkflows gives those of the current version that load.
func (s *site) workingWorkflows() (all []*workflow.Workflow, err error) {
	live := liveState{environment: s, files: s.published()}
	slugs, err := live.workflowSlugs()
	if err != nil {
		return nil, err
	}
	for _, slug := range slugs {
		w, err := s.workflowIn(live.files, slug)
		if _, broken := errors.AsType[*problem.Problem](err); broken {
			continue
		} else if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}

// confirmFolderDeletion requires a confirmation if a workflow of the current version mounts the Storage folder.
func (s *site) confirmFolderDeletion(name string) error {
	workflows, err := s.workingWorkflows()
	if err != nil {
		return err
	}
	grants := func(access workflow.Access) bool {
		return slices.ContainsFunc(access.AllowMounts, func(g workflow.MountGrant) bool { return g.Mount == name })
	}
	e := effects{}
	for _, w := range workflows {
		inState := slices.ContainsFunc(w.States, func(state *workflow.State) bool { return grants(state.Access) })
		if inState || grants(w.Access) || s.agent.Kind == agents.KindAssistant { // an assistant has every folder
			e.add(s.Name, "the workflow %s would lose the Storage folder %s", w.Slug, name)
		}
	}
	return s.caller.requireConfirmation(s.tx, s.auditEntry(), e)
}

// An openedOutfit is an outfit with the variables that its sessions get.
type openedOutfit struct {
	outfit
	variables, inMachines variables.Set
}

func (p *Platform) openOutfit(tx *db.Tx, environmentID string) (o openedOutfit, err error) {
	if o.outfit, err = outfitOf(tx, environmentID); err == nil {
		o.variables, err = p.variables(o.outfit)
	}
	if err == nil && o.sandbox.ID != "" {
		o.inMachines, err = p.variablesForMachine(o.outfit)
	}
	return o, err
}

// changingOutfits runs a change to a kit, a link or a terminal that reaches these environments. It must be
// confirmed if one that is published loses something, or gets something else in its place, or a server that could hold it up.
func (c *Caller) changingOutfits(tx *db.Tx, entry audit.Entry, reached []kits.LinkedEnvironment, change func() error) error {
	before := map[string]openedOutfit{}
	for _, environment := range reached {
		_, published, err := versions.History{Tx: tx, EnvironmentID: environment.ID}.Current()
		if err == nil && published {
			before[environment.ID], err = c.p.openOutfit(tx, environment.ID)
		}
		if err != nil {
			return err
		}
	}
	if err := change(); err != nil {
		return err
	}
	e := effects{}
	for _, environment := range reached {
		if old, published := before[environment.ID]; published {
			current, err := c.p.openOutfit(tx, environment.ID)
			if err != nil {
				return err
			}
			e.addOutfitChanges(environment.String(), old, current)
			if err := c.addServerWaits(tx, e, environment, newServers(old.outfit, current.outfit)); err != nil {
				return err
			}
		}
	}
	return c.requireConfirmation(tx, entry, e)
}

func newServers(old, current outfit) (names []string) {
	for name := range current.kit.Tools.V.Servers {
		if _, had := old.kit.Tools.V.Servers[name]; !had || old.kit.ID != current.kit.ID {
			names = append(names, name)
		}
	}
	return names
}

// addServerWaits names the workflows that new servers could hold up although they grant none of their tools.
// An assistant has every tool, and a hook may call any.
func (c *Caller) addServerWaits(tx *db.Tx, e effects, environment kits.LinkedEnvironment, servers []string) error {
	if len(servers) == 0 {
		return nil
	}
	s, err := c.siteAt(tx, gates.Place{AgentID: environment.AgentID, EnvironmentID: environment.ID})
	if err != nil {
		return err
	}
	workflows, err := s.workingWorkflows()
	if err != nil {
		return err
	}
	var waiting []string
	for _, w := range workflows {
		hasHooks := slices.ContainsFunc(w.States, func(state *workflow.State) bool { return len(state.Before)+len(state.After) > 0 })
		if !w.Disabled && (hasHooks || s.agent.Kind == agents.KindAssistant) {
			waiting = append(waiting, w.Slug)
		}
	}
	if len(waiting) > 0 {
		for _, name := range servers {
			e.add(environment.String(), "sessions of %s would wait whenever the server %s cannot be used, since an assistant or a hook may call any tool", listOf(waiting), name)
		}
	}
	return nil
}

// changingOutfit is changingOutfits for this environment alone.
func (s *site) changingOutfit(change func() error) error {
	return s.caller.changingOutfits(s.tx, s.auditEntry(), []kits.LinkedEnvironment{{ID: s.ID, AgentID: s.agent.ID, Agent: s.agent.Slug, Environment: s.Name}}, change)
}

func (e effects) addOutfitChanges(environment string, old, current openedOutfit) {
	for name, was := range old.variables {
		switch now, kept := current.variables[name]; {
		case !kept:
			e.add(environment, "the variable %s would be gone", name)
		case now != was && strings.TrimSpace(now) == "":
			e.add(environment, "the variable %s would be empty", name)
		case now != was:
			e.add(environment, "the variable %s would get another value", name)
		}
	}
	for name := range old.inMachines {
		_, exists := current.variables[name]
		if _, given := current.inMachines[name]; exists && !given && current.sandbox.ID != "" {
			e.add(environment, "machines would no longer get the variable %s", name)
		}
	}
	if old.sandbox.ID != "" && current.sandbox.ID == "" {
		e.add(environment, "sessions would lose their sandbox")
	} else if old.sandbox.ID != "" && old.sandbox.ID != current.sandbox.ID {
		e.add(environment, "sessions would get another sandbox")
	}
	if old.kit.ID != "" && old.kit.ID != current.kit.ID {
		e.add(environment, "sessions would lose the tools and knowledge of the kit %s", old.kit.Slug)
		return
	}
	for name, was := range old.kit.Tools.V.Servers {
		chosenBefore, chosenNow := old.kit.Tools.V.Chosen(name), current.kit.Tools.V.Chosen(name)
		dropped := func(tool string) bool { return !slices.Contains(chosenNow, tool) }
		switch now, kept := current.kit.Tools.V.Servers[name]; {
		case !kept:
			e.add(environment, "sessions would lose the server %s", name)
		case now.URL != was.URL:
			e.add(environment, "the server %s would be called at another URL", name)
		case !maps.Equal(now.Headers, was.Headers):
			e.add(environment, "the server %s would be called with other headers", name)
		case chosenNow != nil && (chosenBefore == nil || slices.ContainsFunc(chosenBefore, dropped)):
			e.add(environment, "sessions would get fewer tools of the server %s", name)
		}
		if _, kept := current.kit.Tools.V.Servers[name]; kept && !slices.Equal(old.kit.Tools.V.ReadOnly(name), current.kit.Tools.V.ReadOnly(name)) {
			e.add(environment, "other tools of the server %s would count as only reading, which needs no approval", name)
		}
	}
}
