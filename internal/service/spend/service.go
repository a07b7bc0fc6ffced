// Package spend records what model calls cost, and enforces spending caps. The most that a call can cost is reserved
// before it is made, so concurrent calls cannot exceed a cap together.
//
// Start with [Ledger.Reserve] and [Ledger.Settle], which the runner calls around each model call. [Service] lets members set
// caps.
package spend

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/names"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/wire"
)

// A Service manages an environment's caps.
type Service struct {
	Content *content.Service
}

// Caps lists the environment's caps, sorted by workflow.
func (s *Service) Caps(ctx context.Context, ref *content.EnvironmentRef, at db.Cursor) (db.Page[Cap], error) {
	all, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) ([]Cap, error) { return Caps(env.Tx, env.ID) })
	return db.PageIn(at, all, func(c Cap) string { return c.Workflow + " " + c.Per }), err
}

// A NewCap is a request to set one workflow's cap.
type NewCap struct {
	Period string  `json:"period" enum:"day,month,session" doc:"In UTC."`
	USD    float64 `json:"usd" minimum:"0" maximum:"100000000"`
	Per    string  `json:"per,omitempty" enum:"tenant" doc:"With tenant, each tenant may spend this much. The workflow can have such a cap beside the one for all its sessions."`
}

// A SavedCap is a cap with warnings about anything that keeps it from being enforced.
type SavedCap struct {
	Cap
	Warnings []wire.Notice `json:"warnings" nullable:"false"`
}

// SetCap sets or replaces a workflow's cap. Sessions that were waiting because of the old cap try again.
func (s *Service) SetCap(ctx context.Context, ref *content.EnvironmentRef, workflow string, request NewCap) (SavedCap, error) {
	saved := SavedCap{Cap: Cap{Workflow: workflow, Period: request.Period, Amount: USD(request.USD), Per: request.Per}}
	if err := names.CheckSlug("workflow", workflow); err != nil {
		return saved, err
	}
	return content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (SavedCap, error) {
		profile, err := env.Profile()
		if err != nil {
			return saved, err
		}
		saved.Warnings = profile.Warnings
		if w, err := env.WorkflowAt(git.Hash{}, workflow); problem.Missing(err) {
			saved.Warnings = append(saved.Warnings, wire.Notice{Code: "workflow.not_found", Message: "The draft has no workflow " + workflow + "."})
		} else if err == nil {
			ofItsModels, err := env.NamedModelProblems(w, profile.Model)
			if saved.Warnings = append(saved.Warnings, ofItsModels...); err != nil {
				return saved, err
			}
		}
		connections, err := env.DraftConnections()
		if err != nil {
			return saved, err
		}
		if least := assemble.LeastReserve(connections[profile.Model.Connection].Keys, profile.Model.Model); saved.Amount > 0 && saved.Amount < USD(least) {
			saved.Warnings = append(saved.Warnings, wire.Notice{Code: "cap.below_reserve", Message: fmt.Sprintf(
				"Each call to %s reserves at least $%.4f, which is more than this cap, so every session will wait. Raise the cap, or lower the connection's maxOutputTokens.", profile.Model.Model, least)})
		}
		if caps, err := LockCaps(env.Tx, env.ID, workflow); err != nil {
			return saved, err
		} else if saved.Per == PerTenant && !slices.ContainsFunc(caps, func(c Cap) bool { return c.Per == "" }) {
			saved.Warnings = append(saved.Warnings, wire.Notice{Code: "cap.tenants_only", Message: "Nothing limits all tenants together, or sessions without a tenant. Set a cap for all sessions too."})
		}
		if err := saved.Set(env.Tx, env.ID); err != nil {
			return saved, err
		}
		if err := sessions.WakeDeferred(env.Tx, env.ID, workflow); err != nil {
			return saved, err
		}
		return saved, env.Audit("cap.set", workflow+" "+saved.String())
	})
}

// RemoveCap deletes a workflow's cap. Sessions that were waiting because of it continue.
func (s *Service) RemoveCap(ctx context.Context, ref *content.EnvironmentRef, workflow, per string) error {
	if per != "" && per != PerTenant {
		return problem.Invalid("input.invalid", "per is tenant, or is left out for the cap of all sessions.")
	}
	return s.Content.Change(ctx, ref, func(env *content.EnvironmentTx) error {
		if err := RemoveCap(env.Tx, env.ID, workflow, per); err != nil {
			return err
		}
		if err := sessions.WakeDeferred(env.Tx, env.ID, workflow); err != nil {
			return err
		}
		return env.Audit("cap.remove", strings.TrimSpace(workflow+" "+per))
	})
}
