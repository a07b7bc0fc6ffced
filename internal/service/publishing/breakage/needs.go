package breakage

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/runtime/script"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A need is something that a loaded workflow depends on, such as its model or a sub-workflow.
type need struct {
	// name identifies the need from one version to the next.
	name string
	// fault says why the need is not met, and has no message if it is. If it has no file, place locates it in the spec.
	fault diag.Diagnostic
	place specPlace
	// essential is true if the workflow cannot do its work at all without it.
	essential bool
	// list is "tools" or "mounts" if the need comes from a grant in that list, and the environment must provide it.
	list string
	// credential is the credential that meets the need, if any does.
	credential content.Credential
}

// A specPlace is a field of workflow.yaml, below a state or at the root.
type specPlace struct {
	state string
	keys  []string
	// item counts from 1 in the list at keys, and is 0 for the field itself.
	item int
}

func (n need) met() bool { return n.fault.Message == "" }

// failing returns the need with a fault.
func (n need) failing(code, format string, args ...any) need {
	n.fault.Code, n.fault.Message = code, fmt.Sprintf(format, args...)
	return n
}

// replacesOneOf reports whether a new grant comes in place of one that worked, as a typo does. A grant that is only added
// may be waiting for its connection, and takes nothing from the workflow. had and has are the needs before and after.
func (n need) replacesOneOf(had, has []need) bool {
	if n.list == "" {
		return false
	}
	type grant struct{ name, state string }
	kept := map[grant]bool{}
	for _, now := range has {
		kept[grant{now.name, now.place.state}] = true
	}
	return slices.ContainsFunc(had, func(was need) bool {
		return was.list == n.list && was.met() && !kept[grant{was.name, was.place.state}]
	})
}

// needsOf lists what a workflow depends on. Checking its scripts takes a worker process, so the caller can leave them out.
func (st State) needsOf(w *workflow.Workflow, withScripts bool) ([]need, error) {
	servers := st.toolServers()
	needs := slices.Concat(st.triggerNeeds(w), st.serverNeeds(w, servers))
	if withScripts {
		needs = append(needs, scriptNeeds(st.files.FS(), w)...)
	}
	models, err := st.modelNeeds(w)
	if err != nil {
		return nil, err
	}
	needs = append(needs, models...)
	granted, err := st.grantNeeds(w, servers)
	return append(needs, granted...), err
}

// withCredentialOf returns the need with the credential of the connection that serves it, or with a fault if that
// credential cannot be used.
func (st State) withCredentialOf(n need, c content.Connection) need {
	if problems := c.CredentialProblems(st.credentials); problems != nil {
		return n.failing(problems[0].Code, "%s", problems[0].Message)
	}
	if c.OAuth.SignsIn() && st.signIns[c.Slug] == "" {
		return n.failing("sign_in.missing", "The connection %s needs a sign-in for these settings, which is not saved here or in a parent. Its sessions would wait for one.", c.Slug)
	}
	n.credential = st.credentials[c.Credential]
	return n
}

// triggerNeeds lists the workflow's triggers, and the access connection that guards each webhook.
func (st State) triggerNeeds(w *workflow.Workflow) (needs []need) {
	for _, t := range w.Triggers {
		declared := triggers.Read(t)
		served := need{name: "trigger " + t.ID, place: specPlace{state: t.State, keys: []string{"triggers", t.ID}}}
		if declared.Reason != "" {
			served = served.failing("trigger.not_served", "The trigger %.64q would not fire. %s", t.ID, declared.Reason)
			served.essential = declared.Type == triggers.Scheduled // nobody calls a schedule, so nobody would notice
		} else if declared.Type == "" {
			served = served.failing("trigger.not_served", "The trigger %.64q would no longer fire, because it has no type.", t.ID)
		}
		needs = append(needs, served)
		if declared.Type != triggers.Webhook {
			continue
		}
		guard := need{name: "guard " + t.ID, place: specPlace{state: t.State, keys: []string{"triggers", t.ID, "connection"}}}
		if c := st.connections[t.Connection]; c.Kind == connection.Access {
			guard = st.withCredentialOf(guard, c)
		} else if t.Connection != "" {
			guard = guard.failing("trigger.guard", "The webhook %.64q would let nothing in, because there is no access connection named %.64q.", t.ID, t.Connection)
		}
		needs = append(needs, guard)
	}
	return needs
}

// serverNeeds lists the MCP servers and REST APIs that the workflow's sessions connect to.
func (st State) serverNeeds(w *workflow.Workflow, servers []*connection.Connection) (needs []need) {
	if st.env.Agent.Kind != agents.KindAssistant { // An assistant has every tool.
		servers = mcptools.NeededBy(w, servers)
	}
	ownCollections := map[string]bool{}
	for _, server := range servers {
		n := need{name: "server " + server.Slug, essential: true}
		switch {
		case !server.HasTools():
			continue
		case server.Supplied == nil:
			ownCollections[server.ToolCollection()] = true
			n.fault.File = connection.File(server.Slug)
			n = st.withCredentialOf(n, st.connections[server.Slug])
			if _, err := st.documentOf(server); err != nil {
				n = n.failing("connection.spec", "The document of the connection %s cannot be used: %v.", server.Slug, err)
			}
		case !ownCollections[server.ToolCollection()]:
			if _, _, err := server.Supplied.Headers(); err != nil {
				n = n.failing("kit.variable_missing", "Sessions need the server %s of %s, but %v.", server.ToolCollection(), server.Supplied.By, err)
			}
		}
		needs = append(needs, n)
	}
	return needs
}

// scriptNeeds lists the scripts of the workflow's code states and hooks. Each must exist and compile.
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
	for _, name := range lists.SortedSet(names) {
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
