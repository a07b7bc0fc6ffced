// Package decisions stores what the server needs while a session waits for a person: who may decide, their inboxes, the
// evidence shown, the receipts, and the webhook that announces the wait.
package decisions

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/service/names"
)

// Approvers are stored and compared as keys. A key is an e-mail address, groupKey followed by a slug, anyoneKey or
// administratorKey.
const (
	anyoneKey        = "*"
	administratorKey = "*administrator"
	groupKey         = "group:"
)

// keysOf turns a state's approvers into keys. A malformed approver yields no key, so a mistake admits nobody.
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
			// A bare name such as "finance" may come from a workflow written for local use. Administrators may decide too, so that
			// it does not get stuck if no such group exists.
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
	// Administers is true if the member is an administrator of the agent.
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
