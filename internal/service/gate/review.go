package gate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/runner/rehearsal"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// The statuses of a check.
const (
	checkPassed  = "passed"
	checkFailed  = "failed"
	checkRunning = "running"
	checkPending = "pending"
	checkSkipped = "skipped"
)

// A CheckResult is one line of a Review.
type CheckResult struct {
	Name     string `json:"name" enum:"validation,invariants,cases,rehearsal,approval"`
	Status   string `json:"status" enum:"passed,failed,running,pending,skipped" doc:"A pending one has not been run, or not approved. A skipped one has nothing to check."`
	Required bool   `json:"required" doc:"The gate has it among its checks."`
	Detail   string `json:"detail"`
}

func (c CheckResult) holds() bool {
	return c.Required && c.Status != checkPassed && c.Status != checkSkipped
}

// A CandidateSummary is a release that someone has proposed.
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

func (s *Service) summarize(env *content.EnvironmentTx, c Candidate) (CandidateSummary, error) {
	outdated, err := s.whyOutdated(env, c)
	return CandidateSummary{c.ID(), env.Name, c.Way, c.Source, c.Commit, c.Authors.V, c.CreatedAt, outdated}, err
}

// A Review is all that is known of a candidate.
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

// Review works out the quick checks anew, since Storage and the gate are no part of a candidate.
func (p *Proposal) Review(diffs bool) (r Review, err error) {
	if p.Candidate, err = p.Candidate.Known(p.Tx); err != nil {
		return r, err
	}
	for _, step := range []func() error{
		func() (err error) {
			r.CandidateSummary, err = p.service.summarize(p.EnvironmentTx, p.Candidate)
			return err
		},
		func() (err error) { r.Gate, err = Of(p.Tx, p.ID); return err },
		func() (err error) { r.Signatures, err = signatures(p.EnvironmentTx, p.Candidate); return err },
		func() (err error) { r.Permissions, err = p.permissions(); return err },
		func() (err error) { r.Changes, err = p.Files.Since(p.Candidate.Base.Tree); return err },
		func() error { return p.checkFiles(&r) },
	} {
		if err := step(); err != nil {
			return r, err
		}
	}
	p.checkApproval(&r)
	r.Passes = r.Outdated == "" && !slices.ContainsFunc(r.Checks, CheckResult.holds)
	if r.Blocked = r.Gate.Enforced() && !r.Passes && (r.Override == nil || r.Outdated != ""); diffs {
		err = p.Files.AddDiffs(r.Changes, p.Candidate.Base.Tree)
	}
	return r, err
}

func (p *Proposal) checkFiles(r *Review) error {
	if p.Candidate.LeavesFiles() {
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

func (r *Review) note(check, status, format string, args ...any) {
	r.Checks = append(r.Checks, CheckResult{check, status, r.Gate.Asks(check), fmt.Sprintf(format, args...)})
}

func (p *Proposal) before() versions.Snapshot {
	return versions.Snapshot{Repo: p.Files.Repo, Tree: p.Candidate.Base.Tree}
}

// permissions are remembered, since every turn of a testing session under an enforced gate asks.
func (p *Proposal) permissions() (diff release.PermissionDiff, err error) {
	c, cache := p.Candidate, p.service.permissions
	if c.LeavesFiles() {
		diff.Widens, err = true, json.Unmarshal([]byte(c.Widenings), &diff.Changes)
		return diff, err
	}
	if known, ok := cache.Get(c.ID()); ok {
		return known, nil
	}
	if diff, err = release.Compare(p.before().FS(), p.Files.FS(), release.Host{}); errors.Is(err, release.ErrTooLarge) {
		diff.Changes, err = []release.PermissionChange{{Kind: "workflow", Direction: release.Widened, Message: "It cannot be compared: " + err.Error() + "."}}, nil
	}
	if c.Content.KitID != c.Base.KitID && err == nil {
		change := release.PermissionChange{Kind: "connection", Direction: release.Widened, Message: "The kit is unlinked, and the environment's own terminal may take its place."}
		if c.Content.KitID != "" {
			var kit kits.Row
			kit, err = kits.ByID(p.Tx, c.Content.KitID)
			change.Message = "The kit " + kit.Slug + " is linked, with its tools, knowledge, variables and sandbox."
		} else if own, failed := (sandboxes.Owner{EnvironmentID: p.ID}).Sandbox(p.Tx); failed == nil && own.ID == "" {
			return release.PermissionDiff{Changes: []release.PermissionChange{{Kind: "connection", Direction: release.Narrowed, Message: "The kit is unlinked."}}}, nil
		}
		diff.Changes = append(diff.Changes, change)
	}
	diff.Widens = slices.ContainsFunc(diff.Changes, func(c release.PermissionChange) bool { return c.Direction == release.Widened })
	if err == nil {
		cache.Add(c.ID(), diff)
	}
	return diff, err
}

func (p *Proposal) checkValidation(r *Review) error {
	l, err := p.MountLayoutWith(p.Files, p.Candidate.Content.KitID != "")
	slugs, failed := workflow.List(p.Files.FS())
	if err = cmp.Or(err, failed); err == nil {
		r.Diagnostics, err = p.service.Content.ValidateWorkflows(p.Files, l, slugs)
	}
	if i := slices.IndexFunc(r.Diagnostics, content.IsError); i >= 0 {
		r.note(Validation, checkFailed, "Validation fails, first at %s: %s", r.Diagnostics[i].Place(), r.Diagnostics[i].Message)
	} else {
		r.note(Validation, checkPassed, "Every workflow is valid.")
	}
	return err
}

func (p *Proposal) checkInvariants(r *Review) error {
	var current fs.FS
	if r.Gate.Enforced() {
		current = p.before().FS()
	}
	proofs, err := release.VerifyAll(p.Files.FS(), current, release.Host{})
	r.Proofs = append([]release.Proof{}, proofs...)
	if errors.Is(err, release.ErrTooLarge) {
		r.note(Invariants, checkFailed, "The invariants cannot be proved: %v.", err)
		return nil
	}
	rules := 0
	for _, proof := range proofs {
		if rules += len(proof.Invariants); proof.Holds {
			continue
		}
		if i := slices.IndexFunc(proof.Invariants, func(f release.InvariantFinding) bool { return !f.Holds }); i >= 0 {
			r.note(Invariants, checkFailed, "%s breaks the invariant “%s”, by %s.", proof.Workflow, proof.Invariants[i].Text, proof.Invariants[i].Counterexample.Text)
		} else {
			r.note(Invariants, checkFailed, "%s does not load, so its invariants cannot be proved.", proof.Workflow)
		}
		return err
	}
	if rules == 0 {
		r.note(Invariants, checkSkipped, "No workflow has invariants.")
	} else {
		r.note(Invariants, checkPassed, "Every path keeps the %s.", english.Plural(rules, "invariant", ""))
	}
	return err
}

func (p *Proposal) checkApproval(r *Review) {
	switch {
	case !r.Permissions.Widens:
		r.note(Approval, checkSkipped, "It widens nothing.")
	case p.Candidate.Approved(r.Signatures):
		r.note(Approval, checkPassed, "Its widening is approved by %s.", Signers(r.Approvals))
	default:
		r.note(Approval, checkPending, "It widens what the agent may do, and needs the approval of a second member.")
	}
}

func Signers(all []Signature) string {
	var emails []string
	for _, s := range all {
		emails = append(emails, s.By)
	}
	return strings.Join(emails, ", ")
}
