package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/diag"
	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/mcptools"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/openapi"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// checkAPIs holds the workflow's tools to the documents of its openapi connections, and adds them to the host's.
func (c *checker) checkAPIs() {
	if !mcptools.UsesConnections(c.w) {
		return
	}
	connections, findings := connection.Load(c.authored)
	c.elsewhere = append(c.elsewhere, findings...)
	documents := map[string]*openapi.Document{}
	for _, api := range mcptools.NeededBy(c.w, connections) {
		if api.Kind == connection.OpenAPI {
			documents[api.Slug] = c.readDocument(api)
		}
	}
	for _, s := range c.scopes {
		c.checkOperations(s, s.grants("tools"), s.AllowTools, connections, documents)
		c.checkOperations(s, s.denials("tools"), s.ForbidTools, connections, documents)
	}
	for _, api := range connections {
		if document := documents[api.Slug]; document != nil {
			for _, o := range document.Operations {
				c.host.Tools = append(slices.Clip(c.host.Tools), engine.Tool{Name: api.ToolName(o.Name), Connection: api.Slug, Paths: o.Paths()})
			}
		}
	}
}

// readDocument gives nil for a document that cannot be used.
func (c *checker) readDocument(api *connection.Connection) *openapi.Document {
	report := func(severity diag.Severity, code, field, message string) {
		c.elsewhere = append(c.elsewhere, diag.Diagnostic{Severity: severity, Code: code, File: connection.File(api.Slug), Field: field, Message: message})
	}
	document, err := openapi.Load(c.authored, api)
	if err != nil {
		report(diag.Error, "connection.spec", "spec", fmt.Sprintf("The connection's document cannot be used: %v.", err))
		return nil
	}
	for i, list := range [][]string{api.ReadOnly, api.Acts, api.Idempotent} {
		key := [...]string{"readOnly", "acts", "idempotent"}[i]
		for _, entry := range list {
			if document.Find(api.OwnName(entry)) == nil {
				report(diag.Warning, "connection.operation", key, fmt.Sprintf("%s lists %s, which is no operation of %s. %s",
					key, quote(entry), api.Spec, yamldoc.Choices{Got: entry, Label: "Operations", Valid: document.Names()}))
			}
		}
	}
	return document
}

func (c *checker) checkOperations(s *scope, written list, entries []workflow.ToolEntry, connections []*connection.Connection, documents map[string]*openapi.Document) {
	for i, entry := range entries {
		serving := lists.Filter(connections, func(api *connection.Connection) bool {
			return api.MayServe(entry.Tool) && cmp.Or(entry.Connection, api.Slug) == api.Slug
		})
		// The tools of an MCP server are known only to a run.
		unknown := slices.ContainsFunc(serving, func(api *connection.Connection) bool { return documents[api.Slug] == nil })
		if len(serving) == 0 || unknown || slices.ContainsFunc(c.host.Tools, func(own engine.Tool) bool { return own.Name == entry.Tool }) {
			continue
		}
		var found *openapi.Operation
		var names []string
		for _, api := range serving {
			for _, o := range documents[api.Slug].Operations {
				if names = append(names, api.ToolName(o.Name)); found == nil && api.ToolName(o.Name) == entry.Tool {
					found = o.For(api)
				}
			}
		}
		switch at := written.item(i); {
		case found == nil:
			at.Errorf("tool.unknown", "%s names %s, which is no operation of %s. %s", s, quote(entry.Tool), serving[0].Spec, yamldoc.Choices{Got: entry.Tool, Label: "Its tools", Valid: names})
		case found.Problem != "":
			at.Errorf("tool.unknown", "%s names %s, which cannot be used, because %s.", s, quote(entry.Tool), found.Problem)
		default:
			checkGuarded(s, at, entry, found.ArgumentNames())
		}
	}
}

// checkGuarded finds a guard on amount where the call has body.amount.
func checkGuarded(s *scope, at *yamldoc.Field, entry workflow.ToolEntry, arguments []string) {
	for _, guard := range entry.Args {
		if first, _, _ := strings.Cut(guard.Name, "."); !slices.Contains(arguments, first) {
			at.Errorf("guard.argument", "%s guards the argument %s, which %s does not have. A field of the request's body is written body.%s. %s",
				s, quote(guard.Name), quote(entry.Tool), guard.Name, yamldoc.Choices{Got: guard.Name, Label: "Its arguments", Valid: arguments})
		}
	}
}
