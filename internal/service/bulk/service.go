// Package bulk acts on many sessions: it resumes, cancels or deletes all that a query finds, erases
// a tenant's, and deletes those that an environment no longer keeps.
//
// A request stores an [Action] and its job. The job first notes which sessions are meant, and then takes
// them one to a transaction, so that it holds up nobody and another node can go on with it.
package bulk

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/index"
)

// A Service is safe for concurrent use.
type Service struct {
	DB      *db.DB
	Content *content.Service
}

// The actions.
const (
	resume = "resume"
	cancel = "cancel"
	remove = "delete"
	erase  = "erase"
)

// The statuses of an action.
const (
	selecting = "selecting"
	running   = "running"
	finished  = "finished"
)

// An Action is something that is done to many sessions.
type Action struct {
	ID        string  `json:"id"`
	Action    string  `json:"action" enum:"resume,cancel,delete,erase"`
	Actor     string  `json:"actor"`
	Status    string  `json:"status" enum:"selecting,running,finished" doc:"While it is selecting, its total is not known yet."`
	CreatedAt db.Time `json:"createdAt"`
	Total     int64   `json:"total"`
	Done      int64   `json:"done"`
	Skipped   int64   `json:"skipped" doc:"Those that were gone by their turn, or had nothing to resume or to cancel."`

	EnvironmentID string             `json:"-"`
	Selection     db.JSON[selection] `json:"-"`
}

// A selection has either a query, or the names of sessions.
type selection struct {
	Query *index.Query `json:"query,omitempty"`
	Names []string     `json:"names,omitempty"`
}

const selectActions = "SELECT id, action, actor, status, created_at, total, done, skipped, environment_id, selection FROM bulk_actions"

// A NewAction asks for an action on all the sessions that a filter finds now.
type NewAction struct {
	Action string      `json:"action" enum:"resume,cancel,delete"`
	Filter index.Query `json:"filter,omitzero" required:"false" doc:"As in the query of the list of sessions."`
	All    bool        `json:"all,omitempty" doc:"Needed to act on every session, without a filter."`
}

// Start stores an action, which a job then carries out.
func (s *Service) Start(ctx context.Context, ref *content.EnvironmentRef, in NewAction) (Action, error) {
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Action, error) {
		search, err := env.CheckQuery(&in.Filter)
		if err != nil {
			return Action{}, err
		}
		if search.MatchesAll() && !in.All {
			return Action{}, problem.Invalid("input.invalid", "Without a filter this would %s every session. Give a filter, or set all to true.", in.Action)
		}
		return store(env, in.Action, selection{Query: &in.Filter})
	})
}

func store(env *content.EnvironmentTx, action string, which selection) (Action, error) {
	a := Action{ID: db.NewID(), Action: action, Actor: env.Caller.Email, Status: selecting, CreatedAt: env.Tx.Now}
	err := env.Tx.Exec("INSERT INTO bulk_actions (id, environment_id, action, actor, status, created_at, total, done, skipped, selection) VALUES ($1, $2, $3, $4, $5, $6, 0, 0, 0, $7)",
		a.ID, env.ID, a.Action, a.Actor, a.Status, a.CreatedAt, db.JSON[selection]{V: which})
	if err == nil {
		err = jobs.Add(env.Tx, Job{a.ID})
	}
	if err != nil {
		return a, err
	}
	return a, env.Audit("sessions."+action, "the action "+a.ID)
}

// Actions lists an environment's actions, newest first.
func (s *Service) Actions(ctx context.Context, ref *content.EnvironmentRef, at db.Cursor) (db.Page[Action], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (db.Page[Action], error) {
		return db.Newest(env.Tx, at, func(a Action) string { return a.ID }, selectActions+" WHERE environment_id = $1", env.ID)
	})
}

// Action tells how far an action has come.
func (s *Service) Action(ctx context.Context, ref *content.EnvironmentRef, id string) (Action, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Action, error) {
		return db.Find[Action](env.Tx, problem.NotFound("action", id), selectActions+" WHERE environment_id = $1 AND id = $2", env.ID, id)
	})
}

// Await returns an action once it has finished.
func (s *Service) Await(ctx context.Context, ref *content.EnvironmentRef, id string) (a Action, err error) {
	err = s.DB.Await(ctx, id, func() (bool, error) {
		a, err = s.Action(ctx, ref, id)
		return a.Status == finished, err
	})
	return a, err
}
