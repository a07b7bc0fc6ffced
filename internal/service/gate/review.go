package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/rehearsal"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Review says what a candidate changes, how it fares in each check, and whether the gate blocks it.
type Review struct {
	CandidateSummary
	Gate        Gate                        `json:"gate"`
	Checks      []CheckResult               `json:"checks" nullable:"false"`
	Passes      bool                        `json:"passes" doc:"It is not outdated, and every required check has passed or has nothing to check."`
	Blocked     bool                        `json:"blocked" doc:"The gate is enforced, and it neither passes nor is overridden, or is outdated."`
	Permissions release.PermissionDiff      `json:"permissions"`
	Changes     []versions.Change           `json:"changes" nullable:"false"`
	Diagnostics []diag.Diagnostic           `json:"diagnostics" nullable:"false"`
	Proofs      []release.Proof             `json:"proofs" nullable:"false"`
	Cases       []sessions.EvaluationDetail `json:"cases" nullable:"false"`
	Rehearsal   []rehearsal.Rehearsed       `json:"rehearsal" nullable:"false"`
	Signatures
}

// A CandidateSummary describes a candidate in a list.
type CandidateSummary struct {
	ID          string   `json:"id" doc:"It changes with any edit, which voids the results and the approvals."`
	Environment string   `json:"environment" doc:"The one that it would go into."`
	Way         string   `json:"way" enum:"publish,promote,push,branch,kit,descendant,kit-edit,terminal,parent"`
	Source      string   `json:"source,omitempty" doc:"The environment, the branch or the kit that it comes from."`
	Commit      git.Hash `json:"commit,omitzero" doc:"Set once it is stored. The environment's files can be read at it."`
	Authors     []string `json:"authors" nullable:"false" doc:"Each one's work needs another's approval."`
	CreatedAt   db.Time  `json:"createdAt,omitzero"`
	Outdated    string   `json:"outdated,omitempty" doc:"How its source has changed since. It then does not pass, and takes no signature."`
}

// A CheckResult is the outcome of one check in a Review.
type CheckResult struct {
	Name     string `json:"name" enum:"validation,invariants,cases,rehearsal,approval"`
	Status   string `json:"status" enum:"passed,failed,running,pending,skipped" doc:"A pending one has not been run, or not approved. A skipped one has nothing to check."`
	Required bool   `json:"required" doc:"The gate has it among its checks."`
	Detail   string `json:"detail"`
}

// The statuses of a check.
const (
	checkPassed  = "passed"
	checkFailed  = "failed"
	checkRunning = "running"
	checkPending = "pending"
	checkSkipped = "skipped"
)

// blocks reports whether the check keeps the candidate from passing.
func (c CheckResult) blocks() bool {
	return c.Required && c.Status != checkPassed && c.Status != checkSkipped
}

// Review returns the review of a stored candidate. With diffs, it includes the diff of each changed file.
func (s *Service) Review(ctx context.Context, ref *content.EnvironmentRef, id string, diffs bool) (Review, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Review, error) {
		p, err := s.FindProposal(env, id)
		if err != nil {
			return Review{}, err
		}
		return p.Review(diffs)
	})
}

// PreviewPublish returns the review that the draft would get. It stores nothing.
func (s *Service) PreviewPublish(ctx context.Context, ref *content.EnvironmentRef, diffs bool) (Review, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (Review, error) {
		p, err := s.ProposeDraft(env)
		if err != nil {
			return Review{}, err
		}
		return p.Review(diffs)
	})
}

// Review reviews the proposal. It looks up the results of the checks that call a model. It runs the other checks each
// time, because they also depend on Storage and on the gate, which can change while the candidate stays the same.
func (p *Proposal) Review(diffs bool) (r Review, err error) {
	if p.Candidate, err = p.Candidate.withStored(p.env.Tx); err != nil {
		return Review{}, err
	}
	if r.CandidateSummary, err = p.service.summarize(p.env, p.Candidate); err != nil {
		return Review{}, err
	}
	if r.Gate, err = gateOf(p.env.Tx, p.env.ID); err != nil {
		return Review{}, err
	}
	if r.Signatures, err = validSignatures(p.env, p.Candidate); err != nil {
		return Review{}, err
	}
	if r.Permissions, err = p.permissions(); err != nil {
		return Review{}, err
	}
	if r.Changes, err = p.Files.Since(p.Candidate.Base.Tree); err != nil {
		return Review{}, err
	}
	if err := p.checkFiles(&r); err != nil {
		return Review{}, err
	}
	p.checkApproval(&r)
	r.Passes = r.Outdated == "" && !slices.ContainsFunc(r.Checks, CheckResult.blocks)
	overridden := r.Override != nil && r.Outdated == ""
	r.Blocked = r.Gate.Enforced() && !r.Passes && !overridden
	if !diffs {
		return r, nil
	}
	return r, p.Files.AddDiffs(r.Changes, p.Candidate.Base.Tree)
}

// checkFiles adds to the review the result of each check that looks at the proposal's files.
func (p *Proposal) checkFiles(r *Review) error {
	if p.Candidate.changesOnlySurroundings() {
		r.Diagnostics, r.Proofs, r.Cases, r.Rehearsal = []diag.Diagnostic{}, []release.Proof{}, []sessions.EvaluationDetail{}, []rehearsal.Rehearsed{}
		for _, check := range []string{Validation, Invariants, Cases, Rehearsal} {
			r.note(check, checkSkipped, "It changes no file.")
		}
		return nil
	}
	for _, check := range []func(*Review) error{p.checkValidation, p.checkInvariants, p.checkCases, p.checkRehearsal} {
		if err := check(r); err != nil {
			return err
		}
	}
	return nil
}

// summarize describes a candidate, and says whether it is outdated.
func (s *Service) summarize(env *content.EnvironmentTx, c Candidate) (CandidateSummary, error) {
	outdated, err := s.whyOutdated(env, c)
	return CandidateSummary{c.ID(), env.Name, c.Way, c.Source, c.Commit, c.Authors.V, c.CreatedAt, outdated}, err
}

// note adds the result of a check.
func (r *Review) note(check, status, format string, args ...any) {
	r.Checks = append(r.Checks, CheckResult{check, status, r.Gate.includes(check), fmt.Sprintf(format, args...)})
}

// checksToStart lists the required checks that have not run. It lists none if a required check has failed, since model
// calls would then be wasted.
func (r *Review) checksToStart() (checks []string) {
	for _, check := range r.Checks {
		if check.Required && check.Status == checkFailed {
			return nil
		}
		if check.Required && check.Status == checkPending && check.Name != Approval {
			checks = append(checks, check.Name)
		}
	}
	return checks
}
