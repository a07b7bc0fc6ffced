package platform

import (
	"maps"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/credentials"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// A liveState is what an environment's production sessions run on. It does not change once it is read,
// so the states before and after a change can be compared inside the change's transaction.
type liveState struct {
	environment *site
	files       versions.Snapshot
	// connections and credentials include the inherited ones.
	connections map[string]Connection
	credentials map[string]Credential
	outfit      outfit
}

func (l liveState) isPublished() bool { return l.files.Tree != git.EmptyTree }

// liveStates gives the state that the environment has with these files, and then those of its descendants, which inherit from it.
func (s *site) liveStates(files versions.Snapshot) ([]liveState, error) {
	own, err := s.liveState(files)
	if err != nil {
		return nil, err
	}
	states := []liveState{own}
	for i := 0; i < len(states); i++ {
		for _, e := range s.family {
			if e.ParentID != states[i].environment.ID {
				continue
			}
			child, err := s.site(e)
			if err != nil {
				return nil, err
			}
			state, err := child.liveStateBelow(states[i])
			if err != nil {
				return nil, err
			}
			states = append(states, state)
		}
	}
	return states, nil
}

func (s *site) liveState(files versions.Snapshot) (l liveState, err error) {
	l = liveState{environment: s, files: files}
	if l.connections, err = s.connectionsFor(files); err != nil {
		return l, err
	}
	if l.credentials, err = s.credentials(); err != nil {
		return l, err
	}
	l.outfit, err = outfitOf(s.tx, s.ID)
	return l, err
}

// liveStateBelow inherits from the given state, which the parent may not have stored yet.
func (s *site) liveStateBelow(parent liveState) (l liveState, err error) {
	l = liveState{environment: s, files: s.published(), connections: maps.Clone(parent.connections), credentials: maps.Clone(parent.credentials)}
	connections, err := s.caller.p.connectionsIn(l.files)
	if err != nil {
		return l, err
	}
	maps.Copy(l.connections, connections)
	own, err := credentials.List(s.tx, s.ID)
	if err != nil {
		return l, err
	}
	for _, c := range own {
		l.credentials[c.Name] = Credential{Credential: c}
	}
	l.outfit, err = outfitOf(s.tx, s.ID)
	return l, err
}
