package intake

import (
	"cmp"
	"context"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Start sends a message to a new or an existing session. A parked session takes it as a
// delivery or a reply, and a busy one after the firings that are ahead of it.
type Start struct {
	Workflow  string         `json:"workflow" doc:"An assistant's is chat. archmax-design is the design agent, which needs agent:write."`
	Mode      string         `json:"mode" enum:"testing,production" doc:"Testing reads the draft at each turn. Production keeps the version that is current now."`
	Message   string         `json:"message,omitempty"`
	Trigger   string         `json:"trigger,omitempty" doc:"By default manual."`
	Variables map[string]any `json:"variables,omitempty"`
	SessionID string         `json:"sessionId,omitempty" doc:"Continues that session, or starts one under the id."`
}

// Start opens a turn. To a session that is parked it is a delivery or a reply, and for a busy one it queues.
func (s *Service) Start(ctx context.Context, ref *content.EnvironmentRef, in Start, with Envelope) (_ sessions.Receipt, err error) {
	given := sessions.Input{Trigger: in.Trigger, Variables: in.Variables, Files: with.Files}
	if in.Variables, err = confineTenant(ref.Agent.Caller, in.Workflow, in.Mode, given); err != nil {
		return sessions.Receipt{}, err
	}
	p, err := s.planStart(ctx, ref, in, with)
	if err != nil {
		return sessions.Receipt{}, problem.InBody(err)
	}
	return s.acceptPlan(ctx, p)
}

// planMessage gives a plan that has no session yet.
func planMessage(caller *identity.Caller, in Start, with Envelope) firingPlan {
	input := sessions.Input{Trigger: cmp.Or(in.Trigger, workflow.ManualTrigger), Message: in.Message, Variables: in.Variables, Files: with.Files, Sponsor: caller.Sponsor}
	return firingPlan{actor: caller.Email, key: with.IdempotencyKey, input: input}
}

// planStart chooses the session for a message: the one with its id or its thread, or else a new one.
func (s *Service) planStart(ctx context.Context, ref *content.EnvironmentRef, in Start, with Envelope) (firingPlan, error) {
	if in.Workflow == sessions.DesignWorkflow {
		return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (firingPlan, error) {
			return planDesign(env, ref.Agent.Role, in, with)
		})
	}
	p := planMessage(ref.Agent.Caller, in, with)
	if err := checkStart(p.input, in.SessionID); err != nil {
		return p, err
	}
	// The messages that come together for new sessions share one reading of the environment.
	key := targetKey{ref.Agent.Agent.ID, ref.Name, in.Workflow, in.Mode, in.SessionID}
	found, err := s.targets.Do(key, func() (target, error) {
		return content.Read(context.WithoutCancel(ctx), s.Content, ref, key.find)
	})
	if err != nil {
		return p, err
	}
	// Storing the plan checks that an existing session matches these.
	p.session, p.session.Workflow, p.session.Mode, p.session.Tenant = found.session, in.Workflow, in.Mode, ref.Agent.Caller.Tenancy.TenantID
	if found.workflow == nil {
		return p, nil
	}
	trigger := found.workflow.Trigger(p.input.Trigger)
	if trigger == nil {
		return p, problem.NotFound("trigger", in.Workflow+"/"+p.input.Trigger)
	}
	if p.session.Name = cmp.Or(in.SessionID, session.NewID()); in.SessionID == "" {
		p.generated, p.thread = true, textAt(trigger.Session, in.Variables)
	}
	found.split.Place(&p.session, trigger.ID, p.thread)
	return p, nil
}

type targetKey struct{ agentID, environment, workflow, mode, sessionID string }

// A target is where a message goes. Without a workflow it is an existing session, which keeps its version whatever is current now.
type target struct {
	session  sessions.Row
	workflow *workflow.Workflow
	split    content.Split
}

func (key targetKey) find(env *content.EnvironmentTx) (t target, err error) {
	if key.sessionID != "" {
		if t.session, err = sessions.Find(env.Tx, env.ID, key.sessionID); !problem.Missing(err) {
			return t, err
		}
	}
	if t.session, t.workflow, err = env.NewSessionRow(key.workflow, key.mode); err == nil {
		t.split, err = env.SplitFor(t.session)
	}
	return t, err
}

var errNotDesigner = problem.Forbidden("The design agent edits the draft, so it needs %s, from the role %s or above.", access.WriteAgent, access.WriteAgent.Least())

// planDesign is planStart for a message to the design agent.
func planDesign(env *content.EnvironmentTx, role access.Role, in Start, with Envelope) (p firingPlan, err error) {
	if !role.Grants(access.WriteAgent) {
		return p, errNotDesigner
	}
	if in.Mode != sessions.Testing {
		return p, problem.Invalid("input.invalid", "The design agent works on the draft, so its mode is %s.", sessions.Testing)
	}
	p = planMessage(env.Caller, in, with)
	p.session = sessions.Row{Place: env.Place(), Name: cmp.Or(in.SessionID, session.NewID()), Workflow: sessions.DesignWorkflow, Mode: sessions.Testing}
	return p, checkStart(p.input, in.SessionID)
}

// checkStart checks a message, and the session id that came with it, if any did.
func checkStart(in sessions.Input, id string) error {
	if err := checkInput(in); err != nil || id == "" {
		return err
	}
	if clean, err := engine.CleanID(id, nil); err != nil || clean != id || strings.ContainsAny(id, `/\~`) || id == "." {
		return problem.Invalid("input.invalid", "A session's id is up to 256 bytes on one line, without / \\ or ~, and is not the name of one of its folders.")
	}
	return nil
}
