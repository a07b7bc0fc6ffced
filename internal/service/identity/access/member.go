package access

import (
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

// A Member is a user in an organization.
type Member struct {
	User
	JoinedAt db.Time  `json:"joinedAt"`
	Groups   []string `json:"groups" nullable:"false" doc:"Their slugs."`
}

const selectMembers = "SELECT u.id, u.email, u.name, m.joined_at FROM members m JOIN users u ON u.id = m.user_id WHERE m.organization_id = $1"

// AddMember adds a user to an organization and to some of its groups. The user may already be a member. A group that no
// longer exists is ignored.
func AddMember(tx *db.Tx, organization, user string, groupIDs ...string) error {
	err := tx.Exec("INSERT INTO members (organization_id, user_id, joined_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", organization, user, tx.Now)
	if err != nil {
		return err
	}
	for _, groupID := range groupIDs {
		err := tx.Exec(`INSERT INTO group_members (group_id, organization_id, user_id)
			SELECT id, organization_id, $3 FROM member_groups WHERE id = $1 AND organization_id = $2 ON CONFLICT DO NOTHING`, groupID, organization, user)
		if err != nil {
			return err
		}
	}
	return nil
}

// FindMember finds a member by user id or e-mail address.
func FindMember(tx *db.Tx, organization, who string) (Member, error) {
	m, err := db.Find[Member](tx, problem.NotFound("member", who), selectMembers+" AND (u.id = $2 OR u.email = $2)", organization, strings.ToLower(who))
	if err != nil {
		return m, err
	}
	return m, m.readGroups(tx, organization)
}

func (m *Member) readGroups(tx *db.Tx, organization string) (err error) {
	m.Groups, err = db.All[string](tx, `SELECT g.slug FROM member_groups g JOIN group_members m ON m.group_id = g.id
		WHERE m.organization_id = $1 AND m.user_id = $2 ORDER BY g.slug`, organization, m.ID)
	return err
}

// Members lists an organization's members, sorted by e-mail address.
func Members(tx *db.Tx, organization string, c db.Cursor) (db.Page[Member], error) {
	members, err := db.All[Member](tx, selectMembers+" AND u.email > $2 ORDER BY u.email LIMIT $3", organization, c.After, c.Fetch())
	if err != nil {
		return db.Page[Member]{}, err
	}
	for i := range members {
		if err := members[i].readGroups(tx, organization); err != nil {
			return db.Page[Member]{}, err
		}
	}
	return db.PageOf(c, members, func(m Member) string { return m.Email }), nil
}

// RemoveMember removes a member, with their API keys and the invitations that they sent. It refuses to remove the last
// owner.
func RemoveMember(tx *db.Tx, organization, user string) error {
	if err := tx.Exec("DELETE FROM members WHERE organization_id = $1 AND user_id = $2", organization, user); err != nil {
		return err
	}
	return keepAnOwner(tx, organization)
}

func keepAnOwner(tx *db.Tx, organization string) error {
	owned, err := tx.Has("SELECT 1 FROM group_members m JOIN member_groups g ON g.id = m.group_id WHERE g.organization_id = $1 AND g.slug = $2", organization, string(Owner))
	if err != nil {
		return err
	}
	if !owned {
		return problem.Conflict("member.last_owner", "An organization needs an owner. Make someone else an owner first.")
	}
	return nil
}
