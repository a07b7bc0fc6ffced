// Package git reads and writes git's objects, packs and wire protocol. It stores nothing and decides no policy. A
// [Repo] loads objects from a [Source], and keeps new ones in memory ("staged") until the caller saves them.
package git

import (
	"bytes"
	"crypto/sha1"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Hash names an object. The zero Hash is none.
type Hash [sha1.Size]byte

// ParseHash reads forty hexadecimal digits.
func ParseHash(text string) (h Hash, err error) {
	if len(text) != 2*len(h) {
		return h, errors.New("an object id has 40 digits")
	}
	_, err = hex.Decode(h[:], []byte(text))
	return h, err
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Short is the form that people read.
func (h Hash) Short() string { return h.String()[:7] }

// IsZero reports whether h names nothing.
func (h Hash) IsZero() bool { return h == Hash{} }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) (err error) {
	*h, err = ParseHash(string(text))
	return err
}

// Value stores a Hash as text.
func (h Hash) Value() (driver.Value, error) { return h.String(), nil }

// Scan reads what Value stored.
func (h *Hash) Scan(stored any) error { return h.UnmarshalText(fmt.Appendf(nil, "%s", stored)) }

// A Kind is an object's type, numbered as in a pack.
type Kind int

// The kinds.
const (
	CommitKind Kind = iota + 1
	TreeKind
	BlobKind
	TagKind
)

func (k Kind) String() string { return [...]string{"nothing", "commit", "tree", "blob", "tag"}[k] }

// An Object is stored under its Hash.
type Object struct {
	Kind Kind
	Data []byte
}

// Hash computes the object's name.
func (o Object) Hash() (h Hash) {
	sum := sha1.New()
	fmt.Fprintf(sum, "%s %d\x00", o.Kind, len(o.Data))
	sum.Write(o.Data)
	sum.Sum(h[:0])
	return h
}

// BlobHash is the name that a file's content has.
func BlobHash(content []byte) Hash { return Object{BlobKind, content}.Hash() }

// A FormatError is data that git would refuse, or that passes a limit.
type FormatError string

func (e FormatError) Error() string { return string(e) }

func malformed(format string, args ...any) error { return FormatError(fmt.Sprintf(format, args...)) }

// A Commit holds the parts of a git commit that archmax uses.
type Commit struct {
	Tree    Hash
	Parents []Hash
	Message string
	// committed is a Unix time.
	committed int64
}

// An Author signs a commit.
type Author struct {
	Name, Email string
	When        time.Time
}

var identityMarks = strings.NewReplacer("<", "", ">", "", "\n", " ", "\x00", "")

func (c Commit) object(by Author) Object {
	data := fmt.Appendf(nil, "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		data = fmt.Appendf(data, "parent %s\n", parent)
	}
	identity := fmt.Sprintf("%s <%s> %d +0000", identityMarks.Replace(by.Name), identityMarks.Replace(by.Email), by.When.Unix())
	return Object{CommitKind, fmt.Appendf(data, "author %s\ncommitter %[1]s\n\n%s\n", identity, strings.TrimSpace(c.Message))}
}

// commitHeader is what git fsck accepts.
var commitHeader = regexp.MustCompile(`^tree (\w+)\n((?:parent \w+\n)*)` +
	`author [^<>\n]* <[^<>\n]*> (?:0|[1-9]\d{0,10}) [+-]\d{4}\n` +
	`committer [^<>\n]* <[^<>\n]*> (0|[1-9]\d{0,10}) [+-]\d{4}\n`)

func parseCommit(data []byte) (c Commit, err error) {
	header := commitHeader.FindSubmatch(data)
	if header == nil || bytes.IndexByte(data, 0) >= 0 {
		return c, malformed("a commit is malformed; git fsck says how")
	}
	c.Tree, err = ParseHash(string(header[1]))
	for line := range strings.Lines(string(header[2])) {
		parent, bad := ParseHash(line[len("parent ") : len(line)-1])
		c.Parents, err = append(c.Parents, parent), errors.Join(err, bad)
	}
	if err != nil || !bytes.Contains(data, []byte("\n\n")) && !bytes.HasSuffix(data, []byte("\n")) {
		return c, malformed("a commit is malformed; git fsck says how")
	}
	_, message, _ := bytes.Cut(data, []byte("\n\n"))
	c.Message = strings.TrimSpace(string(message))
	c.committed, _ = strconv.ParseInt(string(header[3]), 10, 64) // the pattern has checked it
	return c, nil
}
