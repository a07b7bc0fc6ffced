package intake

import (
	"context"
	"errors"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// An OfferedTrigger is one that the environment's MCP endpoint has as a tool.
type OfferedTrigger struct {
	Workflow string
	*workflow.Trigger
}

// OfferedTriggers lists the tools of the MCP endpoint. A trigger that a member is listening to is described as the draft has it.
func (s *Service) OfferedTriggers(ctx context.Context, ref *content.EnvironmentRef) ([]OfferedTrigger, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (offered []OfferedTrigger, err error) {
		deployments, err := triggers.List(env.Tx, env.ID)
		if err != nil {
			return nil, err
		}
		for _, d := range deployments {
			mode := sessions.Production
			if d.Listening(env.Tx.Now) {
				mode = sessions.Testing
			}
			if d.Type != triggers.MCP || !d.Live && mode == sessions.Production {
				continue
			}
			_, w, err := env.NewSessionRow(d.Workflow, mode)
			if _, told := errors.AsType[*problem.Problem](err); told {
				continue // a draft that does not load must not take the other tools with it
			} else if err != nil {
				return nil, err
			}
			if t := w.Trigger(d.TriggerID); t != nil {
				offered = append(offered, OfferedTrigger{d.Workflow, t})
			}
		}
		return offered, nil
	})
}
