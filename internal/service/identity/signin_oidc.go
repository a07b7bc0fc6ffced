package identity

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/names"
)

// Claims are what an OIDC provider says of a person.
type Claims struct {
	access.Identity
	Email, Name   string
	EmailVerified bool
}

// SignInWith signs in someone whom the OIDC provider has identified, if they have an account or an invitation. If the
// provider has confirmed their address, its open invitations are accepted. signedIn is nil if the request came from
// nobody who is signed in.
func (s *Service) SignInWith(ctx context.Context, claims Claims, signedIn *Caller) (Login, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (Login, error) {
		if err := tx.LockServer(); err != nil {
			return Login{}, err
		}
		user, linked, err := claims.User(tx)
		if err != nil {
			return Login{}, err
		}
		if !linked {
			if user, err = claims.linkAccount(tx, signedIn); err != nil {
				return Login{}, err
			}
		}
		if email, _ := names.Email(claims.Email); claims.EmailVerified && email == user.Email {
			if err := acceptAll(tx, user.User); err != nil {
				return Login{}, err
			}
		}
		return s.startLogin(tx, user.ID, "", "member.sign_in")
	})
}

// linkAccount links an identity, at its first sign-in, to the account that has its e-mail address. It creates that
// account for someone who was invited.
func (claims Claims) linkAccount(tx *db.Tx, signedIn *Caller) (access.Record, error) {
	email, err := names.Email(claims.Email)
	if err != nil || !claims.EmailVerified {
		return access.Record{}, problem.Forbidden("The identity provider has not confirmed an e-mail address for you. It must send the claims email and email_verified. " +
			"In Microsoft Entra ID, add the optional claims email and xms_edov to the ID token.")
	}
	user, known, err := access.UserByEmail(tx, email)
	if err != nil {
		return user, err
	}
	if known && !user.Vouched && (signedIn == nil || signedIn.login == "" || signedIn.ID != user.ID) {
		return user, problem.Forbidden("%s has an account with a password. Sign in with that first, then use single sign-on to link the two.", email)
	}
	if !known {
		invited, err := access.InvitationsOf(tx, email)
		if err != nil {
			return user, err
		}
		if len(invited) == 0 {
			return user, problem.Forbidden("%s has no account here. Ask an administrator for an invitation.", email)
		}
		name, _ := names.Name("user", claims.Name) // CreateUser makes up a name if this one is unusable
		if user, err = access.CreateUser(tx, access.Record{User: access.User{Email: email, Name: name}, Vouched: true}); err != nil {
			return user, err
		}
	}
	return user, claims.Link(tx, user.ID)
}

func acceptAll(tx *db.Tx, user access.User) error {
	invitations, err := access.InvitationsOf(tx, user.Email)
	if err != nil {
		return err
	}
	for _, invitation := range invitations {
		if err := invitation.Accept(tx, user.ID); err != nil {
			return err
		}
		if err := audit.Record(tx, invitation.OrganizationID, audit.Entry{Actor: user.Email, Action: "member.join", Target: user.Email}); err != nil {
			return err
		}
	}
	return nil
}
