package intake

import (
	"cmp"
	"context"
	"maps"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An Occurrence is one firing of a deployed trigger, such as a webhook's request or a schedule's tick.
type Occurrence struct {
	Payload any
	Envelope
	// request is nil unless it comes from a webhook.
	request *hookRequest
}

// A hookRequest is what a webhook's request brings beside its payload.
type hookRequest struct {
	headers map[string]any
	isForm  bool
}

// variables gives the variables that an occurrence sets, apart from those of its files.
func (o Occurrence) variables(requires workflow.Signature) map[string]any {
	variables := map[string]any{}
	if o.request != nil {
		variables = requiredFields(requires, o.Payload, o.request.isForm)
		variables[HeadersVariable] = o.request.headers
	} else {
		fields, _ := o.Payload.(map[string]any)
		for _, param := range requires {
			if given, set := fields[param.Name]; set {
				variables[param.Name] = given
			}
		}
	}
	for _, file := range o.Files {
		delete(variables, file.Variable)
	}
	return variables
}

// storeOccurrence stores a firing of a deployment that came from [triggers.ForFiring]. If a member is
// listening to the trigger, it goes to a testing session, and that ends the listening.
func (s *Service) storeOccurrence(env *content.EnvironmentTx, d *triggers.Deployment, actor string, o Occurrence) (sessions.Receipt, error) {
	mode, listening := sessions.Production, d.Listening(env.Tx.Now) && env.Caller.Tenancy.TenantID == "" // A tenant never talks to the draft.
	if listening {
		mode = sessions.Testing
	} else if !d.Live || d.Reason != "" {
		return sessions.Receipt{}, problem.NotFound("trigger", d.Workflow+"/"+d.TriggerID)
	}
	p, err := planOccurrence(env, d.Workflow, d.TriggerID, mode, actor, o)
	if err != nil {
		return sessions.Receipt{}, err
	}
	receipt, err := s.store(env.Tx, p)
	if err != nil || !listening {
		return receipt, err
	}
	d.ListenUntil, d.HeardIn = env.Tx.Now, receipt.SessionID
	return receipt, d.Save(env.Tx)
}

// planOccurrence reads a firing's variables, thread and message from its payload, as the trigger says.
func planOccurrence(env *content.EnvironmentTx, slug, triggerID, mode, actor string, o Occurrence) (p firingPlan, err error) {
	p = firingPlan{generated: true, actor: actor, key: o.IdempotencyKey}
	var w *workflow.Workflow
	if p.session, w, err = env.NewSessionRow(slug, mode); err != nil {
		return p, err
	}
	t := w.Trigger(triggerID)
	if t == nil {
		return p, problem.NotFound("trigger", slug+"/"+triggerID)
	}
	split, err := env.SplitFor(p.session)
	if err != nil {
		return p, err
	}
	p.input, p.thread = o.readBy(t)
	if earlier := split.Place(&p.session, t.ID, p.thread); earlier != nil {
		p.input, p.thread = o.readBy(earlier)
	}
	if p.key != "" {
		p.key = t.ID + " " + p.key
	}
	if p.input.Variables, err = confineTenant(env.Caller, slug, mode, p.input); err != nil {
		return p, err
	}
	p.input.Sponsor = env.Caller.Sponsor
	return p, checkInput(p.input)
}

// readBy gives the input and the thread that a trigger finds in an occurrence.
func (o Occurrence) readBy(t *workflow.Trigger) (in sessions.Input, thread string) {
	fields, _ := o.Payload.(map[string]any)
	in = sessions.Input{Trigger: t.ID, Payload: o.Payload, Files: o.Files, Variables: o.variables(t.Requires)}
	// A trigger's paths may lead into the payload directly, or through the variable that keeps it.
	reachable := map[string]any{}
	maps.Copy(reachable, fields)
	reachable[sessions.PayloadsVariable], reachable[HeadersVariable] = []any{o.Payload}, in.Variables[HeadersVariable]
	threadAt, messageAt := t.Session, t.Message
	if t.ID == triggers.Chat {
		threadAt, messageAt = orPath(threadAt, "threadId"), orPath(messageAt, "text")
	}
	in.Message = cmp.Or(textAt(messageAt, reachable), sessions.FiredMessage(t.ID))
	return in, textAt(threadAt, reachable)
}

func orPath(declared value.Path, field string) value.Path {
	if declared == nil {
		return value.Path{field}
	}
	return declared
}

// Fire fires a deployed trigger for the caller. kind is the type that it must have: chat, or mcp.
func (s *Service) Fire(ctx context.Context, ref *content.EnvironmentRef, slug, id, kind string, o Occurrence) (sessions.Receipt, error) {
	if err := mayStart(ref.Agent.Caller, slug, sessions.Production); err != nil {
		return sessions.Receipt{}, err
	}
	return s.AcceptInEnvironment(ctx, ref, func(env *content.EnvironmentTx) (sessions.Receipt, error) {
		d, err := triggers.ForFiring(env.Tx, env.ID, slug, id)
		if problem.Missing(err) {
			// If nothing was ever published, that is the better reason to give.
			if _, published, _ := env.History.Current(); !published {
				_, _, err = env.NewSessionRow(slug, sessions.Production)
			}
		}
		if err != nil {
			return sessions.Receipt{}, err
		}
		if d.Type != kind {
			return sessions.Receipt{}, problem.NotFound("trigger", slug+"/"+id)
		}
		return s.storeOccurrence(env, &d, env.Caller.Email, o)
	})
}

// acceptForTrigger runs store in a transaction, for a trigger that fires without a caller. It reads the deployment anew.
func (s *Service) acceptForTrigger(ctx context.Context, d triggers.Deployment, store func(*content.EnvironmentTx, *triggers.Deployment) (sessions.Receipt, error)) (sessions.Receipt, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (sessions.Receipt, error) {
		current, err := triggers.ForFiring(tx, d.EnvironmentID, d.Workflow, d.TriggerID)
		if err != nil {
			return sessions.Receipt{}, err
		}
		env, err := s.environmentOf(tx, current)
		if err != nil {
			return sessions.Receipt{}, err
		}
		return store(env, &current)
	})
}

func (s *Service) environmentOf(tx *db.Tx, d triggers.Deployment) (*content.EnvironmentTx, error) {
	return s.Content.LoadPlace(tx, sessions.Place{AgentID: d.AgentID, EnvironmentID: d.EnvironmentID})
}

// textAt gives the text that a path leads to, or "" if there is none.
func textAt(path value.Path, root any) string {
	if path == nil {
		return ""
	}
	found, _ := path.In(root)
	text, _ := value.Text(found)
	return strings.TrimSpace(text)
}
