package access

import (
	"cmp"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/names"
)

// A User is a person, who may be in several organizations.
type User struct {
	ID    string `json:"id"`
	Email string `json:"email"`
	Name  string `json:"name"`
}

// A Record is a user together with their sign-in details.
type Record struct {
	User
	// PasswordHash is empty for someone without a password.
	PasswordHash string
	// Vouched means that the server's operator or the identity provider confirmed
	// the address. An invitation does not: whoever sent it saw its link.
	Vouched bool
}

const selectRecords = "SELECT u.id, u.email, u.name, u.password_hash, u.vouched FROM users u"

// CreateUser stores a new user. Without a name, the user is named after the first part of the address.
func CreateUser(tx *db.Tx, r Record) (_ Record, err error) {
	r.ID = db.NewID()
	if r.Email, err = names.Email(r.Email); err != nil {
		return r, err
	}
	mailbox, _, _ := strings.Cut(r.Email, "@")
	if r.Name, err = names.Name("user", cmp.Or(strings.TrimSpace(r.Name), mailbox)); err != nil {
		return r, err
	}
	return r, tx.Exec("INSERT INTO users (id, email, name, password_hash, vouched) VALUES ($1, $2, $3, $4, $5)", r.ID, r.Email, r.Name, r.PasswordHash, r.Vouched)
}

// UserByEmail finds a user. The address must be normalized by names.Email.
func UserByEmail(tx *db.Tx, email string) (Record, bool, error) {
	return db.Maybe[Record](tx, selectRecords+" WHERE u.email = $1", email)
}

// UserByID returns a user who is known to exist.
func UserByID(tx *db.Tx, id string) (Record, error) {
	return db.Get[Record](tx, selectRecords+" WHERE u.id = $1", id)
}

// An Identity is a person as an OIDC provider knows them.
type Identity struct{ Issuer, Subject string }

// User returns the user that the identity is linked to, if any.
func (i Identity) User(tx *db.Tx) (Record, bool, error) {
	return db.Maybe[Record](tx, selectRecords+" JOIN identities i ON i.user_id = u.id WHERE i.issuer = $1 AND i.subject = $2", i.Issuer, i.Subject)
}

// Link lets the identity sign in as a user.
func (i Identity) Link(tx *db.Tx, user string) error {
	return tx.Exec("INSERT INTO identities (issuer, subject, user_id) VALUES ($1, $2, $3)", i.Issuer, i.Subject, user)
}

// Rename changes the name that people see.
func (u *User) Rename(tx *db.Tx, name string) (err error) {
	if u.Name, err = names.Name("user", name); err != nil {
		return err
	}
	return tx.Exec("UPDATE users SET name = $2 WHERE id = $1", u.ID, u.Name)
}

// SetPassword stores a new password hash, and ends all of the user's sign-ins except the one whose token is keep.
func (u *User) SetPassword(tx *db.Tx, hash, keep string) error {
	if err := tx.Exec("UPDATE users SET password_hash = $2 WHERE id = $1", u.ID, hash); err != nil {
		return err
	}
	return tx.Exec("DELETE FROM logins WHERE user_id = $1 AND hash <> $2", u.ID, hashToken(keep))
}
