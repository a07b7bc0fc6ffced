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
	// format is the first byte of every encrypted value.
	format = 1
	// proofLabel is the label of an encrypted empty value. The database stores it to recognize its master key.
	proofLabel = "master key"
)

// ErrWrongKey means that the secrets were sealed under another key.
var ErrWrongKey = errors.New("the master key is not the one that this data was encrypted with")

// A Vault holds one master key.
type Vault struct{ aead cipher.AEAD }

// NewKey generates a random master key.
func NewKey() string { return rand.Text() + rand.Text() }

// New derives a Vault from a master key. Space around the key is ignored.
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

// Seal encrypts a secret and binds it to a label. Open needs the same label.
func (v *Vault) Seal(label string, secret []byte) []byte {
	return v.aead.Seal([]byte{format}, nil, secret, []byte(label))
}

// Open decrypts a secret. It fails with ErrWrongKey unless Seal produced it with this key and label.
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

// Hold checks that this is the database's master key, and keeps the key from changing until the transaction ends. A
// database without a key adopts this one. Call it before storing a secret.
func (v *Vault) Hold(tx *db.Tx) error {
	proof, err := db.Get[[]byte](tx, `INSERT INTO master_key (id, proof) VALUES ('current', $1)
		ON CONFLICT (id) DO UPDATE SET id = excluded.id RETURNING proof`, v.Seal(proofLabel, nil))
	if err == nil {
		_, err = v.Open(proofLabel, proof)
	}
	return err
}

// Replace makes this the database's master key. The same transaction must re-encrypt every secret.
func (v *Vault) Replace(tx *db.Tx) error {
	return tx.Exec("UPDATE master_key SET proof = $1", v.Seal(proofLabel, nil))
}
