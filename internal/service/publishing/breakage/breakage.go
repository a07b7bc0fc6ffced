package breakage

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// CodeBreaksProduction is the code of the refusal that [Forcing] overrules.
const CodeBreaksProduction = "release.breaks"

// maxBreaks is how many diagnostics a refusal carries.
const maxBreaks = 100

// A Forcing lets a change go live although it breaks a workflow.
type Forcing struct {
	Force bool `json:"force,omitempty" doc:"Go ahead although a workflow that works now would stop working. The audit log notes it."`
}

// A Report is the workflows that work now and would not after a change, with the reasons.
type Report struct {
	workflows   []string
	Diagnostics []diag.Diagnostic
}

// Of tells what would break, here and in the descendants, if these files became the current version.
// Most releases edit a few workflows, and then it looks only at those, so that its cost does not grow with the agent.
func (s *Service) Of(env *content.EnvironmentTx, files versions.Snapshot) (Report, error) {
	before, err := s.stateWith(env, env.Published())
	if err != nil {
		return Report{}, err
	}
	after := before
	after.files = files
	edited, reachesOthers, err := editedWorkflows(before, after)
	if err != nil {
		return Report{}, err
	}
	if !reachesOthers {
		var b Report
		err := b.add(before, after, edited, "")
		return b, err
	}
	allBefore, err := s.StatesWith(env, env.Published())
	if err != nil {
		return Report{}, err
	}
	allAfter, err := s.StatesWith(env, files)
	if err != nil {
		return Report{}, err
	}
	return Between(allBefore, allAfter)
}

// editedWorkflows gives the workflows whose folders differ, or reports that the change could also break others.
func editedWorkflows(before, after State) (slugs []string, reachesOthers bool, err error) {
	changes, err := after.files.Since(before.files.Tree)
	if err != nil {
		return nil, false, err
	}
	model, err := content.ModelIn(before.files)
	if err != nil {
		return nil, false, err
	}
	replies, _ := scripted.File(before.connections[model.Connection].Address())
	edited := map[string]bool{}
	for _, c := range changes {
		if c.Path == replies || c.Path == authored.SettingsFile || policy.Within(c.Path, connection.Folder) || policy.Within(c.Path, authored.MountsFolder) {
			return nil, true, nil
		}
		if segments := strings.Split(c.Path, "/"); len(segments) > 2 && segments[0] == workflow.Folder {
			edited[segments[1]] = true
		}
	}
	for slug := range edited {
		was, err := before.subWorkflowNeed(slug)
		if err != nil {
			return nil, false, err
		}
		if now, err := after.subWorkflowNeed(slug); err != nil || was.met() && !now.met() {
			return nil, true, err
		}
	}
	return slices.Sorted(maps.Keys(edited)), false, nil
}

func sameFolder(a, b versions.Snapshot, folder string) (bool, error) {
	inA, err := a.Repo.Lookup(a.Tree, folder)
	if err != nil {
		return false, err
	}
	inB, err := b.Repo.Lookup(b.Tree, folder)
	return inA.Hash == inB.Hash, err
}

// Between takes two results of liveStates, which list the same environments in the same order.
func Between(before, after []State) (b Report, err error) {
	for i, old := range before {
		slugs, err := old.environment.WorkflowSlugs(old.files)
		if err != nil {
			return b, err
		}
		var prefix string
		if i > 0 {
			prefix = "In " + old.environment.Name + ": "
		}
		if err := b.add(old, after[i], slugs, prefix); err != nil {
			return b, err
		}
	}
	return b, nil
}

// add notes which of these workflows break in one environment. Each message starts with prefix.
func (b *Report) add(before, after State, slugs []string, prefix string) error {
	for _, slug := range slugs {
		found, err := newFaults(before, after, slug)
		if err != nil {
			return err
		}
		if len(found) > 0 {
			b.workflows = append(b.workflows, slug+" in "+before.environment.Name)
		}
		for _, d := range found {
			d.Severity, d.Message = diag.Error, prefix+d.Message
			if len(b.Diagnostics) < maxBreaks && !slices.Contains(b.Diagnostics, d) {
				b.Diagnostics = append(b.Diagnostics, d)
			}
		}
	}
	return nil
}

