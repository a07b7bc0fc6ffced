package breakage

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/runtime/script"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A need is something that a loaded workflow depends on, such as its model or a sub-workflow.
type need struct {
	// name identifies the need from one version to the next.
	name string
	// fault has no message if the need is met. It has no file if its place is in the workflow's spec, at written.
	fault   diag.Diagnostic
	written specPlace
	// essential is true if the workflow cannot do its work at all without it.
	essential bool
	// list is "tools" or "mounts" for a grant that the environment must serve.
	list string
	// credential is the one that meets the need, if any does.
	credential content.Credential
}

func (n need) met() bool { return n.fault.Message == "" }

// replacesOneOf reports whether a new grant comes in place of one that worked, as a typo does.
// One that is only added may be waiting for its connection, and takes nothing from the workflow.
func (n need) replacesOneOf(had, has []need) bool {
	if n.list == "" {
		return false
	}
	type grant struct{ name, state string }
	kept := map[grant]bool{}
	for _, now := range has {
		kept[grant{now.name, now.written.state}] = true
	}
	return slices.ContainsFunc(had, func(was need) bool {
		return was.list == n.list && was.met() && !kept[grant{was.name, was.written.state}]
	})
}

func (n need) failing(code, format string, args ...any) need {
	n.fault.Code, n.fault.Message = code, fmt.Sprintf(format, args...)
	return n
}

// A specPlace is a field of workflow.yaml, below a state or at the root.
type specPlace struct {
	state string
	keys  []string
	// item counts from 1 in the list at keys, and is 0 for the field itself.
	item int
}

// needsOf lists what a workflow depends on. Checking its scripts takes a worker process, so the caller can leave them out.
func (l State) needsOf(w *workflow.Workflow, withScripts bool) ([]need, error) {
	servers := l.toolServers()
	needs := slices.Concat(l.triggerNeeds(w), l.serverNeeds(w, servers))
	if withScripts {
		needs = append(needs, scriptNeeds(l.files.FS(), w)...)
	}
	if callsModel(w) {
		model, err := l.modelNeed()
		if err != nil {
			return nil, err
		}
		needs = append(needs, model)
	}
	granted, err := l.grantNeeds(w, servers)
	return append(needs, granted...), err
}

// through adds what a need's connection makes of its credential.
func (l State) through(n need, c content.Connection) need {
	if trouble := c.CredentialProblems(l.credentials); trouble != nil {
		return n.failing(trouble[0].Code, "%s", trouble[0].Message)
	}
	n.credential = l.credentials[c.Parsed.Credential]
	return n
}

func (l State) triggerNeeds(w *workflow.Workflow) (needs []need) {
	for _, t := range w.Triggers {
		declared := triggers.Read(t)
		served := need{name: "trigger " + t.ID, written: specPlace{state: t.State, keys: []string{"triggers", t.ID}}}
		if declared.Reason != "" {
			served = served.failing("trigger.not_served", "The trigger %.64q would no longer fire. %s", t.ID, declared.Reason)
		} else if declared.Type == "" {
			served = served.failing("trigger.not_served", "The trigger %.64q would no longer fire, because it has no type.", t.ID)
		}
		if needs = append(needs, served); declared.Type != triggers.Webhook {
			continue
		}
		guard := need{name: "guard " + t.ID, written: specPlace{state: t.State, keys: []string{"triggers", t.ID, "connection"}}}
		if c := l.connections[t.Connection]; c.Kind == "access" {
			guard = l.through(guard, c)
		} else if t.Connection != "" {
			guard = guard.failing("trigger.guard", "The webhook %.64q would let nothing in, because there is no access connection named %.64q.", t.ID, t.Connection)
		}
		needs = append(needs, guard)
	}
	return needs
}

func callsModel(w *workflow.Workflow) bool {
	isRubric := func(h workflow.Hook) bool { return h.Kind == workflow.RubricHook }
	return slices.ContainsFunc(w.States, func(s *workflow.State) bool {
		return s.Type != workflow.Code && s.Type != workflow.Human || slices.ContainsFunc(slices.Concat(s.Before, s.After), isRubric)
	})
}

func (l State) modelNeed() (need, error) {
	n := need{name: "model", essential: true, fault: diag.Diagnostic{File: authored.SettingsFile, Field: "model"}}
	chosen, err := content.ModelIn(l.files)
	if err != nil {
		return n, err
	}
	c := l.connections[chosen.Connection]
	if chosen == (authored.Model{}) {
		return n.failing(content.CodeNoModelConnection, "No model is chosen."), nil
	} else if c.Kind != "llm" {
		return n.failing(content.CodeNoModelConnection, "%s", content.ModelProblems(chosen, l.connections)[0].Message), nil
	}
	if file, isScript := scripted.File(c.Address()); isScript {
		if _, err := scripted.Load(l.files.FS(), file); err != nil {
			return n.failing("model.script", "%s.", problem.Capitalized(err)), nil
		}
		return n, nil
	}
	return l.through(n, c), nil
}

// toolServers gives the environment's connections and its kit's servers, as a session's pool has them.
func (l State) toolServers() (servers []*connection.Connection) {
	for _, slug := range slices.Sorted(maps.Keys(l.connections)) {
		servers = append(servers, l.connections[slug].Parsed)
	}
	return append(servers, l.service.Kits.Servers(l.outfit, l.connections)...)
}

