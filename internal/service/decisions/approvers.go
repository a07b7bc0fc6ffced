package decisions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Member is someone who may decide an agent's sessions.
type Member struct {
	Email string
	// Groups has the slugs of the member's groups.
	Groups []string
	// Administers is true if the member is an administrator of the agent.
	Administers bool
}

// MayDecide reports whether the member is an approver of the decision whom its notBy does not bar. It is false if either is nil.
func MayDecide(m *Member, decision *session.Decision) bool {
	return decision != nil && whyNot(m, decision) == ""
}

// whyNot tells a member why they may not make a decision. It is empty if they may. m is nil for someone without the role.
func whyNot(m *Member, decision *session.Decision) string {
	switch {
	case m == nil:
		return "You need the role operator on this agent to decide this."
	case !m.Among(decision.Approvers):
		return "Only " + approversInWords(decision.Approvers) + " can decide this."
	}
	switch as := decision.BarredAs(m.Email); as {
	case "":
		return ""
	case workflow.Requester:
		return "You made this request, so someone else must decide it."
	default:
		return "You decided the earlier step " + as + ", so someone else must decide this one."
	}
}

func approversInWords(approvers []string) string {
	var words []string
	for _, key := range keysOf(approvers) {
		if slug, isGroup := strings.CutPrefix(key, groupKey); isGroup {
			key = "members of the group " + slug
		} else if key == administratorKey {
			key = "the agent's administrators"
		}
		words = append(words, key)
	}
	return cmp.Or(lists.Enumerate(words), strings.Join(approvers, " and "))
}

// Among reports whether a human state's approvers admit the member.
func (m Member) Among(approvers []string) bool {
	own := m.keys()
	return slices.ContainsFunc(keysOf(approvers), func(key string) bool { return slices.Contains(own, key) })
}

// Approvers are stored and compared as keys. A key is an e-mail address, groupKey followed by a slug, anyoneKey or
// administratorKey.
const (
	anyoneKey        = "*"
	administratorKey = "*administrator"
	groupKey         = "group:"
	// nobodyKey matches no member. It lists a decision whose approvers are all malformed, which can still time out.
	nobodyKey = "*nobody"
)

// keys lists the approver keys that match the member.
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
