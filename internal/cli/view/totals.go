package view

import (
	"cmp"

	"github.com/archmax/archmax/internal/analysis/totals"
	"github.com/archmax/archmax/internal/cli/term"
)

// NoLimits stands in for an empty list of limits.
const NoLimits = "There are no limits. A rule in a workflow's invariants.yaml can set one."

// Totals prints each limit, and its totals below it. ofSession says that one session was asked about.
func Totals(s *term.Screen, limits []totals.LimitReport, ofSession bool) {
	for _, limit := range limits {
		about := cmp.Or(limit.Sum, "calls") + " of " + limit.Tool
		if limit.When != "" {
			about += " when " + limit.When
		}
		about += ": at most " + limit.Max + " per " + limit.Per
		if limit.By != "" {
			about += " for each " + limit.By
		}
		s.Line(term.Bold(limit.Workflow+"  "), term.Plain(term.OneLine(about)))
		showTotalsOf(s, limit, ofSession)
	}
}

func showTotalsOf(s *term.Screen, limit totals.LimitReport, ofSession bool) {
	period := cmp.Or(limit.Period, "this session")
	labels := make([]string, len(limit.Totals))
	for i, total := range limit.Totals {
		if labels[i] = period; limit.By != "" {
			labels[i] += "  " + term.OneLine(total.By)
		}
	}
	for i, label := range term.Pad(labels) {
		total, tint := limit.Totals[i], term.Plain
		if total.Left == "0" {
			tint = term.Red
		}
		s.Line(term.Dim("  "+label+"  "), tint(total.Used+" used, "+total.Left+" left"))
	}
	switch {
	case limit.More:
		s.Line(term.Dim("  These are the largest totals. --by <value> shows any other."))
	case limit.Period == "" && !ofSession:
		s.Line(term.Dim("  Each session has its own total. --session <id> shows it."))
	case len(labels) == 0:
		s.Line(term.Dim("  "+period+"  "), term.Plain("nothing used"))
	}
}