func (l State) serverNeeds(w *workflow.Workflow, servers []*connection.Connection) (needs []need) {
	if l.environment.Agent.Kind != agents.KindAssistant { // an assistant has every tool
		servers = mcptools.NeededBy(w, servers)
	}
	ownCollections := map[string]bool{}
	for _, server := range servers {
		n := need{name: "server " + server.Slug, essential: true}
		switch {
		case server.Kind != connection.MCP:
			continue
		case server.Supplied == nil:
			ownCollections[server.ToolCollection()] = true
			n.fault.File = connection.File(server.Slug)
			n = l.through(n, l.connections[server.Slug])
		case !ownCollections[server.ToolCollection()]:
			if _, _, err := server.Supplied.Headers(); err != nil {
				n = n.failing("kit.variable_missing", "Sessions need the server %s of %s, but %v.", server.ToolCollection(), server.Supplied.By, err)
			}
		}
		needs = append(needs, n)
	}
	return needs
}

// grantNeeds covers the tools, sub-workflows and mounts that the workflow grants.
func (l State) grantNeeds(w *workflow.Workflow, servers []*connection.Connection) (needs []need, err error) {
	add := func(access workflow.Access, state, key string) error {
		for i, entry := range access.AllowTools {
			n := toolNeed(entry, servers)
			if slug, delegates := workflow.DelegationTarget(entry.Tool); delegates {
				if n, err = l.subWorkflowNeed(slug); err != nil {
					return err
				}
			}
			n.written = specPlace{state, []string{"tools", key}, i + 1}
			needs = append(needs, n)
		}
		for i, grant := range access.AllowMounts {
			n, err := l.mountNeed(grant.Mount)
			if err != nil {
				return err
			}
			n.written = specPlace{state, []string{"mounts", key}, i + 1}
			needs = append(needs, n)
		}
		return nil
	}
	err = add(w.Access, "", "allow_always")
	for i := 0; i < len(w.States) && err == nil; i++ {
		err = add(w.States[i].Access, w.States[i].Slug, "allow")
	}
	return needs, err
}

// isBuiltInTool includes those of a kit, which a link can bring at any time.
func isBuiltInTool(name string) bool {
	return policy.Builtin(name).Paths != nil || strings.HasPrefix(name, "archmax_") ||
		slices.Contains([]string{workflow.ToolWriteTodos, policy.SearchKnowledge, "sandbox_exec", "sandbox_upload", "sandbox_download"}, name)
}

func toolNeed(entry workflow.ToolEntry, servers []*connection.Connection) need {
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
	}
	return n
}

// subWorkflowNeed accepts a disabled sub-workflow, since turning one off is deliberate.
func (l State) subWorkflowNeed(slug string) (need, error) {
	n := need{name: "workflow " + slug, essential: true}
	child, err := l.environment.WorkflowIn(l.files, slug)
	if _, refused := errors.AsType[*problem.Problem](err); refused {
		return n.failing("delegate.target", "The sub-workflow %.64q does not exist, or does not load.", slug), nil
	} else if err != nil {
		return n, err
	}
	if child.Trigger(workflow.ManualTrigger) == nil {
		return n.failing("delegate.target", "The sub-workflow %.64q has no manual trigger, so it cannot be called.", slug), nil
	}
	return n, nil
}

func (l State) mountNeed(name string) (need, error) {
	n := need{name: "mount " + name, list: "mounts"}
	folders, err := storage.Folders(l.environment.Tx, l.environment.ID)
	if err != nil || slices.ContainsFunc(folders, func(f storage.Folder) bool { return f.Name == name }) {
		return n, err
	}
	mounts, err := content.MountsIn(l.files)
	if err != nil {
		return n, err
	}
	at := slices.IndexFunc(mounts, func(m content.RemoteMount) bool { return m.Slug == name })
	if at < 0 && name == content.KnowledgeMount && l.outfit.Kit.ID != "" {
		return n, nil
	} else if at < 0 {
		return n.failing("mount.unknown", "There would be no mount named %.64q.", name), nil
	}
	c := l.connections[mounts[at].Connection]
	if c.Kind != "s3" {
		return n.failing("mount.connection", "The mount %s needs an s3 connection named %s.", name, mounts[at].Connection), nil
	}
	return l.through(n, c), nil
}

func scriptNeeds(files fs.FS, w *workflow.Workflow) (needs []need) {
	var names []string
	for _, state := range w.States {
		if state.Script != "" {
			names = append(names, state.Script)
		}
		for _, hook := range slices.Concat(state.Before, state.After) {
			if hook.Kind == workflow.ScriptHook {
				names = append(names, hook.Value)
			}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		n := need{name: "script " + name, essential: true, fault: diag.Diagnostic{File: workflow.File(w.Slug, name)}}
		if source, err := textfile.Read(files, n.fault.File); err != nil {
			n = n.failing("script.missing", "The script %.200q does not exist, or cannot be read.", name)
		} else if problems := script.Check(name, source); len(problems) > 0 {
			n = n.failing(problems[0].Code, "%s", problems[0].Message)
			n.fault.Line, n.fault.Column = problems[0].Line, problems[0].Column
		}
		needs = append(needs, n)
	}
	return needs
}
