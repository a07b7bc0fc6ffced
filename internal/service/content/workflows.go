package content

import (
	"errors"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// WorkflowIn loads a workflow from files. The result is cached and shared, so do not change it.
func (env *EnvironmentTx) WorkflowIn(files versions.Snapshot, slug string) (*workflow.Workflow, error) {
	if env.Agent.Kind == agents.KindAssistant && slug == ChatWorkflow {
		return BareChat(), nil
	}
	// A workflow is cached by its own folder, which outlasts other edits. A published one is also cached by the root, to save reading that.
	cache, treeKey := env.service.workflows, "tree "+files.Tree.String()+slug
	if known, ok := cache.Get(treeKey); ok {
		return known, nil
	}
	folder, err := files.Repo.Lookup(files.Tree, workflow.Folder+"/"+slug)
	if err != nil {
		return nil, err
	}
	if folder.Mode != git.Directory || strings.Contains(slug, "/") || slug == sessions.DesignWorkflow {
		return nil, problem.NotFound("workflow", slug)
	}
	key := folder.Hash.String() + slug
	if known, ok := cache.Get(key); ok {
		if files.Tree == env.Draft.Published {
			cache.Add(treeKey, known)
		}
		return known, nil
	}
	w, err := engine.LoadWorkflow(files.FS(), slug)
	if unloadable, ok := errors.AsType[*engine.LoadError](err); ok {
		refusal := problem.Conflict("workflow.invalid", "The workflow %s does not load.", slug)
		refusal.Errors = unloadable.Diagnostics
		return nil, refusal
	}
	if err == nil {
		cache.Add(key, w)
	}
	return w, err
}

// WorkflowAt loads a workflow from a commit, or from the draft for the zero hash.
func (env *EnvironmentTx) WorkflowAt(commit git.Hash, slug string) (*workflow.Workflow, error) {
	files, err := env.FilesAt(commit)
	if err != nil {
		return nil, err
	}
	return env.WorkflowIn(files, slug)
}

// WorkflowSlugs lists the workflows in some files. A published assistant has only its built-in one.
func (env *EnvironmentTx) WorkflowSlugs(files versions.Snapshot) ([]string, error) {
	if env.Agent.Kind == agents.KindAssistant && files.Tree != git.EmptyTree {
		return []string{ChatWorkflow}, nil
	}
	return workflow.List(files.FS())
}

// WorkingWorkflows returns the workflows of the current version, and skips those that do not load.
func (env *EnvironmentTx) WorkingWorkflows() (all []*workflow.Workflow, err error) {
	slugs, err := env.WorkflowSlugs(env.Published())
	if err != nil {
		return nil, err
	}
	for _, slug := range slugs {
		w, err := env.WorkflowIn(env.Published(), slug)
		if _, broken := errors.AsType[*problem.Problem](err); broken {
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}

// NewSessionRow prepares the row of a new session, and loads the workflow that it will run. A production session is
// pinned to the current version, and any other runs on the draft. The row is not stored yet, and a [Split] may still move it.
func (env *EnvironmentTx) NewSessionRow(slug, mode string) (sessions.Row, *workflow.Workflow, error) {
	row := sessions.Row{Place: env.Place(), Name: session.NewID(), Workflow: slug, Mode: mode, Tenant: env.Caller.Tenancy.TenantID}
	if mode == sessions.Production {
		current, published, err := env.History.Current()
		if err != nil {
			return row, nil, err
		}
		if !published {
			return row, nil, problem.Conflict("environment.unpublished", "%s has never been published, so it serves no production traffic.", env.Name)
		}
		if row.Commit = current.Commit; current.Share.Partial() {
			row.Rollout = current.Number
		}
	}
	w, err := env.WorkflowAt(row.Commit, slug)
	return row, w, err
}
