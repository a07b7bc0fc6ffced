package access

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

const invitationLifetime = 7 * 24 * time.Hour

// An Invitation lets one e-mail address join an organization. It can be used once.
type Invitation struct {
	ID             string  `json:"id"`
	Email          string  `json:"email"`
	ExpiresAt      db.Time `json:"expiresAt"`
	OrganizationID string  `json:"-"`
	Organization   string  `json:"organization" doc:"Its name."`
	// GroupIDs holds the ids of the groups to join, separated by spaces.
	GroupIDs  string   `json:"-" db:"group_ids"`
	Groups    []string `json:"groups" nullable:"false"`
	Token     string   `json:"token,omitempty" doc:"Shown only once, when it is created."`
	URL       string   `json:"url,omitempty" doc:"The link to send, shown only once."`
	Mailed    bool     `json:"mailed,omitempty" doc:"The link has been sent to the address. Set only when it is created."`
	MailError string   `json:"mailError,omitempty" doc:"Why the server's mail with the link failed."`
}

// Invite creates an invitation, and replaces any earlier one for the same address.
func Invite(tx *db.Tx, organization, invitedBy, email string, groups []Group) (Invitation, error) {
	token, hash := newToken("invite")
	var ids []string
	for _, g := range groups {
		ids = append(ids, g.ID)
	}
	if err := tx.Exec("DELETE FROM invitations WHERE organization_id = $1 AND email = $2", organization, email); err != nil {
		return Invitation{}, err
	}
	err := tx.Exec("INSERT INTO invitations (id, organization_id, invited_by, email, group_ids, hash, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)",
		db.NewID(), organization, invitedBy, email, strings.Join(ids, " "), hash, tx.Now.Plus(invitationLifetime))
	if err != nil {
		return Invitation{}, err
	}
	invitation, err := InvitationByToken(tx, token)
	invitation.Token = token
	return invitation, err
}

func openInvitations(tx *db.Tx, column, value string) ([]Invitation, error) {
	found, err := db.All[Invitation](tx, `SELECT i.id, i.email, i.expires_at, i.organization_id, o.name AS organization, i.group_ids FROM invitations i
		JOIN organizations o ON o.id = i.organization_id WHERE i.`+column+" = $1 AND i.expires_at > $2 ORDER BY i.id", value, tx.Now)
	if err != nil {
		return nil, err
	}
	groupsOf := map[string][]Group{}
	for i := range found {
		invitation := &found[i]
		if groupsOf[invitation.OrganizationID] == nil {
			groupsOf[invitation.OrganizationID], err = Groups(tx, invitation.OrganizationID)
			if err != nil {
				return nil, err
			}
		}
		invitation.Groups = []string{}
		for _, g := range groupsOf[invitation.OrganizationID] {
			if strings.Contains(invitation.GroupIDs, g.ID) {
				invitation.Groups = append(invitation.Groups, g.Slug)
			}
		}
	}
	return found, nil
}

// Invitations lists an organization's open invitations.
func Invitations(tx *db.Tx, organization string) ([]Invitation, error) {
	return openInvitations(tx, "organization_id", organization)
}

// InvitationsOf lists the open invitations that were sent to an address.
func InvitationsOf(tx *db.Tx, email string) ([]Invitation, error) {
	return openInvitations(tx, "email", email)
}

var errNoInvitation = problem.New(http.StatusNotFound, "invitation.not_found", "This invitation has expired, was used or was withdrawn. Ask for a new one.")

// InvitationByToken finds an open invitation by the token in its link.
func InvitationByToken(tx *db.Tx, token string) (Invitation, error) {
	found, err := openInvitations(tx, "hash", hashToken(token))
	if err != nil {
		return Invitation{}, err
	}
	if len(found) == 0 {
		return Invitation{}, errNoInvitation
	}
	return found[0], nil
}

// FindInvitation finds an open invitation by its id or its e-mail address.
func FindInvitation(tx *db.Tx, organization, which string) (Invitation, error) {
	all, err := Invitations(tx, organization)
	if err != nil {
		return Invitation{}, err
	}
	at := slices.IndexFunc(all, func(i Invitation) bool { return i.ID == which || strings.EqualFold(i.Email, which) })
	if at < 0 {
		return Invitation{}, problem.NotFound("invitation", which)
	}
	return all[at], nil
}

// Withdraw deletes the invitation. It fails if the invitation is already gone.
func (i Invitation) Withdraw(tx *db.Tx) error {
	return tx.Change(errNoInvitation, "DELETE FROM invitations WHERE id = $1", i.ID)
}

// Accept makes the user a member of the invitation's groups.
func (i Invitation) Accept(tx *db.Tx, user string) error {
	if err := i.Withdraw(tx); err != nil {
		return err
	}
	return AddMember(tx, i.OrganizationID, user, strings.Fields(i.GroupIDs)...)
}

// WithdrawOverreach deletes the invitations that a user sent but would no longer be allowed to send. The user saw their
// links, and could use one to regain a lost role.
func WithdrawOverreach(tx *db.Tx, organization, user string) error {
	standing, err := StandingOf(tx, organization, user)
	if err != nil || standing.Rank == Owner {
		return err
	}
	return tx.Exec(`DELETE FROM invitations WHERE organization_id = $1 AND invited_by = $2 AND ($3 = 1 OR EXISTS
		(SELECT 1 FROM member_groups g WHERE g.organization_id = $1 AND g.slug = $4 AND group_ids LIKE '%' || g.id || '%'))`,
		organization, user, !standing.Rank.Grants(ManageOrganization), string(Owner))
}
