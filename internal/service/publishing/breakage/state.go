package breakage

import (
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/credentials"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/spec/connection"
)

// A State is what an environment's production sessions run on. It does not change once it is read,
// so the states before and after a change can be compared inside the change's transaction.
type State struct {
	service *Service
	env     *content.EnvironmentTx
	files   versions.Snapshot
	// connections and credentials include the inherited ones.
	connections map[string]content.Connection
	credentials map[string]content.Credential
	// signIns has the holder of each connection's sign-in.
	signIns   map[string]string
	equipment kits.Equipment
}

// StatesWith returns the state that the environment has with these files, followed by the states of its descendants,
// which inherit from it.
func (s *Service) StatesWith(env *content.EnvironmentTx, files versions.Snapshot) ([]State, error) {
	own, err := s.stateWith(env, files)
	if err != nil {
		return nil, err
	}
	family, err := env.WithDescendants()
	if err != nil {
		return nil, err
	}
	states, byID := []State{own}, map[string]State{env.ID: own}
	for _, child := range family[1:] {
		state, err := s.stateBelow(child, byID[child.ParentID])
		if err != nil {
			return nil, err
		}
		states, byID[child.ID] = append(states, state), state
	}
	return states, nil
}

// stateWith returns the state that the environment alone has with these files.
func (s *Service) stateWith(env *content.EnvironmentTx, files versions.Snapshot) (st State, err error) {
	st = State{service: s, env: env, files: files}
	if st.connections, err = env.ConnectionsFor(files); err != nil {
		return st, err
	}
	if st.credentials, err = env.Credentials(); err != nil {
		return st, err
	}
	if st.signIns, err = env.SignInHolders(st.connections, st.credentials); err != nil {
		return st, err
	}
	st.equipment, err = kits.EquipmentOf(env.Tx, env.ID)
	return st, err
}

// stateBelow returns the state of a child that inherits from the given state, which the parent may not have stored yet.
func (s *Service) stateBelow(child *content.EnvironmentTx, parent State) (st State, err error) {
	st = State{service: s, env: child, files: child.Published(), connections: maps.Clone(parent.connections), credentials: maps.Clone(parent.credentials)}
	connections, err := s.Content.ConnectionsIn(st.files)
	if err != nil {
		return st, err
	}
	maps.Copy(st.connections, connections)
	own, err := credentials.List(child.Tx, child.ID)
	if err != nil {
		return st, err
	}
	for _, c := range own {
		st.credentials[c.Name] = content.Credential{Credential: c}
	}
	if st.signIns, err = child.SignInHolders(st.connections, st.credentials); err != nil {
		return st, err
	}
	st.equipment, err = kits.EquipmentOf(child.Tx, child.ID)
	return st, err
}

// holderOf returns the name of the environment that has the credential.
func (st State) holderOf(c content.Credential) string {
	holder, _ := st.env.Family.ByID(c.EnvironmentID)
	return holder.Name
}

// toolServers lists the environment's connections and its kit's servers, as a session would get them.
func (st State) toolServers() (servers []*connection.Connection) {
	for _, slug := range slices.Sorted(maps.Keys(st.connections)) {
		servers = append(servers, new(st.connections[slug].Connection))
	}
	return append(servers, st.service.Kits.Servers(st.equipment, st.connections)...)
}
