// Package connection reads the files that say where outside services are. The
// command line, the library and the server all use it.
//
// kinds.go has every key and every kind, so a new kind starts there.
package connection

import (
	"cmp"
	"slices"
	"strings"
)

// A Connection says where an outside service is, and holds no secret. The JSON
// form has what the server's API shows.
type Connection struct {
	Slug string `json:"slug"`
	Keys

	// Process is set for an MCP server that is started by a command. That runs on the
	// machine that reads the file, so a host that takes files from others must refuse it.
	Process *Process `json:"-"`
	// Supplied is set for an MCP server that the host adds, and that has no file.
	Supplied *Supplied `json:"-"`
	// DecimalIntegers means that the file writes a whole number as 1.0 or 1e3, which the server refuses.
	DecimalIntegers bool `json:"-"`
}

// A Process is an MCP server that archmax starts.
type Process struct {
	Command string
	Args    []string
	// Env holds NAME=value pairs.
	Env []string
	// CredentialEnv is the variable in which Command finds the credential.
	CredentialEnv string
}

// Supplied describes an MCP server that the host adds, such as a kit's. Where two tools have one name, the workspace's own wins.
type Supplied struct {
	// By says where it is set up, for errors.
	By string
	// Only names the tools to offer, or is nil for all.
	Only []string
	// Headers gives those to send, and the secrets in them.
	Headers func() (headers map[string][]string, secrets []string, err error)
}

// ToolSeparator stands between a collection and a tool's own name, as in crm__search.
const ToolSeparator = "__"

// ToolCollection gives the name that the connection's tools start with. It defaults to the slug.
func (c *Connection) ToolCollection() string { return cmp.Or(c.Collection, c.Slug) }

// ToolName gives the full name of a tool that the server lists.
func (c *Connection) ToolName(listed string) string {
	return c.ToolCollection() + ToolSeparator + listed
}

// HasTools reports whether the connection is an MCP server or a REST API.
func (k Keys) HasTools() bool { return k.Kind == MCP || k.Kind == OpenAPI }

// MayServe reports whether a tool's full name is in the connection's collection.
func (c *Connection) MayServe(tool string) bool {
	return c.HasTools() && strings.HasPrefix(tool, c.ToolName(""))
}

// OnlyReads reports whether a tool changes nothing. claimed is what its method or its server says, which the lists
// readOnly and acts overrule. names are the tool's own, and a list may have one with or without its collection.
func (c *Connection) OnlyReads(claimed bool, names ...string) bool {
	return (claimed || c.inList(c.ReadOnly, names...)) && !c.inList(c.Acts, names...)
}

// ListsIdempotent reports whether the list idempotent has one of a tool's own names.
func (c *Connection) ListsIdempotent(names ...string) bool { return c.inList(c.Idempotent, names...) }

func (c *Connection) inList(list []string, names ...string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return slices.Contains(names, c.OwnName(entry)) })
}

// OwnName gives a tool's name without the collection.
func (c *Connection) OwnName(tool string) string { return strings.TrimPrefix(tool, c.ToolName("")) }
