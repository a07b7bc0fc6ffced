// Package identity knows who is calling, and what they may do. It handles sign-in, API keys, organizations with their
// members, groups and projects, and the audit log.
//
// A request starts here. [Service.Authenticate] turns a token into a [Caller], and [Service.OpenAgent] checks the
// caller's role on one agent and returns an [OpenedAgent]. The other services take one of those two.
package identity

import (
	"context"

	"github.com/archmax/archmax/internal/base/together"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/identity/audit"
)

// A Service signs people in and manages their organizations. It is safe for concurrent use.
type Service struct {
	DB *db.DB
	// AfterSetUp runs after SetUp has accepted a token and tried to create the first organization, even if that failed.
	AfterSetUp func(context.Context)

	// A sender's requests that come together share these reads.
	callers    together.Reads[Token, *Caller]
	agentRoles together.Reads[agentKey, agentRole]
}

// Administer runs a change in a write transaction that holds the organization's lock. The change fills in the audit
// entry, which is recorded if it succeeds.
func Administer[T any](ctx context.Context, s *Service, caller *Caller, action string, change func(tx *db.Tx, entry *audit.Entry) (T, error)) (T, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (result T, err error) {
		if err := caller.Organization.Lock(tx); err != nil {
			return result, err
		}
		entry := audit.Entry{Action: action}
		if result, err = change(tx, &entry); err != nil {
			return result, err
		}
		return result, caller.Audit(tx, entry)
	})
}

// ChangeOrganization is like [Administer], for a change without a result.
func (s *Service) ChangeOrganization(ctx context.Context, caller *Caller, action string, change func(tx *db.Tx, entry *audit.Entry) error) error {
	_, err := Administer(ctx, s, caller, action, func(tx *db.Tx, entry *audit.Entry) (struct{}, error) { return struct{}{}, change(tx, entry) })
	return err
}

// AdministerAgent is like [Service.ChangeOrganization], and also locks the agent and reads it again. It is for a change
// to an agent that affects the organization, such as a new slug or a group's role.
func (s *Service) AdministerAgent(ctx context.Context, opened *OpenedAgent, action string, change func(*db.Tx, *agents.Agent, *audit.Entry) error) error {
	return s.ChangeOrganization(ctx, opened.Caller, action, func(tx *db.Tx, entry *audit.Entry) (err error) {
		if err := opened.Agent.Lock(tx); err != nil {
			return err
		}
		if opened.Agent, err = opened.Agent.Current(tx); err != nil {
			return err
		}
		entry.AgentID, entry.Target = opened.Agent.ID, opened.Agent.Slug
		return change(tx, &opened.Agent, entry)
	})
}
