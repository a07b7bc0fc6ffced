package platform

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/git"
	"github.com/archmax/archmax/internal/platform/access"
	"github.com/archmax/archmax/internal/platform/agents"
	"github.com/archmax/archmax/internal/platform/db"
	"github.com/archmax/archmax/internal/platform/problem"
	"github.com/archmax/archmax/internal/platform/triggers"
	"github.com/archmax/archmax/internal/workflow"
)

const (
	// HooksPath starts a webhook's URL.
	HooksPath    = "/hooks/"
	listenWindow = 10 * time.Minute
)

// deploy reconciles the workflows whose specs a new version changes.
func (s *site) deploy(changes []git.Change) error {
	if s.agent.Kind == agents.KindAssistant {
		return triggers.Reconcile(s.tx, s.ID, chatWorkflow, bareChat())
	}
	for _, c := range changes {
		segments := strings.Split(c.Path, "/")
		if len(segments) != 3 || c.Path != workflow.File(segments[1], workflow.SpecFile) {
			continue
		}
		w, err := s.workflowIn(s.published(), segments[1])
		if _, told := errors.AsType[*problem.Problem](err); err == nil || told {
			err = triggers.Reconcile(s.tx, s.ID, segments[1], w)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A Trigger is a deployed one, or one of the draft that has been listened to.
type Trigger struct {
	Workflow       string  `json:"workflow"`
	ID             string  `json:"id"`
	Type           string  `json:"type"`
	Status         string  `json:"status" enum:"active,not-served,draft"`
	Reason         string  `json:"reason,omitempty" doc:"Why it is not served."`
	URL            string  `json:"url,omitempty" doc:"A webhook's. It fires the workflow, so it is shown only with session:run."`
	Cron           string  `json:"cron,omitempty"`
	Timezone       string  `json:"timezone,omitempty"`
	NextAt         db.Time `json:"nextAt,omitzero"`
	ListeningUntil db.Time `json:"listeningUntil,omitzero"`
	HeardIn        string  `json:"heardIn,omitempty" doc:"The testing session that closed its last listen window."`
}

// viewTrigger takes the origin that the caller reached the server at.
func (e *EnvironmentScope) viewTrigger(d triggers.Deployment, origin string) Trigger {
	t := Trigger{Workflow: d.Workflow, ID: d.TriggerID, Type: d.Type, Status: "active", Reason: d.Reason, Cron: d.Cron, Timezone: d.Timezone, NextAt: d.NextAt, HeardIn: d.HeardIn}
	if d.Reason != "" {
		t.Status = "not-served"
	} else if !d.Live {
		t.Status = "draft"
	}
	if d.Listening(e.platform().db.Now()) {
		t.ListeningUntil = d.ListenUntil
	}
	if d.Type == triggers.Webhook && e.agent.role.Grants(access.RunSessions) {
		t.URL = origin + HooksPath + d.Address
	}
	return t
}

// Triggers lists the deployments.
func (e *EnvironmentScope) Triggers(ctx context.Context, origin string, at db.Cursor) (db.Page[Trigger], error) {
	all, err := reading(ctx, e, func(s *site) ([]triggers.Deployment, error) { return triggers.List(s.tx, s.ID) })
	var views []Trigger
	for _, d := range all {
		if d.Live || d.ListenUntil.Add(listenWindow).After(e.platform().db.Now().Time) {
			views = append(views, e.viewTrigger(d, origin))
		}
	}
	return db.PageIn(at, views, func(t Trigger) string { return t.Workflow + " " + t.ID }), err
}

// Listen sends the trigger's next firing within ten minutes to a testing session.
func (e *EnvironmentScope) Listen(ctx context.Context, slug, id, origin string) (Trigger, error) {
	return writing(ctx, e, func(s *site) (none Trigger, err error) {
		w, err := s.workflowAt(git.Hash{}, slug)
		if err != nil || w.Trigger(id) == nil {
			return none, cmp.Or[error](err, problem.NotFound("trigger", slug+"/"+id))
		}
		declared := triggers.Read(w.Trigger(id))
		if declared.Type == "" || declared.Reason != "" {
			return none, problem.Conflict("trigger.not_served", "The server does not fire this trigger. %s", cmp.Or(declared.Reason, "It has no type."))
		}
		d, err := triggers.Ensure(s.tx, s.ID, slug, id)
		if err != nil {
			return none, err
		}
		if d.ListenUntil, d.HeardIn = s.tx.Now.Plus(listenWindow), ""; !d.Live {
			d.Declare(declared, s.tx.Now)
		}
		return e.viewTrigger(d, origin), cmp.Or(d.Save(s.tx), s.record("trigger.listen", slug+"/"+id))
	})
}

// StopListening closes a window early.
func (e *EnvironmentScope) StopListening(ctx context.Context, slug, id, origin string) (Trigger, error) {
	return e.changeTrigger(ctx, "trigger.stop_listening", slug, id, origin, func(d *triggers.Deployment) { d.ListenUntil = db.Time{} })
}

// RotateTrigger gives a webhook a new URL, and ends the old one.
func (e *EnvironmentScope) RotateTrigger(ctx context.Context, slug, id, origin string) (Trigger, error) {
	return e.changeTrigger(ctx, "trigger.rotate", slug, id, origin, (*triggers.Deployment).Rotate)
}

func (e *EnvironmentScope) changeTrigger(ctx context.Context, action, slug, id, origin string, change func(*triggers.Deployment)) (Trigger, error) {
	return writing(ctx, e, func(s *site) (Trigger, error) {
		d, err := triggers.Lock(s.tx, s.ID, slug, id)
		if err != nil {
			return Trigger{}, err
		}
		change(&d)
		return e.viewTrigger(d, origin), cmp.Or(d.Save(s.tx), s.record(action, slug+"/"+id))
	})
}
