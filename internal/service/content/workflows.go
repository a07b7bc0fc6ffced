package content

import (
	"cmp"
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

// NewSessionRow settles what a new session of a mode would execute.
func (env *EnvironmentTx) NewSessionRow(slug, mode string) (sessions.Row, *workflow.Workflow, error) {
	row := sessions.Row{Place: env.Place(), Name: session.NewID(), Workflow: slug, Mode: mode, Tenant: env.Caller.Tenancy.TenantID}
	if mode == sessions.Production {
		current, published, err := env.History.Current()
		if err != nil || !published {
			return row, nil, cmp.Or[error](err, problem.Conflict("environment.unpublished", "%s has never been published, so it serves no production traffic.", env.Name))
		}
		row.Commit = current.Commit
	}
	w, err := env.WorkflowAt(row.Commit, slug)
	return row, w, err
}

func (env *EnvironmentTx) WorkflowAt(commit git.Hash, slug string) (*workflow.Workflow, error) {
	files, err := env.FilesAt(commit)
	if err != nil {
		return nil, err
	}
	return env.WorkflowIn(files, slug)
}

func (env *EnvironmentTx) WorkflowIn(files versions.Snapshot, slug string) (*workflow.Workflow, error) {
	if env.Agent.Kind == agents.KindAssistant && slug == ChatWorkflow {
		return BareChat(), nil
	}
	folder, err := files.Repo.Lookup(files.Tree, workflow.Folder+"/"+slug)
	if err != nil || folder.Mode != git.Directory || strings.Contains(slug, "/") || slug == sessions.DesignWorkflow {
		return nil, cmp.Or[error](err, problem.NotFound("workflow", slug))
	}
	cache, key := env.service.workflows, folder.Hash.String()+slug
	if known, ok := cache.Get(key); ok {
		return known, nil
	}
	w, err := engine.LoadWorkflow(files.FS(), slug)
	if unloadable, ok := errors.AsType[*engine.LoadError](err); ok {
		refusal := problem.Conflict("workflow.invalid", "The workflow %s does not load.", slug)
		refusal.Errors = unloadable.Diagnostics
		return nil, refusal
	}
	cache.Add(key, w)
	return w, err
}

// FilesAt gives a commit's content, or without one the draft's.
func (env *EnvironmentTx) FilesAt(commit git.Hash) (versions.Snapshot, error) {
	if commit.IsZero() {
		return env.Draft.Snapshot()
	}
	return env.Repo.At(commit)
}

// WorkflowSlugs lists the workflows in some files. A published assistant has only its built-in one.
func (env *EnvironmentTx) WorkflowSlugs(files versions.Snapshot) ([]string, error) {
	if env.Agent.Kind == agents.KindAssistant && files.Tree != git.EmptyTree {
		return []string{ChatWorkflow}, nil
	}
	return workflow.List(files.FS())
}

// WorkingWorkflows gives those of the current version that load.
func (env *EnvironmentTx) WorkingWorkflows() (all []*workflow.Workflow, err error) {
	slugs, err := env.WorkflowSlugs(env.Published())
	if err != nil {
		return nil, err
	}
	for _, slug := range slugs {
		w, err := env.WorkflowIn(env.Published(), slug)
		if _, broken := errors.AsType[*problem.Problem](err); broken {
			continue
		} else if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}
