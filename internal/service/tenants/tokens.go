package tenants

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A NewTenantSession asks for a token for one end user of one agent.
type NewTenantSession struct {
	TenantID    string `json:"tenantId" minLength:"1" maxLength:"200" doc:"Your own id of the end user."`
	Agent       string `json:"agent" doc:"Its slug."`
	Environment string `json:"environment"`
	Workflow    string `json:"workflow,omitempty" doc:"The only one that the tenant may start. By default any."`
	View        string `json:"view,omitempty" enum:"conversation,full" doc:"By default the token reads the conversation, the status and the trigger's returns. With full it also reads tool calls and results, every variable, the cost and a pending decision."`
	TTLSeconds  int    `json:"ttlSeconds,omitempty" minimum:"1" maximum:"43200" doc:"An hour by default."`
}

// A TenantSession has a new token, which is shown only once.
type TenantSession struct {
	Token     string  `json:"token"`
	TenantID  string  `json:"tenantId"`
	View      string  `json:"view" enum:"conversation,full"`
	ExpiresAt db.Time `json:"expiresAt"`
}

// GrantTenant makes a tenant's token. It takes an API key that may run the agent's sessions, and the token works only while that key does.
func (s *Service) GrantTenant(ctx context.Context, caller *identity.Caller, in NewTenantSession) (TenantSession, error) {
	granted := TenantSession{TenantID: in.TenantID, View: cmp.Or(in.View, access.ConversationView)}
	if caller.KeyID == "" {
		return granted, problem.Forbidden("A tenant token is made with an API key, and ends when that is revoked.")
	}
	if strings.ContainsFunc(in.TenantID, unicode.IsControl) || strings.TrimSpace(in.TenantID) != in.TenantID {
		return granted, problem.Invalid("input.invalid", "A tenant's id is one line, without a space at either end.")
	}
	agent, err := s.Identity.OpenAgent(ctx, caller, in.Agent, access.RunSessions)
	if err == nil {
		err = s.DB.Write(ctx, func(tx *db.Tx) error {
			env, err := s.Content.LoadRef(tx, content.RefTo(agent, in.Environment))
			if err != nil {
				return err
			}
			if in.Workflow != "" {
				if _, _, err := env.NewSessionRow(in.Workflow, sessions.Production); err != nil {
					return err
				}
			}
			tenancy := access.Tenancy{EnvironmentID: env.ID, TenantID: in.TenantID, Workflow: in.Workflow, View: granted.View}
			granted.Token, granted.ExpiresAt, err = tenancy.Grant(tx, caller.KeyID, cmp.Or(time.Duration(in.TTLSeconds)*time.Second, time.Hour))
			if err != nil {
				return err
			}
			if granted.View == access.FullView {
				return env.Audit("tenant.grant", in.TenantID+", with the full view")
			}
			return env.Audit("tenant.grant", in.TenantID)
		})
	}
	return granted, problem.InBody(err)
}

// OpenForTenant authenticates a tenant token, which nothing else accepts. The caller that it gives reaches only the tenant's own sessions.
func (s *Service) OpenForTenant(ctx context.Context, token, slug, environment string) (*content.EnvironmentRef, error) {
	return db.Reading(ctx, s.DB, func(tx *db.Tx) (*content.EnvironmentRef, error) {
		bearer, err := access.ByTenantToken(tx, token)
		if err != nil {
			return nil, err
		}
		caller, err := s.Identity.CallerOf(tx, bearer, "")
		if err != nil {
			return nil, err
		}
		caller.Email, caller.Sponsor = sessions.TenantActor+bearer.TenantID, bearer.Email
		agent, err := caller.OpenAgentIn(tx, slug, access.RunSessions)
		if err != nil {
			return nil, hideRefusal(err)
		}
		ref := content.RefTo(agent, environment)
		env, err := s.Content.LoadRef(tx, ref)
		if err != nil {
			return nil, hideRefusal(err)
		}
		if env.ID != bearer.EnvironmentID {
			return nil, identity.ErrTenant
		}
		return ref, nil
	})
}

// hideRefusal replaces a refusal with one that tells a tenant nothing of what exists.
func hideRefusal(err error) error {
	if _, refused := errors.AsType[*problem.Problem](err); refused {
		return identity.ErrTenant
	}
	return err
}
