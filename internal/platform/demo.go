package platform

import (
	"cmp"
	"context"
	"io/fs"

	"github.com/archmax/archmax/examples"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/identity/access"
)

// demoAgent is the example, and the agent's slug.
const demoAgent = "invoices"

// A Demo is the endpoint that the example runs on. Without a BaseURL it is the scripted model.
type Demo struct{ BaseURL, Key, Model string }

// AddDemo does nothing if the agent exists, or before there is an organization. A failure is only logged.
func (p *Platform) AddDemo(ctx context.Context) {
	if p.config.Demo == nil {
		return
	}
	first, found, err := access.FirstOwnership(p.db.Live(ctx))
	if found {
		if _, err = agents.Find(p.db.Live(ctx), first.ID, demoAgent); problem.Missing(err) {
			err = p.config.Demo.add(ctx, &Caller{p: p, User: first.Owner, Organization: first.Organization})
		}
	}
	if err != nil {
		p.config.Log.Error("the example agent was not added", "error", err)
	}
}

func (d Demo) add(ctx context.Context, owner *Caller) error {
	created, err := owner.CreateAgent(ctx, NewAgent{Name: "Invoices", Template: demoAgent})
	if err != nil {
		return err
	}
	agent := &AgentScope{owner, created.Agent, access.Administrator}
	if err := d.fill(ctx, agent.Environment(defaultEnvironment)); err != nil {
		_ = agent.Delete(ctx) // so that the next start tries again
		return err
	}
	return nil
}

func (d Demo) fill(ctx context.Context, main *EnvironmentScope) (err error) {
	const connection, replies = "model", "replies.yaml"
	keys := ConnectionKeys{Version: 1, Kind: "llm", BaseURL: cmp.Or(d.BaseURL, "script:"+replies)}
	if d.BaseURL == "" {
		d.Model = scripted.ID
	} else if d.Key != "" {
		keys.Credential = "model-key"
		_, err = main.PutCredential(ctx, keys.Credential, Secret{Value: d.Key, Origin: d.BaseURL})
	}
	var edits Edits
	for _, path := range []string{replies, "inbox/2207.txt", "inbox/0584.txt"} {
		content, failed := fs.ReadFile(examples.FS, demoAgent+"/"+path)
		edits.Files, err = append(edits.Files, Edit{Path: path, Base64: content}), cmp.Or(err, failed)
	}
	if err == nil {
		_, err = main.SaveFiles(ctx, edits)
	}
	if err == nil {
		_, err = main.PutConnection(ctx, connection, authored.YAML(keys), Condition{})
	}
	if err == nil {
		_, err = main.ChangeProfile(ctx, ProfileChange{Model: Clearable[authored.Model]{authored.Model{Connection: connection, Model: d.Model}, true}}, Condition{})
	}
	if err == nil {
		_, err = main.Publish(ctx, Publication{Description: "Choose a model"})
	}
	return err
}
