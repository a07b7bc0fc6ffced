package platform

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// tenantVariable tells a workflow whose session it is. A tenant cannot set it.
const tenantVariable = "tenant_id"

// ErrTenant is the answer to a tenant token everywhere but in its own sessions.
var ErrTenant = problem.Forbidden("A tenant token can only start, message and read its tenant's production sessions, in its own environment.")

// A NewTenantSession is for one end user of one agent.
type NewTenantSession struct {
	TenantID    string `json:"tenantId" minLength:"1" maxLength:"200" doc:"Your own id of the end user."`
	Agent       string `json:"agent" doc:"Its slug."`
	Environment string `json:"environment"`
	Workflow    string `json:"workflow,omitempty" doc:"The only one that the tenant may start. By default any."`
	View        string `json:"view,omitempty" enum:"conversation,full" doc:"By default the token reads the conversation, the status and the trigger's returns. With full it also reads tool calls and results, every variable, the cost and a pending decision."`
	TTLSeconds  int    `json:"ttlSeconds,omitempty" minimum:"1" maximum:"43200" doc:"An hour by default."`
}

// A TenantSession is shown only once.
type TenantSession struct {
	Token     string  `json:"token"`
	TenantID  string  `json:"tenantId"`
	View      string  `json:"view" enum:"conversation,full"`
	ExpiresAt db.Time `json:"expiresAt"`
}

// GrantTenant needs an API key that may run the agent's sessions, as does each use of the token.
func (c *Caller) GrantTenant(ctx context.Context, in NewTenantSession) (TenantSession, error) {
	granted := TenantSession{TenantID: in.TenantID, View: cmp.Or(in.View, access.ConversationView)}
	if c.keyID == "" {
		return granted, problem.Forbidden("A tenant token is made with an API key, and ends when that is revoked.")
	}
	if strings.ContainsFunc(in.TenantID, unicode.IsControl) || strings.TrimSpace(in.TenantID) != in.TenantID {
		return granted, problem.Invalid("input.invalid", "A tenant's id is one line, without a space at either end.")
	}
	agent, err := c.OpenAgent(ctx, in.Agent, access.RunSessions)
	if err == nil {
		err = c.p.db.Write(ctx, func(tx *db.Tx) error {
			return agent.onBench(tx, agent.Environment(in.Environment).onSite(func(s *site) (err error) {
				if in.Workflow != "" {
					if _, _, err := s.target(in.Workflow, sessions.Production); err != nil {
						return err
					}
				}
				tenancy := access.Tenancy{EnvironmentID: s.ID, TenantID: in.TenantID, Workflow: in.Workflow, View: granted.View}
				granted.Token, granted.ExpiresAt, err = tenancy.Grant(tx, c.keyID, cmp.Or(time.Duration(in.TTLSeconds)*time.Second, time.Hour))
				if err != nil {
					return err
				}
				if granted.View == access.FullView {
					return s.record("tenant.grant", in.TenantID+", with the full view")
				}
				return s.record("tenant.grant", in.TenantID)
			}))
		})
	}
	return granted, problem.InBody(err)
}

// OpenForTenant is the only way in for a tenant token. The scope's session methods keep to the tenant's own.
func (p *Platform) OpenForTenant(ctx context.Context, token, slug, environment string) (*EnvironmentScope, error) {
	return db.Reading(ctx, p.db, func(tx *db.Tx) (*EnvironmentScope, error) {
		bearer, err := access.ByTenantToken(tx, token)
		if err != nil {
			return nil, err
		}
		c, err := p.callerOf(tx, bearer, "")
		if err != nil {
			return nil, err
		}
		c.Email = "tenant " + bearer.TenantID
		agent, err := c.openAgent(tx, slug, access.RunSessions)
		if err == nil {
			err = agent.onBench(tx, agent.Environment(environment).onSite(func(s *site) error {
				return map[bool]error{false: ErrTenant}[s.ID == bearer.EnvironmentID]
			}))
		}
		if _, told := errors.AsType[*problem.Problem](err); told {
			return nil, ErrTenant // which tells nothing of what exists
		} else if err != nil {
			return nil, err
		}
		return agent.Environment(environment), nil
	})
}

// confine keeps a tenant to talking: another trigger would let it pose as the event that a session waits for.
func (c *Caller) confine(in *Start, with Envelope) error {
	t := c.tenancy
	if t.TenantID == "" {
		return nil
	}
	_, posing := in.Variables[tenantVariable]
	posing = posing || slices.ContainsFunc(with.Files, func(f Attachment) bool { return f.Variable == tenantVariable })
	if posing || !isTenantTrigger(cmp.Or(in.Trigger, workflow.ManualTrigger)) {
		return problem.Forbidden("A tenant can only use the triggers manual and chat, and cannot set %s.", tenantVariable)
	}
	if in.Mode != sessions.Production || cmp.Or(t.Workflow, in.Workflow) != in.Workflow {
		return ErrTenant
	}
	given := in.Variables
	in.Variables = map[string]any{tenantVariable: t.TenantID}
	maps.Copy(in.Variables, given)
	return nil
}

func isTenantTrigger(id string) bool { return id == workflow.ManualTrigger || id == triggers.Chat }

// mayTalkIn keeps members out of a tenant's conversation, where the tenant would read what they said.
func (c *Caller) mayTalkIn(row sessions.Row) error {
	if row.Tenant != c.tenancy.TenantID {
		return problem.Conflict("session.mismatch", "The session %s is a tenant's, who reads all that is said in it. Only that tenant can send it a message.", row.Name)
	}
	return nil
}

// reaches hides every other session from a tenant.
func (c *Caller) reaches(row sessions.Row, err error) (sessions.Row, error) {
	if tenant := c.tenancy.TenantID; err == nil && tenant != "" && row.Tenant != tenant {
		return sessions.Row{}, problem.NotFound("session", row.Name)
	}
	return row, err
}
