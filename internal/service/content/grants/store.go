package grants

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/runtime/oauth"
	"github.com/archmax/archmax/internal/spec/connection"
)

const (
	// turnLength is how long the others wait for a node that has died in its turn. It outlasts a renewal and its storing.
	turnLength  = oauth.LongestRenewal + longestSave + 10*time.Second
	longestSave = 30 * time.Second
	pollEvery   = 100 * time.Millisecond
)

// A Keeper is what the server's OAuth clients need.
type Keeper struct {
	DB       *db.DB
	Vault    *vault.Vault
	Outbound http.RoundTripper
}

// Client gives an OAuth client that keeps its tokens with the owner. The caller adds the secret and the way to sign in.
func (k Keeper) Client(owner Owner, c *connection.Connection) *oauth.Client {
	return &oauth.Client{Connection: c, Store: store{k, owner, c, c.TokenKey()}, Transport: k.Outbound, Now: func() time.Time { return k.DB.Now().Time }}
}

// A store takes turns by a lease in the grant's row, so that no transaction stays open while a provider answers.
type store struct {
	Keeper
	owner      Owner
	connection *connection.Connection
	key        string
}

func (s store) Load(ctx context.Context) (oauth.Grant, error) {
	r, err := s.owner.find(s.DB.Live(ctx), s.key)
	if err != nil {
		return oauth.Grant{}, err
	}
	return r.open(s.Vault)
}

func (s store) Change(ctx context.Context, change func(*oauth.Grant) bool) error {
	holder := rand.Text()
	r, err := s.awaitTurn(ctx, holder)
	if err != nil {
		return err
	}
	g, unreadable := r.open(s.Vault)
	if unreadable == nil && change(&g) {
		r.Sealed = s.Vault.Seal(r.label(), g.Encode())
	}
	return errors.Join(unreadable, s.endTurn(r, holder))
}

// awaitTurn gives the zero row if a sign-in is gone.
func (s store) awaitTurn(ctx context.Context, holder string) (row, error) {
	for {
		var r row
		var isOurs bool
		// A write that is cancelled may still commit, and would leave the turn to nobody.
		err := s.DB.Write(context.WithoutCancel(ctx), func(tx *db.Tx) (err error) {
			if !s.connection.OAuth.SignsIn() {
				if err := tx.Exec(insertGrant+"NOTHING", s.owner.id(), s.key, s.owner.EnvironmentID, s.owner.KitID, s.connection.SignInName(), []byte{}, "", tx.Now); err != nil {
					return err
				}
			}
			isOurs, err = tx.Affect("UPDATE oauth_grants SET holder = $3, held_until = $4"+theGrant+" AND (holder = '' OR held_until < $5)",
				s.owner.id(), s.key, holder, tx.Now.Plus(turnLength), tx.Now)
			if err == nil {
				r, err = s.owner.find(tx, s.key)
			}
			return err
		})
		if err != nil || isOurs || r.OwnerID == "" {
			return r, err
		}
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return row{}, ctx.Err()
		}
	}
}

// endTurn outlasts a short failure of the database, since the row may have the only refresh token that still works.
func (s store) endTurn(r row, holder string) error {
	ctx, cancel := context.WithTimeout(context.Background(), longestSave)
	defer cancel()
	for {
		err := s.DB.Write(ctx, func(tx *db.Tx) error {
			if err := s.Vault.Hold(tx); err != nil {
				return err
			}
			return tx.Exec("UPDATE oauth_grants SET sealed = $4, holder = ''"+theGrant+" AND holder = $3", r.OwnerID, r.TokenKey, holder, r.Sealed)
		})
		if err == nil || ctx.Err() != nil || errors.Is(err, vault.ErrWrongKey) {
			return err
		}
		time.Sleep(pollEvery)
	}
}
