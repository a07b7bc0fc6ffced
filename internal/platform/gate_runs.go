package platform

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/archmax/archmax/internal/analysis/cases"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/runner/rehearsal"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A CheckRun names the checks that call the model.
type CheckRun struct {
	Checks []string `json:"checks,omitempty" enum:"cases,rehearsal" doc:"By default those of the two that the gate has."`
}

// RunChecks replaces their earlier results. Each workflow's part runs as an evaluation, under its spend cap.
func (e *EnvironmentScope) RunChecks(ctx context.Context, id string, in CheckRun, wait bool) (Review, error) {
	receipts, err := writing(ctx, e, func(s *site) (receipts []Receipt, err error) {
		p, err := s.candidate(id)
		if err != nil {
			return nil, err
		}
		gate, err := gates.Of(s.tx, s.ID)
		if in.Checks != nil {
			gate.Checks = in.Checks
		}
		for _, check := range []string{gates.Cases, gates.Rehearsal} {
			if err == nil && gate.Asks(check) {
				var more []Receipt
				more, err = p.queue(check, gate)
				receipts = append(receipts, more...)
			}
		}
		return receipts, err
	})
	if err != nil {
		return Review{}, err
	}
	for _, receipt := range receipts {
		e.platform().wake(receipt.row.ID, receipt.row.AgentID)
	}
	for i := 0; wait && i < len(receipts); i++ {
		if _, err := e.platform().Await(ctx, receipts[i]); err != nil {
			return Review{}, err
		}
	}
	return e.Review(ctx, id, false)
}

func (p *proposal) queue(check string, gate gates.Gate) (receipts []Receipt, err error) {
	work, err := p.workOf(check, gate)
	if err = cmp.Or(err, sessions.DeleteChecks(p.tx, p.candidate.ID(), check)); err != nil {
		return nil, err
	}
	for _, slug := range slices.Sorted(maps.Keys(work)) {
		row := sessions.Row{Place: p.place(), Name: session.NewID(), Workflow: slug, Mode: sessions.Evaluating, Commit: p.candidate.Commit}
		receipt, err := p.queueEvaluation(row, sessions.Evaluation{CandidateID: p.candidate.ID(), Kind: check}, input{Sessions: work[slug]})
		if receipts = append(receipts, receipt); err != nil {
			return nil, err
		}
	}
	return receipts, p.record("candidate.check", p.candidate.ID()+": "+check)
}

// workOf gives the workflows that a check has something to run for, and for a rehearsal their sessions.
func (p *proposal) workOf(check string, gate gates.Gate) (map[string][]string, error) {
	work := map[string][]string{}
	if p.candidate.LeavesFiles() {
		return work, nil
	}
	if check == gates.Cases {
		slugs, err := withCases(p.files.FS())
		for _, slug := range slugs {
			work[slug] = nil
		}
		return work, err
	}
	recent, err := sessions.Rehearsable(p.tx, p.ID, gate.Sessions)
	for _, row := range recent {
		if _, err := p.workflowIn(p.files, row.Workflow); !problem.Missing(err) { // the diff tells of one that is removed
			work[row.Workflow] = append(work[row.Workflow], row.ID)
		}
	}
	return work, err
}

func withCases(files fs.FS) ([]string, error) {
	slugs, err := workflow.List(files)
	return slices.DeleteFunc(slugs, func(slug string) bool {
		w, _ := workflow.Load(files, slug)
		return w != nil && w.Disabled || !cases.Any(files, slug)
	}), err
}

// tally notes a check by its evaluations, of which each counts some things.
func (p *proposal) tally(r *Review, check, thing, allWell, notWell, nothing string) ([]sessions.Evaluation, error) {
	runs, err := sessions.Checks(p.tx, p.candidate.ID(), check)
	work, failed := p.workOf(check, r.Gate)
	var total sessions.Evaluation
	for _, run := range runs {
		if total.Passed, total.Failed = total.Passed+run.Passed, total.Failed+run.Failed; run.Reason != "" {
			total.Reason = cmp.Or(total.Reason, run.Workflow+": "+run.Reason)
		}
	}
	switch all := english.Plural(total.Passed+total.Failed, thing, ""); {
	case slices.ContainsFunc(runs, func(run sessions.Evaluation) bool { return run.Status != cases.Passed && run.Status != cases.Failed }):
		r.note(check, checkRunning, "The check “%s” is running. Try again when it has ended.", check)
	case total.Reason != "":
		r.note(check, checkFailed, "The check “%s” broke off in %s", check, total.Reason)
	case total.Failed > 0:
		r.note(check, checkFailed, "%d of %s %s.", total.Failed, all, notWell)
	case len(runs) > 0:
		r.note(check, checkPassed, "%s %s.", all, allWell)
	case len(work) > 0:
		r.note(check, checkPending, "The check “%s” has not run on this candidate.", check)
	default:
		r.note(check, checkSkipped, "%s", nothing)
	}
	return runs, cmp.Or(err, failed)
}

func (p *proposal) checkCases(r *Review) error {
	r.Cases = []EvaluationDetail{}
	had, err := withCases(p.before().FS())
	for _, slug := range had {
		if _, gone := fs.Stat(p.files.FS(), workflow.File(slug, workflow.SpecFile)); gone == nil && !cases.Any(p.files.FS(), slug) {
			r.note(gates.Cases, checkFailed, "%s has lost all of its cases.", slug)
			return err
		}
	}
	runs, failed := p.tally(r, gates.Cases, "case", "passed", "failed", "No workflow has cases.")
	for _, run := range runs {
		detail, err := detailOf(run)
		r.Cases, failed = append(r.Cases, detail), cmp.Or(failed, err)
	}
	return cmp.Or(err, failed)
}

func (p *proposal) checkRehearsal(r *Review) error {
	r.Rehearsal = []rehearsal.Rehearsed{}
	runs, err := p.tally(r, gates.Rehearsal, "session", "went as before", "went differently", "There is no production session to rehearse.")
	for _, run := range runs {
		var rehearsed []rehearsal.Rehearsed
		if len(run.Results) > 0 {
			err = cmp.Or(err, value.Unmarshal(run.Results, &rehearsed))
		}
		r.Rehearsal = append(r.Rehearsal, rehearsed...)
	}
	return err
}
