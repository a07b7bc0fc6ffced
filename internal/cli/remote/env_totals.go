package remote

import (
	"github.com/archmax/archmax/internal/cli/term"
	"github.com/archmax/archmax/internal/cli/view"
	"github.com/archmax/archmax/internal/service/insights"
)

func totalsVerb() verb {
	return verb{use: "totals [agent/env]", about: "Show how much of each limit is used", route: "GET E/totals", run: showTotals, options: []option{
		{"mode", "mode", textOption, "The `mode` of the sessions: production (the default) or testing"},
		{"workflow", "workflow", textOption, "Show only the limits of the workflow with this `slug`"},
		{"session", "session", textOption, "Show the limits of the session with this `id`, with its own totals"},
		{"by", "by", textOption, "For limits that have by, show only this `value`'s total"},
	}}
}

func showTotals(r *runner) error {
	var report insights.TotalsReport
	if err := r.send(&report); err != nil || r.asJSON(report) {
		return err
	}
	if view.Totals(r.Out, report.Limits, r.flagText("session") != ""); len(report.Limits) == 0 {
		r.Err.Line(term.Dim(view.NoLimits))
	}
	r.showWarnings(report.Warnings)
	return nil
}
