package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
	"github.com/archmax/archmax/internal/spec/policy"
)

func (s *Service) searchTool(kitID string) engine.Tool {
	type search struct {
		Query string
		Limit int
	}
	return engine.Tool{
		Name:        policy.SearchKnowledge,
		ReadOnly:    true,
		Description: "Search the reference documents by keywords, and get the passages that match best. Use the words that the documents would use.",
		Parameters: fmt.Appendf(nil, `{"type":"object","properties":{"query":{"type":"string"},"limit":{"type":"integer","minimum":1,"maximum":%d,"default":%d}},"required":["query"]}`,
			knowledge.MaxHits, knowledge.DefaultHits),
		Run: withArguments(func(ctx context.Context, call engine.ToolCall, in search) (string, error) {
			readable := engine.Visible(call)
			mayRead := func(path string) bool { return readable(content.KnowledgeMount + "/" + path) }
			hits, err := db.Reading(ctx, s.DB, func(tx *db.Tx) ([]knowledge.Hit, error) {
				return knowledge.Search(tx, kitID, in.Query, cmp.Or(max(0, in.Limit), knowledge.DefaultHits), mayRead)
			})
			if errors.Is(err, knowledge.ErrAllClosed) {
				return "", fmt.Errorf("%w here: the state needs the mount '%s', grants whose paths take them in, and no rule against reading them", err, content.KnowledgeMount)
			}
			var passages []string
			for _, hit := range hits {
				passages = append(passages, fmt.Sprintf("[%s/%s]\n%s", content.KnowledgeMount, hit.Place(), hit.Text))
			}
			return cmp.Or(strings.Join(passages, "\n\n"), "No document has any of those words."), err
		}),
	}
}
