package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/knowledge"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/policy"
)

// knowledgeMount is where a session has its kit's documents.
const knowledgeMount = policy.KnowledgeMount

func isKnowledge(mount string) bool { return strings.EqualFold(mount, knowledgeMount) }

// servers gives the kit's as connections, under other slugs than those taken.
func (p *Platform) servers(o outfit, taken map[string]Connection) (all []*connection.Connection) {
	tools := o.kit.Tools.V
	for _, name := range slices.Sorted(maps.Keys(tools.Servers)) {
		server, slug := tools.Servers[name], name
		for taken[slug].parsed != nil {
			slug = "kit-" + slug
		}
		all = append(all, &connection.Connection{Slug: slug, Keys: connection.Keys{Kind: connection.MCP, Collection: name, URL: server.URL, ReadOnly: server.ReadOnly}, Supplied: &connection.Supplied{
			By: "the kit " + o.kit.Slug, Only: tools.Chosen(name),
			Headers: func() (map[string][]string, []string, error) {
				set, err := p.variables(o)
				headers, used, unfilled := server.Fill(set)
				return headers, slices.Collect(maps.Values(used)), cmp.Or(err, unfilled)
			},
		}})
	}
	return all
}

// withKnowledge lets a mount of the environment's own keep the name.
func (p *Platform) withKnowledge(mounts []workspace.Mount, o outfit, place sessions.Place) (_ []workspace.Mount, added bool) {
	if o.kit.ID == "" || slices.ContainsFunc(mounts, func(m workspace.Mount) bool { return isKnowledge(m.Name) }) {
		return mounts, false
	}
	return append(mounts, workspace.Mount{Name: knowledgeMount, FS: flatfs.FS{List: &storedList{p, place, storage.Knowledge(o.kit.ID), nil}}, Governed: true}), true
}

// builtInTools are those that an outfit gives beside its servers'.
func (p *Platform) builtInTools(o outfit) (tools []engine.Tool) {
	if o.kit.ID != "" {
		tools = append(tools, p.searchTool(o.kit.ID))
	}
	if o.sandbox.ID != "" {
		tools = append(tools, p.machineTools(o)...)
	}
	return tools
}

// typed reads a call's arguments.
func typed[Args any](run func(context.Context, engine.ToolCall, Args) (string, error)) func(context.Context, engine.ToolCall) (string, error) {
	return func(ctx context.Context, call engine.ToolCall) (string, error) {
		var args Args
		if err := value.Unmarshal(call.Args, &args); err != nil {
			return "", fmt.Errorf("the arguments do not fit the tool's schema: %w", err)
		}
		return run(ctx, call, args)
	}
}

func (p *Platform) searchTool(kitID string) engine.Tool {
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
		Run: typed(func(ctx context.Context, call engine.ToolCall, in search) (string, error) {
			readable := engine.Visible(call)
			mayRead := func(path string) bool { return readable(knowledgeMount + "/" + path) }
			hits, err := db.Reading(ctx, p.db, func(tx *db.Tx) ([]knowledge.Hit, error) {
				return knowledge.Search(tx, kitID, in.Query, cmp.Or(max(0, in.Limit), knowledge.DefaultHits), mayRead)
			})
			if errors.Is(err, knowledge.ErrAllClosed) {
				return "", fmt.Errorf("%w here: the state needs the mount '%s', grants whose paths take them in, and no rule against reading them", err, knowledgeMount)
			}
			var passages []string
			for _, hit := range hits {
				passages = append(passages, fmt.Sprintf("[%s/%s]\n%s", knowledgeMount, hit.Place(), hit.Text))
			}
			return cmp.Or(strings.Join(passages, "\n\n"), "No document has any of those words."), err
		}),
	}
}

// A ServerTools is what one of a kit's MCP servers offers now.
type ServerTools struct {
	Server string   `json:"server"`
	Tools  []string `json:"tools" nullable:"false" doc:"Their full names, whether or not a group has them."`
	Error  string   `json:"error,omitempty"`
}

// Tools asks each server, with the kit's variables.
func (k *KitScope) Tools(ctx context.Context) (db.Page[ServerTools], error) {
	p := k.caller.p
	o, err := readingKit(ctx, k, func(tx *db.Tx, kit kits.Kit) (outfit, error) {
		box, err := sandboxes.Owner{KitID: kit.ID}.Sandbox(tx)
		return outfit{kit: kit, sandbox: box}, err
	})
	servers := p.servers(o, nil)
	found := make([]ServerTools, len(servers))
	var asking sync.WaitGroup
	for i, server := range servers {
		asking.Go(func() {
			server.Supplied.Only = nil
			pool := mcptools.NewPool(mcptools.Host{Transport: p.outbound, Connections: []*connection.Connection{server}})
			defer pool.Close()
			names, err := pool.ToolNames(ctx)
			if found[i] = (ServerTools{Server: server.Slug, Tools: append([]string{}, names...)}); err != nil {
				found[i].Error = capitalized(err) + "."
			}
		})
	}
	asking.Wait()
	return db.Page[ServerTools]{Items: found}, err
}
