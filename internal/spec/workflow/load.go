package workflow

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// Where a workspace keeps its workflows.
const (
	Folder         = "workflows"
	SpecFile       = "workflow.yaml"
	ProseFile      = "WORKFLOW.md"
	InvariantsFile = "invariants.yaml"
)

// File returns the workspace path of a file in a workflow's directory.
func File(slug, name string) string { return Folder + "/" + slug + "/" + name }

// Load is Parse on the files of workflows/<slug>/, with its invariants.
func Load(authored fs.FS, slug string) (*Workflow, []diag.Diagnostic) {
	return Open(authored, slug, nil).result()
}

// Open is Load for tools that go on past a workflow that does not load.
// hostKeys are the keys of a trigger declaration that the host reads.
func Open(authored fs.FS, slug string, hostKeys []string) *Document {
	if !fs.ValidPath(slug) || slug == "." || strings.ContainsAny(slug, `/\`) {
		return unread("", "file.missing", "%s cannot name a workflow: give the name of a directory in %s/. %s", yamldoc.Quote(slug), Folder, others(authored, slug))
	}
	specFile, proseFile := File(slug, SpecFile), File(slug, ProseFile)
	spec, err := textfile.Read(authored, specFile)
	if errors.Is(err, fs.ErrNotExist) {
		return unread(specFile, "file.missing", "There is no %s. %s", yamldoc.Quote(specFile), nearMiss(authored, slug))
	} else if err != nil {
		return unread(specFile, yamldoc.CodeSyntax, "The file cannot be read: %v.", err)
	}
	prose, err := textfile.ReadOptional(authored, proseFile)
	if err != nil {
		return unread(proseFile, yamldoc.CodeSyntax, "The file cannot be read: %v.", err)
	}
	d := parse(slug, spec, prose, hostKeys)
	if d.Partial != nil {
		d.addInvariants(authored)
	}
	return d
}

func unread(file, code, format string, args ...any) *Document {
	return &Document{aboutFiles: []diag.Diagnostic{{Severity: diag.Error, Code: code, File: file, Message: fmt.Sprintf(format, args...)}}}
}

func nearMiss(authored fs.FS, slug string) string {
	entries, _ := fs.ReadDir(authored, path.Join(Folder, slug))
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if strings.HasPrefix(name, "workflow.y") || name != "workflow.md" && yamldoc.Closest(name, []string{SpecFile}) != "" {
			return fmt.Sprintf("Rename %s to %s.", yamldoc.Quote(entry.Name()), SpecFile)
		}
	}
	if len(entries) > 0 {
		return fmt.Sprintf("Its directory still holds %s: add the file, or delete all of the directory.", yamldoc.Quote(entries[0].Name()))
	}
	return others(authored, slug)
}

func others(authored fs.FS, slug string) string {
	slugs, _ := List(authored)
	return yamldoc.Choices{Got: slug, Label: "Workflows", Valid: slugs}.String()
}

// List returns the directories under workflows/ that hold a workflow.yaml, sorted.
func List(authored fs.FS) ([]string, error) {
	entries, err := fs.ReadDir(authored, Folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var slugs []string
	for _, entry := range entries {
		if info, err := fs.Stat(authored, File(entry.Name(), SpecFile)); err == nil && !info.IsDir() {
			slugs = append(slugs, entry.Name())
		}
	}
	return slugs, err
}
