// Package decisions keeps what surrounds a human state on a server: who may answer it,
// the inbox, the evidence as it was shown, the receipts, and the webhook that announces it.
package decisions

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/service/names"
)

// An approver is compared and indexed as a key: an address, groupKey and a slug, or one of these.
const (
	anyoneKey        = "*"
	administratorKey = "*administrator"
	groupKey         = "group:"
)

// keysOf gives no key for what is malformed, so a mistake admits nobody.
func keysOf(approvers []string) (keys []string) {
	if len(approvers) == 0 {
		return []string{anyoneKey}
	}
	for _, written := range approvers {
		prefix, group, prefixed := strings.Cut(written, ":")
		switch email, err := names.Email(written); {
		case prefixed && strings.EqualFold(strings.TrimSpace(prefix), "group"):
			keys = append(keys, groupKey+names.Slug(group))
		case err == nil:
			keys = append(keys, email)
		case !prefixed && !strings.Contains(written, "@"):
			// A workflow that runs without a server names people loosely, and must not be stuck on one.
			keys = append(keys, groupKey+names.Slug(written), administratorKey)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// A Member is someone who may decide an agent's sessions.
type Member struct {
	Email string
	// Groups are slugs.
	Groups []string
	// Administers is about that agent.
	Administers bool
}

func (m Member) keys() []string {
	keys := []string{anyoneKey, m.Email}
	for _, slug := range m.Groups {
		keys = append(keys, groupKey+slug)
	}
	if m.Administers {
		keys = append(keys, administratorKey)
	}
	return keys
}

// Among reports whether a human state's approvers admit the member.
func (m Member) Among(approvers []string) bool {
	own := m.keys()
	return slices.ContainsFunc(keysOf(approvers), func(key string) bool { return slices.Contains(own, key) })
}
