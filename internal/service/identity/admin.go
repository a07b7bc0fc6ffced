package identity

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/names"
)

// operator is the actor that the audit log names for archmax admin commands, which open the database without a sign-in.
const operator = "admin"

// Init creates an organization, and an account for its owner if they have none. It returns a new API key for the owner.
func (s *Service) Init(ctx context.Context, name, email string) (key string, err error) {
	if email, err = names.Email(email); err != nil {
		return "", err
	}
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (string, error) {
		if err := tx.LockServer(); err != nil {
			return "", err
		}
		owner, known, err := access.UserByEmail(tx, email)
		if err != nil {
			return "", err
		}
		if !known {
			owner, err = access.CreateUser(tx, access.Record{User: access.User{Email: email}, Vouched: true})
			if err != nil {
				return "", err
			}
		}
		joined, err := access.OrganizationsOf(tx, owner.ID)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(joined, func(o access.Organization) bool { return strings.EqualFold(o.Name, strings.TrimSpace(name)) }) {
			return "", problem.Conflict("organization.exists",
				"%s is in an organization of that name already. To get back in, run archmax admin reset-password and archmax login.", email)
		}
		organization, err := createOrganization(tx, name, owner.ID, operator)
		if err != nil {
			return "", err
		}
		key, err := access.CreateKey(tx, organization.ID, owner.User, "admin init", db.Time{})
		if err != nil {
			return "", err
		}
		return key.Key, audit.Record(tx, organization.ID, audit.Entry{Actor: operator, Action: "key.create", Target: key.ID, Detail: key.Name})
	})
}

// ResetPassword gives a user a new, random password, and ends their logins.
func (s *Service) ResetPassword(ctx context.Context, email string) (password string, err error) {
	if email, err = names.Email(email); err != nil {
		return "", err
	}
	password = strings.ToLower(rand.Text())
	hash, err := access.HashPassword(password)
	if err != nil {
		return "", err
	}
	return password, s.DB.Write(ctx, func(tx *db.Tx) error {
		user, known, err := access.UserByEmail(tx, email)
		if err != nil {
			return err
		}
		if !known {
			return problem.NotFound("user", email)
		}
		joined, err := access.OrganizationsOf(tx, user.ID)
		if err != nil {
			return err
		}
		for _, organization := range joined {
			if err := audit.Record(tx, organization.ID, audit.Entry{Actor: operator, Action: "member.password", Target: email}); err != nil {
				return err
			}
		}
		if err := user.SetPassword(tx, hash, ""); err != nil {
			return err
		}
		return access.ForgetAttempts(tx, email, "")
	})
}
