package editor

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/analysis/validate"
	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/script"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A WorkflowSummary is a listed workflow.
type WorkflowSummary struct {
	Slug     string   `json:"slug"`
	Title    string   `json:"title,omitempty"`
	Disabled bool     `json:"disabled,omitempty"`
	States   int      `json:"states"`
	Triggers []string `json:"triggers" nullable:"false"`
	Errors   int      `json:"errors"`
	Warnings int      `json:"warnings"`
}

// Workflows lists the workflows of the draft, or of a version if a commit is given.
func (s *Service) Workflows(ctx context.Context, ref *content.EnvironmentRef, commit string, at db.Cursor) (db.Page[WorkflowSummary], error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (page db.Page[WorkflowSummary], err error) {
		files, err := env.FindFiles(commit)
		if err != nil {
			return page, err
		}
		all, err := workflow.List(files.FS())
		if env.Agent.Kind == agents.KindAssistant {
			all = []string{content.ChatWorkflow}
		}
		slugs := db.PageIn(at, all, func(slug string) string { return slug })
		page.Items, page.Next = make([]WorkflowSummary, len(slugs.Items)), slugs.Next
		for i := 0; i < len(slugs.Items) && err == nil; i++ {
			var detail WorkflowDetail
			detail, err = s.describeWorkflow(env, files, slugs.Items[i])
			page.Items[i] = detail.summary()
		}
		return page, err
	})
}

// A WorkflowDetail is a workflow as far as it can be read, and what is wrong with it.
type WorkflowDetail struct {
	Slug string `json:"slug"`
	content.Validation
	Graph *Graph `json:"graph,omitempty" doc:"Absent if workflow.yaml is not YAML. It leaves out what is malformed."`
}

func (d WorkflowDetail) summary() WorkflowSummary {
	graph := cmp.Or(d.Graph, &Graph{})
	s := WorkflowSummary{Slug: d.Slug, Title: graph.Title, Disabled: graph.Disabled, States: len(graph.States), Triggers: []string{}}
	for _, trigger := range graph.Triggers {
		s.Triggers = append(s.Triggers, trigger.ID)
	}
	s.Errors = len(lists.Filter(d.Diagnostics, content.IsError))
	s.Warnings = len(d.Diagnostics) - s.Errors
	return s
}

// Workflow describes a workflow of the draft, or of a version if a commit is given.
func (s *Service) Workflow(ctx context.Context, ref *content.EnvironmentRef, slug, commit string) (WorkflowDetail, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (WorkflowDetail, error) {
		files, err := env.FindFiles(commit)
		if err != nil {
			return WorkflowDetail{}, err
		}
		return s.describeWorkflow(env, files, slug)
	})
}

// An UnsavedFile stands in for the draft's file of that path.
type UnsavedFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Unsaved is the files that an editor holds and has not saved yet.
type Unsaved struct {
	Files []UnsavedFile `json:"files" maxItems:"200" nullable:"false"`
}

// CheckWorkflow describes a workflow as it would be if the files were saved. It stores nothing.
func (s *Service) CheckWorkflow(ctx context.Context, ref *content.EnvironmentRef, slug string, in Unsaved) (WorkflowDetail, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (detail WorkflowDetail, err error) {
		files, err := env.Draft.Snapshot()
		for i := 0; i < len(in.Files) && err == nil; i++ {
			files, err = in.Files[i].over(files)
		}
		if err == nil {
			detail, err = s.describeWorkflow(env, files, slug)
		}
		if err != nil {
			return detail, err
		}
		for _, file := range in.Files {
			if !slices.ContainsFunc(detail.Diagnostics, func(d diag.Diagnostic) bool { return d.File == file.Path }) {
				detail.Validation = content.ValidationOf(append(detail.Diagnostics, file.checkScript(slug)...))
			}
		}
		return detail, nil
	})
}

func (f UnsavedFile) over(files versions.Snapshot) (_ versions.Snapshot, err error) {
	if err = content.CheckWritable(f.Path); err == nil {
		blob := files.Repo.Stage(git.Object{Kind: git.BlobKind, Data: []byte(f.Content)})
		files.Tree, err = files.Repo.Edit(files.Tree, map[string]git.Hash{f.Path: blob})
	}
	return files, err
}

// checkScript checks a script that is being written, and that no state runs yet.
func (f UnsavedFile) checkScript(slug string) (findings []diag.Diagnostic) {
	name := strings.TrimPrefix(f.Path, workflow.File(slug, ""))
	if top, _, _ := strings.Cut(name, "/"); top != "hooks" && top != "scripts" || path.Ext(name) != ".js" {
		return nil
	}
	for _, p := range script.Check(name, textfile.Text([]byte(f.Content))) {
		findings = append(findings, diag.Diagnostic{Severity: diag.Error, Code: p.Code, Message: p.Message, File: f.Path, Line: p.Line, Column: p.Column})
	}
	return findings
}

func (s *Service) describeWorkflow(env *content.EnvironmentTx, files versions.Snapshot, slug string) (d WorkflowDetail, err error) {
	if builtIn := builtInFiles(env, slug); builtIn != nil {
		return WorkflowDetail{slug, content.ValidationOf(nil), graphOf(workflow.Open(builtIn, slug, nil))}, nil
	}
	spec, err := files.Repo.Lookup(files.Tree, workflow.File(slug, workflow.SpecFile))
	if err != nil {
		return d, err
	}
	if !spec.IsFile() || strings.Contains(slug, "/") {
		return d, problem.NotFound("workflow", slug)
	}
	l, err := env.MountLayout(files)
	if err != nil {
		return d, err
	}
	tree, err := s.Content.Outline(files, l)
	if err != nil {
		return d, err
	}
	report := validate.In(tree, files.FS(), slug, validate.Host{})
	graph := graphOf(workflow.Open(files.FS(), slug, nil))
	if report.Valid && graph != nil && len(graph.Invariants) > 0 {
		report.Diagnostics = append(report.Diagnostics, brokenInvariants(files.FS(), slug)...)
	}
	return WorkflowDetail{slug, content.ValidationOf(report.Diagnostics), graph}, nil
}

// builtInFiles gives the files of a workflow that comes with archmax, and nil for any other.
func builtInFiles(env *content.EnvironmentTx, slug string) fs.FS {
	switch {
	case slug == sessions.DesignWorkflow:
		return designFiles()
	case slug == content.ChatWorkflow && env.Agent.Kind == agents.KindAssistant:
		return content.ChatFiles()
	}
	return nil
}
