package intake

import (
	"cmp"
	"context"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/identity/access"
)

const (
	// HooksPath starts a webhook's URL.
	HooksPath    = "/hooks/"
	listenWindow = 10 * time.Minute
)

// A Trigger is a deployed trigger, or a trigger of the draft that has been listened to.
type Trigger struct {
	Workflow       string  `json:"workflow"`
	ID             string  `json:"id"`
	Type           string  `json:"type"`
	Status         string  `json:"status" enum:"active,paused,not-served,draft" doc:"Only a schedule can be paused."`
	Reason         string  `json:"reason,omitempty" doc:"Why it is not served."`
	URL            string  `json:"url,omitempty" doc:"A webhook's. It fires the workflow, so it is shown only with session:run."`
	Cron           string  `json:"cron,omitempty"`
	Timezone       string  `json:"timezone,omitempty"`
	NextAt         db.Time `json:"nextAt,omitzero"`
	ListeningUntil db.Time `json:"listeningUntil,omitzero"`
	HeardIn        string  `json:"heardIn,omitempty" doc:"The testing session that closed its last listen window."`
}

// viewTrigger describes a deployment. origin is where the caller reached the server, for a webhook's URL.
func (s *Service) viewTrigger(ref *content.EnvironmentRef, d triggers.Deployment, origin string) Trigger {
	t := Trigger{Workflow: d.Workflow, ID: d.TriggerID, Type: d.Type, Status: "active", Reason: d.Reason, Cron: d.Cron, Timezone: d.Timezone, NextAt: d.NextAt, HeardIn: d.HeardIn}
	if d.Reason != "" {
		t.Status = "not-served"
	} else if !d.Live {
		t.Status = "draft"
	} else if d.IsPaused() {
		t.Status = "paused"
	}
	if d.Listening(s.DB.Now()) {
		t.ListeningUntil = d.ListenUntil
	} else if d.IsPaused() {
		t.NextAt = db.Time{}
	}
	if d.Type == triggers.Webhook && ref.Agent.Role.Grants(access.RunSessions) {
		t.URL = origin + HooksPath + d.Address
	}
	return t
}

// Triggers lists an environment's triggers.
func (s *Service) Triggers(ctx context.Context, ref *content.EnvironmentRef, origin string, at db.Cursor) (db.Page[Trigger], error) {
	all, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) ([]triggers.Deployment, error) { return triggers.List(env.Tx, env.ID) })
	var views []Trigger
	for _, d := range all {
		if d.Live || d.ListenUntil.Add(listenWindow).After(s.DB.Now().Time) {
			views = append(views, s.viewTrigger(ref, d, origin))
		}
	}
	return db.PageIn(at, views, func(t Trigger) string { return t.Workflow + " " + t.ID }), err
}

// Listen sends the trigger's next firing within ten minutes to a testing session.
func (s *Service) Listen(ctx context.Context, ref *content.EnvironmentRef, slug, id, origin string) (Trigger, error) {
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (none Trigger, err error) {
		w, err := env.WorkflowAt(git.Hash{}, slug)
		if err != nil {
			return none, err
		}
		if w.Trigger(id) == nil {
			return none, problem.NotFound("trigger", slug+"/"+id)
		}
		declared := triggers.Read(w.Trigger(id))
		if declared.Type == "" || declared.Reason != "" {
			return none, problem.Conflict("trigger.not_served", "The server does not fire this trigger. %s", cmp.Or(declared.Reason, "It has no type."))
		}
		d, err := triggers.Ensure(env.Tx, env.ID, slug, id, env.IsFork())
		if err != nil {
			return none, err
		}
		d.ListenUntil, d.HeardIn = env.Tx.Now.Plus(listenWindow), ""
		if !d.Live {
			d.Declare(declared, env.Tx.Now)
		} else if d.IsPaused() {
			d.NextAt = db.Time{}
			d.Declare(d.Declaration, env.Tx.Now) // which gives it a tick to hear
		}
		if err := d.Save(env.Tx); err != nil {
			return Trigger{}, err
		}
		return s.viewTrigger(ref, d, origin), env.Audit("trigger.listen", slug+"/"+id)
	})
}

// StopListening ends a Listen before its ten minutes are over.
func (s *Service) StopListening(ctx context.Context, ref *content.EnvironmentRef, slug, id, origin string) (Trigger, error) {
	return s.changeTrigger(ctx, ref, "trigger.stop_listening", slug, id, origin, func(d *triggers.Deployment) { d.ListenUntil = db.Time{} })
}

// RotateTrigger gives a webhook a new URL, and ends the old one.
func (s *Service) RotateTrigger(ctx context.Context, ref *content.EnvironmentRef, slug, id, origin string) (Trigger, error) {
	return s.changeTrigger(ctx, ref, "trigger.rotate", slug, id, origin, (*triggers.Deployment).Rotate)
}

// PauseSchedule turns a schedule off, through all later versions, until it is resumed.
func (s *Service) PauseSchedule(ctx context.Context, ref *content.EnvironmentRef, slug, id, origin string) (Trigger, error) {
	return s.changeSchedule(ctx, ref, "trigger.pause", slug, id, origin, func(d *triggers.Deployment, _ db.Time) { d.Paused = true })
}

// ResumeSchedule turns a schedule on. The ticks that it missed do not fire.
func (s *Service) ResumeSchedule(ctx context.Context, ref *content.EnvironmentRef, slug, id, origin string) (Trigger, error) {
	return s.changeSchedule(ctx, ref, "trigger.resume", slug, id, origin, (*triggers.Deployment).Resume)
}

func (s *Service) changeSchedule(ctx context.Context, ref *content.EnvironmentRef, action, slug, id, origin string, change func(*triggers.Deployment, db.Time)) (Trigger, error) {
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Trigger, error) {
		d, err := triggers.Lock(env.Tx, env.ID, slug, id)
		if err != nil {
			return Trigger{}, err
		}
		if !d.Live || d.Type != triggers.Scheduled {
			return Trigger{}, problem.Conflict("trigger.not_schedule", "%s/%s is not a schedule of the current version. Only those can be paused and resumed.", slug, id)
		}
		change(&d, env.Tx.Now)
		if err := d.Save(env.Tx); err != nil {
			return Trigger{}, err
		}
		return s.viewTrigger(ref, d, origin), env.Audit(action, slug+"/"+id)
	})
}

func (s *Service) changeTrigger(ctx context.Context, ref *content.EnvironmentRef, action, slug, id, origin string, change func(*triggers.Deployment)) (Trigger, error) {
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Trigger, error) {
		d, err := triggers.Lock(env.Tx, env.ID, slug, id)
		if err != nil {
			return Trigger{}, err
		}
		change(&d)
		if err := d.Save(env.Tx); err != nil {
			return Trigger{}, err
		}
		return s.viewTrigger(ref, d, origin), env.Audit(action, slug+"/"+id)
	})
}
