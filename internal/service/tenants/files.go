package tenants

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// HandedOver lists the paths of the files that a tenant may download from their session: those
// that their triggers return. The workflow's author chooses them, and not the model or the tenant.
func (s *Service) HandedOver(ctx context.Context, ref *content.EnvironmentRef, name string) ([]string, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (paths []string, err error) {
		row, err := env.FindSession(name)
		if err != nil {
			return nil, err
		}
		var rules tenantRules
		if rules.workflow, err = env.WorkflowAt(row.Commit, row.Workflow); err != nil {
			return nil, err
		}
		var folded *session.Session
		if folded, err = s.Runner.Node.Session(env.Tx, row); err != nil {
			return nil, err
		}
		for _, param := range rules.returned(folded.Trail) {
			written, _ := folded.Values[param.Name].(string)
			if path, _ := policy.Canonical(written); param.Type == workflow.TypeFile && policy.Within(path, policy.Scratchpad) {
				paths = append(paths, path)
			}
		}
		slices.Sort(paths)
		return slices.Compact(paths), nil
	})
}
