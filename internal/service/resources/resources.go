// Package resources gathers what an environment gives its sessions besides their files. [For] reads these. The gate
// checks them, and the runner builds an engine from them.
package resources

import (
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/kits"
)

// Resources are the connections, credentials, Storage folders, kit and sandbox that a session can use.
type Resources struct {
	Connections map[string]content.Connection
	Credentials map[string]content.Credential
	Folders     []storage.Folder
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
	folders, err := storage.Folders(env.Tx, env.ID)
	if err != nil {
		return Resources{}, err
	}
	equipment, err := kits.EquipmentOf(env.Tx, env.ID)
	if err != nil {
		return Resources{}, err
	}
	return Resources{Connections: connections, Credentials: credentials, Folders: folders, Equipment: equipment}, nil
}

// UsesConnection reports whether any of the connections matches.
func (res Resources) UsesConnection(matches func(content.Connection) bool) bool {
	for _, c := range res.Connections {
		if matches(c) {
			return true
		}
	}
	return false
}
