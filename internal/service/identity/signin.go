package identity

import (
	"cmp"
	"context"
	"errors"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/names"
)

// A Login is a sign-in that has just begun.
type Login struct {
	Account
	// Token goes in a cookie.
	Token string `json:"-"`
}

func (s *Service) startLogin(tx *db.Tx, user, organization, action string) (login Login, err error) {
	if login.Token, err = access.StartLogin(tx, user, organization); err != nil {
		return login, err
	}
	caller, err := s.authenticate(tx, Token{Login: login.Token})
	if err != nil {
		return login, err
	}
	login.Account, err = caller.account(tx)
	return login, errors.Join(err, caller.Audit(tx, audit.Entry{Action: action, Target: caller.Email}))
}

// A SignIn is by password.
type SignIn struct {
	Email    string `json:"email"`
	Password string `json:"password" writeOnly:"true"`
}

// SignIn takes the network address that the request came from.
func (s *Service) SignIn(ctx context.Context, in SignIn, from string) (Login, error) {
	user, err := s.checkPassword(ctx, in, from)
	if err != nil {
		return Login{}, err
	}
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (Login, error) { return s.startLogin(tx, user.ID, "", "member.sign_in") })
}

var errWrongPassword = problem.Unauthenticated("The e-mail address or the password is wrong.")

func (s *Service) checkPassword(ctx context.Context, in SignIn, from string) (user access.Record, err error) {
	email, err := names.Email(in.Email)
	if err != nil {
		return user, err
	}
	err = s.DB.Write(ctx, func(tx *db.Tx) (err error) {
		if user, _, err = access.UserByEmail(tx, email); err != nil {
			return err
		}
		return access.CountAttempt(tx, email, from)
	})
	if err != nil {
		return user, err
	}
	if !user.HasPassword(in.Password) {
		return user, errWrongPassword
	}
	return user, s.DB.Write(ctx, func(tx *db.Tx) error { return access.ForgetAttempts(tx, email, from) })
}

// SetupToken is empty once there is an organization.
func (s *Service) SetupToken(ctx context.Context) (string, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (string, error) {
		if done, err := access.AnyOrganization(tx); err != nil || done {
			return "", err
		}
		return access.NewSetupToken(tx)
	})
}

// NeedsSetup reports whether there is no organization yet.
func (s *Service) NeedsSetup(ctx context.Context) (bool, error) {
	done, err := access.AnyOrganization(s.DB.Live(ctx))
	return !done, err
}

// A Setup creates the first organization and its owner.
type Setup struct {
	Token        string `json:"token" writeOnly:"true" doc:"From the link that an empty server prints."`
	Organization string `json:"organization"`
	Name         string `json:"name,omitempty"`
	SignIn
}

// SetUp works once.
func (s *Service) SetUp(ctx context.Context, in Setup) (Login, error) {
	if err := access.CheckSetupToken(s.DB.Live(ctx), in.Token); err != nil {
		return Login{}, err
	}
	hash, err := access.HashPassword(in.Password)
	if err != nil {
		return Login{}, err
	}
	defer s.AfterSetUp(ctx)
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (Login, error) {
		if err := cmp.Or(tx.LockServer(), access.CheckSetupToken(tx, in.Token)); err != nil {
			return Login{}, err
		}
		owner, err := access.CreateUser(tx, access.Record{User: access.User{Email: in.Email, Name: in.Name}, PasswordHash: hash, Vouched: true})
		if err != nil {
			return Login{}, err
		}
		organization, err := createOrganization(tx, in.Organization, owner.ID, owner.Email)
		if err != nil {
			return Login{}, err
		}
		return s.startLogin(tx, owner.ID, organization.ID, "member.join")
	})
}

// An InvitationToken is the secret part of a link.
type InvitationToken struct {
	Token string `json:"token" writeOnly:"true"`
}

// Invitation tells the holder of a link what it is for.
func (s *Service) Invitation(ctx context.Context, in InvitationToken) (access.Invitation, error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (access.Invitation, error) { return access.InvitationByToken(tx, in.Token) })
}

// An Acceptance answers an invitation.
type Acceptance struct {
	InvitationToken
	Name     string `json:"name,omitempty"`
	Password string `json:"password,omitempty" writeOnly:"true" doc:"A new one, or that of the address's account. Not needed by someone who is signed in to that account."`
}

// AcceptInvitation joins an organization. signedIn may be nil.
func (s *Service) AcceptInvitation(ctx context.Context, in Acceptance, signedIn *Caller, from string) (Login, error) {
	invitation, err := s.Invitation(ctx, in.InvitationToken)
	if err != nil {
		return Login{}, err
	}
	// A key is not enough: it must not lead to a login, which reaches other organizations.
	if signedIn != nil && signedIn.login != "" && signedIn.Email == invitation.Email {
		return s.join(ctx, invitation, access.Record{User: signedIn.User})
	}
	user, known, err := access.UserByEmail(s.DB.Live(ctx), invitation.Email)
	if err == nil && known {
		user, err = s.checkPassword(ctx, SignIn{invitation.Email, in.Password}, from)
		if errors.Is(err, errWrongPassword) {
			err = problem.Unauthenticated("%s has an account. Give its password, or sign in first.", invitation.Email)
		}
	} else if err == nil {
		user.Email, user.Name = invitation.Email, in.Name
		user.PasswordHash, err = access.HashPassword(in.Password)
	}
	if err != nil {
		return Login{}, err
	}
	return s.join(ctx, invitation, user)
}

func (s *Service) join(ctx context.Context, invitation access.Invitation, user access.Record) (Login, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (_ Login, err error) {
		if err = tx.LockServer(); err == nil && user.ID == "" {
			user, err = access.CreateUser(tx, user)
		}
		if err == nil {
			err = invitation.Accept(tx, user.ID)
		}
		if err != nil {
			return Login{}, err
		}
		return s.startLogin(tx, user.ID, invitation.OrganizationID, "member.join")
	})
}
