package kits

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/spec/connection"
)

// Servers returns the kit's MCP servers as connections. If one of the environment's own connections has taken a
// server's name, the server's slug gets the prefix "kit-".
func (s *Service) Servers(equipment Equipment, taken map[string]content.Connection) (all []*connection.Connection) {
	tools := equipment.Kit.Tools.V
	for _, name := range slices.Sorted(maps.Keys(tools.Servers)) {
		server, slug := tools.Servers[name], name
		for taken[slug].Slug != "" {
			slug = "kit-" + slug
		}
		// The variables are decrypted only when the server is called.
		headers := func() (filled map[string][]string, secrets []string, err error) {
			set, err := s.Variables(equipment)
			if err != nil {
				return nil, nil, err
			}
			filled, used, err := server.fill(set)
			return filled, slices.Collect(maps.Values(used)), err
		}
		c := equipment.Kit.connection(name)
		c.Slug, c.Supplied.Headers = slug, headers
		all = append(all, c)
	}
	return all
}

// connection describes one of the kit's servers, without its headers.
func (k Row) connection(name string) *connection.Connection {
	server := k.Tools.V.Servers[name]
	return &connection.Connection{
		Slug:     name,
		Keys:     connection.Keys{Kind: connection.MCP, Collection: name, URL: server.URL, OAuth: server.OAuth, ReadOnly: server.ReadOnly, Acts: server.Acts, Idempotent: server.Idempotent},
		Supplied: &connection.Supplied{By: "the kit " + k.Slug, Only: k.Tools.V.Chosen(name)},
	}
}

// ServerTools lists the tools that one of a kit's MCP servers offers now, or says why it could not be asked.
type ServerTools struct {
	Server string   `json:"server"`
	Tools  []string `json:"tools" nullable:"false" doc:"Their full names, whether or not a group has them."`
	Error  string   `json:"error,omitempty"`
}

// ListTools asks all of the kit's servers for their tools. It uses no link's variables.
func (s *Service) ListTools(ctx context.Context, ref *Ref) (db.Page[ServerTools], error) {
	equipment, err := readingKit(ctx, s, ref, func(tx *db.Tx, kit Row) (Equipment, error) {
		box, err := sandboxes.Owner{KitID: kit.ID}.Sandbox(tx)
		return Equipment{Kit: kit, Sandbox: box}, err
	})
	if err != nil {
		return db.Page[ServerTools]{}, err
	}
	servers := s.Servers(equipment, nil)
	found := make([]ServerTools, len(servers))
	var asking sync.WaitGroup
	for i, server := range servers {
		asking.Go(func() { found[i] = s.askForTools(ctx, equipment.Kit, server) })
	}
	asking.Wait()
	return db.Page[ServerTools]{Items: found}, nil
}

func (s *Service) askForTools(ctx context.Context, kit Row, server *connection.Connection) ServerTools {
	server.Supplied.Only = nil // include the tools that no group lists
	tokens := func(*connection.Connection) toolhttp.TokenSource { return s.OAuthClient(kit, server.SignInName()) }
	pool := mcptools.NewPool(mcptools.Host{Transport: s.Outbound, Tokens: tokens, Connections: []*connection.Connection{server}})
	defer pool.Close()
	names, err := pool.ToolNames(ctx)
	found := ServerTools{Server: server.Slug, Tools: append([]string{}, names...)}
	if err != nil {
		found.Error = problem.Capitalized(err) + "."
	}
	return found
}
