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

// confineTenant lets a tenant only talk, and adds their id to the message's variables.
// With another trigger they could pose as the event that a session waits for.
func confineTenant(caller *identity.Caller, in *Start, with Envelope) error {
	t := caller.Tenancy
	if t.TenantID == "" {
		return nil
	}
	_, posing := in.Variables[tenantVariable]
	posing = posing || slices.ContainsFunc(with.Files, func(f sessions.Attachment) bool { return f.Variable == tenantVariable })
	if posing || !IsTenantTrigger(cmp.Or(in.Trigger, workflow.ManualTrigger)) {
		return problem.Forbidden("A tenant can only use the triggers manual and chat, and cannot set %s.", tenantVariable)
	}
	if in.Mode != sessions.Production || cmp.Or(t.Workflow, in.Workflow) != in.Workflow {
		return identity.ErrTenant
	}
	given := in.Variables
	in.Variables = map[string]any{tenantVariable: t.TenantID}
	maps.Copy(in.Variables, given)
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
