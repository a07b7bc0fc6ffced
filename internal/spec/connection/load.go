package connection

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Folder is where a workspace keeps its connections.
const Folder = ".archmax/connections"

const (
	extension      = ".yml"
	maxConnections = 200
)

// File gives the workspace path of a connection.
func File(slug string) string { return Folder + "/" + slug + extension }

// Load gives the well-formed connections of a workspace, in the order of their
// files, and what is wrong with the others.
func Load(authored fs.FS) (connections []*Connection, findings []diag.Diagnostic) {
	entries, err := fs.ReadDir(authored, Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, aboutFile(Folder, yamldoc.CodeSyntax, "The folder cannot be read: %v.", err)
	}
	if len(entries) > maxConnections {
		return nil, aboutFile(Folder, yamldoc.CodeInvalid, "The folder has %d files and the limit is %d; remove some.", len(entries), maxConnections)
	}
	for _, entry := range entries {
		connection, found := loadFile(authored, entry.Name())
		if connection != nil {
			connections = append(connections, connection)
		}
		findings = append(findings, found...)
	}
	return connections, findings
}

// loadFile passes over what is not meant as a connection, such as a README or
// an editor's hidden file.
func loadFile(authored fs.FS, name string) (*Connection, []diag.Diagnostic) {
	file, suffix := Folder+"/"+name, path.Ext(name)
	if name[0] == '.' || !strings.EqualFold(suffix, extension) && !strings.EqualFold(suffix, ".yaml") {
		return nil, nil
	}
	slug := strings.TrimSuffix(name, suffix)
	if suffix != extension || !workflow.ValidSlug(slug) {
		return nil, aboutFile(file, yamldoc.CodeInvalid, "Rename the file to <slug>%s, where a slug is %s.", extension, workflow.SlugRule)
	}
	text, err := textfile.Read(authored, file)
	if err != nil {
		return nil, aboutFile(file, yamldoc.CodeSyntax, "The file cannot be read: %v.", err)
	}
	return Parse(slug, text)
}

func aboutFile(file, code, format string, args ...any) []diag.Diagnostic {
	return []diag.Diagnostic{{Severity: diag.Error, Code: code, File: file, Message: fmt.Sprintf(format, args...)}}
}
