package insights

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/archmax/archmax/internal/analysis/totals"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A TotalsQuery chooses the limits of one Session, or else those of a Mode, which is production by default, and perhaps
// of one Workflow. By narrows them to one value of `by`.
type TotalsQuery struct{ Session, Mode, Workflow, By string }

// A TotalsReport has the limits of the version that the sessions run, which for testing sessions is the draft.
type TotalsReport struct {
	Limits   []totals.LimitReport `json:"limits" nullable:"false"`
	Warnings []wire.Notice        `json:"warnings" nullable:"false"`
}

// Totals reports how much of each limit is used.
func (s *Service) Totals(ctx context.Context, ref *content.EnvironmentRef, q TotalsQuery) (TotalsReport, error) {
	if q.Session != "" && q.Mode+q.Workflow != "" {
		return TotalsReport{}, problem.Invalid("input.invalid", "A session has its own mode and workflow, so leave those out.")
	}
	if q.Mode = cmp.Or(q.Mode, sessions.Production); q.Mode != sessions.Production && q.Mode != sessions.Testing {
		return TotalsReport{}, problem.Invalid("input.invalid", "mode is production or testing.")
	}
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (TotalsReport, error) {
		if q.Session != "" {
			return s.sessionTotals(env, q)
		}
		return environmentTotals(env, q)
	})
}

func environmentTotals(env *content.EnvironmentTx, q TotalsQuery) (none TotalsReport, err error) {
	files := env.Published()
	if q.Mode == sessions.Testing {
		if files, err = env.Draft.Snapshot(); err != nil {
			return none, err
		}
	}
	slugs, err := workflow.List(files.FS())
	if err != nil {
		return none, err
	}
	if q.Workflow != "" {
		if !slices.Contains(slugs, q.Workflow) {
			return none, problem.NotFound("workflow", q.Workflow)
		}
		slugs = []string{q.Workflow}
	}
	return reportTotals(files.FS(), slugs, queryIn(env, sessions.TotalsScope{EnvironmentID: env.ID, Name: q.Mode}, q.By))
}

func (s *Service) sessionTotals(env *content.EnvironmentTx, q TotalsQuery) (none TotalsReport, err error) {
	row, _, err := findSession(env, q.Session)
	if err != nil {
		return none, err
	}
	root, err := s.Node.Session(env.Tx, row)
	if err != nil {
		return none, err
	}
	scope, err := row.TotalsScope(env.Tx)
	if err != nil {
		return none, err
	}
	files, err := env.Draft.Snapshot()
	if row.Mode == sessions.Production {
		files, err = env.Repo.At(row.Commit)
	}
	if err != nil {
		return none, err
	}
	query := queryIn(env, scope, q.By)
	query.Own = root.Charges.Totals
	return reportTotals(files.FS(), root.Charges.WorkflowsWith(row.Workflow), query)
}

func queryIn(env *content.EnvironmentTx, scope sessions.TotalsScope, by string) totals.Query {
	return totals.Query{Now: env.Tx.Now.Time, By: by, Shared: func(key session.TotalKey, most int) ([]session.Total, error) {
		return scope.Totals(env.Tx, key, most)
	}}
}

func reportTotals(files fs.FS, slugs []string, query totals.Query) (TotalsReport, error) {
	report := TotalsReport{Limits: []totals.LimitReport{}, Warnings: []wire.Notice{}}
	for _, slug := range slugs {
		rules, findings := workflow.LoadInvariants(files, slug)
		if slices.ContainsFunc(findings, content.IsError) {
			message := fmt.Sprintf("%s has errors, so some of its limits may be missing here.", workflow.File(slug, workflow.InvariantsFile))
			report.Warnings = append(report.Warnings, wire.Notice{Code: "totals.incomplete", Message: message})
		}
		lastingSlug := slug
		if w := workflow.Open(files, slug, nil).Partial; w != nil {
			lastingSlug = w.LastingSlug()
		}
		limits, err := query.Of(slug, lastingSlug, rules)
		if err != nil {
			return report, err
		}
		report.Limits = append(report.Limits, limits...)
	}
	return report, nil
}
