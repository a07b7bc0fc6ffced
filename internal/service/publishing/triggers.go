package publishing

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// updateTriggers brings the stored triggers in line with a new version. It returns a notice for each schedule that the
// version adds in a paused state.
func updateTriggers(env *content.EnvironmentTx, changes []git.Change) ([]wire.Notice, error) {
	before, err := PausedSchedules(env)
	if err != nil {
		return nil, err
	}
	if err := reconcileTriggers(env, changes); err != nil {
		return nil, err
	}
	after, err := PausedSchedules(env)
	return slices.DeleteFunc(after, func(n wire.Notice) bool { return slices.Contains(before, n) }), err
}

// reconcileTriggers updates the triggers of each workflow that the changes touch.
func reconcileTriggers(env *content.EnvironmentTx, changes []git.Change) error {
	if env.Agent.Kind == agents.KindAssistant {
		return triggers.Reconcile(env.Tx, env.ID, content.ChatWorkflow, content.BareChat(), env.IsFork())
	}
	// Each of these files can decide whether the workflow loads.
	deciding := []string{workflow.SpecFile, workflow.InvariantsFile, workflow.ProseFile}
	for _, c := range changes {
		segments := strings.Split(c.Path, "/")
		if len(segments) != 3 || segments[0] != workflow.Folder || !slices.Contains(deciding, segments[2]) {
			continue
		}
		slug := segments[1]
		// A problem means that the workflow is gone or does not load. Its triggers must still be updated.
		w, err := env.WorkflowIn(env.Published(), slug)
		if _, isProblem := errors.AsType[*problem.Problem](err); err != nil && !isProblem {
			return err
		}
		if err := triggers.Reconcile(env.Tx, env.ID, slug, w, env.IsFork()); err != nil {
			return err
		}
	}
	return nil
}

// PausedSchedules returns a notice for each schedule of the current version that is turned off.
func PausedSchedules(env *content.EnvironmentTx) (notices []wire.Notice, err error) {
	all, err := triggers.List(env.Tx, env.ID)
	if err != nil {
		return nil, err
	}
	for _, d := range all {
		if d.Live && d.IsPaused() {
			notices = append(notices, wire.Notice{Code: "schedule.paused", Message: fmt.Sprintf("The schedule %s of %s is paused in %s. "+
				"Turn it on from the Triggers page, or with archmax trigger resume.", d.TriggerID, d.Workflow, env.Name)})
		}
	}
	return notices, nil
}
