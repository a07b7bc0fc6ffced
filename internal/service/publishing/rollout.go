package publishing

import (
	"context"
	"fmt"
	"net/http"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/sessions"
)

// RollingOut is the part of a request that gives the new version only some of the new sessions.
type RollingOut struct {
	Rollout *NewRollout `json:"rollout,omitempty" doc:"Without it, all new sessions open on the new version."`
}

// A NewRollout is the terms on which a rollout starts.
type NewRollout struct {
	Percent  int  `json:"percent" minimum:"1" maximum:"100" doc:"Of the new production sessions. The others open on the version before."`
	Rollback bool `json:"rollback,omitempty" doc:"Restore the version before once the new one clearly has more failed and rejected sessions."`
}

// start follows the version that the request has made. If it replaces one that was still being
// rolled out, the other sessions stay on the version that has proved itself.
func (in RollingOut) start(env *content.EnvironmentTx, r *Release) error {
	if in.Rollout == nil || in.Rollout.Percent == 100 {
		return nil
	}
	before, found, err := env.History.Before(r.Number)
	if err != nil {
		return err
	}
	if !found {
		return problem.Conflict("rollout.first", "%s has no earlier version for the other sessions to open on. Leave the rollout out.", env.Name)
	}
	if r.Share = (versions.Share{Base: before.Commit, Percent: in.Rollout.Percent, Rollback: in.Rollout.Rollback}); before.Share.Partial() {
		r.Share.Base = before.Share.Base
	}
	r.RolloutPercent = r.Share.Percent
	return env.History.SetShare(r.Number, r.Share)
}

// The verdicts on a new version.
const (
	undecided = "undecided"
	worse     = "worse"
	better    = "better"
)

func verdictOn(candidate, proved tally) string {
	switch {
	case !clearlyDiffer(candidate, proved):
		return undecided
	case candidate.share() > proved.share():
		return worse
	}
	return better
}

// A Rollout sets the current version beside the one before, on the sessions that have opened since it began.
type Rollout struct {
	Percent   int         `json:"percent"`
	Rollback  bool        `json:"rollback"`
	StartedAt db.Time     `json:"startedAt"`
	New       RolloutSide `json:"new"`
	Old       RolloutSide `json:"old"`
	Verdict   string      `json:"verdict" enum:"undecided,worse,better" doc:"Whether the new version's share of bad sessions clearly differs."`
}

// A RolloutSide is one of the two versions of a rollout.
type RolloutSide struct {
	Version int64    `json:"version"`
	Commit  git.Hash `json:"commit"`
	index.Figures
	BadShare float64 `json:"badShare" doc:"Failed and rejected sessions, of those that are neither running nor cancelled."`
	Low      float64 `json:"low" doc:"The start of that share's 95% confidence interval."`
	High     float64 `json:"high" doc:"Its end."`
}

// tally counts a waiting session as good so far. Otherwise a version that takes longer to finish would look worse, since failures come first.
func (s RolloutSide) tally() tally {
	return tally{float64(s.Completed + s.Waiting + s.Failed + s.Rejected), float64(s.Failed + s.Rejected)}
}

func (s RolloutSide) String() string {
	return fmt.Sprintf("%.0f of %.0f on version %d", s.tally().bad, s.tally().sessions, s.Version)
}

// rollingOut returns the current version if it has only a share of the sessions.
func rollingOut(env *content.EnvironmentTx) (versions.Version, error) {
	current, _, err := env.History.Current()
	if err == nil && !current.Share.Partial() {
		err = problem.New(http.StatusNotFound, "rollout.not_found", "%s has no rollout: all new sessions open on its current version.", env.Name)
	}
	return current, err
}

func describeRollout(env *content.EnvironmentTx, current versions.Version) (Rollout, error) {
	base, err := env.History.Find(current.Share.Base.String())
	if err != nil {
		return Rollout{}, err
	}
	r := Rollout{Percent: current.Share.Percent, Rollback: current.Share.Rollback, StartedAt: current.CreatedAt}
	for side, v := range map[*RolloutSide]versions.Version{&r.New: current, &r.Old: base} {
		sum, err := index.SumUp(env.Tx, env.ID, index.Span{Mode: sessions.Production, Commit: v.Commit.String(), Rollout: current.Number})
		if err != nil {
			return r, err
		}
		*side = RolloutSide{Version: v.Number, Commit: v.Commit, Figures: sum.Total()}
		side.BadShare = side.tally().share()
		side.Low, side.High = side.tally().interval()
	}
	r.Verdict = verdictOn(r.New.tally(), r.Old.tally())
	return r, nil
}

// Rollout describes the rollout that is under way.
func (s *Service) Rollout(ctx context.Context, ref *content.EnvironmentRef) (Rollout, error) {
	return content.ReadIndexed(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Rollout, error) {
		current, err := rollingOut(env)
		if err != nil {
			return Rollout{}, err
		}
		return describeRollout(env, current)
	})
}

// A RolloutChange leaves out what is to stay.
type RolloutChange struct {
	Percent  *int  `json:"percent,omitempty" minimum:"0" maximum:"100" doc:"100 ends the rollout, and 0 pauses it."`
	Rollback *bool `json:"rollback,omitempty"`
}

// ChangeRollout changes the terms of the rollout that is under way.
func (s *Service) ChangeRollout(ctx context.Context, ref *content.EnvironmentRef, in RolloutChange) (Rollout, error) {
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Rollout, error) {
		current, err := rollingOut(env)
		if err != nil {
			return Rollout{}, err
		}
		if in.Percent != nil {
			current.Share.Percent = *in.Percent
		}
		if in.Rollback != nil {
			current.Share.Rollback = *in.Rollback
		}
		stored := current.Share
		if stored.Percent == 100 {
			stored = versions.Share{}
		}
		if err := env.History.SetShare(current.Number, stored); err != nil {
			return Rollout{}, err
		}
		if err := env.Audit("rollout.change", fmt.Sprintf("version %d to %d%%, rollback %t", current.Number, current.Share.Percent, current.Share.Rollback)); err != nil {
			return Rollout{}, err
		}
		return describeRollout(env, current)
	})
}
