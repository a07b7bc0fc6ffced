package access

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

const (
	minPassword = 8
	maxPassword = 256

	attemptWindow = 15 * time.Minute
	// Attempts are limited for each client address, so that a stranger cannot easily lock an account. A larger limit covers
	// all addresses together.
	attemptsFromOneAddress = 5
	attemptsFromAnywhere   = 100
)

// A cost holds the parameters of Argon2id. Each hash records the cost that it was made with.
type cost struct{ memoryKiB, passes uint32 }

var currentCost = cost{19 << 10, 2}

const costFormat = "m=%d,t=%d,p=1"

// hashing bounds the memory that a flood of sign-ins can take.
var hashing = make(chan struct{}, 2)

func (c cost) hash(password, salt string) string {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), []byte(salt), c.passes, c.memoryKiB, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=19$"+costFormat+"$%s$%s", c.memoryKiB, c.passes, encode([]byte(salt)), encode(key))
}

// HashPassword checks a password's length and hashes it. It is slow, so call it outside a transaction.
func HashPassword(password string) (string, error) {
	if length := utf8.RuneCountInString(password); length < minPassword || length > maxPassword {
		return "", problem.Invalid("password.invalid", "A password has from %d to %d characters.", minPassword, maxPassword)
	}
	return currentCost.hash(password, rand.Text()), nil
}

// HasPassword reports whether the password is right. It takes just as long for a user who has no password or does not
// exist, so timing reveals neither.
func (r Record) HasPassword(password string) bool {
	c, salt := currentCost, []byte("no user has this salt")
	if parts := strings.Split(r.PasswordHash, "$"); len(parts) == 6 {
		// A hash that does not parse matches nothing below.
		_, _ = fmt.Sscanf(parts[3], costFormat, &c.memoryKiB, &c.passes)
		salt, _ = base64.RawStdEncoding.DecodeString(parts[4])
	}
	return subtle.ConstantTimeCompare([]byte(c.hash(password, string(salt))), []byte(r.PasswordHash)) == 1
}

// CountAttempt records a sign-in attempt, and fails if there have been too many. Call it before checking the password,
// so that guesses sent in parallel are all counted.
func CountAttempt(tx *db.Tx, email, address string) error {
	if err := countAttempt(tx, email+" "+address, attemptsFromOneAddress); err != nil {
		return err
	}
	return countAttempt(tx, email+" ", attemptsFromAnywhere)
}

func countAttempt(tx *db.Tx, subject string, allowed int) error {
	counted, err := db.Get[struct {
		Attempts  int
		ExpiresAt db.Time
	}](tx, `INSERT INTO password_attempts AS a (subject, attempts, expires_at) VALUES ($1, 1, $3) ON CONFLICT (subject) DO UPDATE SET
		attempts = CASE WHEN a.expires_at > $2 THEN a.attempts + 1 ELSE 1 END,
		expires_at = CASE WHEN a.expires_at > $2 THEN a.expires_at ELSE excluded.expires_at END
		RETURNING attempts, expires_at`, subject, tx.Now, tx.Now.Plus(attemptWindow))
	if err != nil || counted.Attempts <= allowed {
		return err
	}
	wait := counted.ExpiresAt.Sub(tx.Now.Time)
	refusal := problem.New(http.StatusTooManyRequests, "password.throttled", "There were too many wrong passwords. Try again in %.0f minutes.", math.Ceil(wait.Minutes()))
	refusal.RetryAfter = wait
	return refusal
}

// ForgetAttempts clears the failed attempts from a client address after a correct password. An empty address clears
// those from every address.
func ForgetAttempts(tx *db.Tx, email, address string) error {
	if address == "" {
		return tx.Exec("DELETE FROM password_attempts WHERE subject >= $1 AND subject < $2", email+" ", email+"!")
	}
	if err := tx.Exec("DELETE FROM password_attempts WHERE subject = $1", email+" "+address); err != nil {
		return err
	}
	return tx.Exec("UPDATE password_attempts SET attempts = attempts - 1 WHERE subject = $1", email+" ")
}
