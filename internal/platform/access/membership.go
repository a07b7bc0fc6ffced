package access

import "github.com/archmax/archmax/internal/platform/db"

// GroupsOf gives the slugs of a member's groups.
func GroupsOf(tx *db.Tx, organization, email string) ([]string, error) {
	return db.All[string](tx, `SELECT g.slug FROM users u JOIN group_members m ON m.user_id = u.id JOIN member_groups g ON g.id = m.group_id
		WHERE m.organization_id = $1 AND u.email = $2`, organization, email)
}
