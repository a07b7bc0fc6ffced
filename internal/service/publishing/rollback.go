package publishing

import (
	"context"
	"errors"
	"fmt"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/notifications"
	"github.com/archmax/archmax/internal/service/publishing/breakage"
)

// RollBack ends a rollout by restoring the version before. The draft keeps its pending changes, since going back must not have to wait for them.
func (s *Service) RollBack(ctx context.Context, ref *content.EnvironmentRef) (Release, error) {
	return s.rollBack(ctx, ref, 0, "")
}

// rollBack takes back only the version with that number, unless it is 0.
func (s *Service) rollBack(ctx context.Context, ref *content.EnvironmentRef, number int64, reason string) (Release, error) {
	return s.writeRelease(ctx, ref, "rollout.roll_back", gate.Overriding{}, nil, func(env *content.EnvironmentTx, _ gate.Pass) (r Release, err error) {
		current, err := rollingOut(env)
		if err != nil {
			return r, err
		}
		if number != 0 && number != current.Number {
			return r, problem.Conflict("version.replaced", "Version %d is no longer the current one.", number)
		}
		base, err := env.History.Find(current.Share.Base.String())
		if err != nil {
			return r, err
		}
		description := fmt.Sprintf("Roll back version %d", current.Number)
		if reason != "" {
			description += ". " + reason
		}
		err = env.KeepingEdits(func() (err error) {
			// Most sessions run on that version now, so whatever it lacks is no reason to stay.
			r, err = s.restore(env, base, description, breakage.Forcing{Force: true})
			return err
		})
		return r, err
	})
}

// automatic stands in for a member in the version and the audit entry of a rollback that nobody asked for.
var automatic = access.User{Email: "archmax", Name: "archmax"}

// JudgeRollout does a job. It first takes all new sessions away from a version that is clearly worse, which cannot be refused as a restore can.
func (s *Service) JudgeRollout(ctx context.Context, job index.RolloutJob) error {
	var ref *content.EnvironmentRef
	var judged Rollout
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		env, err := s.loadAsAutomatic(tx, job.EnvironmentID)
		if err != nil {
			return err
		}
		current, err := rollingOut(env)
		if err != nil || !current.Share.Rollback {
			return err
		}
		if judged, err = describeRollout(env, current); err != nil || judged.Verdict != worse {
			return err
		}
		ref, current.Share.Percent = content.RefTo(&identity.OpenedAgent{Caller: env.Caller, Agent: env.Agent, Role: access.Maintainer}, env.ID), 0
		if err := env.History.SetShare(current.Number, current.Share); err != nil {
			return err
		}
		return s.Notifications.Notify(env, notifications.Event{
			Type: notifications.RolledBack, Topic: fmt.Sprint(current.Number), Data: notifications.Data{Version: current.Number, Reason: judged.reason()},
		}, "/overview")
	})
	if err == nil && ref != nil {
		_, err = s.rollBack(ctx, ref, judged.New.Version, judged.reason())
	}
	if _, refused := errors.AsType[*problem.Problem](err); refused {
		if !problem.Missing(err) {
			s.Log.Warn("a rollout was stopped, but the version before was not restored", "environment", job.EnvironmentID, "error", err)
		}
		return nil
	}
	return err
}

func (r Rollout) reason() string {
	return fmt.Sprintf("Failed or rejected sessions: %s, against %s.", r.New, r.Old)
}

// loadAsAutomatic locks the environment's agent.
func (s *Service) loadAsAutomatic(tx *db.Tx, environmentID string) (*content.EnvironmentTx, error) {
	agent, err := db.Find[agents.Agent](tx, problem.NotFound("environment", environmentID),
		"SELECT a.id, a.organization_id FROM agents a JOIN environments e ON e.agent_id = a.id WHERE e.id = $1", environmentID)
	if err == nil {
		err = agent.Lock(tx)
	}
	if err != nil {
		return nil, err
	}
	return s.Content.LoadEnvironment(tx, &identity.Caller{User: automatic, Organization: access.Organization{ID: agent.OrganizationID}}, agent.ID, environmentID)
}
