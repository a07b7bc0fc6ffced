package platform

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/analysis/validate"
	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/script"
	"github.com/archmax/archmax/internal/service/agents"
	"github.com/archmax/archmax/internal/service/content/versions"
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

// Workflows lists the draft's, or with a commit a version's.
func (e *EnvironmentScope) Workflows(ctx context.Context, commit string, at db.Cursor) (db.Page[WorkflowSummary], error) {
	return reading(ctx, e, func(s *site) (page db.Page[WorkflowSummary], err error) {
		content, err := s.content(commit)
		if err != nil {
			return page, err
		}
		all, err := workflow.List(content.FS())
		if s.agent.Kind == agents.KindAssistant {
			all = []string{chatWorkflow}
		}
		slugs := db.PageIn(at, all, func(slug string) string { return slug })
		page.Items, page.Next = make([]WorkflowSummary, len(slugs.Items)), slugs.Next
		for i := 0; i < len(slugs.Items) && err == nil; i++ {
			var detail WorkflowDetail
			detail, err = s.describeWorkflow(content, slugs.Items[i])
			page.Items[i] = detail.summary()
		}
		return page, err
	})
}

// A WorkflowDetail is a workflow as far as it can be read, and what is wrong with it.
type WorkflowDetail struct {
	Slug string `json:"slug"`
	Validation
	Graph *Graph `json:"graph,omitempty" doc:"Absent if workflow.yaml is not YAML. It leaves out what is malformed."`
}

func (d WorkflowDetail) summary() WorkflowSummary {
	graph := cmp.Or(d.Graph, &Graph{})
	s := WorkflowSummary{Slug: d.Slug, Title: graph.Title, Disabled: graph.Disabled, States: len(graph.States), Triggers: []string{}}
	for _, trigger := range graph.Triggers {
		s.Triggers = append(s.Triggers, trigger.ID)
	}
	s.Errors = len(keep(d.Diagnostics, isError))
	s.Warnings = len(d.Diagnostics) - s.Errors
	return s
}

// Workflow describes one of the draft, or with a commit of a version.
func (e *EnvironmentScope) Workflow(ctx context.Context, slug, commit string) (WorkflowDetail, error) {
	return reading(ctx, e, func(s *site) (WorkflowDetail, error) {
		content, err := s.content(commit)
		if err != nil {
			return WorkflowDetail{}, err
		}
		return s.describeWorkflow(content, slug)
	})
}

// An UnsavedFile stands in for the draft's.
type UnsavedFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Unsaved is what an editor holds.
type Unsaved struct {
	Files []UnsavedFile `json:"files" maxItems:"200" nullable:"false"`
}

// CheckWorkflow describes a workflow as it would be if the files were saved. It stores nothing.
func (e *EnvironmentScope) CheckWorkflow(ctx context.Context, slug string, in Unsaved) (WorkflowDetail, error) {
	return reading(ctx, e, func(s *site) (detail WorkflowDetail, err error) {
		content, err := s.draft.Snapshot()
		for i := 0; i < len(in.Files) && err == nil; i++ {
			content, err = in.Files[i].over(content)
		}
		if err == nil {
			detail, err = s.describeWorkflow(content, slug)
		}
		if err != nil {
			return detail, err
		}
		for _, file := range in.Files {
			if !slices.ContainsFunc(detail.Diagnostics, func(d diag.Diagnostic) bool { return d.File == file.Path }) {
				detail.Validation = validationOf(append(detail.Diagnostics, file.checkScript(slug)...))
			}
		}
		return detail, nil
	})
}

func (f UnsavedFile) over(content versions.Snapshot) (_ versions.Snapshot, err error) {
	if err = CheckWritable(f.Path); err == nil {
		blob := content.Repo.Stage(git.Object{Kind: git.BlobKind, Data: []byte(f.Content)})
		content.Tree, err = content.Repo.Edit(content.Tree, map[string]git.Hash{f.Path: blob})
	}
	return content, err
}

// checkScript serves a script that is being written, and that no state runs yet.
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

func (s *site) describeWorkflow(content versions.Snapshot, slug string) (d WorkflowDetail, err error) {
	if builtIn := s.builtInFiles(slug); builtIn != nil {
		return WorkflowDetail{slug, validationOf(nil), graphOf(workflow.Open(builtIn, slug, nil))}, nil
	}
	spec, err := content.Repo.Lookup(content.Tree, workflow.File(slug, workflow.SpecFile))
	if err != nil || !spec.IsFile() || strings.Contains(slug, "/") {
		return d, cmp.Or[error](err, problem.NotFound("workflow", slug))
	}
	l, err := s.layoutOf(content)
	if err != nil {
		return d, err
	}
	tree, err := s.caller.p.outline(content, l)
	if err != nil {
		return d, err
	}
	report := validate.In(tree, content.FS(), slug, validate.Host{})
	return WorkflowDetail{slug, validationOf(report.Diagnostics), graphOf(workflow.Open(content.FS(), slug, nil))}, nil
}

// builtInFiles is nil for a workflow that is authored.
func (s *site) builtInFiles(slug string) fs.FS {
	switch {
	case slug == DesignWorkflow:
		return designFiles()
	case slug == chatWorkflow && s.agent.Kind == agents.KindAssistant:
		return chatFiles()
	}
	return nil
}
