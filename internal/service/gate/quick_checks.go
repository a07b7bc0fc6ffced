package gate

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/archmax/archmax/internal/analysis/release"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// checkValidation validates every workflow, with the mounts that the environment would have.
func (p *Proposal) checkValidation(r *Review) error {
	layout, err := p.env.MountLayoutWith(p.Files, p.Candidate.Content.KitID != "")
	if err != nil {
		return err
	}
	slugs, err := workflow.List(p.Files.FS())
	if err != nil {
		return err
	}
	if r.Diagnostics, err = p.service.Content.ValidateWorkflows(p.Files, layout, slugs); err != nil {
		return err
	}
	if i := slices.IndexFunc(r.Diagnostics, content.IsError); i >= 0 {
		r.note(Validation, checkFailed, "Validation fails, first at %s: %s", r.Diagnostics[i].Place(), r.Diagnostics[i].Message)
	} else {
		r.note(Validation, checkPassed, "Every workflow is valid.")
	}
	return nil
}

// checkInvariants proves the workflows' invariants. Under an enforced gate, those of the current version count too.
func (p *Proposal) checkInvariants(r *Review) error {
	var current fs.FS
	if r.Gate.Enforced() {
		current = p.baseFiles().FS()
	}
	proofs, err := release.VerifyAll(p.Files.FS(), current, release.Host{})
	r.Proofs = append([]release.Proof{}, proofs...)
	if errors.Is(err, release.ErrTooLarge) {
		r.note(Invariants, checkFailed, "The invariants cannot be proved: %v.", err)
		return nil
	}
	if err != nil {
		return err
	}
	rules := 0
	for _, proof := range proofs {
		rules += len(proof.Invariants)
		if proof.Holds {
			continue
		}
		if i := slices.IndexFunc(proof.Invariants, func(f release.InvariantFinding) bool { return !f.Holds }); i >= 0 {
			r.note(Invariants, checkFailed, "%s breaks the invariant “%s”, by %s.", proof.Workflow, proof.Invariants[i].Text, proof.Invariants[i].Counterexample.Text)
		} else {
			r.note(Invariants, checkFailed, "%s does not load, so its invariants cannot be proved.", proof.Workflow)
		}
		return nil
	}
	if rules == 0 {
		r.note(Invariants, checkSkipped, "No workflow has invariants.")
	} else {
		r.note(Invariants, checkPassed, "Every path keeps the %s.", english.Plural(rules, "invariant", ""))
	}
	return nil
}

// checkApproval notes whether the proposal widens permissions and, if so, whether it has been approved.
func (p *Proposal) checkApproval(r *Review) {
	switch {
	case !r.Permissions.Widens:
		r.note(Approval, checkSkipped, "It widens nothing.")
	case p.Candidate.approvedBy(r.Signatures):
		r.note(Approval, checkPassed, "Its widening is approved by %s.", Signers(r.Approvals))
	default:
		r.note(Approval, checkPending, "It widens what the agent may do, and needs the approval of a second member.")
	}
}
