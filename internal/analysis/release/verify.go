package release

import (
	"io/fs"
	"slices"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/spec/policy"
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

// An InvariantFinding says whether one invariant holds.
type InvariantFinding struct {
	Rule workflow.Invariant `json:"rule"`
	// Text is the rule in words.
	Text string `json:"text"`
	// Inherited marks a rule that only the other tree has.
	Inherited bool `json:"inherited,omitempty"`
	Holds     bool `json:"holds"`
	// Counterexample is a shortest path that breaks the rule.
	Counterexample *Path `json:"counterexample,omitempty"`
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
	inherited := slices.DeleteFunc(invariantsIn(current, slug), func(rule workflow.Invariant) bool { return implied(rule, m.Invariants) })
	for i, rule := range slices.Concat(m.Invariants, inherited) {
		finding, err := t.prove(m, rule)
		if err != nil {
			return Proof{}, err
		}
		finding.Inherited = i >= len(m.Invariants)
		proof.Holds, proof.Invariants = proof.Holds && finding.Holds, append(proof.Invariants, finding)
	}
	return proof, nil
}

func (t *tree) prove(m *loadedWorkflow, written workflow.Invariant) (InvariantFinding, error) {
	finding, rule := InvariantFinding{Rule: written, Text: written.String()}, policy.NewInvariant(written)
	newSearch := func() *search {
		s := t.search(m, func(p *policy.Policy, state string) string { return p.Opening(state, rule, t.tool) })
		s.effort += len(rule.Paths)
		return s
	}
	anyCall, err := newSearch().fromTriggers()
	if anyCall == nil || rule.Never {
		if !rule.Never {
			finding.Note = "No path reaches it at all, so check its name."
		}
		finding.Holds, finding.Counterexample = anyCall == nil, anyCall
		return finding, err
	}
	var searches []*search
	if rule.OnlyIn != nil {
		elsewhere := newSearch()
		elsewhere.exempt, searches = rule.AllowedIn, append(searches, elsewhere)
	}
	if rule.NeedsApproval() {
		// A path that loses an approval goes on as if it had never had it, so only those without one need trying.
		unapproved := newSearch()
		unapproved.barred, searches = gate(rule.OnlyAfter), append(searches, unapproved)
		if !m.Gives(rule.OnlyAfter) {
			finding.Note = "The workflow has no such decision, so every call would be refused."
		}
	}
	for _, s := range searches {
		path, err := s.fromTriggers()
		if err != nil {
			return finding, err
		}
		if best := finding.Counterexample; path != nil && (best == nil || len(path.Steps) < len(best.Steps)) {
			finding.Counterexample = path
		}
	}
	finding.Holds = finding.Counterexample == nil
	return finding, nil
}

// implied reports whether others refuse every call that the rule does.
func implied(rule workflow.Invariant, others []workflow.Invariant) bool {
	needsState, needsApproval := rule.OnlyIn != nil, rule.NeedsApproval()
	own := policy.NewInvariant(rule)
	for _, other := range others {
		if !policy.NewInvariant(other).Covers(own) {
			continue
		}
		if other.Never {
			return true
		}
		if other.OnlyIn != nil && !slices.ContainsFunc(other.OnlyIn, func(state string) bool { return !own.AllowedIn(state) }) {
			needsState = false
		}
		if other.OnlyAfter == rule.OnlyAfter && (rule.MaxCalls == 0 || other.MaxCalls > 0 && other.MaxCalls <= rule.MaxCalls) {
			needsApproval = false
		}
	}
	return !rule.Never && !needsState && !needsApproval
}
