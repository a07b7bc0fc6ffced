package app

import (
	"cmp"
	"context"
	"io/fs"

	"github.com/archmax/archmax/examples"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/environments"
	"github.com/archmax/archmax/internal/service/identity"
	"github.com/archmax/archmax/internal/service/identity/access"
	"github.com/archmax/archmax/internal/service/publishing"
	"github.com/archmax/archmax/internal/service/wire"
)

// demoAgent is the example, and the agent's slug.
const demoAgent = "invoices"

// A Demo is the endpoint that the example runs on. Without a BaseURL it is the scripted model.
type Demo struct{ BaseURL, Key, Model string }

// AddDemo does nothing if the agent exists, or before there is an organization. A failure is only logged.
func (a *App) AddDemo(ctx context.Context) {
	if a.config.Demo == nil {
		return
	}
	first, found, err := access.FirstOwnership(a.db.Live(ctx))
	if found {
		if _, err = agents.Find(a.db.Live(ctx), first.ID, demoAgent); problem.Missing(err) {
			err = a.addDemoAgent(ctx, &identity.Caller{User: first.Owner, Organization: first.Organization})
		}
	}
	if err != nil {
		a.config.Log.Error("the example agent was not added", "error", err)
	}
}

func (a *App) addDemoAgent(ctx context.Context, owner *identity.Caller) error {
	created, err := a.Environments.CreateAgent(ctx, owner, environments.NewAgent{Name: "Invoices", Template: demoAgent})
	if err != nil {
		return err
	}
	agent := &identity.OpenedAgent{Caller: owner, Agent: created.Agent, Role: access.Administrator}
	if err := a.fillDemo(ctx, content.RefTo(agent, content.DefaultEnvironment)); err != nil {
		// The next start then tries again. This node may not run jobs yet, so it must not wait for one.
		_ = a.Environments.BeginDeletingAgent(ctx, agent)
		return err
	}
	return nil
}

// fillDemo gives the example its sample invoices and its model, and publishes them.
func (a *App) fillDemo(ctx context.Context, main *content.EnvironmentRef) error {
	const slug, replies = "model", "replies.yaml"
	demo := *a.config.Demo
	keys := content.ConnectionKeys{Version: 1, Kind: "llm", BaseURL: cmp.Or(demo.BaseURL, "script:"+replies)}
	if demo.BaseURL == "" {
		demo.Model = scripted.ID
	} else if demo.Key != "" {
		keys.Credential = "model-key"
		if _, err := a.Content.PutCredential(ctx, main, keys.Credential, content.Secret{Value: demo.Key, Origin: demo.BaseURL}); err != nil {
			return err
		}
	}
	var edits content.Edits
	for _, path := range []string{replies, "inbox/2207.txt", "inbox/0584.txt"} {
		data, err := fs.ReadFile(examples.FS, demoAgent+"/"+path)
		if err != nil {
			return err
		}
		edits.Files = append(edits.Files, content.Edit{Path: path, Base64: data})
	}
	if _, err := a.Content.SaveFiles(ctx, main, edits); err != nil {
		return err
	}
	if _, err := a.Content.PutConnection(ctx, main, slug, authored.YAML(keys), wire.Condition{}); err != nil {
		return err
	}
	model := wire.Clearable[authored.Model]{Value: authored.Model{Connection: slug, Model: demo.Model}, Given: true}
	if _, err := a.Content.ChangeProfile(ctx, main, content.ProfileChange{Model: model}, wire.Condition{}); err != nil {
		return err
	}
	_, err := a.Publishing.Publish(ctx, main, publishing.Publication{Description: "Choose a model"})
	return err
}
