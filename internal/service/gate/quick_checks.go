package gate

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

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
	count := map[string]int{}
	for _, proof := range proofs {
		for _, finding := range proof.Invariants {
			if count[finding.Status]++; !finding.Holds {
				detail := fmt.Sprintf("%s breaks the invariant “%s”, by %s. %s", proof.Workflow, finding.Text, finding.Counterexample.Text, finding.Reason)
				r.note(Invariants, checkFailed, "%s", strings.TrimSpace(detail))
				return nil
			}
		}
		if !proof.Holds {
			r.note(Invariants, checkFailed, "%s does not load, so its invariants cannot be proved.", proof.Workflow)
			return nil
		}
	}
	var kept []string
	if n := count[release.Proved]; n > 0 {
		kept = append(kept, fmt.Sprintf("Every path keeps the %s.", english.Plural(n, "invariant", "")))
	}
	if n := count[release.Enforced]; n > 0 {
		kept = append(kept, fmt.Sprintf("The engine enforces %s while sessions run.", english.Plural(n, "limit", "")))
	}
	if kept == nil {
		r.note(Invariants, checkSkipped, "No workflow has invariants.")
	} else {
		r.note(Invariants, checkPassed, "%s", strings.Join(kept, " "))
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
	case !r.Gate.Enforced():
		r.note(Approval, checkPending, "It widens what the agent may do. This gate only reports, so nobody has to approve that.")
	default:
		r.note(Approval, checkPending, "It widens what the agent may do, and needs the approval of a second member.")
	}
}
