package workflow

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/base/textfile"
)

func TestLoadAndList(t *testing.T) {
	clean := &fstest.MapFile{Data: []byte(smallest)}
	authored := fstest.MapFS{
		"workflow.yaml":                   clean,
		"workflows/workflow.yaml":         clean,
		"workflows/harbour/workflow.yaml": clean,
		"workflows/harbour/WORKFLOW.md":   {Data: []byte("\uFEFFMind the tide.\r\n")},
		"workflows/short/workflow.yml":    clean,
		"workflows/upper/Workflow.yaml":   clean,
		"workflows/left/tests/a.yaml":     clean,
		"workflows/huge/workflow.yaml":    {Data: make([]byte, textfile.MaxBytes+1)},
		"workflows/fronted/workflow.yaml": clean,
		"workflows/fronted/WORKFLOW.md":   {Data: []byte("\uFEFF---\r\na: 1\r\n---")},
	}
	slugs, err := List(authored)
	same(t, "list", []any{slugs, err}, []any{[]string{"fronted", "harbour", "huge"}, nil})
	slugs, err = List(fstest.MapFS{})
	same(t, "empty list", []any{len(slugs), err}, []any{0, nil})

	w, findings := Load(authored, "harbour")
	same(t, "harbour", []any{w.Slug, w.Prose, len(findings)}, []any{"harbour", "Mind the tide.", 0})
	for slug, want := range map[string][2]string{
		"short":              {"L file.missing", "Rename 'workflow.yml'"},
		"upper":              {"L file.missing", "Rename 'Workflow.yaml'"},
		"left":               {"L file.missing", "still holds 'tests'"},
		"harbor":             {"L file.missing", "Did you mean 'harbour'?"},
		"huge":               {"L file.syntax", "2 MiB"},
		"fronted":            {"L file.frontmatter", "frontmatter"},
		"..":                 {"L file.missing", "cannot name a workflow"},
		".":                  {"L file.missing", "cannot name a workflow"},
		"":                   {"L file.missing", "cannot name a workflow"},
		`..\workflows`:       {"L file.missing", "cannot name a workflow"},
		"harbour/../harbour": {"L file.missing", "cannot name a workflow"},
	} {
		w, findings := Load(authored, slug)
		if summary(w, findings) != want[0] || !strings.Contains(findings[0].Message, want[1]) {
			t.Errorf("%q: got %+v, want %v", slug, findings, want)
		}
	}
}
