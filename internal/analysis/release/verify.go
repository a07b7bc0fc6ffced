package release

import (
	"io/fs"
	"slices"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Proof holds if the workflow loads and no path breaks an invariant.
type Proof struct {
	Workflow   string             `json:"workflow"`
	Holds      bool               `json:"holds"`
	Invariants []InvariantFinding `json:"invariants" nullable:"false"`
	// Diagnostics say why the workflow does not load. Nothing is proved then.
	Diagnostics []diag.Diagnostic `json:"diagnostics,omitempty"`
}

// The statuses of an InvariantFinding.
const (
	// Proved means that no path runs into the rule.
	Proved = "proved"
	// Enforced means that the rule has a limit, which only the engine can keep. The rest of it is proved.
	Enforced = "enforced"
	// Broken means that some path may run into the rule.
	Broken = "broken"
)

// An InvariantFinding says whether one invariant holds.
type InvariantFinding struct {
	Rule workflow.Invariant `json:"rule"`
	// Text is the rule in words.
	Text string `json:"text"`
	// Inherited marks a rule that only the other tree has.
	Inherited bool `json:"inherited,omitempty"`
	// Holds is true unless Status is "broken".
	Holds bool `json:"holds"`
	// Status is "proved", "broken", or "enforced" for a rule with a limit, which the engine keeps and no proof can.
	Status string `json:"status" enum:"proved,enforced,broken"`
	// Counterexample is a shortest path that breaks the rule.
	Counterexample *Path `json:"counterexample,omitempty"`
	// Reason says in a sentence what the counterexample lacks, if conditions play a part.
	Reason string `json:"reason,omitempty"`
	// Note says what the author may have overlooked.
	Note string `json:"note,omitempty"`
}

// Verify proves a workflow's invariants for every path within a turn. Unless
// current is nil, those that the workflow has there must hold as well.
func Verify(files fs.FS, slug string, current fs.FS, host Host) (Proof, error) {
	t, err := openTree(files, host)
	if err != nil {
		return Proof{}, err
	}
	return t.verify(slug, current)
}

// VerifyAll is Verify for each workflow that has invariants in either tree.
func VerifyAll(files, current fs.FS, host Host) ([]Proof, error) {
	t, err := openTree(files, host)
	if err != nil {
		return nil, err
	}
	slugs, err := workflow.List(files)
	if err != nil {
		return nil, err
	}
	proofs := []Proof{}
	for _, slug := range slugs {
		if own, findings := workflow.LoadInvariants(files, slug); len(own)+len(findings)+len(invariantsIn(current, slug)) == 0 {
			continue
		}
		proof, err := t.verify(slug, current)
		if err != nil {
			return nil, err
		}
		proofs = append(proofs, proof)
	}
	return proofs, nil
}

// invariantsIn returns a workflow's well-formed invariants. files may be nil.
func invariantsIn(files fs.FS, slug string) (rules []workflow.Invariant) {
	if files != nil {
		rules, _ = workflow.LoadInvariants(files, slug)
	}
	return rules
}

func (t *tree) verify(slug string, current fs.FS) (Proof, error) {
	m := t.load(slug)
	proof := Proof{Workflow: slug, Holds: m.Workflow != nil, Invariants: []InvariantFinding{}}
	if m.Workflow == nil {
		proof.Diagnostics = m.errors
		return proof, nil
	}
	inherited := slices.DeleteFunc(invariantsIn(current, slug), func(rule workflow.Invariant) bool { return t.implied(rule, m.Invariants) })
	for i, rule := range slices.Concat(m.Invariants, inherited) {
		finding, err := t.prove(m, rule, i >= len(m.Invariants))
		if err != nil {
			return Proof{}, err
		}
		proof.Holds, proof.Invariants = proof.Holds && finding.Holds, append(proof.Invariants, finding)
	}
	return proof, nil
}
