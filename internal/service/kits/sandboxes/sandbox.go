// Package sandboxes stores the sandboxes of kits and of environments. A [Sandbox] holds settings, a bake builds a
// [Snapshot] from them, and machines start from that snapshot. This package has only the rows: package machines does
// the baking and the running.
package sandboxes

import (
	"crypto/sha256"
	"fmt"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/sandbox"
)

// The values of [Settings.Network].
const (
	NoNetwork = "none"
	Outbound  = "outbound"
)

// Settings describe a sandbox. At most one of Image and Runtime is set.
type Settings struct {
	Image      string   `json:"image,omitempty"`
	Runtime    string   `json:"runtime,omitempty"`
	InitScript string   `json:"initScript,omitempty"`
	CLIs       []string `json:"clis,omitempty"`
	MemoryMiB  int      `json:"memoryMib,omitempty"`
	CPUs       float64  `json:"cpus,omitempty"`
	Processes  int      `json:"processes,omitempty"`
	Network    string   `json:"network,omitempty" enum:"none,outbound"`
}

// Limits returns the resource limits of one machine.
func (s Settings) Limits() sandbox.Limits {
	return sandbox.Limits{MemoryMiB: s.MemoryMiB, CPUs: s.CPUs, Processes: s.Processes, Outbound: s.Network == Outbound}
}

// Recipe returns what to bake. The caller adds the archive and the variables.
func (s Settings) Recipe() sandbox.Recipe {
	return sandbox.Recipe{Image: s.Image, Runtime: s.Runtime, CLIs: s.CLIs, InitScript: s.InitScript, Limits: s.Limits()}
}

// An Owner is the kit or the environment that a sandbox belongs to. Exactly one id is set.
type Owner struct{ KitID, EnvironmentID string }

// A Sandbox is a row of the sandboxes table. Its ID is empty if the owner has no sandbox.
type Sandbox struct {
	ID, OrganizationID string
	Owner
	Settings db.JSON[Settings]
	// Variables is encrypted. VariablesRevision counts its changes, each of which makes the snapshots stale.
	Variables         []byte
	VariablesRevision int64
	// Archive is the hash of an uploaded image, which takes the place of Image and Runtime.
	Archive string
	// SnapshotID is the id of the current snapshot, or empty.
	SnapshotID string
}

// Sandbox returns the owner's sandbox. Its ID is empty if there is none.
func (o Owner) Sandbox(tx *db.Tx) (Sandbox, error) {
	s, _, err := db.Maybe[Sandbox](tx, `SELECT id, organization_id, settings, variables, variables_revision,
		COALESCE(archive_hash, '') AS archive, snapshot_id FROM sandboxes WHERE kit_id = $1 OR environment_id = $2`, o.KitID, o.EnvironmentID)
	s.Owner = o
	return s, err
}

// Save stores the sandbox's settings. It does not change the current snapshot.
func (s Sandbox) Save(tx *db.Tx) error {
	return tx.Exec(`INSERT INTO sandboxes (id, organization_id, kit_id, environment_id, settings, variables, variables_revision, archive_hash, snapshot_id)
		VALUES ($1, $2, NULLIF($3, ''), NULLIF($4, ''), $5, $6, $7, NULLIF($8, ''), '')
		ON CONFLICT (id) DO UPDATE SET settings = $5, variables = $6, variables_revision = $7, archive_hash = NULLIF($8, '')`,
		s.ID, s.OrganizationID, s.KitID, s.EnvironmentID, s.Settings, s.Variables, s.VariablesRevision, s.Archive)
}

// Lock locks the sandbox's row until the transaction ends.
func (s Sandbox) Lock(tx *db.Tx) error { return tx.Lock("sandboxes", s.ID) }

// Delete deletes the sandbox with its snapshots, its machines and its sessions' layers.
func (s Sandbox) Delete(tx *db.Tx) error { return tx.Exec("DELETE FROM sandboxes WHERE id = $1", s.ID) }

// recipe returns a hash of everything that the result of a bake depends on.
func (s Sandbox) recipe() string {
	v := s.Settings.V
	return fmt.Sprintf("%x", sha256.Sum256(value.JSON([]any{v.Image, v.Runtime, s.Archive, v.InitScript, append([]string{}, v.CLIs...), s.VariablesRevision})))
}
