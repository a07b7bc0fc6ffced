package variables

import (
	"encoding/json"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
)

// A Table is a database table with an id column and an encrypted variables column.
type Table string

// The tables that hold variables.
const (
	Kits      Table = "kits"
	Links     Table = "kit_links"
	Sandboxes Table = "sandboxes"
	// Embeddings has one variable, the key of a kit's embedding model.
	Embeddings Table = "kit_embeddings"
)

func (t Table) label(id string) string { return "variables " + string(t) + " " + id }

// Seal encrypts a set for the row with an id.
func (t Table) Seal(tx *db.Tx, v *vault.Vault, id string, s Set) ([]byte, error) {
	if len(s) == 0 {
		return nil, nil
	}
	return v.Seal(t.label(id), value.JSON(s)), v.Hold(tx)
}

// Open decrypts what Seal returned.
func (t Table) Open(v *vault.Vault, id string, sealed []byte) (s Set, err error) {
	if len(sealed) == 0 {
		return nil, nil
	}
	plain, err := v.Open(t.label(id), sealed)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(plain, &s)
	return s, err
}

// Reseal re-encrypts all variables under a new master key.
func Reseal(tx *db.Tx, from, to *vault.Vault) error {
	for _, table := range []Table{Kits, Links, Sandboxes, Embeddings} {
		if err := table.reseal(tx, from, to); err != nil {
			return err
		}
	}
	return nil
}

func (t Table) reseal(tx *db.Tx, from, to *vault.Vault) error {
	type row struct {
		ID     string
		Sealed []byte `db:"variables"`
	}
	rows, err := db.All[row](tx, "SELECT id, variables FROM "+string(t)+" WHERE length(variables) > 0")
	if err != nil {
		return err
	}
	for _, r := range rows {
		plain, err := from.Open(t.label(r.ID), r.Sealed)
		if err != nil {
			return err
		}
		if err := tx.Exec("UPDATE "+string(t)+" SET variables = $2 WHERE id = $1", r.ID, to.Seal(t.label(r.ID), plain)); err != nil {
			return err
		}
	}
	return nil
}
