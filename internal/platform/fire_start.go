package platform

import (
	"cmp"
	"context"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Start is a message for a workflow.
type Start struct {
	Workflow  string         `json:"workflow" doc:"An assistant's is chat. archmax-design is the design agent, which needs agent:write."`
	Mode      string         `json:"mode" enum:"testing,production" doc:"Testing reads the draft at each turn. Production keeps the version that is current now."`
	Message   string         `json:"message,omitempty"`
	Trigger   string         `json:"trigger,omitempty" doc:"By default manual."`
	Variables map[string]any `json:"variables,omitempty"`
	SessionID string         `json:"sessionId,omitempty" doc:"Continues that session, or starts one under the id."`
}

// Start opens a turn. To a session that is parked it is a delivery or a reply, and for a busy one it queues.
func (e *EnvironmentScope) Start(ctx context.Context, in Start, with Envelope) (Receipt, error) {
	if err := e.agent.caller.confine(&in, with); err != nil {
		return Receipt{}, err
	}
	p, err := reading(ctx, e, func(s *site) (plan, error) {
		if in.Workflow == DesignWorkflow {
			return s.planDesign(e.agent.role, in, with)
		}
		return s.planStart(in, with)
	})
	if err != nil {
		return Receipt{}, problem.InBody(err)
	}
	return e.platform().accept(ctx, p.store)
}

func (s *site) planMessage(in Start, with Envelope) plan {
	return plan{actor: s.caller.Email, key: with.IdempotencyKey, input: input{Trigger: cmp.Or(in.Trigger, workflow.ManualTrigger), Message: in.Message, Variables: in.Variables, Files: with.Files}}
}

func (s *site) planStart(in Start, with Envelope) (p plan, err error) {
	p = s.planMessage(in, with)
	if err := cmp.Or(p.input.check(), checkSessionName(in.SessionID)); err != nil {
		return p, err
	}
	// A session that is open keeps its own content, whatever is current now.
	if existing, err := sessions.Find(s.tx, s.ID, in.SessionID); !problem.Missing(err) {
		p.session, p.session.Workflow, p.session.Mode, p.session.Tenant = existing, in.Workflow, in.Mode, s.caller.tenancy.TenantID
		return p, err
	}
	var w *workflow.Workflow
	if p.session, w, err = s.target(in.Workflow, in.Mode); err != nil {
		return p, err
	}
	trigger := w.Trigger(p.input.Trigger)
	if trigger == nil {
		return p, problem.NotFound("trigger", in.Workflow+"/"+p.input.Trigger)
	}
	if p.session.Name = cmp.Or(in.SessionID, p.session.Name); in.SessionID == "" {
		p.thread = textAt(trigger.Session, in.Variables)
	}
	return p, nil
}

func checkSessionName(name string) error {
	if clean, err := engine.CleanID(cmp.Or(name, "any"), []policy.Mount{}); err != nil || name != "" && (clean != name || strings.ContainsAny(name, `/\~`) || name == ".") {
		return problem.Invalid("input.invalid", "A session's id is up to 256 bytes on one line, without / \\ or ~, and is not the name of one of its folders.")
	}
	return nil
}
