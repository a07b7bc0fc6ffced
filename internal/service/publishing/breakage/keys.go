package breakage

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// freedKeys finds the workflows that would be started in place of another, without saying whether they are that one
// under a new slug. Work that is done would run again there. It gives a fault for each, by its slug.
// Only the workflows among starters can have lost a grant.
func freedKeys(before, after State, starters []string) (map[string]diag.Diagnostic, error) {
	lost, err := before.startedBy(starters)
	if err != nil || len(lost) == 0 {
		return nil, err
	}
	had, errBefore := before.startedByAny()
	has, errAfter := after.startedByAny()
	maps.DeleteFunc(lost, func(lastingSlug string, _ *workflow.Workflow) bool { return has[lastingSlug] != nil })
	if err := errors.Join(errBefore, errAfter); err != nil || len(lost) == 0 {
		return nil, err
	}
	gone, faults := slices.Sorted(maps.Keys(lost)), map[string]diag.Diagnostic{}
	for lastingSlug, w := range has {
		if had[lastingSlug] == nil && w.OriginalSlug == "" {
			faults[w.Slug] = diag.Diagnostic{Code: "start.renamed", File: workflow.File(w.Slug, workflow.SpecFile), Field: "originalSlug", Message: fmt.Sprintf(
				"The workflow %s would be started in place of %s, and would run again for every key that has been used there. "+
					"If it was renamed, add originalSlug: %s. If it does other work, add originalSlug: %[1]s.", w.Slug, lists.Enumerate(gone), gone[0])}
		}
	}
	return faults, nil
}

func (st State) startedByAny() (map[string]*workflow.Workflow, error) {
	slugs, err := st.env.WorkflowSlugs(st.files)
	if err != nil {
		return nil, err
	}
	return st.startedBy(slugs)
}

// startedBy returns the workflows that some may start, by the slug that their keys are stored under.
func (st State) startedBy(starters []string) (map[string]*workflow.Workflow, error) {
	var failure error
	load := func(slug string) *workflow.Workflow {
		w, err := st.env.WorkflowIn(st.files, slug)
		if _, unusable := errors.AsType[*problem.Problem](err); !unusable {
			failure = errors.Join(failure, err)
		}
		return w
	}
	targets := map[string]*workflow.Workflow{}
	for _, slug := range starters {
		starter := load(slug)
		if starter == nil {
			continue
		}
		for _, tool := range lists.Filter(starter.GrantedTools(), workflow.Starts) {
			started, _ := workflow.DelegationTarget(tool)
			if w := load(started); w != nil {
				targets[w.LastingSlug()] = w
			}
		}
	}
	return targets, failure
}