// newFaults gives what is wrong with a workflow after a change and was not before.
// Deleting or disabling a workflow, or removing a trigger, is deliberate and no fault.
func newFaults(before, after State, slug string) ([]diag.Diagnostic, error) {
	old, err := before.environment.WorkflowIn(before.files, slug)
	if _, broken := errors.AsType[*problem.Problem](err); broken {
		return nil, nil
	} else if err != nil || old.Disabled {
		return nil, err
	}
	current, err := after.environment.WorkflowIn(after.files, slug)
	if refusal, broken := errors.AsType[*problem.Problem](err); broken {
		if wasDeleted(before.files.FS(), after.files.FS(), slug) {
			return misplacedSpecs(before, after, slug)
		}
		return refusal.Errors, nil
	} else if err != nil || current.Disabled {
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
		// Only what is inherited can give unchanged files another environment's secret.
		if from, to := was.credential, n.credential; before.files.Tree == after.files.Tree && from.Name != "" && to.Name != "" && from.EnvironmentID != to.EnvironmentID {
			n = n.failing("credential.replaced", "The credential %s of %s would be used in place of %s of %s.", to.Name, after.holderOf(to), from.Name, after.holderOf(from))
		}
		if !n.met() && (known && was.met() || !known && (n.essential || n.replacesOneOf(had, has))) {
			broken = append(broken, n)
		}
	}
	return placeFaults(after.files.FS(), slug, broken), nil
}

func (l State) holderOf(c content.Credential) string {
	holder, _ := l.environment.Family.ByID(c.EnvironmentID)
	return holder.Name
}

// wasDeleted tells a deleted workflow.yaml from one that was renamed by mistake, which leaves a new file in its folder.
func wasDeleted(before, after fs.FS, slug string) bool {
	left, _ := fs.ReadDir(after, path.Join(workflow.Folder, slug)) // the folder may be gone
	return !slices.ContainsFunc(left, func(entry fs.DirEntry) bool {
		_, err := fs.Stat(before, workflow.File(slug, entry.Name()))
		return entry.Name() == workflow.SpecFile || err != nil
	})
}

// placeFaults gives each fault that has no file its line in the workflow's spec.
func placeFaults(files fs.FS, slug string, broken []need) (faults []diag.Diagnostic) {
	if len(broken) == 0 {
		return nil
	}
	doc := workflow.Open(files, slug, nil)
	for _, n := range broken {
		if d := &n.fault; d.File == "" && doc.Partial != nil {
			field := doc.Field(doc.Partial.State(n.written.state), n.written.keys...)
			if n.written.item > 0 {
				field = doc.Item(field, n.written.item-1)
			}
			d.File, d.Field, d.Line, d.Column = workflow.File(slug, workflow.SpecFile), field.Path(), field.Position().Line, field.Position().Column
		}
		faults = append(faults, n.fault)
	}
	return faults
}

// Refuse stops a change that breaks something, unless it is forced. A forced one goes in the audit log.
func Refuse(env *content.EnvironmentTx, b Report, in Forcing) error {
	if len(b.workflows) == 0 {
		return nil
	}
	if in.Force {
		return env.Audit("environment.force", "breaks "+lists.Enumerate(b.workflows))
	}
	subject := "the workflow"
	if len(b.workflows) > 1 {
		subject = "the workflows"
	}
	refusal := problem.Conflict(CodeBreaksProduction, "This would break %s %s, so nothing was changed. Fix the errors, or force it.", subject, lists.Enumerate(b.workflows))
	refusal.Errors = b.Diagnostics
	return refusal
}
