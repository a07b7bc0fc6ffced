package intake

import (
	"cmp"
	"context"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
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
func (s *Service) ChatOffer(ctx context.Context, ref *content.EnvironmentRef) (ChatOffer, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (ChatOffer, error) {
		offer := ChatOffer{Workflows: []ChatWorkflow{}}
		deployed, err := triggers.List(env.Tx, env.ID)
		if err != nil {
			return offer, err
		}
		for _, d := range lists.Filter(deployed, func(d triggers.Deployment) bool { return d.Type == triggers.Chat && d.Live && d.Reason == "" }) {
			w, err := env.WorkflowIn(env.Published(), d.Workflow)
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
		prompt, err := content.ReadOptional(env.Published(), authored.PromptFile)
		offer.Description, _ = authored.ParsePrompt(prompt).Description() // the profile warns of a malformed one
		icon, failed := env.Repo.Lookup(env.Draft.Published, authored.IconFile)
		offer.Icon = icon.Hash
		return offer, cmp.Or(err, failed)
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
func (s *Service) Chat(ctx context.Context, ref *content.EnvironmentRef, slug string, m ChatMessage, with Envelope) (sessions.Receipt, error) {
	return s.Fire(ctx, ref, slug, triggers.Chat, triggers.Chat, m.occurrence(with))
}

// ChatWithDraft sends a message to a testing session.
func (s *Service) ChatWithDraft(ctx context.Context, ref *content.EnvironmentRef, slug string, m ChatMessage, with Envelope) (sessions.Receipt, error) {
	p, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (firingPlan, error) {
		return planOccurrence(env, slug, triggers.Chat, sessions.Testing, env.Caller.Email, m.occurrence(with))
	})
	if err != nil {
		return sessions.Receipt{}, err
	}
	return s.accept(ctx, p.store)
}
