package engine

import (
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// maxSummarySteps keeps the summary small, however long the session grows.
const maxSummarySteps = 100

// writeSummary leaves a summary for people and scripts that read a session's folder. The journal has all of it, so a failure only warns.
func (r *run) writeSummary() {
	journal, keepsOne := r.journal.(session.SummaryJournal)
	if !keepsOne {
		return
	}
	s, whole := r.session, r.session.Summary()
	summary := struct {
		SessionID string         `json:"sessionId"`
		Workflow  string         `json:"workflow"`
		Status    session.Status `json:"status"`
		State     string         `json:"state"`
		Exit      *session.Exit  `json:"exit,omitempty"`
		Rejected  string         `json:"rejected,omitempty"`
		Trail     []session.Step `json:"trail"`
		Usage     *model.Usage   `json:"usage,omitempty"`
		CostUSD   *float64       `json:"costUsd,omitempty"`
	}{s.ID, s.Workflow, s.Status, s.Position, whole.Exit, whole.Rejected, s.Trail[max(len(s.Trail)-maxSummarySteps, 0):], s.TotalUsage(), nil}
	if summary.Usage != nil {
		summary.CostUSD = summary.Usage.CostUSD
	}
	if err := journal.WriteSummary(append(value.Indented(summary), '\n')); err != nil {
		r.emit(warning("store", "The session's summary was not written: "+err.Error()))
	}
}
