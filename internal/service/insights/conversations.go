package insights

import (
	"context"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/intake"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A Conversation is a session that a chat opened.
type Conversation struct {
	SessionSummary
	ThreadID string `json:"threadId"`
	Opening  string `json:"opening" doc:"The first line of its first message, up to 120 characters."`
}

// Conversations lists the caller's own chats, newest first. A page can be short, since their other threads are left out of it.
func (s *Service) Conversations(ctx context.Context, ref *content.EnvironmentRef, at db.Cursor) (db.Page[Conversation], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (db.Page[Conversation], error) {
		reader, err := decisions.Decider(env, env.Caller.Email)
		if err != nil {
			return db.Page[Conversation]{}, err
		}
		rows, err := sessions.Threads(env.Tx, env.ID, env.Caller.Email, env.Caller.Tenancy.TenantID, at)
		page := db.Page[Conversation]{Items: []Conversation{}, Next: rows.Next}
		for _, row := range rows.Items {
			first, err := row.Firing(env.Tx, 1)
			if err != nil {
				return page, err
			}
			var in struct {
				Trigger string             `json:"trigger"`
				Payload intake.ChatMessage `json:"payload"`
			}
			if value.Unmarshal(first.Input, &in) == nil && in.Trigger == triggers.Chat && in.Payload.ThreadID != "" {
				line, _, _ := strings.Cut(strings.TrimSpace(in.Payload.Text), "\n")
				page.Items = append(page.Items, Conversation{summarize(row, sessions.SettledSummary(row), reader), in.Payload.ThreadID, fmt.Sprintf("%.120s", strings.TrimSpace(line))})
			}
		}
		return page, err
	})
}
