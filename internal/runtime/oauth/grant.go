package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/archmax/archmax/internal/base/value"
)

const grantFormat = 1

// A Grant is all that is stored for one connection. The zero value means that nobody has signed in.
type Grant struct {
	Format   int      `json:"format"`
	Provider Provider `json:"provider"`
	// Identity is set under cross-app access. RefreshToken is then this provider's.
	Identity Provider `json:"identity,omitzero"`

	AccessToken  string `json:"accessToken"`
	RefreshToken string `json:"refreshToken,omitempty"`
	// RenewAt is somewhat before ExpiresAt. Both are zero for a token that does not expire.
	RenewAt   time.Time `json:"renewAt,omitzero"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// SecretDigest tells which client secret was last tried, so that a new one gets a try of its own.
	SecretDigest string `json:"secretDigest"`

	// Refusal says why the tokens no longer work.
	Refusal string `json:"refusal,omitempty"`
	// Wanted are scopes that an MCP server has asked for since. The next sign-in adds them.
	Wanted []string `json:"wanted,omitempty"`
}

// A Provider is an authorization server, and how we are known to it. It is settled at the sign-in, so nothing that a
// server says later can send the refresh token elsewhere.
type Provider struct {
	Issuer       string `json:"issuer,omitempty"`
	AuthorizeURL string `json:"authorizeUrl,omitempty"`
	TokenURL     string `json:"tokenUrl"`
	// NamesItself means that its answer to a sign-in must have iss.
	NamesItself bool `json:"namesItself,omitempty"`

	ClientID string `json:"clientId"`
	// ClientSecret is set only if we registered ourselves.
	ClientSecret string           `json:"clientSecret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle"`

	Scopes []string `json:"scopes,omitempty"`
	// Resource is the MCP server that the tokens are for.
	Resource string `json:"resource,omitempty"`
}

// Exists reports whether there has been a token.
func (g Grant) Exists() bool { return g.AccessToken != "" }

// Lapse says why a person must sign in again. It is empty while the grant works.
func (g Grant) Lapse(now time.Time) string {
	if g.Refusal == "" && g.RefreshToken == "" && g.expired(now) {
		return "its access token has expired, and the provider gave no refresh token, which may take a scope such as offline_access"
	}
	return g.Refusal
}

func (g Grant) expired(now time.Time) bool { return !g.ExpiresAt.IsZero() && !now.Before(g.ExpiresAt) }

// Encode gives the stored form.
func (g Grant) Encode() []byte {
	g.Format = grantFormat
	return value.JSON(g)
}

// Decode reads the stored form.
func Decode(data []byte) (g Grant, err error) {
	if json.Unmarshal(data, &g) != nil || g.Format != grantFormat {
		return Grant{}, errors.New("the stored sign-in is damaged, or from a newer release; sign in again")
	}
	return g, nil
}

// A Store keeps one connection's grant.
type Store interface {
	Load(ctx context.Context) (Grant, error)
	// Change runs change while no other process or node does, and stores the grant if change says so. ctx ends only
	// the wait for its turn: a refresh token that has been exchanged must be replaced.
	Change(ctx context.Context, change func(*Grant) (store bool)) error
}

// Memory is a Store for one process.
type Memory struct {
	mu    sync.Mutex
	grant Grant
}

// Load implements Store.
func (m *Memory) Load(context.Context) (Grant, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.grant, nil
}

// Change implements Store.
func (m *Memory) Change(_ context.Context, change func(*Grant) bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if g := m.grant; change(&g) {
		m.grant = g
	}
	return nil
}
