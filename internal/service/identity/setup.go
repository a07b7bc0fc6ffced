package identity

import (
	"context"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
)

// A Setup is a request to create the first organization and its owner.
type Setup struct {
	Token        string `json:"token" writeOnly:"true" doc:"From the link that an empty server prints."`
	Organization string `json:"organization"`
	Name         string `json:"name,omitempty"`
	SignIn
}

// SetUp creates the server's first organization, and signs its owner in. It fails once there is an organization.
func (s *Service) SetUp(ctx context.Context, request Setup) (Login, error) {
	if err := access.CheckSetupToken(s.DB.Live(ctx), request.Token); err != nil {
		return Login{}, err
	}
	hash, err := access.HashPassword(request.Password)
	if err != nil {
		return Login{}, err
	}
	defer s.AfterSetUp(ctx)
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (Login, error) {
		if err := tx.LockServer(); err != nil {
			return Login{}, err
		}
		// Another request may have set the server up while the password was being hashed.
		if err := access.CheckSetupToken(tx, request.Token); err != nil {
			return Login{}, err
		}
		owner, err := access.CreateUser(tx, access.Record{User: access.User{Email: request.Email, Name: request.Name}, PasswordHash: hash, Vouched: true})
		if err != nil {
			return Login{}, err
		}
		organization, err := createOrganization(tx, request.Organization, owner.ID, owner.Email)
		if err != nil {
			return Login{}, err
		}
		return s.startLogin(tx, owner.ID, organization.ID, "member.join")
	})
}

// SetupToken creates a token for [Service.SetUp]. It returns "" once the server has an organization.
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
