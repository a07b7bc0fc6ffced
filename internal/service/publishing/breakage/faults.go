package breakage

import (
	"errors"
	"io/fs"
	"path"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// newFaults lists what is wrong with a workflow after a change and was not wrong before.
// Deleting or disabling a workflow, or removing a trigger, is deliberate and is no fault.
func newFaults(before, after State, slug string) ([]diag.Diagnostic, error) {
	old, err := before.env.WorkflowIn(before.files, slug)
	if _, wasBroken := errors.AsType[*problem.Problem](err); wasBroken {
		return nil, nil
	}
	if err != nil || old.Disabled {
		return nil, err
	}
	current, err := after.env.WorkflowIn(after.files, slug)
	if refusal, broken := errors.AsType[*problem.Problem](err); broken {
		if wasDeleted(before.files.FS(), after.files.FS(), slug) {
			return misplacedSpecs(before, after, slug)
		}
		return refusal.Errors, nil
	}
	if err != nil || current.Disabled {
		return nil, err
	}

	unedited, err := sameFolder(before.files, after.files, path.Join(workflow.Folder, slug))
	if err != nil {
		return nil, err
	}
	had, err := before.needsOf(old, !unedited)
	if err != nil {
		return nil, err
	}
	has, err := after.needsOf(current, !unedited)
	if err != nil {
		return nil, err
	}
	earlier := map[string]need{}
	for _, n := range had {
		earlier[n.name] = n
	}
	var broken []need
	for _, n := range has {
		was, known := earlier[n.name]
		// With the same files, a credential can only have changed hands because the environment inherits from elsewhere.
		from, to := was.credential, n.credential
		if before.files.Tree == after.files.Tree && from.Name != "" && to.Name != "" && from.EnvironmentID != to.EnvironmentID {
			n = n.failing("credential.replaced", "The credential %s of %s would be used in place of %s of %s.", to.Name, after.holderOf(to), from.Name, after.holderOf(from))
		}
		if n.met() {
			continue
		}
		// An old need counts if it was met. A new one counts if the workflow cannot do without it, or loses something by it.
		if known && was.met() || !known && (n.essential || n.replacesOneOf(had, has)) {
			broken = append(broken, n)
		}
	}
	return placeFaults(after.files.FS(), slug, broken), nil
}

// sameFolder reports whether a folder has the same files in both snapshots.
func sameFolder(a, b versions.Snapshot, folder string) (bool, error) {
	inA, err := a.Repo.Lookup(a.Tree, folder)
	if err != nil {
		return false, err
	}
	inB, err := b.Repo.Lookup(b.Tree, folder)
	return inA.Hash == inB.Hash, err
}

// placeFaults returns the faults of the broken needs. A fault without a file gets its line in the workflow's spec.
func placeFaults(files fs.FS, slug string, broken []need) (faults []diag.Diagnostic) {
	if len(broken) == 0 {
		return nil
	}
	doc := workflow.Open(files, slug, nil)
	for _, n := range broken {
		if d := &n.fault; d.File == "" && doc.Partial != nil {
			field := doc.Field(doc.Partial.State(n.place.state), n.place.keys...)
			if n.place.item > 0 {
				field = doc.Item(field, n.place.item-1)
			}
			d.File, d.Field, d.Line, d.Column = workflow.File(slug, workflow.SpecFile), field.Path(), field.Position().Line, field.Position().Column
		}
		faults = append(faults, n.fault)
	}
	return faults
}
