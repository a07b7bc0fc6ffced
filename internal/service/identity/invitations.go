package identity

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/identity/audit"
	"github.com/archmax/archmax/internal/service/names"
)

// A NewInvitation is a request to invite one e-mail address.
type NewInvitation struct {
	Email  string   `json:"email"`
	Groups []string `json:"groups,omitempty" maxItems:"100" doc:"The slugs of the groups to join. Without any, the member can open no agent."`
}

// Invite creates an invitation, in place of any earlier one for the address. The token for its link is in the result,
// and cannot be read again.
func (s *Service) Invite(ctx context.Context, caller *Caller, request NewInvitation) (access.Invitation, error) {
	return Administer(ctx, s, caller, "invitation.create", func(tx *db.Tx, entry *audit.Entry) (none access.Invitation, err error) {
		if entry.Target, err = names.Email(request.Email); err != nil {
			return none, err
		}
		if _, err := access.FindMember(tx, caller.Organization.ID, entry.Target); err == nil {
			return none, problem.Conflict("member.exists", "%s is a member already. Change their groups instead.", entry.Target)
		}
		replaced, _ := access.FindInvitation(tx, caller.Organization.ID, entry.Target) // there may be none
		groups := make([]access.Group, len(request.Groups))
		for i, slug := range request.Groups {
			if groups[i], err = access.FindGroup(tx, caller.Organization.ID, slug); err != nil {
				return none, problem.InBody(err)
			}
		}
		invitation, err := access.Invite(tx, caller.Organization.ID, caller.ID, entry.Target, groups)
		if err != nil {
			return none, err
		}
		entry.Detail = strings.Join(invitation.Groups, ", ")
		return invitation, caller.mayManage(slices.Concat(invitation.Groups, replaced.Groups)...)
	})
}

// Invitations lists the organization's open invitations.
func (s *Service) Invitations(ctx context.Context, caller *Caller, at db.Cursor) (db.Page[access.Invitation], error) {
	all, err := access.Invitations(s.DB.Live(ctx), caller.Organization.ID)
	return db.PageIn(at, all, func(i access.Invitation) string { return i.Email }), err
}

// WithdrawInvitation deletes an invitation. which is its id or its e-mail address.
func (s *Service) WithdrawInvitation(ctx context.Context, caller *Caller, which string) error {
	return s.ChangeOrganization(ctx, caller, "invitation.withdraw", func(tx *db.Tx, entry *audit.Entry) error {
		invitation, err := access.FindInvitation(tx, caller.Organization.ID, which)
		if err != nil {
			return err
		}
		if err := caller.mayManage(invitation.Groups...); err != nil {
			return err
		}
		entry.Target = invitation.Email
		return invitation.Withdraw(tx)
	})
}

// An InvitationToken is the secret part of an invitation's link.
type InvitationToken struct {
	Token string `json:"token" writeOnly:"true"`
}

// Invitation returns the open invitation that a token belongs to.
func (s *Service) Invitation(ctx context.Context, request InvitationToken) (access.Invitation, error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (access.Invitation, error) { return access.InvitationByToken(tx, request.Token) })
}

// An Acceptance is a request to accept an invitation.
type Acceptance struct {
	InvitationToken
	Name     string `json:"name,omitempty"`
	Password string `json:"password,omitempty" writeOnly:"true" doc:"A new one, or that of the address's account. Not needed by someone who is signed in to that account."`
}

// AcceptInvitation adds the invited person to the organization and signs them in. It creates their account if they have
// none. signedIn is nil if the request came from nobody who is signed in.
func (s *Service) AcceptInvitation(ctx context.Context, request Acceptance, signedIn *Caller, clientAddress string) (Login, error) {
	invitation, err := s.Invitation(ctx, request.InvitationToken)
	if err != nil {
		return Login{}, err
	}
	// An API key does not count as being signed in. It must not lead to a login, which reaches other organizations.
	if signedIn != nil && signedIn.login != "" && signedIn.Email == invitation.Email {
		return s.join(ctx, invitation, access.Record{User: signedIn.User})
	}
	user, known, err := access.UserByEmail(s.DB.Live(ctx), invitation.Email)
	if err != nil {
		return Login{}, err
	}
	if known {
		user, err = s.checkPassword(ctx, SignIn{Email: invitation.Email, Password: request.Password}, clientAddress)
		if errors.Is(err, errWrongPassword) {
			return Login{}, problem.Unauthenticated("%s has an account. Give its password, or sign in first.", invitation.Email)
		}
	} else {
		user.Email, user.Name = invitation.Email, request.Name
		user.PasswordHash, err = access.HashPassword(request.Password)
	}
	if err != nil {
		return Login{}, err
	}
	return s.join(ctx, invitation, user)
}

// join accepts an invitation for a user, and signs them in. A user without an id is created first.
func (s *Service) join(ctx context.Context, invitation access.Invitation, user access.Record) (Login, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (_ Login, err error) {
		if err := tx.LockServer(); err != nil {
			return Login{}, err
		}
		if user.ID == "" {
			if user, err = access.CreateUser(tx, user); err != nil {
				return Login{}, err
			}
		}
		if err := invitation.Accept(tx, user.ID); err != nil {
			return Login{}, err
		}
		return s.startLogin(tx, user.ID, invitation.OrganizationID, "member.join")
	})
}
