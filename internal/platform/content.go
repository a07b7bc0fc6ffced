package platform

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

// target settles what a new session of a mode would execute.
func (s *site) target(slug, mode string) (sessions.Row, *workflow.Workflow, error) {
	row := sessions.Row{Place: s.place(), Name: session.NewID(), Workflow: slug, Mode: mode, Tenant: s.caller.tenancy.TenantID}
	if mode == sessions.Production {
		current, published, err := s.history.Current()
		if err != nil || !published {
			return row, nil, cmp.Or[error](err, problem.Conflict("environment.unpublished", "%s has never been published, so it serves no production traffic.", s.Name))
		}
		row.Commit = current.Commit
	}
	w, err := s.workflowAt(row.Commit, slug)
	return row, w, err
}

func (s *site) workflowAt(commit git.Hash, slug string) (*workflow.Workflow, error) {
	content, err := s.executed(commit)
	if err != nil {
		return nil, err
	}
	return s.workflowIn(content, slug)
}

func (s *site) workflowIn(content versions.Snapshot, slug string) (*workflow.Workflow, error) {
	if s.agent.Kind == agents.KindAssistant && slug == chatWorkflow {
		return bareChat(), nil
	}
	folder, err := content.Repo.Lookup(content.Tree, workflow.Folder+"/"+slug)
	if err != nil || folder.Mode != git.Directory || strings.Contains(slug, "/") || slug == DesignWorkflow {
		return nil, cmp.Or[error](err, problem.NotFound("workflow", slug))
	}
	cache, key := s.caller.p.workflows, folder.Hash.String()+slug
	if known, ok := cache.Get(key); ok {
		return known, nil
	}
	w, err := engine.LoadWorkflow(content.FS(), slug)
	if unloadable, ok := errors.AsType[*engine.LoadError](err); ok {
		refusal := problem.Conflict("workflow.invalid", "The workflow %s does not load.", slug)
		refusal.Errors = unloadable.Diagnostics
		return nil, refusal
	}
	cache.Add(key, w)
	return w, err
}

// executed gives a commit's content, or without one the draft's.
func (s *site) executed(commit git.Hash) (versions.Snapshot, error) {
	if commit.IsZero() {
		return s.draft.Snapshot()
	}
	return s.repo.At(commit)
}
