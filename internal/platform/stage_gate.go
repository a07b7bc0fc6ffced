package platform

import (
	"context"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/runner/rehearsal"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// withLists puts something between a session and the files of Storage, buckets and knowledge.
func withLists(mounts []workspace.Mount, wrap func(name string, list flatfs.List) flatfs.List) []workspace.Mount {
	mounts = slices.Clone(mounts)
	for i, mount := range mounts {
		if flat, ok := mount.FS.(flatfs.FS); ok {
			mounts[i].FS = flatfs.FS{List: wrap(mount.Name, flat.List)}
		}
	}
	return mounts
}

// workspaceOver reads a built stage's mounts as they are, and keeps every change to them in changes.
func (st *stage) workspaceOver(changes flatfs.List) (*workspace.Workspace, error) {
	return workspace.Open(withLists(st.mounts, func(name string, list flatfs.List) flatfs.List {
		return flatfs.Overlay{Below: list, Changes: changes, Folder: name}
	}), nil)
}

// restrain adds to a setting what gates keep from a commit's content, or with none the draft's. trial may be nil.
func (s *site) restrain(in *setting, content versions.Snapshot, commit git.Hash, trial *proposal, more ...hold) error {
	holds, err := s.holdsOn(content, commit, trial)
	if err == nil {
		in.restraint, err = s.restraintOf(append(more, holds...), content, *in)
	}
	return err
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
			if in.rehearsing = check == gates.Rehearsal; err == nil {
				err = s.restrain(&in, trial.files, trial.candidate.Commit, trial)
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

// A toolSource is the MCP servers of a stage, with stand-ins for those that it must not contact.
type toolSource struct {
	pool          *mcptools.Pool
	standIns      rehearsal.StandIns
	p             *Platform
	environmentID string
}

// ToolsFor keeps what the servers list, for later stand-ins. Those come first, so that no other server takes their calls.
func (t toolSource) ToolsFor(ctx context.Context, w *workflow.Workflow) ([]engine.Tool, error) {
	tools, err := t.pool.ToolsFor(ctx, w)
	if len(tools) > 0 {
		// After a failure a rehearsal has an older list, or bare names.
		_ = t.p.db.Write(ctx, func(tx *db.Tx) error { return rehearsal.Remember(tx, t.environmentID, tools) })
	}
	return append(t.standIns.For(w, tools), tools...), err
}

// ToolNames lists them, sorted.
func (t toolSource) ToolNames(ctx context.Context) ([]string, error) {
	names, err := t.pool.ToolNames(ctx)
	return sortedOnce(append(names, t.standIns.Names()...)), err
}

func (t toolSource) Close() { t.pool.Close() }

func (s *site) toolSource(in setting) (toolSource, error) {
	p := s.caller.p
	host := mcptools.Host{Transport: p.outbound, Credential: func(c *connection.Connection) (string, error) {
		return in.connections[c.Slug].secret(p.vault, in.credentials)
	}}
	var all, uncontacted []*connection.Connection
	for _, slug := range slices.Sorted(maps.Keys(in.connections)) {
		all = append(all, in.connections[slug].parsed)
	}
	for _, c := range append(all, p.servers(in.outfit, in.connections)...) {
		if c.Kind == connection.MCP && (in.rehearsing || in.restraint.redirected[c.Slug] != "") {
			uncontacted = append(uncontacted, c)
		} else {
			host.Connections = append(host.Connections, c)
		}
	}
	standIns, err := rehearsal.Remembered(s.tx, s.ID, uncontacted)
	return toolSource{mcptools.NewPool(host), standIns, p, s.ID}, err
}
