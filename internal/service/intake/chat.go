package intake

import (
	"context"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A ChatOffer is what a person sees before they start a chat. It is empty if nothing has been published.
type ChatOffer struct {
	Description string         `json:"description"`
	Icon        git.Hash       `json:"icon,omitzero" doc:"The hash of icon.png, if there is one."`
	Workflows   []ChatWorkflow `json:"workflows" nullable:"false"`
}

// A ChatWorkflow is a workflow whose chat trigger is deployed.
type ChatWorkflow struct {
	Slug  string   `json:"slug"`
	Title string   `json:"title,omitempty"`
	Files []string `json:"files" nullable:"false" doc:"The files that the trigger requires, by their variables."`
}

// ChatOffer describes the agent, and lists the workflows that take a chat.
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
		if err != nil {
			return offer, err
		}
		offer.Description, _ = authored.ParsePrompt(prompt).Description() // the profile warns of a malformed one
		icon, err := env.Repo.Lookup(env.Draft.Published, authored.IconFile)
		offer.Icon = icon.Hash
		return offer, err
	})
}

// A ChatMessage is the payload of the trigger chat.
type ChatMessage struct {
	ThreadID string `json:"threadId" minLength:"1" maxLength:"1000" doc:"Any text. The messages that share it share a session."`
	Text     string `json:"text" minLength:"1"`
}

func (m ChatMessage) occurrence(with Envelope) Occurrence {
	return Occurrence{Payload: map[string]any{"threadId": m.ThreadID, "text": m.Text}, Envelope: with}
}

// Chat sends a message to the current version.
func (s *Service) Chat(ctx context.Context, ref *content.EnvironmentRef, slug string, m ChatMessage, with Envelope) (sessions.Receipt, error) {
	return s.Fire(ctx, ref, slug, triggers.Chat, triggers.Chat, m.occurrence(with))
}

// ChatWithDraft sends a message to a testing session.
func (s *Service) ChatWithDraft(ctx context.Context, ref *content.EnvironmentRef, slug string, m ChatMessage, with Envelope) (sessions.Receipt, error) {
	if err := mayStart(ref.Agent.Caller, slug, sessions.Testing); err != nil {
		return sessions.Receipt{}, err
	}
	p, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (firingPlan, error) {
		return planOccurrence(env, slug, triggers.Chat, sessions.Testing, env.Caller.Email, m.occurrence(with))
	})
	if err != nil {
		return sessions.Receipt{}, err
	}
	return s.acceptPlan(ctx, p)
}
