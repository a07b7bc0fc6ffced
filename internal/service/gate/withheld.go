package gate

import (
	"context"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/resources"
)

// A Withholding tells a member why an environment's sessions go without some tools, and how to ask for them.
type Withholding struct {
	Content   string       `json:"content" enum:"version,draft" doc:"Production sessions execute the current version, and testing sessions and evaluations the draft."`
	Gate      string       `json:"gate" doc:"The environment whose gate must approve: this one or an ancestor."`
	Candidate string       `json:"candidate,omitempty" doc:"Set once it has been proposed there."`
	Propose   NewCandidate `json:"propose" doc:"What to propose there."`
	Reason    string       `json:"reason"`
}

// Withheld lists the gates that withhold tools from the current version or from the draft.
func (s *Service) Withheld(ctx context.Context, ref *content.EnvironmentRef) (db.Page[Withholding], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (page db.Page[Withholding], err error) {
		if page.Items, err = s.withheldFrom(env, "version", env.Draft.Head); err != nil {
			return page, err
		}
		pending, err := env.Draft.Pending()
		if err != nil || len(pending) == 0 {
			return page, err // Without pending changes, the draft is the same as the version.
		}
		fromDraft, err := s.withheldFrom(env, "draft", git.Hash{})
		page.Items = append(page.Items, fromDraft...)
		return page, err
	})
}

// withheldFrom lists the gates that withhold tools from a commit or the draft. label says which of the two it is.
func (s *Service) withheldFrom(env *content.EnvironmentTx, label string, commit git.Hash) ([]Withholding, error) {
	files, err := env.FilesAt(commit)
	if err != nil {
		return nil, err
	}
	holds, err := s.holdsOn(env, files, commit, nil)
	if err != nil {
		return nil, err
	}
	res, err := resources.For(env, files)
	if err != nil {
		return nil, err
	}
	all := []Withholding{}
	for _, h := range holds {
		r, err := RestraintOf(env, []Hold{h}, files, res)
		if err != nil {
			return nil, err
		}
		if r.IsEmpty() {
			continue // The files use none of that gate's credentials.
		}
		stored, err := h.candidate.withStored(env.Tx)
		if err != nil {
			return nil, err
		}
		w := Withholding{Content: label, Gate: h.gated.Name, Propose: h.request, Reason: strings.ToUpper(h.reason[:1]) + h.reason[1:]}
		if !stored.Commit.IsZero() {
			w.Candidate = stored.ID()
		}
		all = append(all, w)
	}
	return all, nil
}
