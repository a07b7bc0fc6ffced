// Package grants stores OAuth tokens, encrypted. The encryption is bound to their owner and to a key that covers every
// address they are sent to, so a connection that is edited to point elsewhere cannot decrypt them.
package grants

import (
	"cmp"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/runtime/oauth"
	"github.com/archmax/archmax/internal/spec/connection"
)

// An Owner is an environment or a kit.
type Owner struct{ EnvironmentID, KitID string }

func (o Owner) id() string { return cmp.Or(o.EnvironmentID, o.KitID) }

type row struct {
	OwnerID, TokenKey string
	// Sealed is empty until a client has its first token.
	Sealed     []byte
	SignedInBy string
	SignedInAt db.Time
}

const (
	selectGrants = "SELECT owner_id, token_key, sealed, signed_in_by, signed_in_at FROM oauth_grants"
	theGrant     = " WHERE owner_id = $1 AND token_key = $2"
	insertGrant  = `INSERT INTO oauth_grants (owner_id, token_key, environment_id, kit_id, name, sealed, signed_in_by, signed_in_at, holder, held_until)
		VALUES ($1, $2, NULLIF($3, ''), NULLIF($4, ''), $5, $6, $7, $8, '', $8) ON CONFLICT (owner_id, token_key) DO `
)

func (r row) label() string { return "oauth " + r.OwnerID + " " + r.TokenKey }

func (r row) open(v *vault.Vault) (oauth.Grant, error) {
	if len(r.Sealed) == 0 {
		return oauth.Grant{}, nil
	}
	plain, err := v.Open(r.label(), r.Sealed)
	if err != nil {
		return oauth.Grant{}, err
	}
	return oauth.Decode(plain)
}

func (o Owner) find(tx *db.Tx, key string) (row, error) {
	r, _, err := db.Maybe[row](tx, selectGrants+theGrant, o.id(), key)
	return r, err
}

// Put stores a sign-in in place of any earlier one. A renewal of that one which is under way then stores nothing.
func (o Owner) Put(tx *db.Tx, v *vault.Vault, c *connection.Connection, g oauth.Grant, email string) error {
	if err := v.Hold(tx); err != nil {
		return err
	}
	r := row{OwnerID: o.id(), TokenKey: c.TokenKey()}
	return tx.Exec(insertGrant+`UPDATE SET sealed = excluded.sealed, signed_in_by = excluded.signed_in_by, signed_in_at = excluded.signed_in_at,
		holder = '', held_until = excluded.held_until`, r.OwnerID, r.TokenKey, o.EnvironmentID, o.KitID, c.SignInName(), v.Seal(r.label(), g.Encode()), email, tx.Now)
}

// Delete deletes the tokens that were stored for a connection of that name, under any of its settings.
func (o Owner) Delete(tx *db.Tx, name string) error {
	return tx.Change(problem.NotFound("sign-in", name), "DELETE FROM oauth_grants WHERE owner_id = $1 AND name = $2", o.id(), name)
}

// Has reports whether the owner has tokens for a connection.
func (o Owner) Has(tx *db.Tx, c *connection.Connection) (bool, error) {
	return tx.Has("SELECT 1 FROM oauth_grants"+theGrant, o.id(), c.TokenKey())
}

// A SignInState tells whether a connection is signed in. It holds no token.
type SignInState struct {
	Status        string  `json:"status" enum:"signed-in,needed" doc:"While one is needed, the sessions that use the connection wait."`
	Reason        string  `json:"reason,omitempty" doc:"Why an earlier sign-in no longer serves."`
	By            string  `json:"by,omitempty" doc:"The member who signed in."`
	At            db.Time `json:"at,omitzero"`
	InheritedFrom string  `json:"inheritedFrom,omitempty" doc:"The ancestor that has it."`
	// HolderID is the id of the environment or the kit that has it.
	HolderID string `json:"-"`
}

// The values of [SignInState.Status].
const (
	SignedIn = "signed-in"
	Needed   = "needed"
)

// SignIn describes the owner's sign-in for a connection.
func (o Owner) SignIn(tx *db.Tx, v *vault.Vault, c *connection.Connection) (SignInState, error) {
	r, err := o.find(tx, c.TokenKey())
	if err != nil {
		return SignInState{}, err
	}
	g, err := r.open(v)
	return describe(g, r, tx.Now.Time), err
}

func describe(g oauth.Grant, r row, now time.Time) SignInState {
	s := SignInState{Status: Needed, By: r.SignedInBy, At: r.SignedInAt, HolderID: r.OwnerID}
	why := g.Lapse(now)
	if why == "" && len(g.Wanted) > 0 {
		why = oauth.MoreScopes(g.Wanted)
	}
	if why != "" {
		s.Reason = "It needs a new sign-in, because " + why + "."
	} else if g.Exists() {
		s.Status = SignedIn
	}
	return s
}

// Reseal re-encrypts every grant under a new master key. Sign-ins that are under way must start again.
func Reseal(tx *db.Tx, from, to *vault.Vault) error {
	all, err := db.All[row](tx, selectGrants+" WHERE length(sealed) > 0")
	if err != nil {
		return err
	}
	for _, r := range all {
		plain, err := from.Open(r.label(), r.Sealed)
		if err != nil {
			return err
		}
		if err := tx.Exec("UPDATE oauth_grants SET sealed = $3"+theGrant, r.OwnerID, r.TokenKey, to.Seal(r.label(), plain)); err != nil {
			return err
		}
	}
	return tx.Exec("DELETE FROM oauth_attempts")
}
