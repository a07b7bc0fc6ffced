package platform

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/connect"
	"github.com/archmax/archmax/internal/engine"
	"github.com/archmax/archmax/internal/platform/db"
	"github.com/archmax/archmax/internal/platform/flatfs"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/platform/rehearsal"
	"github.com/archmax/archmax/internal/platform/sessions"
	"github.com/archmax/archmax/internal/workflow"
	"github.com/archmax/archmax/internal/workspace"
)

// reachesOut tells the tools that act beyond the server's own data.
func reachesOut(tool string) bool {
	return rehearsal.IsServers(tool) || strings.HasPrefix(tool, "sandbox_")
}

var errUnapproved = errors.New("this draft widens what the agent may do, and reaches nothing outside until a second member has approved it")

// restrained reports whether an enforced gate keeps a proposal from the outside.
func (p *proposal) restrained() (bool, error) {
	diff, err := p.permissions()
	if err != nil || !diff.Widens {
		return false, err
	}
	c, err := p.candidate.Known(p.tx)
	signed, failed := c.Signatures(p.tx)
	return signed.Override == nil && !c.Approved(signed), cmp.Or(err, failed)
}

// restrains asks of the draft, if there is no proposal.
func (s *site) restrains(p *proposal) (bool, error) {
	gate, err := gates.Of(s.tx, s.ID)
	if err == nil && gate.Enforced() && p == nil {
		p, err = s.proposeDraft()
	}
	if err != nil || !gate.Enforced() {
		return false, err
	}
	return p.restrained()
}

func withholdOutside(_ context.Context, tool engine.Tool, _ engine.ToolCall, run func() (string, error)) (string, error) {
	if reachesOut(tool.Name) {
		return "", errUnapproved
	}
	return run()
}

// withLists puts something between a session and the files of Storage, buckets and knowledge.
func withLists(mounts []workspace.Mount, wrap func(flatfs.List) flatfs.List) []workspace.Mount {
	mounts = slices.Clone(mounts)
	for i, mount := range mounts {
		if flat, ok := mount.FS.(flatfs.FS); ok {
			mounts[i].FS = flatfs.FS{List: wrap(flat.List)}
		}
	}
	return mounts
}

// openTrial gives the stage of a candidate's check, to leave after use.
func (p *Platform) openTrial(ctx context.Context, place sessions.Place, candidateID, check string) (st *stage, err error) {
	err = p.db.Read(ctx, func(tx *db.Tx) error {
		return p.onPlace(tx, place, func(s *site) error {
			trial, err := s.candidate(candidateID)
			if err != nil {
				return err
			}
			in, err := s.settingFor(trial.files)
			if c := trial.candidate; err == nil && c.Content.KitID != c.Base.KitID {
				in.outfit, err = outfitWith(tx, s.ID, c.Content.KitID)
			}
			if in.rehearsing = check == gates.Rehearsal; err == nil && !in.rehearsing {
				in.restrained, err = s.restrains(trial)
			}
			if err == nil {
				st, err = s.newStage(trial.files, false, in)
			}
			if err == nil {
				st.leave() // for the cache, which does not get it
			}
			return err
		})
	})
	return st, err
}

// A toolSource is the MCP servers of a stage, or what stands in for them.
type toolSource interface {
	ToolsFor(context.Context, *workflow.Workflow) ([]engine.Tool, error)
	ToolNames(context.Context) ([]string, error)
	Close()
}

// A rememberingPool keeps what its servers list, for rehearsals.
type rememberingPool struct {
	*connect.Pool
	p             *Platform
	environmentID string
}

func (r rememberingPool) ToolsFor(ctx context.Context, w *workflow.Workflow) ([]engine.Tool, error) {
	tools, err := r.Pool.ToolsFor(ctx, w)
	if len(tools) > 0 {
		// After a failure a rehearsal has an older list, or bare names.
		_ = r.p.db.Write(ctx, func(tx *db.Tx) error { return rehearsal.Remember(tx, r.environmentID, tools) })
	}
	return tools, err
}

func (s *site) toolSource(in setting) (toolSource, error) {
	p := s.caller.p
	host := connect.Host{Transport: p.outbound, Credential: func(c *connect.Connection) (string, error) {
		return in.connections[c.Slug].secret(p.vault, in.credentials)
	}}
	for _, slug := range slices.Sorted(maps.Keys(in.connections)) {
		host.Connections = append(host.Connections, in.connections[slug].parsed)
	}
	if host.Connections = append(host.Connections, p.servers(in.outfit, in.connections)...); !in.rehearsing {
		return rememberingPool{connect.NewPool(host), p, s.ID}, nil
	}
	var slugs []string
	for _, c := range host.Connections {
		slugs = append(slugs, c.Slug)
	}
	return rehearsal.Remembered(s.tx, s.ID, slugs)
}
