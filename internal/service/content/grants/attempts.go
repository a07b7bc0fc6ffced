package grants

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/oauth"
	"github.com/archmax/archmax/internal/service/identity"
)

// An Attempt is a sign-in that a member has begun. Any node can finish it.
type Attempt struct {
	oauth.Attempt
	MemberID, OrganizationID string
	// Either Agent and Environment are set, or Kit.
	Agent, Environment, Kit string
	// Name and TokenKey are the connection's, as it was.
	Name, TokenKey string
}

// A SignInPage is where a member goes to sign in.
type SignInPage struct {
	URL         string `json:"url" doc:"The provider's page. Open it within 10 minutes, in a browser where the same member is signed in to this server."`
	RedirectURL string `json:"redirectUrl" doc:"Where the provider sends the browser back to. An application that you register there must list it."`
}

func attemptID(state string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(state))) }

func attemptLabel(id string) string { return "oauth attempt " + id }

func failed(err error) error {
	if _, isOurs := errors.AsType[*problem.Problem](err); isOurs {
		return err
	}
	return problem.New(http.StatusBadGateway, "sign_in.failed", "%s", problem.Sentence(err))
}

// Begin starts a sign-in. The attempt says whose connection it is for. origin is the server's own.
func (k Keeper) Begin(ctx context.Context, caller *identity.Caller, client *oauth.Client, a Attempt, origin string) (page SignInPage, err error) {
	c := client.Connection
	if !c.OAuth.SignsIn() {
		return page, problem.Conflict("sign_in.needless", "%s takes no sign-in. That is for oauth with an authorizeUrl, or for an MCP server with oauth: {}.", c.SignInName())
	}
	page.RedirectURL = origin + oauth.CallbackPath
	if a.Attempt, page.URL, err = client.Begin(ctx, page.RedirectURL); err != nil {
		return page, failed(err)
	}
	a.MemberID, a.OrganizationID, a.Name, a.TokenKey = caller.ID, caller.Organization.ID, c.SignInName(), c.TokenKey()
	return page, k.DB.Write(ctx, func(tx *db.Tx) error {
		if err := k.Vault.Hold(tx); err != nil {
			return err
		}
		if err := tx.Exec("DELETE FROM oauth_attempts WHERE expires_at < $1", tx.Now); err != nil {
			return err
		}
		id := attemptID(a.State)
		return tx.Exec("INSERT INTO oauth_attempts (id, sealed, expires_at) VALUES ($1, $2, $3)", id, k.Vault.Seal(attemptLabel(id), value.JSON(a)), tx.Now.Plus(oauth.AttemptLifetime))
	})
}

// Take gives the attempt that a provider's answer belongs to, once. Only the member who began it gets it, so that
// nobody can be tricked into connecting their account by a link from someone else. visitor may be nil.
func (k Keeper) Take(ctx context.Context, visitor *identity.Caller, state string) (Attempt, error) {
	if visitor == nil {
		return Attempt{}, problem.Unauthenticated("You are not signed in to archmax in this browser. Sign in, and then open the link again.")
	}
	return db.Writing(ctx, k.DB, func(tx *db.Tx) (a Attempt, err error) {
		id := attemptID(state)
		unknown := problem.Invalid("sign_in.unknown", "This sign-in has ended, took more than 10 minutes, or was begun by another member. Start it again.")
		sealed, err := db.Find[[]byte](tx, unknown, "DELETE FROM oauth_attempts WHERE id = $1 AND expires_at >= $2 RETURNING sealed", id, tx.Now)
		if err != nil {
			return a, err
		}
		plain, err := k.Vault.Open(attemptLabel(id), sealed)
		if err == nil {
			err = json.Unmarshal(plain, &a)
		}
		if err == nil && a.MemberID != visitor.ID {
			return Attempt{}, unknown
		}
		return a, err
	})
}

// Finish exchanges the provider's answer for a grant. client is that of the connection as it is now.
func (a Attempt) Finish(ctx context.Context, client *oauth.Client, answer url.Values) (oauth.Grant, error) {
	if client.Connection.TokenKey() != a.TokenKey {
		return oauth.Grant{}, problem.Conflict("sign_in.outdated", "%s was changed during the sign-in. Start it again.", a.Name)
	}
	g, err := client.Finish(ctx, a.Attempt, answer)
	if err != nil {
		return g, failed(err)
	}
	return g, nil
}
