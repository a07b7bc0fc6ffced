package intake

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An Occurrence is what a deployed trigger brings.
type Occurrence struct {
	Payload any
	Envelope
}

// storeOccurrence stores a firing of a deployment that the write has locked. In a listen
// window it goes to a testing session, and closes the window.
func storeOccurrence(env *content.EnvironmentTx, d *triggers.Deployment, actor string, o Occurrence) (sessions.Receipt, error) {
	mode, listening := sessions.Production, d.Listening(env.Tx.Now)
	if listening {
		mode = sessions.Testing
	} else if !d.Live || d.Reason != "" {
		return sessions.Receipt{}, problem.NotFound("trigger", d.Workflow+"/"+d.TriggerID)
	}
	p, err := planOccurrence(env, d.Workflow, d.TriggerID, mode, actor, o)
	if err != nil {
		return sessions.Receipt{}, err
	}
	receipt, err := p.store(env.Tx)
	if err != nil || !listening {
		return receipt, err
	}
	d.ListenUntil, d.HeardIn = env.Tx.Now, receipt.SessionID
	return receipt, d.Save(env.Tx)
}

func planOccurrence(env *content.EnvironmentTx, slug, triggerID, mode, actor string, o Occurrence) (p firingPlan, err error) {
	p = firingPlan{actor: actor, key: o.IdempotencyKey}
	var w *workflow.Workflow
	if p.session, w, err = env.NewSessionRow(slug, mode); err != nil {
		return p, err
	}
	t := w.Trigger(triggerID)
	if t == nil {
		return p, problem.NotFound("trigger", slug+"/"+triggerID)
	}
	fields, _ := o.Payload.(map[string]any)
	p.input = sessions.Input{Trigger: t.ID, Payload: o.Payload, Files: o.Files, Variables: map[string]any{}}
	for _, param := range t.Requires {
		if given, set := fields[param.Name]; set && !slices.ContainsFunc(o.Files, func(f sessions.Attachment) bool { return f.Variable == param.Name }) {
			p.input.Variables[param.Name] = given
		}
	}
	// A trigger's paths may lead into the payload directly, or through the variable that keeps it.
	reachable := map[string]any{}
	maps.Copy(reachable, fields)
	reachable[sessions.PayloadsVariable] = []any{o.Payload}
	threadAt, messageAt := t.Session, t.Message
	if t.ID == triggers.Chat {
		threadAt, messageAt = orPath(threadAt, "threadId"), orPath(messageAt, "text")
	}
	p.thread = textAt(threadAt, reachable)
	p.input.Message = cmp.Or(textAt(messageAt, reachable), fmt.Sprintf("The trigger '%s' fired. Its payload is the last item of the variable '%s'.", t.ID, sessions.PayloadsVariable))
	if p.key != "" {
		p.key = t.ID + " " + p.key
	}
	return p, checkInput(p.input)
}

func orPath(declared value.Path, field string) value.Path {
	if declared == nil {
		return value.Path{field}
	}
	return declared
}

// Fire fires a deployed trigger of a type as the caller: a chat, or a call of an MCP tool.
func (s *Service) Fire(ctx context.Context, ref *content.EnvironmentRef, slug, id, kind string, o Occurrence) (sessions.Receipt, error) {
	return s.AcceptIn(ctx, ref, func(env *content.EnvironmentTx) (sessions.Receipt, error) {
		d, err := triggers.Lock(env.Tx, env.ID, slug, id)
		if problem.Missing(err) {
			if _, published, _ := env.History.Current(); !published {
				_, _, err = env.NewSessionRow(slug, sessions.Production)
			}
		}
		if err != nil || d.Type != kind {
			return sessions.Receipt{}, cmp.Or[error](err, problem.NotFound("trigger", slug+"/"+id))
		}
		return storeOccurrence(env, &d, env.Caller.Email, o)
	})
}

// onDeployment runs a write with a deployment locked.
func (s *Service) onDeployment(ctx context.Context, d triggers.Deployment, work func(*content.EnvironmentTx, *triggers.Deployment) (sessions.Receipt, error)) (sessions.Receipt, error) {
	return s.accept(ctx, func(tx *db.Tx) (receipt sessions.Receipt, err error) {
		if d, err = triggers.Lock(tx, d.EnvironmentID, d.Workflow, d.TriggerID); err != nil {
			return receipt, err
		}
		err = s.Content.AtPlace(tx, sessions.Place{AgentID: d.AgentID, EnvironmentID: d.EnvironmentID}, func(env *content.EnvironmentTx) (err error) {
			receipt, err = work(env, &d)
			return err
		})
		return receipt, err
	})
}
