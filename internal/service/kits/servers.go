package kits

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/spec/connection"
)

// Servers gives the kit's as connections, under other slugs than those taken.
func (s *Service) Servers(equipment Equipment, taken map[string]content.Connection) (all []*connection.Connection) {
	tools := equipment.Kit.Tools.V
	for _, name := range slices.Sorted(maps.Keys(tools.Servers)) {
		server, slug := tools.Servers[name], name
		for taken[slug].Parsed != nil {
			slug = "kit-" + slug
		}
		all = append(all, &connection.Connection{Slug: slug, Keys: connection.Keys{Kind: connection.MCP, Collection: name, URL: server.URL, ReadOnly: server.ReadOnly}, Supplied: &connection.Supplied{
			By: "the kit " + equipment.Kit.Slug, Only: tools.Chosen(name),
			Headers: func() (map[string][]string, []string, error) {
				set, err := s.Variables(equipment)
				headers, used, unfilled := server.Fill(set)
				return headers, slices.Collect(maps.Values(used)), cmp.Or(err, unfilled)
			},
		}})
	}
	return all
}

// A ServerTools is what one of a kit's MCP servers offers now.
type ServerTools struct {
	Server string   `json:"server"`
	Tools  []string `json:"tools" nullable:"false" doc:"Their full names, whether or not a group has them."`
	Error  string   `json:"error,omitempty"`
}

// ListTools asks each server, with the kit's variables.
func (s *Service) ListTools(ctx context.Context, ref *Ref) (db.Page[ServerTools], error) {
	equipment, err := readingKit(ctx, s, ref, func(tx *db.Tx, kit Row) (Equipment, error) {
		box, err := sandboxes.Owner{KitID: kit.ID}.Sandbox(tx)
		return Equipment{Kit: kit, Sandbox: box}, err
	})
	servers := s.Servers(equipment, nil)
	found := make([]ServerTools, len(servers))
	var asking sync.WaitGroup
	for i, server := range servers {
		asking.Go(func() {
			server.Supplied.Only = nil
			pool := mcptools.NewPool(mcptools.Host{Transport: s.Outbound, Connections: []*connection.Connection{server}})
			defer pool.Close()
			names, err := pool.ToolNames(ctx)
			if found[i] = (ServerTools{Server: server.Slug, Tools: append([]string{}, names...)}); err != nil {
				found[i].Error = problem.Capitalized(err) + "."
			}
		})
	}
	asking.Wait()
	return db.Page[ServerTools]{Items: found}, err
}
