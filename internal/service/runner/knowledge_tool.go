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
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
	"github.com/archmax/archmax/internal/service/spend"
	"github.com/archmax/archmax/internal/spec/policy"
)

func (s *Service) searchTool(kit kits.Row, r *Run) engine.Tool {
	type search struct {
		Query string
		Limit int
	}
	description := "Search the reference documents by keywords, and get the passages that match best. Use the words that the documents would use."
	if kit.EmbeddingURL != "" {
		description = "Search the reference documents by meaning and by keywords, and get the passages that match best. Ask a question, or give exact terms such as a name or a number."
	}
	return engine.Tool{
		Name:        policy.SearchKnowledge,
		ReadOnly:    true,
		Description: description,
		Parameters: fmt.Appendf(nil, `{"type":"object","properties":{"query":{"type":"string"},"limit":{"type":"integer","minimum":1,"maximum":%d,"default":%d}},"required":["query"]}`,
			knowledge.MaxHits, knowledge.DefaultHits),
		Run: withArguments(func(ctx context.Context, call engine.ToolCall, in search) (string, error) {
			readable := engine.Visible(call)
			mayRead := func(path string) bool { return readable(content.KnowledgeMount + "/" + path) }
			meaning, err := s.Kits.Embedder.MeaningOf(ctx, kit.ID, in.Query, searchPayer{r})
			if err != nil {
				return "", err
			}
			hits, err := db.Reading(ctx, s.DB, func(tx *db.Tx) ([]knowledge.Hit, error) {
				return knowledge.Search(tx, kit.ID, in.Query, meaning, cmp.Or(max(0, in.Limit), knowledge.DefaultHits), mayRead)
			})
			if errors.Is(err, knowledge.ErrAllClosed) {
				return "", fmt.Errorf("%w here: the state needs the mount '%s', grants whose paths take them in, and no rule against reading them", err, content.KnowledgeMount)
			}
			var passages []string
			for _, hit := range hits {
				passages = append(passages, fmt.Sprintf("[%s/%s]\n%s", content.KnowledgeMount, hit.Place(), hit.Text))
			}
			found := cmp.Or(strings.Join(passages, "\n\n"), "No document has any of those words.")
			if meaning.Failure != "" {
				found += "\n\nOnly keywords can be searched at the moment, so try the words that the documents would use."
			}
			return found, err
		}),
	}
}

// A searchPayer enters the embedding of a query in the ledger, under the session's workflow and its cap.
type searchPayer struct{ *Run }

var errNoRoomForQuery = errors.New("the spend cap has no room for the query")

func (p searchPayer) Reserve(ctx context.Context, call *spend.Call) error {
	call.EnvironmentID, call.Workflow, call.SessionID, call.Fence = p.Lease.EnvironmentID, p.Lease.Workflow, p.Lease.ID, p.Lease.Fence
	if call.Cost == 0 {
		return nil
	}
	exceeded, err := p.service.Ledger.Reserve(ctx, call)
	if p.AbandonOnError(ctx, err); err != nil || exceeded != nil {
		return errNoRoomForQuery
	}
	return nil
}

func (p searchPayer) Settle(call spend.Call, billable bool) { p.recordCall(call, billable) }
