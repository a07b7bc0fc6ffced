// Package connect reads a workspace's connection files, and serves the tools of
// the MCP servers among them.
//
// A call travels from pool.go, which picks the servers that a workflow needs,
// through server.go, which reconnects, to link.go, one session over http.go or
// stdio.go. result.go turns the answer into text.
package connect

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// Folder is where a workspace keeps its connections.
const Folder = ".archmax/connections"

const (
	extension      = ".yml"
	maxConnections = 200
)

// A Connection says where an outside service is, and holds no secret. Exactly
// one of LLM, MCP, S3 and Access is set.
type Connection struct {
	Slug string
	// Credential names the secret. It is empty if the service needs none.
	Credential string

	LLM    *LLM
	MCP    *MCP
	S3     *S3
	Access *Access

	// Lent is nil for a connection that has a file.
	Lent *Lent
}

// Lent describes an MCP server that the host adds. The workspace's own tools keep their names.
type Lent struct {
	// By says where it is set up, for errors.
	By string
	// Only names the tools to offer, or is nil for all.
	Only []string
	// Headers gives those to send, and the secrets in them.
	Headers func() (http.Header, []string, error)
}

// An LLM is an OpenAI-compatible endpoint. Zero fields are not set.
type LLM struct {
	BaseURL         string
	Rates           map[string]model.Price
	MaxOutputTokens int
	Temperature     *float64
}

// An MCP is a server of tools, at a URL or started by a Command.
type MCP struct {
	// Collection and two underscores come before the name of each tool.
	Collection string
	// ReadOnly names tools, as the server does, that change nothing although the server does not say so.
	ReadOnly []string

	URL string
	// Header carries the credential as it is. If empty, it goes as a bearer token.
	Header string

	// Command runs on the machine that reads the file, so a host that takes files
	// from others must refuse it.
	Command string
	Args    []string
	// Env holds NAME=value pairs.
	Env []string
	// CredentialEnv is the variable in which Command finds the credential.
	CredentialEnv string
}

// An S3 is a bucket.
type S3 struct{ Endpoint, Bucket, Region string }

// An Access guards a trigger's endpoint.
type Access struct {
	// Scheme is "bearer" or "hmac-sha256", which may have a Header, or "oidc",
	// which has an Issuer and an Audience, and may admit one Subject alone.
	Scheme, Header, Issuer, Audience, Subject string
}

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
