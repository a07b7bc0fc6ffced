package breakage

import (
	"errors"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/openapi"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// grantNeeds lists the tools, sub-workflows and mounts that the workflow and its states grant.
func (st State) grantNeeds(w *workflow.Workflow, servers []*connection.Connection) ([]need, error) {
	needs, err := st.accessNeeds(w.Access, servers, "", "allow_always")
	if err != nil {
		return nil, err
	}
	for _, state := range w.States {
		more, err := st.accessNeeds(state.Access, servers, state.Slug, "allow")
		if err != nil {
			return nil, err
		}
		needs = append(needs, more...)
	}
	return needs, nil
}

// accessNeeds lists the grants that the spec has under a key of one state, or of the whole workflow if state is empty.
func (st State) accessNeeds(access workflow.Access, servers []*connection.Connection, state, key string) (needs []need, err error) {
	for i, entry := range access.AllowTools {
		n := st.toolNeed(entry, servers)
		if slug, delegates := workflow.DelegationTarget(entry.Tool); delegates {
			if n, err = st.subWorkflowNeed(slug); err != nil {
				return nil, err
			}
		}
		n.place = specPlace{state, []string{"tools", key}, i + 1}
		needs = append(needs, n)
	}
	for i, grant := range access.AllowMounts {
		n, err := st.mountNeed(grant.Mount)
		if err != nil {
			return nil, err
		}
		n.place = specPlace{state, []string{"mounts", key}, i + 1}
		needs = append(needs, n)
	}
	return needs, nil
}

// toolNeed checks that the tool is built in, or that one of the servers offers it.
func (st State) toolNeed(entry workflow.ToolEntry, servers []*connection.Connection) need {
	n := need{name: "tool " + entry.Tool + " " + entry.Connection}
	if isBuiltInTool(entry.Tool) {
		return n
	}
	n.list = "tools"
	switch serving := mcptools.Serving(entry.Tool, servers); {
	case len(serving) == 0:
		return n.failing("connection.missing", "No connection would serve the tool %.128q.", entry.Tool)
	case entry.Connection != "" && !slices.Contains(serving, entry.Connection):
		n.essential = true
		return n.failing("connection.missing", "The tool %.128q is granted through the connection %.64q, which does not serve it.", entry.Tool, entry.Connection)
	case !slices.ContainsFunc(servers, func(c *connection.Connection) bool { return st.mayOffer(c, entry) }):
		n.essential = true
		return n.failing("tool.unknown", "The tool %.128q would be no operation of its connection's document.", entry.Tool)
	}
	return n
}

// mayOffer takes an MCP server at its word, since its tools are not known without a call.
func (st State) mayOffer(c *connection.Connection, entry workflow.ToolEntry) bool {
	if !c.MayServe(entry.Tool) || entry.Connection != "" && entry.Connection != c.Slug {
		return false
	}
	document, _ := st.documentOf(c) // serverNeeds reports a failure
	return document == nil || slices.Contains(document.Names(), c.OwnName(entry.Tool))
}

// documentOf gives nil for a connection that is no REST API.
func (st State) documentOf(c *connection.Connection) (*openapi.Document, error) {
	if c.Kind != connection.OpenAPI {
		return nil, nil
	}
	return st.connections[c.Slug].LoadDocument(st.files.Repo)
}

// isBuiltInTool reports whether a tool needs no connection. A kit's own tools count, since a kit can be linked at any time.
func isBuiltInTool(name string) bool {
	return policy.Builtin(name).Paths != nil || strings.HasPrefix(name, "archmax_") ||
		slices.Contains([]string{workflow.ToolWriteTodos, policy.SearchKnowledge, "sandbox_exec", "sandbox_upload", "sandbox_download"}, name)
}

// subWorkflowNeed checks that a workflow can be called. A disabled one is accepted, since turning it off is deliberate.
func (st State) subWorkflowNeed(slug string) (need, error) {
	n := need{name: "workflow " + slug, essential: true}
	child, err := st.env.WorkflowIn(st.files, slug)
	if _, refused := errors.AsType[*problem.Problem](err); refused {
		return n.failing("delegate.target", "The sub-workflow %.64q does not exist, or does not load.", slug), nil
	}
	if err != nil {
		return n, err
	}
	if child.Trigger(workflow.ManualTrigger) == nil {
		return n.failing("delegate.target", "The sub-workflow %.64q has no manual trigger, so it cannot be called.", slug), nil
	}
	return n, nil
}

// mountNeed checks that a mount is a Storage folder, a remote mount with a usable connection, or the kit's knowledge.
func (st State) mountNeed(name string) (need, error) {
	n := need{name: "mount " + name, list: "mounts"}
	folders, err := storage.Folders(st.env.Tx, st.env.ID)
	if err != nil || slices.ContainsFunc(folders, func(f storage.Folder) bool { return f.Name == name }) {
		return n, err
	}
	mounts, err := content.MountsIn(st.files)
	if err != nil {
		return n, err
	}
	at := slices.IndexFunc(mounts, func(m content.RemoteMount) bool { return m.Slug == name })
	if at < 0 && name == content.KnowledgeMount && st.equipment.Kit.ID != "" {
		return n, nil
	}
	if at < 0 {
		return n.failing("mount.unknown", "There would be no mount named %.64q.", name), nil
	}
	c := st.connections[mounts[at].Connection]
	if c.Kind != connection.S3 {
		return n.failing("mount.connection", "The mount %s needs an s3 connection named %s.", name, mounts[at].Connection), nil
	}
	return st.withCredentialOf(n, c), nil
}
