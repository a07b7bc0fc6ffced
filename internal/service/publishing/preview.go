package publishing

import (
	"context"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/gate"
	"github.com/archmax/archmax/internal/service/wire"
)

// A Preview says what a promote would do, and what stands in its way.
type Preview struct {
	Parent                  string            `json:"parent"`
	From                    git.Hash          `json:"from" doc:"The head of this environment's branch."`
	Onto                    git.Hash          `json:"onto" doc:"The head of the parent's."`
	Blockers                []wire.Notice     `json:"blockers" nullable:"false"`
	Warnings                []wire.Notice     `json:"warnings" nullable:"false"`
	Connections             []ConnectionFate  `json:"connections" nullable:"false"`
	MissingCredentials      []string          `json:"missingCredentials" nullable:"false" doc:"They block it: credentials never move."`
	MissingStorage          []string          `json:"missingStorage" nullable:"false" doc:"Folders that the workflows mount and the parent lacks."`
	MissingMountConnections []MountConnection `json:"missingMountConnections" nullable:"false"`
	Breaks                  []diag.Diagnostic `json:"breaks" nullable:"false" doc:"Why workflows that work now would stop working. They block it, unless it is forced."`
	Changes                 []versions.Change `json:"changes" nullable:"false"`
	Review                  gate.Review       `json:"review" doc:"At the parent's gate, which may block it too."`
}

// A ConnectionFate says what a promote does to one of the parent's connections.
type ConnectionFate struct {
	Slug   string `json:"slug"`
	Change string `json:"change" enum:"added,replaced,kept"`
}

// A MountConnection is a remote mount and the connection that it names.
type MountConnection struct {
	Mount      string `json:"mount"`
	Connection string `json:"connection"`
}

// PreviewPromote reports what [Service.Promote] would do, and changes nothing. With diffs, it includes the diff of each
// changed file.
func (s *Service) PreviewPromote(ctx context.Context, ref *content.EnvironmentRef, diffs bool) (Preview, error) {
	return content.Read(ctx, s.Content, ref, func(child *content.EnvironmentTx) (Preview, error) {
		plan, err := s.planPromote(child)
		if err != nil {
			return Preview{}, err
		}
		broken, err := s.Breakage.Of(plan.parent, plan.result)
		if err != nil {
			return Preview{}, err
		}
		plan.Breaks = append([]diag.Diagnostic{}, broken.Diagnostics...)
		proposal, err := s.Gate.ProposePromote(child)
		if err != nil {
			return Preview{}, err
		}
		if plan.Review, err = proposal.Review(false); err != nil {
			return Preview{}, err
		}
		if diffs {
			if err := plan.result.AddDiffs(plan.Changes, plan.parent.Draft.Published); err != nil {
				return Preview{}, err
			}
		}
		return plan.Preview, nil
	})
}

// emptyPreview returns a Preview whose lists are not nil, so that JSON shows them as [].
func emptyPreview() Preview {
	return Preview{
		Blockers: []wire.Notice{}, Warnings: []wire.Notice{}, Connections: []ConnectionFate{},
		MissingCredentials: []string{}, MissingStorage: []string{}, MissingMountConnections: []MountConnection{},
	}
}
