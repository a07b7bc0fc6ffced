package gate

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
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/runner/rehearsal"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A CheckRun names the checks that call the model.
type CheckRun struct {
	Checks []string `json:"checks,omitempty" enum:"cases,rehearsal" doc:"By default those of the two that the gate has."`
}

// RunChecks replaces their earlier results. Each workflow's part runs as an evaluation, under its spend cap.
func (s *Service) RunChecks(ctx context.Context, ref *content.EnvironmentRef, id string, in CheckRun, wait bool) (Review, error) {
	receipts, err := content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (receipts []sessions.Receipt, err error) {
		p, err := s.FindProposal(env, id)
		if err != nil {
			return nil, err
		}
		gate, err := Of(env.Tx, env.ID)
		if in.Checks != nil {
			gate.Checks = in.Checks
		}
		for _, check := range []string{Cases, Rehearsal} {
			if err == nil && gate.Asks(check) {
				var more []sessions.Receipt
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
		s.Runner.Wake(receipt.Row.ID, receipt.Row.AgentID)
	}
	for i := 0; wait && i < len(receipts); i++ {
		if err := s.Runner.AwaitSettled(ctx, receipts[i]); err != nil {
			return Review{}, err
		}
	}
	return s.Review(ctx, ref, id, false)
}

func (p *Proposal) queue(check string, gate Gate) (receipts []sessions.Receipt, err error) {
	work, err := p.workOf(check, gate)
	if err = cmp.Or(err, sessions.DeleteChecks(p.Tx, p.Candidate.ID(), check)); err != nil {
		return nil, err
	}
	for _, slug := range slices.Sorted(maps.Keys(work)) {
		row := sessions.Row{Place: p.Place(), Name: session.NewID(), Workflow: slug, Mode: sessions.Evaluating, Commit: p.Candidate.Commit}
		receipt, err := sessions.QueueEvaluation(p.Tx, p.Caller.Email, row, sessions.Evaluation{CandidateID: p.Candidate.ID(), Kind: check}, sessions.Input{Sessions: work[slug]})
		if receipts = append(receipts, receipt); err != nil {
			return nil, err
		}
	}
	return receipts, p.Audit("candidate.check", p.Candidate.ID()+": "+check)
}

// workOf gives the workflows that a check has something to run for, and for a rehearsal their sessions.
func (p *Proposal) workOf(check string, gate Gate) (map[string][]string, error) {
	work := map[string][]string{}
	if p.Candidate.LeavesFiles() {
		return work, nil
	}
	if check == Cases {
		slugs, err := withCases(p.Files.FS())
		for _, slug := range slugs {
			work[slug] = nil
		}
		return work, err
	}
	recent, err := sessions.Rehearsable(p.Tx, p.ID, gate.Sessions)
	for _, row := range recent {
		if _, err := p.WorkflowIn(p.Files, row.Workflow); !problem.Missing(err) { // the diff tells of one that is removed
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
func (p *Proposal) tally(r *Review, check, thing, allWell, notWell, nothing string) ([]sessions.Evaluation, error) {
	runs, err := sessions.Checks(p.Tx, p.Candidate.ID(), check)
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

func (p *Proposal) checkCases(r *Review) error {
	r.Cases = []sessions.EvaluationDetail{}
	had, err := withCases(p.before().FS())
	for _, slug := range had {
		if _, gone := fs.Stat(p.Files.FS(), workflow.File(slug, workflow.SpecFile)); gone == nil && !cases.Any(p.Files.FS(), slug) {
			r.note(Cases, checkFailed, "%s has lost all of its cases.", slug)
			return err
		}
	}
	runs, failed := p.tally(r, Cases, "case", "passed", "failed", "No workflow has cases.")
	for _, run := range runs {
		detail, err := sessions.DetailOf(run)
		r.Cases, failed = append(r.Cases, detail), cmp.Or(failed, err)
	}
	return cmp.Or(err, failed)
}

func (p *Proposal) checkRehearsal(r *Review) error {
	r.Rehearsal = []rehearsal.Rehearsed{}
	runs, err := p.tally(r, Rehearsal, "session", "went as before", "went differently", "There is no production session to rehearse.")
	for _, run := range runs {
		var rehearsed []rehearsal.Rehearsed
		if len(run.Results) > 0 {
			err = cmp.Or(err, value.Unmarshal(run.Results, &rehearsed))
		}
		r.Rehearsal = append(r.Rehearsal, rehearsed...)
	}
	return err
}
