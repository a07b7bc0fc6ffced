package identity

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/names"
)

// A SignIn is a request to sign in with a password.
type SignIn struct {
	Email    string `json:"email"`
	Password string `json:"password" writeOnly:"true"`
}

// A Login is the result of signing in.
type Login struct {
	Account
	// Token is the secret to put in the browser's cookie.
	Token string `json:"-"`
}

// SignIn checks a password and starts a login. Wrong guesses are limited for each client address.
func (s *Service) SignIn(ctx context.Context, request SignIn, clientAddress string) (Login, error) {
	user, err := s.checkPassword(ctx, request, clientAddress)
	if err != nil {
		return Login{}, err
	}
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (Login, error) { return s.startLogin(tx, user.ID, "", "member.sign_in") })
}

// SignOut ends the caller's login. It does nothing if the caller used an API key.
func (s *Service) SignOut(ctx context.Context, caller *Caller) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error { return access.EndLogin(tx, caller.login) })
}

// startLogin signs a user in, and records action in the audit log. organization becomes the active one, and may be
// empty.
func (s *Service) startLogin(tx *db.Tx, user, organization, action string) (login Login, err error) {
	if login.Token, err = access.StartLogin(tx, user, organization); err != nil {
		return login, err
	}
	caller, err := s.authenticate(tx, Token{Login: login.Token})
	if err != nil {
		return login, err
	}
	if login.Account, err = caller.account(tx); err != nil {
		return login, err
	}
	return login, caller.Audit(tx, audit.Entry{Action: action, Target: caller.Email})
}

var errWrongPassword = problem.Unauthenticated("The e-mail address or the password is wrong.")

// checkPassword returns the user if the password is right. The attempt is counted in a transaction of its own, so that
// it stays counted after a failure.
func (s *Service) checkPassword(ctx context.Context, request SignIn, clientAddress string) (user access.Record, err error) {
	email, err := names.Email(request.Email)
	if err != nil {
		return user, err
	}
	err = s.DB.Write(ctx, func(tx *db.Tx) (err error) {
		if user, _, err = access.UserByEmail(tx, email); err != nil {
			return err
		}
		return access.CountAttempt(tx, email, clientAddress)
	})
	if err != nil {
		return user, err
	}
	if !user.HasPassword(request.Password) {
		return user, errWrongPassword
	}
	return user, s.DB.Write(ctx, func(tx *db.Tx) error { return access.ForgetAttempts(tx, email, clientAddress) })
}
