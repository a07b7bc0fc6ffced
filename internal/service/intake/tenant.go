package intake

import (
	"cmp"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// tenantVariable tells a workflow whose session it is. A tenant cannot set it.
const tenantVariable = "tenant_id"

// confineTenant lets a tenant only talk, and returns the message's variables with their id.
// With another trigger they could pose as the event that a session waits for.
func confineTenant(caller *identity.Caller, slug, mode string, in sessions.Input) (map[string]any, error) {
	tenant := caller.Tenancy.TenantID
	if tenant == "" {
		return in.Variables, nil
	}
	_, posing := in.Variables[tenantVariable]
	posing = posing || slices.ContainsFunc(in.Files, func(f sessions.Attachment) bool { return f.Variable == tenantVariable })
	if posing || !IsTenantTrigger(cmp.Or(in.Trigger, workflow.ManualTrigger)) {
		return nil, problem.Forbidden("A tenant can only use the triggers manual and chat, and cannot set %s.", tenantVariable)
	}
	variables := map[string]any{tenantVariable: tenant}
	maps.Copy(variables, in.Variables)
	return variables, mayStart(caller, slug, mode)
}

// mayStart keeps a tenant in production, and to the workflow that their token names.
func mayStart(caller *identity.Caller, slug, mode string) error {
	if t := caller.Tenancy; t.TenantID != "" && (mode != sessions.Production || cmp.Or(t.Workflow, slug) != slug) {
		return identity.ErrTenant
	}
	return nil
}

// IsTenantTrigger reports whether a tenant may use the trigger.
func IsTenantTrigger(id string) bool { return id == workflow.ManualTrigger || id == triggers.Chat }

// mayTalkIn keeps members out of a tenant's conversation, where the tenant would read what they said.
func mayTalkIn(caller *identity.Caller, row sessions.Row) error {
	if row.Tenant != caller.Tenancy.TenantID {
		return problem.Conflict("session.mismatch", "The session %s is a tenant's, who reads all that is said in it. Only that tenant can send it a message.", row.Name)
	}
	return nil
}
