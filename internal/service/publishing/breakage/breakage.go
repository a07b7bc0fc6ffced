// Package breakage finds the workflows that work now and would stop working after a change.
//
// A [State] is what an environment's production sessions run on. The package lists what each workflow needs, such as its
// model or a tool server, and compares which of those needs are met in the states before and after the change.
// Start reading at [Service.Of]. [Refuse] turns its [Report] into an error.
package breakage

import (
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Service reads the states of environments, and compares them. It is safe for concurrent use.
type Service struct {
	Content *content.Service
	Kits    *kits.Service
}

// A Report lists the workflows that a change would break.
type Report struct {
	// workflows names each one as "<slug> in <environment>".
	workflows []string
	// Diagnostics gives the reasons.
	Diagnostics []diag.Diagnostic
}

// maxDiagnostics is how many reasons a Report keeps.
const maxDiagnostics = 100

// Of reports what would break, in the environment and its descendants, if the files became its current version.
// Most changes edit a few workflows. Of then looks only at those, so that its cost does not grow with the agent.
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
		var report Report
		err := report.add(before, after, edited, "")
		return report, err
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

// Between reports what breaks from one result of [Service.StatesWith] to another. Both must list the same environments
// in the same order.
func Between(before, after []State) (report Report, err error) {
	for i, old := range before {
		slugs, err := old.env.WorkflowSlugs(old.files)
		if err != nil {
			return report, err
		}
		var prefix string
		if i > 0 {
			prefix = "In " + old.env.Name + ": "
		}
		if err := report.add(old, after[i], slugs, prefix); err != nil {
			return report, err
		}
	}
	return report, nil
}

// add records which of the workflows break in one environment. Each message starts with prefix.
func (r *Report) add(before, after State, slugs []string, prefix string) error {
	for _, slug := range slugs {
		found, err := newFaults(before, after, slug)
		if err != nil {
			return err
		}
		r.note(slug+" in "+before.env.Name, prefix, found...)
	}
	renamed, err := freedKeys(before, after, slugs)
	for _, slug := range slices.Sorted(maps.Keys(renamed)) {
		r.note(slug+" in "+before.env.Name, prefix, renamed[slug])
	}
	return err
}

func (r *Report) note(name, prefix string, faults ...diag.Diagnostic) {
	if len(faults) > 0 && !slices.Contains(r.workflows, name) {
		r.workflows = append(r.workflows, name)
	}
	for _, d := range faults {
		d.Severity, d.Message = diag.Error, prefix+d.Message
		if len(r.Diagnostics) < maxDiagnostics && !slices.Contains(r.Diagnostics, d) {
			r.Diagnostics = append(r.Diagnostics, d)
		}
	}
}

// editedWorkflows lists the workflows whose folders differ. It sets reachesOthers instead if the change could also break
// other workflows: by the settings, a connection or its document, a mount, a scripted model's replies, or a sub-workflow that is lost.
func editedWorkflows(before, after State) (slugs []string, reachesOthers bool, err error) {
	changes, err := after.files.Since(before.files.Tree)
	if err != nil {
		return nil, false, err
	}
	shared := map[string]bool{}
	for _, c := range before.connections {
		replies, _ := scripted.File(c.Address())
		shared[c.Spec], shared[replies] = true, true
	}
	edited := map[string]bool{}
	for _, c := range changes {
		if shared[c.Path] || c.Path == authored.SettingsFile || policy.Within(c.Path, connection.Folder) || policy.Within(c.Path, authored.MountsFolder) {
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
		now, err := after.subWorkflowNeed(slug)
		if err != nil {
			return nil, false, err
		}
		if was.met() && !now.met() {
			return nil, true, nil
		}
	}
	return slices.Sorted(maps.Keys(edited)), false, nil
}

// A Forcing is the part of a request that lets a change go live although it breaks a workflow.
type Forcing struct {
	Force bool `json:"force,omitempty" doc:"Go ahead although a workflow that works now would stop working. The audit log notes it."`
}

// CodeBreaksProduction is the code of the refusal that [Forcing] overrules.
const CodeBreaksProduction = "release.breaks"

// Refuse returns a problem if the report lists a workflow. If the change is forced, it writes an audit entry instead.
func Refuse(env *content.EnvironmentTx, report Report, forcing Forcing) error {
	if len(report.workflows) == 0 {
		return nil
	}
	if forcing.Force {
		return env.Audit("environment.force", "breaks "+lists.Enumerate(report.workflows))
	}
	subject := "the workflow"
	if len(report.workflows) > 1 {
		subject = "the workflows"
	}
	refusal := problem.Conflict(CodeBreaksProduction, "This would break %s %s, so nothing was changed. Fix the errors, or force it.", subject, lists.Enumerate(report.workflows))
	refusal.Errors = report.Diagnostics
	return refusal
}
