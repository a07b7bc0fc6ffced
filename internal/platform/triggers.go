package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	// HooksPath starts a webhook's URL.
	HooksPath    = "/hooks/"
	listenWindow = 10 * time.Minute
)

// isFork reports whether the environment started from another, or inherits from one. Its schedules
// start paused, since they would do the other's work again, perhaps with the other's credentials.
func (s *site) isFork() bool { return s.SourceID != "" || s.ParentID != "" }

// pausedSchedules has a notice for each schedule of the current version that is turned off.
func (s *site) pausedSchedules() (notices []Notice, err error) {
	all, err := triggers.List(s.tx, s.ID)
	for _, d := range all {
		if d.Live && d.IsPaused() {
			notices = append(notices, Notice{"schedule.paused", fmt.Sprintf("The schedule %s of %s is paused in %s. "+
				"Turn it on from the Triggers page, or with archmax trigger resume.", d.TriggerID, d.Workflow, s.Name)})
		}
	}
	return notices, err
}

// pauseUnderNewParent pauses the schedules here and in the descendants, if the environment has got
// another parent than it had, since all of them would now run on that parent's credentials.
func (s *site) pauseUnderNewParent(before agents.Environment) (notices []Notice, err error) {
	if s.ParentID == "" || s.ParentID == before.ParentID {
		return nil, nil
	}
	states, err := s.liveStates(s.published())
	if err != nil {
		return nil, err
	}
	for _, l := range states {
		if err := triggers.PauseAll(s.tx, l.environment.ID); err != nil {
			return nil, err
		}
		paused, err := l.environment.pausedSchedules()
		if err != nil {
			return nil, err
		}
		notices = append(notices, paused...)
	}
	return notices, nil
}

// deploy reconciles the workflows whose files a new version changes, and tells of the schedules that it adds paused.
func (s *site) deploy(changes []git.Change) ([]Notice, error) {
	before, err := s.pausedSchedules()
	if err != nil {
		return nil, err
	}
	if err := s.reconcile(changes); err != nil {
		return nil, err
	}
	after, err := s.pausedSchedules()
	return slices.DeleteFunc(after, func(n Notice) bool { return slices.Contains(before, n) }), err
}

func (s *site) reconcile(changes []git.Change) error {
	if s.agent.Kind == agents.KindAssistant {
		return triggers.Reconcile(s.tx, s.ID, chatWorkflow, bareChat(), s.isFork())
	}
	for _, c := range changes {
		segments := strings.Split(c.Path, "/")
		// Each of these files can decide whether the workflow loads.
		if len(segments) != 3 || segments[0] != workflow.Folder || !slices.Contains([]string{workflow.SpecFile, workflow.InvariantsFile, workflow.ProseFile}, segments[2]) {
			continue
		}
		w, err := s.workflowIn(s.published(), segments[1])
		if _, told := errors.AsType[*problem.Problem](err); err == nil || told {
			err = triggers.Reconcile(s.tx, s.ID, segments[1], w, s.isFork())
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
	Status         string  `json:"status" enum:"active,paused,not-served,draft" doc:"Only a schedule can be paused."`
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
	} else if d.IsPaused() {
		t.Status = "paused"
	}
	if d.Listening(e.platform().db.Now()) {
		t.ListeningUntil = d.ListenUntil
	} else if d.IsPaused() {
		t.NextAt = db.Time{}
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
		d, err := triggers.Ensure(s.tx, s.ID, slug, id, s.isFork())
		if err != nil {
			return none, err
		}
		if d.ListenUntil, d.HeardIn = s.tx.Now.Plus(listenWindow), ""; !d.Live {
			d.Declare(declared, s.tx.Now)
		} else if d.IsPaused() {
			d.NextAt = db.Time{}
			d.Declare(d.Declaration, s.tx.Now) // which gives it a tick to hear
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

// PauseSchedule turns a schedule off, through all later versions, until it is resumed.
func (e *EnvironmentScope) PauseSchedule(ctx context.Context, slug, id, origin string) (Trigger, error) {
	return e.changeSchedule(ctx, "trigger.pause", slug, id, origin, func(d *triggers.Deployment, _ db.Time) { d.Paused = true })
}

// ResumeSchedule turns a schedule on. The ticks that it missed do not fire.
func (e *EnvironmentScope) ResumeSchedule(ctx context.Context, slug, id, origin string) (Trigger, error) {
	return e.changeSchedule(ctx, "trigger.resume", slug, id, origin, (*triggers.Deployment).Resume)
}

func (e *EnvironmentScope) changeSchedule(ctx context.Context, action, slug, id, origin string, change func(*triggers.Deployment, db.Time)) (Trigger, error) {
	return writing(ctx, e, func(s *site) (Trigger, error) {
		d, err := triggers.Lock(s.tx, s.ID, slug, id)
		if err != nil {
			return Trigger{}, err
		}
		if !d.Live || d.Type != triggers.Scheduled {
			return Trigger{}, problem.Conflict("trigger.not_schedule", "%s/%s is not a schedule of the current version. Only those can be paused and resumed.", slug, id)
		}
		change(&d, s.tx.Now)
		if err := d.Save(s.tx); err != nil {
			return Trigger{}, err
		}
		return e.viewTrigger(d, origin), s.record(action, slug+"/"+id)
	})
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
