package session

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
)

const (
	maxIDBytes = 256
	childMark  = "~"
)

// NewID mints an id.
func NewID() string { return "session-" + uuid.NewString() }

// CleanID checks an id that came from outside and drops its leading slashes.
// An id may not start with a segment that is reserved.
func CleanID(id string, reserved func(segment string) bool) (string, error) {
	id = strings.TrimLeft(id, "/")
	root, ordinals, isChild := strings.Cut(id, childMark)
	segments := strings.Split(strings.ReplaceAll(root, `\`, "/"), "/")
	var problem string
	switch {
	case len(root) > maxIDBytes || len(ordinals) > maxIDBytes:
		return "", fmt.Errorf("unusable session id: it is longer than %d bytes", maxIDBytes)
	case strings.TrimSpace(root) == "":
		problem = "it is empty"
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		problem = "it holds a control character"
	case slices.Contains(segments, ".."):
		problem = `it has a ".." segment`
	case reserved(segments[0]):
		problem = fmt.Sprintf("%q names a folder of the workspace", segments[0])
	case isChild && slices.ContainsFunc(strings.Split(ordinals, childMark), notOrdinal):
		problem = `"~" is kept for the sessions of sub-workflows`
	default:
		return id, nil
	}
	return "", fmt.Errorf("unusable session id %q: %s", id, problem)
}

func notOrdinal(text string) bool {
	n, err := strconv.Atoi(text)
	return err != nil || n < 1 || strconv.Itoa(n) != text
}

// ParentID is empty for a session that no other started.
func ParentID(id string) string {
	return id[:max(0, strings.LastIndex(id, childMark))]
}

// RootID names the top-level session that id belongs to.
func RootID(id string) string {
	root, _, _ := strings.Cut(id, childMark)
	return root
}

// ChildID names the session of a parent's nth call to a sub-workflow.
func ChildID(parent string, n int) string { return parent + childMark + strconv.Itoa(n) }

// DispatchID is a child's id without its root's, and empty for a root.
func DispatchID(id string) string {
	_, ordinals, _ := strings.Cut(id, childMark)
	return ordinals
}
