package gate

import (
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
	"github.com/archmax/archmax/internal/service/rehearsal"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A CheckRun says which of the two checks that call a model are to run.
type CheckRun struct {
	Checks []string `json:"checks,omitempty" enum:"cases,rehearsal" doc:"By default those of the two that the gate has."`
}

// RunChecks starts the cases or the rehearsal of a stored candidate, and discards their earlier results. Each workflow's
// part runs as an evaluation, under that workflow's spend cap. With wait, RunChecks returns when they have ended.
func (s *Service) RunChecks(ctx context.Context, ref *content.EnvironmentRef, id string, in CheckRun, wait bool) (Review, error) {
	receipts, err := content.Write(ctx, s.Content, ref, func(env *content.EnvironmentTx) (receipts []sessions.Receipt, err error) {
		p, err := s.FindProposal(env, id)
		if err != nil {
			return nil, err
		}
		gate, err := gateOf(env.Tx, env.ID)
		if err != nil {
			return nil, err
		}
		if in.Checks != nil {
			gate.Checks = in.Checks
		}
		for _, check := range []string{Cases, Rehearsal} {
			if !gate.includes(check) {
				continue
			}
			queued, err := p.queueCheck(check, gate)
			if err != nil {
				return nil, err
			}
			receipts = append(receipts, queued...)
		}
		return receipts, nil
	})
	if err != nil {
		return Review{}, err
	}
	if wait {
		for _, receipt := range receipts {
			if err := s.Runner.AwaitSettled(ctx, receipt); err != nil {
				return Review{}, err
			}
		}
	}
	return s.Review(ctx, ref, id, false)
}

// queueCheck replaces the check's evaluations with new ones, one for each workflow that has something to run.
func (p *Proposal) queueCheck(check string, gate Gate) (receipts []sessions.Receipt, err error) {
	work, err := p.workOf(check, gate)
	if err != nil {
		return nil, err
	}
	if err := sessions.DeleteChecks(p.env.Tx, p.Candidate.ID(), check); err != nil {
		return nil, err
	}
	for _, slug := range slices.Sorted(maps.Keys(work)) {
		row := sessions.Row{Place: p.env.Place(), Name: session.NewID(), Workflow: slug, Mode: sessions.Evaluating, Commit: p.Candidate.Commit}
		evaluation := sessions.Evaluation{CandidateID: p.Candidate.ID(), Kind: check}
		receipt, err := sessions.QueueEvaluation(p.env.Tx, p.env.Caller.Email, row, evaluation, sessions.Input{Sessions: work[slug]})
		if err != nil {
			return nil, err
		}
		receipts = append(receipts, receipt)
	}
	return receipts, p.env.Audit("candidate.check", p.Candidate.ID()+": "+check)
}

// workOf returns a map whose keys are the workflows that the check has something to run for. For a rehearsal, the values
// are the ids of the sessions to repeat.
func (p *Proposal) workOf(check string, gate Gate) (map[string][]string, error) {
	work := map[string][]string{}
	if p.Candidate.changesOnlySurroundings() {
		return work, nil
	}
	if check == Cases {
		slugs, err := workflowsWithCases(p.Files.FS())
		for _, slug := range slugs {
			work[slug] = nil
		}
		return work, err
	}
	recent, err := sessions.Rehearsable(p.env.Tx, p.env.ID, gate.Sessions)
	for _, row := range recent {
		// A workflow that the proposal removes cannot be rehearsed. The review's diff shows its removal.
		if _, err := p.env.WorkflowIn(p.Files, row.Workflow); !problem.Missing(err) {
			work[row.Workflow] = append(work[row.Workflow], row.ID)
		}
	}
	return work, err
}

// workflowsWithCases lists the workflows that have cases and are not disabled.
func workflowsWithCases(files fs.FS) ([]string, error) {
	slugs, err := workflow.List(files)
	return slices.DeleteFunc(slugs, func(slug string) bool {
		w, _ := workflow.Load(files, slug)
		return w != nil && w.Disabled || !cases.Any(files, slug)
	}), err
}

// checkCases adds the results of the cases to the review. A workflow cannot pass by deleting all of its cases.
func (p *Proposal) checkCases(r *Review) error {
	r.Cases = []sessions.EvaluationDetail{}
	hadCases, err := workflowsWithCases(p.baseFiles().FS())
	if err != nil {
		return err
	}
	for _, slug := range hadCases {
		_, err := fs.Stat(p.Files.FS(), workflow.File(slug, workflow.SpecFile))
		if err == nil && !cases.Any(p.Files.FS(), slug) {
			r.note(Cases, checkFailed, "%s has lost all of its cases.", slug)
			return nil
		}
	}
	runs, err := p.tally(r, Cases, wording{unit: "case", passed: "passed", failed: "failed", skipped: "No workflow has cases."})
	if err != nil {
		return err
	}
	for _, run := range runs {
		detail, err := sessions.DetailOf(run)
		if err != nil {
			return err
		}
		r.Cases = append(r.Cases, detail)
	}
	return nil
}

// checkRehearsal adds the results of the rehearsal to the review.
func (p *Proposal) checkRehearsal(r *Review) error {
	r.Rehearsal = []rehearsal.Rehearsed{}
	runs, err := p.tally(r, Rehearsal, wording{unit: "session", passed: "went as before", failed: "went differently", skipped: "There is no production session to rehearse."})
	if err != nil {
		return err
	}
	for _, run := range runs {
		if len(run.Results) == 0 {
			continue
		}
		var rehearsed []rehearsal.Rehearsed
		if err := value.Unmarshal(run.Results, &rehearsed); err != nil {
			return err
		}
		r.Rehearsal = append(r.Rehearsal, rehearsed...)
	}
	return nil
}

// A wording has the words for a check's result, as in "2 of 5 sessions went differently."
type wording struct {
	unit, passed, failed string
	// skipped is the whole sentence for a check that has nothing to run.
	skipped string
}

// tally adds up the check's evaluations, notes the result in the review, and returns the evaluations.
func (p *Proposal) tally(r *Review, check string, words wording) ([]sessions.Evaluation, error) {
	runs, err := sessions.Checks(p.env.Tx, p.Candidate.ID(), check)
	if err != nil {
		return nil, err
	}
	work, err := p.workOf(check, r.Gate)
	if err != nil {
		return nil, err
	}
	var passed, failed int
	var running bool
	var brokeOff string
	for _, run := range runs {
		passed += run.Passed
		failed += run.Failed
		if run.Status != cases.Passed && run.Status != cases.Failed {
			running = true
		}
		if brokeOff == "" && run.Reason != "" {
			brokeOff = run.Workflow + ": " + run.Reason
		}
	}
	total := english.Plural(passed+failed, words.unit, "")
	switch {
	case running:
		r.note(check, checkRunning, "The check “%s” is running. Try again when it has ended.", check)
	case brokeOff != "":
		r.note(check, checkFailed, "The check “%s” broke off in %s", check, brokeOff)
	case failed > 0:
		r.note(check, checkFailed, "%d of %s %s.", failed, total, words.failed)
	case len(runs) > 0:
		r.note(check, checkPassed, "%s %s.", total, words.passed)
	case len(work) > 0:
		r.note(check, checkPending, "The check “%s” has not run on this candidate.", check)
	default:
		r.note(check, checkSkipped, "%s", words.skipped)
	}
	return runs, nil
}
