package content

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Split divides a workflow's new sessions between the two versions of a rollout. The zero Split leaves all on the current one.
type Split struct {
	share versions.Share
	// earlier is the workflow in the version before, or nil if that cannot run it.
	earlier *workflow.Workflow
}

// SplitFor gives the split for a row that came from [EnvironmentTx.NewSessionRow].
func (env *EnvironmentTx) SplitFor(row sessions.Row) (Split, error) {
	if row.Rollout == 0 {
		return Split{}, nil
	}
	current, _, err := env.History.Current()
	if err != nil || current.Number != row.Rollout || !current.Share.Partial() {
		return Split{}, err
	}
	earlier, err := env.WorkflowAt(current.Share.Base, row.Workflow)
	if _, cannotRun := errors.AsType[*problem.Problem](err); cannotRun {
		return Split{}, nil
	}
	return Split{current.Share, earlier}, err
}

// Place chooses a new session's side. If that is the version before, it returns the trigger as that version has it.
// A tenant or a thread always gets the same side, and keeps the new one as the share grows.
func (s Split) Place(row *sessions.Row, triggerID, thread string) *workflow.Trigger {
	if s.earlier == nil || s.earlier.Trigger(triggerID) == nil {
		row.Rollout = 0 // There is nothing to compare it with.
		return nil
	}
	sum := sha256.Sum256([]byte(s.share.Base.String() + cmp.Or(row.Tenant, thread, row.Name)))
	if int(binary.BigEndian.Uint32(sum[:])%100) < s.share.Percent {
		return nil
	}
	row.Commit = s.share.Base
	return s.earlier.Trigger(triggerID)
}
