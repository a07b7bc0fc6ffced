// Package vault encrypts secrets under the master key, with AES-256-GCM.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
)

const (
	minKeyLength = 32
	// format is the first byte of what is sealed.
	format = 1
	// proofLabel marks the sealed nothing by which a database knows its key.
	proofLabel = "master key"
)

// ErrWrongKey means that the secrets were sealed under another key.
var ErrWrongKey = errors.New("the master key is not the one that this data was encrypted with")

// A Vault holds one master key.
type Vault struct{ aead cipher.AEAD }

// NewKey makes a master key.
func NewKey() string { return rand.Text() + rand.Text() }

// New takes a master key as a person or a file gives it.
func New(masterKey string) (*Vault, error) {
	if masterKey = strings.TrimSpace(masterKey); len(masterKey) < minKeyLength {
		return nil, fmt.Errorf("the master key needs at least %d random characters; make one with: openssl rand -base64 32", minKeyLength)
	}
	key, err := hkdf.Key(sha256.New, []byte(masterKey), nil, "archmax secrets", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Vault{aead}, err
}

// Seal binds a secret to a label, so that it opens nowhere else.
func (v *Vault) Seal(label string, secret []byte) []byte {
	return v.aead.Seal([]byte{format}, nil, secret, []byte(label))
}

// Open fails with ErrWrongKey for anything that Seal did not give under this key and label.
func (v *Vault) Open(label string, sealed []byte) ([]byte, error) {
	if len(sealed) > 0 && sealed[0] == format {
		if secret, err := v.aead.Open(nil, nil, sealed[1:], []byte(label)); err == nil {
			return secret, nil
		}
	}
	return nil, ErrWrongKey
}

// InUse reports whether the database has a key yet.
func InUse(tx *db.Tx) (bool, error) { return tx.Has("SELECT 1 FROM master_key") }

// Hold checks that this is the database's key, which it becomes if there is none,
// and keeps it so until the write ends. Call it before storing a secret.
func (v *Vault) Hold(tx *db.Tx) error {
	proof, err := db.Get[[]byte](tx, `INSERT INTO master_key (id, proof) VALUES ('current', $1)
		ON CONFLICT (id) DO UPDATE SET id = excluded.id RETURNING proof`, v.Seal(proofLabel, nil))
	if err == nil {
		_, err = v.Open(proofLabel, proof)
	}
	return err
}

// Replace makes this the database's key. The same write must seal every secret anew.
func (v *Vault) Replace(tx *db.Tx) error {
	return tx.Exec("UPDATE master_key SET proof = $1", v.Seal(proofLabel, nil))
}
