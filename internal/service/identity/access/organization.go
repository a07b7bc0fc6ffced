package access

import (
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/names"
)

// An Organization owns agents and has members. Its slug never changes, because it is part of git URLs.
type Organization struct {
	ID   string `json:"id"`
	Slug string `json:"slug"`
	Name string `json:"name"`
}

// AnyOrganization reports whether the server has been set up.
func AnyOrganization(tx *db.Tx) (bool, error) { return tx.Has("SELECT 1 FROM organizations") }

// An Ownership is an organization with one of its owners.
type Ownership struct {
	Organization
	Owner User
}

// FirstOwnership returns the oldest organization, with one of its owners.
func FirstOwnership(tx *db.Tx) (Ownership, bool, error) {
	return db.Maybe[Ownership](tx, `SELECT o.id, o.slug, o.name, u.id AS owner_id, u.email AS owner_email, u.name AS owner_name
		FROM organizations o JOIN member_groups g ON g.organization_id = o.id AND g.slug = $1
		JOIN group_members m ON m.group_id = g.id JOIN users u ON u.id = m.user_id ORDER BY o.id, u.id LIMIT 1`, string(Owner))
}

// CreateOrganization creates an organization with its built-in groups and its first owner.
func CreateOrganization(tx *db.Tx, name, owner string) (o Organization, err error) {
	o.ID = db.NewID()
	if o.Name, err = names.Name("organization", name); err != nil {
		return o, err
	}
	o.Slug, err = names.FreeSlug(o.Name, "organization", func(slug string) (bool, error) {
		return tx.Has("SELECT 1 FROM organizations WHERE slug = $1", slug)
	})
	if err == nil {
		err = tx.Exec("INSERT INTO organizations (id, slug, name) VALUES ($1, $2, $3)", o.ID, o.Slug, o.Name)
	}
	var group Group
	for i := 0; i < len(ladder) && err == nil; i++ {
		slug := string(ladder[i])
		group = Group{ID: db.NewID(), Slug: slug, Name: "Organization " + strings.ToUpper(slug[:1]) + slug[1:], BuiltIn: true, CreatesAgents: ladder[i].Includes(Maintainer)}
		err = insertGroup(tx, o.ID, group, "")
	}
	if err != nil {
		return o, err
	}
	return o, AddMember(tx, o.ID, owner, group.ID)
}

// RenameOrganization changes the name. The slug stays the same.
func RenameOrganization(tx *db.Tx, o Organization, name string) (_ Organization, err error) {
	if o.Name, err = names.Name("organization", name); err != nil {
		return o, err
	}
	return o, tx.Exec("UPDATE organizations SET name = $2 WHERE id = $1", o.ID, o.Name)
}

// OrganizationsOf lists a user's organizations in the order that the user joined them.
func OrganizationsOf(tx *db.Tx, user string) ([]Organization, error) {
	return db.All[Organization](tx, `SELECT o.id, o.slug, o.name FROM organizations o
		JOIN members m ON m.organization_id = o.id WHERE m.user_id = $1 ORDER BY m.joined_at, o.id`, user)
}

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
	for i := 0; i < len(groupIDs) && err == nil; i++ {
		err = tx.Exec(`INSERT INTO group_members (group_id, organization_id, user_id)
			SELECT id, organization_id, $3 FROM member_groups WHERE id = $1 AND organization_id = $2 ON CONFLICT DO NOTHING`, groupIDs[i], organization, user)
	}
	return err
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
	for i := 0; i < len(members) && err == nil; i++ {
		err = members[i].readGroups(tx, organization)
	}
	return db.PageOf(c, members, func(m Member) string { return m.Email }), err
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
	if err == nil && !owned {
		return problem.Conflict("member.last_owner", "An organization needs an owner. Make someone else an owner first.")
	}
	return err
}
