package platform

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An Occurrence is what a deployed trigger brings.
type Occurrence struct {
	Payload any
	Envelope
}

// fire stores a firing of a deployment that the write has locked. In a listen
// window it goes to a testing session, and closes the window.
func (s *site) fire(d *triggers.Deployment, actor string, o Occurrence) (Receipt, error) {
	mode, listening := sessions.Production, d.Listening(s.tx.Now)
	if listening {
		mode = sessions.Testing
	} else if !d.Live || d.Reason != "" {
		return Receipt{}, problem.NotFound("trigger", d.Workflow+"/"+d.TriggerID)
	}
	p, err := s.planOccurrence(d.Workflow, d.TriggerID, mode, actor, o)
	if err != nil {
		return Receipt{}, err
	}
	receipt, err := p.store(s.tx)
	if err != nil || !listening {
		return receipt, err
	}
	d.ListenUntil, d.HeardIn = s.tx.Now, receipt.SessionID
	return receipt, d.Save(s.tx)
}

func (s *site) planOccurrence(slug, triggerID, mode, actor string, o Occurrence) (p plan, err error) {
	p = plan{actor: actor, key: o.IdempotencyKey}
	var w *workflow.Workflow
	if p.session, w, err = s.target(slug, mode); err != nil {
		return p, err
	}
	t := w.Trigger(triggerID)
	if t == nil {
		return p, problem.NotFound("trigger", slug+"/"+triggerID)
	}
	fields, _ := o.Payload.(map[string]any)
	p.input = input{Trigger: t.ID, Payload: o.Payload, Files: o.Files, Variables: map[string]any{}}
	for _, param := range t.Requires {
		if given, set := fields[param.Name]; set && !slices.ContainsFunc(o.Files, func(f Attachment) bool { return f.Variable == param.Name }) {
			p.input.Variables[param.Name] = given
		}
	}
	// A trigger's paths may lead into the payload directly, or through the variable that keeps it.
	reachable := map[string]any{}
	maps.Copy(reachable, fields)
	reachable[payloadsVariable] = []any{o.Payload}
	threadAt, messageAt := t.Session, t.Message
	if t.ID == triggers.Chat {
		threadAt, messageAt = orPath(threadAt, "threadId"), orPath(messageAt, "text")
	}
	p.thread = textAt(threadAt, reachable)
	p.input.Message = cmp.Or(textAt(messageAt, reachable), fmt.Sprintf("The trigger '%s' fired. Its payload is the last item of the variable '%s'.", t.ID, payloadsVariable))
	if p.key != "" {
		p.key = t.ID + " " + p.key
	}
	return p, p.input.check()
}

func orPath(declared value.Path, field string) value.Path {
	if declared == nil {
		return value.Path{field}
	}
	return declared
}

// Fire fires a deployed trigger of a type as the caller: a chat, or a call of an MCP tool.
func (e *EnvironmentScope) Fire(ctx context.Context, slug, id, kind string, o Occurrence) (Receipt, error) {
	return e.accept(ctx, func(s *site) (Receipt, error) {
		d, err := triggers.Lock(s.tx, s.ID, slug, id)
		if problem.Missing(err) {
			if _, published, _ := s.history.Current(); !published {
				_, _, err = s.target(slug, sessions.Production)
			}
		}
		if err != nil || d.Type != kind {
			return Receipt{}, cmp.Or[error](err, problem.NotFound("trigger", slug+"/"+id))
		}
		return s.fire(&d, s.caller.Email, o)
	})
}

// onDeployment runs a write with a deployment locked.
func (p *Platform) onDeployment(ctx context.Context, d triggers.Deployment, work func(*site, *triggers.Deployment) (Receipt, error)) (Receipt, error) {
	return p.accept(ctx, func(tx *db.Tx) (receipt Receipt, err error) {
		if d, err = triggers.Lock(tx, d.EnvironmentID, d.Workflow, d.TriggerID); err != nil {
			return receipt, err
		}
		err = p.onPlace(tx, sessions.Place{AgentID: d.AgentID, EnvironmentID: d.EnvironmentID}, func(s *site) (err error) {
			receipt, err = work(s, &d)
			return err
		})
		return receipt, err
	})
}
