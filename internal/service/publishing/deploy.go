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

// PausedSchedules has a notice for each schedule of the current version that is turned off.
func PausedSchedules(env *content.EnvironmentTx) (notices []wire.Notice, err error) {
	all, err := triggers.List(env.Tx, env.ID)
	for _, d := range all {
		if d.Live && d.IsPaused() {
			notices = append(notices, wire.Notice{Code: "schedule.paused", Message: fmt.Sprintf("The schedule %s of %s is paused in %s. "+
				"Turn it on from the Triggers page, or with archmax trigger resume.", d.TriggerID, d.Workflow, env.Name)})
		}
	}
	return notices, err
}

// deploy reconciles the workflows whose files a new version changes, and tells of the schedules that it adds paused.
func deploy(env *content.EnvironmentTx, changes []git.Change) ([]wire.Notice, error) {
	before, err := PausedSchedules(env)
	if err != nil {
		return nil, err
	}
	if err := reconcile(env, changes); err != nil {
		return nil, err
	}
	after, err := PausedSchedules(env)
	return slices.DeleteFunc(after, func(n wire.Notice) bool { return slices.Contains(before, n) }), err
}

func reconcile(env *content.EnvironmentTx, changes []git.Change) error {
	if env.Agent.Kind == agents.KindAssistant {
		return triggers.Reconcile(env.Tx, env.ID, content.ChatWorkflow, content.BareChat(), env.IsFork())
	}
	for _, c := range changes {
		segments := strings.Split(c.Path, "/")
		// Each of these files can decide whether the workflow loads.
		if len(segments) != 3 || segments[0] != workflow.Folder || !slices.Contains([]string{workflow.SpecFile, workflow.InvariantsFile, workflow.ProseFile}, segments[2]) {
			continue
		}
		w, err := env.WorkflowIn(env.Published(), segments[1])
		if _, told := errors.AsType[*problem.Problem](err); err == nil || told {
			err = triggers.Reconcile(env.Tx, env.ID, segments[1], w, env.IsFork())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
