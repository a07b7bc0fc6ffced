// Package breakage finds the workflows that work now and would stop working after a change.
// It compares what each workflow needs, such as its model or a tool server, before and after.
package breakage

import (
	"maps"

	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/credentials"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/kits"
)

// A State is what an environment's production sessions run on. It does not change once it is read,
// so the states before and after a change can be compared inside the change's transaction.
type State struct {
	service     *Service
	environment *content.EnvironmentTx
	files       versions.Snapshot
	// connections and credentials include the inherited ones.
	connections map[string]content.Connection
	credentials map[string]content.Credential
	outfit      kits.Equipment
}

// StatesWith gives the state that the environment has with these files, and then those of its descendants, which inherit from it.
func (s *Service) StatesWith(env *content.EnvironmentTx, files versions.Snapshot) ([]State, error) {
	own, err := s.stateWith(env, files)
	if err != nil {
		return nil, err
	}
	states := []State{own}
	for i := 0; i < len(states); i++ {
		for _, e := range env.Family {
			if e.ParentID != states[i].environment.ID {
				continue
			}
			child, err := env.Load(e)
			if err != nil {
				return nil, err
			}
			state, err := s.stateBelow(child, states[i])
			if err != nil {
				return nil, err
			}
			states = append(states, state)
		}
	}
	return states, nil
}

func (s *Service) stateWith(env *content.EnvironmentTx, files versions.Snapshot) (l State, err error) {
	l = State{service: s, environment: env, files: files}
	if l.connections, err = env.ConnectionsFor(files); err != nil {
		return l, err
	}
	if l.credentials, err = env.Credentials(); err != nil {
		return l, err
	}
	l.outfit, err = kits.EquipmentOf(env.Tx, env.ID)
	return l, err
}

// stateBelow inherits from the given state, which the parent may not have stored yet.
func (s *Service) stateBelow(env *content.EnvironmentTx, parent State) (l State, err error) {
	l = State{service: s, environment: env, files: env.Published(), connections: maps.Clone(parent.connections), credentials: maps.Clone(parent.credentials)}
	connections, err := s.Content.ConnectionsIn(l.files)
	if err != nil {
		return l, err
	}
	maps.Copy(l.connections, connections)
	own, err := credentials.List(env.Tx, env.ID)
	if err != nil {
		return l, err
	}
	for _, c := range own {
		l.credentials[c.Name] = content.Credential{Credential: c}
	}
	l.outfit, err = kits.EquipmentOf(env.Tx, env.ID)
	return l, err
}

// A Service is safe for concurrent use.
type Service struct {
	Content *content.Service
	Kits    *kits.Service
}
