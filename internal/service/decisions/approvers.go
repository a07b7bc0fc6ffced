package decisions

import (
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/names"
)

// A Member is someone who may decide an agent's sessions.
type Member struct {
	Email string
	// Groups has the slugs of the member's groups.
	Groups []string
	// Administers is true if the member is an administrator of the agent.
	Administers bool
}

// Decider looks up a member by e-mail address. It returns nil for someone who may not decide the agent's sessions.
func Decider(env *content.EnvironmentTx, email string) (*Member, error) {
	organization := env.Agent.OrganizationID
	user, found, err := access.UserByEmail(env.Tx, email)
	if err != nil || !found { // A tenant, for example, is no user.
		return nil, err
	}
	standing, err := access.StandingOf(env.Tx, organization, user.ID)
	if err != nil {
		return nil, err
	}
	roles, err := access.RolesOf(env.Tx, organization, user.ID, standing.Rank)
	if err != nil {
		return nil, err
	}
	role := roles.On(env.Agent.ID)
	if !role.Grants(access.DecideSessions) {
		return nil, nil
	}
	membership, err := access.MembershipOf(env.Tx, organization, email)
	if err != nil {
		return nil, err
	}
	return &Member{Email: email, Groups: membership.On(env.Agent.ID), Administers: role.Includes(access.Administrator)}, nil
}

// MayDecide reports whether the member is an approver of the decision. It is false if either is nil.
func MayDecide(m *Member, decision *session.Decision) bool {
	return m != nil && decision != nil && m.Among(decision.Approvers)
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
