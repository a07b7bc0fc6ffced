// Package resources gathers what an environment gives its sessions beside their files.
// The gate judges these, and the runner builds an engine from them.
package resources

import (
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/kits"
)

// Resources is all that a stage is built from, beside its files.
type Resources struct {
	Connections map[string]content.Connection
	Credentials map[string]content.Credential
	Folders     []storage.Folder
	kits.Equipment
}

func For(env *content.EnvironmentTx, files versions.Snapshot) (res Resources, err error) {
	if res.Connections, err = env.ConnectionsFor(files); err == nil {
		res.Credentials, err = env.Credentials()
	}
	if err == nil {
		res.Folders, err = storage.Folders(env.Tx, env.ID)
	}
	if err == nil {
		res.Equipment, err = kits.EquipmentOf(env.Tx, env.ID)
	}
	return res, err
}

func (res Resources) UsesConnection(matches func(content.Connection) bool) bool {
	for _, c := range res.Connections {
		if matches(c) {
			return true
		}
	}
	return false
}
