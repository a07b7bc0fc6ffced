package platform

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A ChatOffer is the agent as the current version has it. Without a version it is empty.
type ChatOffer struct {
	Description string         `json:"description"`
	Icon        git.Hash       `json:"icon,omitzero" doc:"The hash of icon.png, if there is one."`
	Workflows   []ChatWorkflow `json:"workflows" nullable:"false"`
}

// A ChatWorkflow has the trigger chat deployed.
type ChatWorkflow struct {
	Slug  string   `json:"slug"`
	Title string   `json:"title,omitempty"`
	Files []string `json:"files" nullable:"false" doc:"The files that the trigger requires, by their variables."`
}

// ChatOffer says whom a new chat would reach.
func (e *EnvironmentScope) ChatOffer(ctx context.Context) (ChatOffer, error) {
	return reading(ctx, e, func(s *site) (ChatOffer, error) {
		offer := ChatOffer{Workflows: []ChatWorkflow{}}
		deployed, err := triggers.List(s.tx, s.ID)
		if err != nil {
			return offer, err
		}
		for _, d := range keep(deployed, func(d triggers.Deployment) bool { return d.Type == triggers.Chat && d.Live && d.Reason == "" }) {
			w, err := s.workflowIn(s.published(), d.Workflow)
			if err != nil {
				return offer, err
			}
			offered := ChatWorkflow{d.Workflow, w.Title, []string{}}
			for _, param := range w.Trigger(d.TriggerID).Requires {
				if param.Type == "file" {
					offered.Files = append(offered.Files, param.Name)
				}
			}
			offer.Workflows = append(offer.Workflows, offered)
		}
		prompt, err := readOptional(s.published(), authored.PromptFile)
		offer.Description, _ = authored.ParsePrompt(prompt).Description() // the profile warns of a malformed one
		icon, failed := s.repo.Lookup(s.draft.Published, authored.IconFile)
		offer.Icon = icon.Hash
		return offer, cmp.Or(err, failed)
	})
}

// A Conversation is a session that a chat opened.
type Conversation struct {
	SessionSummary
	ThreadID string `json:"threadId"`
	Opening  string `json:"opening" doc:"The first line of its first message, up to 120 characters."`
}

// Conversations lists the caller's own, newest first. A page leaves out their other threads, so it may be short.
func (e *EnvironmentScope) Conversations(ctx context.Context, at db.Cursor) (db.Page[Conversation], error) {
	return reading(ctx, e, func(s *site) (db.Page[Conversation], error) {
		reader, err := s.decider(s.caller.Email)
		if err != nil {
			return db.Page[Conversation]{}, err
		}
		rows, err := sessions.Threads(s.tx, s.ID, s.caller.Email, at)
		page := db.Page[Conversation]{Items: []Conversation{}, Next: rows.Next}
		for _, row := range rows.Items {
			first, err := row.Firing(s.tx, 1)
			if err != nil {
				return page, err
			}
			var in struct {
				Trigger string      `json:"trigger"`
				Payload ChatMessage `json:"payload"`
			}
			if value.Unmarshal(first.Input, &in) == nil && in.Trigger == triggers.Chat && in.Payload.ThreadID != "" {
				line, _, _ := strings.Cut(strings.TrimSpace(in.Payload.Text), "\n")
				page.Items = append(page.Items, Conversation{view(row, settledSummary(row), reader), in.Payload.ThreadID, fmt.Sprintf("%.120s", strings.TrimSpace(line))})
			}
		}
		return page, err
	})
}

// A ChatMessage is the payload of the trigger chat.
type ChatMessage struct {
	ThreadID string `json:"threadId" minLength:"1" maxLength:"1000" doc:"Any text. The messages that share it share a session."`
	Text     string `json:"text" minLength:"1"`
}

func (m ChatMessage) occurrence(with Envelope) Occurrence {
	return Occurrence{map[string]any{"threadId": m.ThreadID, "text": m.Text}, with}
}

// Chat sends a message to the current version.
func (e *EnvironmentScope) Chat(ctx context.Context, slug string, m ChatMessage, with Envelope) (Receipt, error) {
	return e.Fire(ctx, slug, triggers.Chat, triggers.Chat, m.occurrence(with))
}

// ChatWithDraft sends a message to a testing session.
func (e *EnvironmentScope) ChatWithDraft(ctx context.Context, slug string, m ChatMessage, with Envelope) (Receipt, error) {
	p, err := reading(ctx, e, func(s *site) (plan, error) {
		return s.planOccurrence(slug, triggers.Chat, sessions.Testing, s.caller.Email, m.occurrence(with))
	})
	if err != nil {
		return Receipt{}, err
	}
	return e.platform().accept(ctx, p.store)
}
