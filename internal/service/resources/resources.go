// Package resources gathers what an environment gives its sessions besides their files. [For] reads these. The gate
// checks them, and the runner builds an engine from them.
package resources

import (
	"cmp"

	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/kits"
)

// Resources are the connections, credentials, Storage folders, kit and sandbox that a session can use.
type Resources struct {
	Connections map[string]content.Connection
	Credentials map[string]content.Credential
	// SignIns has, for each connection that is signed in, the id of the environment that has its sign-in.
	SignIns map[string]string
	Folders []storage.Folder
	kits.Equipment
}

// For reads an environment's resources. The environment's own connections come from files, which are its draft or one
// of its versions. Everything else is as it is now.
func For(env *content.EnvironmentTx, files versions.Snapshot) (Resources, error) {
	connections, err := env.ConnectionsFor(files)
	if err != nil {
		return Resources{}, err
	}
	credentials, err := env.Credentials()
	if err != nil {
		return Resources{}, err
	}
	signIns, err := env.SignInHolders(connections, credentials)
	if err != nil {
		return Resources{}, err
	}
	folders, err := storage.Folders(env.Tx, env.ID)
	if err != nil {
		return Resources{}, err
	}
	equipment, err := kits.EquipmentOf(env.Tx, env.ID)
	if err != nil {
		return Resources{}, err
	}
	return Resources{Connections: connections, Credentials: credentials, SignIns: signIns, Folders: folders, Equipment: equipment}, nil
}

// TokenHolder gives the id of the environment that keeps a connection's OAuth tokens, when the one with the id own uses it.
func (res Resources) TokenHolder(slug, own string) string { return cmp.Or(res.SignIns[slug], own) }

// UsesConnection reports whether any of the connections matches.
func (res Resources) UsesConnection(matches func(content.Connection) bool) bool {
	for _, c := range res.Connections {
		if matches(c) {
			return true
		}
	}
	return false
}
