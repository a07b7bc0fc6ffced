package access

import (
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/names"
)

// An Organization owns agents and has members. Its slug never changes, because it is part of git URLs.
type Organization struct {
	ID   string `json:"id"`
	Slug string `json:"slug"`
	Name string `json:"name"`
}

// Lock makes other changes to the organization wait until the transaction ends.
func (o Organization) Lock(tx *db.Tx) error { return tx.Lock("organizations", o.ID) }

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
	if err != nil {
		return o, err
	}
	if err := tx.Exec("INSERT INTO organizations (id, slug, name) VALUES ($1, $2, $3)", o.ID, o.Slug, o.Name); err != nil {
		return o, err
	}
	var owners Group
	for _, role := range ladder {
		slug := string(role)
		group := Group{ID: db.NewID(), Slug: slug, Name: "Organization " + strings.ToUpper(slug[:1]) + slug[1:], BuiltIn: true, CreatesAgents: role.Includes(Maintainer)}
		if err := insertGroup(tx, o.ID, group, ""); err != nil {
			return o, err
		}
		if role == Owner {
			owners = group
		}
	}
	return o, AddMember(tx, o.ID, owner, owners.ID)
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
