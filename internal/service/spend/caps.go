package spend

import (
	"cmp"
	"context"
	"strconv"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/wire"
)

// Caps lists the environment's.
func (s *Service) Caps(ctx context.Context, ref *content.EnvironmentRef, at db.Cursor) (db.Page[Cap], error) {
	all, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) ([]Cap, error) { return Caps(env.Tx, env.ID) })
	return db.PageIn(at, all, func(c Cap) string { return c.Workflow }), err
}

// A NewCap is for one workflow.
type NewCap struct {
	Period string  `json:"period" enum:"day,month,session" doc:"In UTC."`
	USD    float64 `json:"usd" minimum:"0" maximum:"100000000"`
}

// A SavedCap says if it cannot be enforced.
type SavedCap struct {
	Cap
	Warnings []wire.Notice `json:"warnings" nullable:"false"`
}

// SetCap has the sessions that the old one held try again.
func (s *Service) SetCap(ctx context.Context, ref *content.EnvironmentRef, workflow string, in NewCap) (SavedCap, error) {
	saved := SavedCap{Cap: Cap{Workflow: workflow, Period: in.Period, Amount: USD(in.USD)}}
	if err := names.CheckSlug("workflow", workflow); err != nil {
		return saved, err
	}
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (SavedCap, error) {
		profile, err := env.Profile()
		saved.Warnings = profile.Warnings
		if _, missing := env.WorkflowAt(git.Hash{}, workflow); problem.Missing(missing) {
			saved.Warnings = append(saved.Warnings, wire.Notice{Code: "workflow.not_found", Message: "The draft has no workflow " + workflow + "."})
		}
		return saved, cmp.Or(err, saved.Set(env.Tx, env.ID), sessions.WakeDeferred(env.Tx, env.ID, workflow),
			env.Audit("cap.set", workflow+" $"+strconv.FormatFloat(in.USD, 'f', -1, 64)+" a "+in.Period))
	})
}

// RemoveCap lets the sessions that it held go on.
func (s *Service) RemoveCap(ctx context.Context, ref *content.EnvironmentRef, workflow string) error {
	return s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		return cmp.Or(RemoveCap(env.Tx, env.ID, workflow), sessions.WakeDeferred(env.Tx, env.ID, workflow), env.Audit("cap.remove", workflow))
	})
}
