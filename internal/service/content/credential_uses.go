package content

import (
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A credentialUse is a connection that production calls with a credential.
type credentialUse struct {
	environment *EnvironmentTx
	connection  Connection
}

// changingCredential runs change, which replaces or deletes the named credential. It then requires a confirmation if
// production used that credential. A refusal rolls the change back with the transaction.
func (env *EnvironmentTx) changingCredential(name string, change func() error) error {
	uses, err := env.credentialUses()
	if err != nil {
		return err
	}
	before, err := env.Credentials()
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	after, err := env.Credentials()
	if err != nil {
		return err
	}
	effects := Effects{}
	for _, use := range uses[name] {
		// Overriding an inherited credential loses no secret, so it is no risk to a fork that is not in use yet.
		if before[name].InheritedFrom != "" {
			inUse, err := use.environment.isInUse()
			if err != nil {
				return err
			}
			if !inUse {
				continue
			}
		}
		switch next, found := after[name]; {
		case !found:
			effects.Add(use.environment.Name, "the connection %s would lose the credential %s and stop working", use.connection.Slug, name)
		case use.connection.CredentialProblems(after) != nil:
			effects.Add(use.environment.Name, "the connection %s would stop working, because %s would no longer be sent to its host. "+
				"To keep it working until you publish, save the new secret under another name, and name that in the draft's connection", use.connection.Slug, name)
		case next.InheritedFrom != "":
			effects.Add(use.environment.Name, "the connection %s would use the credential %s of %s instead", use.connection.Slug, name, next.InheritedFrom)
		default:
			effects.Add(use.environment.Name, "the connection %s would use the new secret of %s", use.connection.Slug, name)
		}
	}
	return RequireConfirmation(env.Tx, env.Caller, env.AuditEntry(), effects)
}

// isInUse reports whether the environment has a production session, or a schedule that will start one.
func (env *EnvironmentTx) isInUse() (bool, error) {
	deployed, err := triggers.List(env.Tx, env.ID)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(deployed, func(d triggers.Deployment) bool { return d.Live && d.Type == triggers.Scheduled && !d.IsPaused() }) {
		return true, nil
	}
	return sessions.AnyInProduction(env.Tx, env.ID)
}

// credentialUses finds, by name, the working uses of the credentials that this environment has or inherits.
// It looks here and in the descendants, at each current version and at those that open sessions still run on.
func (env *EnvironmentTx) credentialUses() (map[string][]credentialUse, error) {
	ours, err := env.Credentials()
	if err != nil {
		return nil, err
	}
	family, err := env.WithDescendants()
	if err != nil {
		return nil, err
	}
	uses := map[string][]credentialUse{}
	for _, member := range family {
		available, err := member.Credentials()
		if err != nil {
			return nil, err
		}
		connections, err := member.connectionsInUse()
		if err != nil {
			return nil, err
		}
		for _, c := range connections {
			for _, name := range c.Credentials() {
				if c.CredentialProblems(available) == nil && available[name].EnvironmentID == ours[name].EnvironmentID {
					uses[name] = append(uses[name], credentialUse{member, c})
				}
			}
		}
	}
	return uses, nil
}

// connectionsInUse lists the connections of the current version, and of each version that an open session runs on.
func (env *EnvironmentTx) connectionsInUse() ([]Connection, error) {
	if env.Draft.Published == git.EmptyTree {
		return nil, nil
	}
	current, err := env.ConnectionsFor(env.Published())
	if err != nil {
		return nil, err
	}
	all := slices.Collect(maps.Values(current))
	commits, err := sessions.OpenCommits(env.Tx, env.ID)
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		files, err := env.Repo.At(commit)
		if err != nil {
			return nil, err
		}
		pinned, err := env.ConnectionsFor(files)
		if err != nil {
			return nil, err
		}
		all = slices.AppendSeq(all, maps.Values(pinned))
	}
	return all, nil
}
