package release

import (
	"io/fs"
	"maps"
	"slices"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/openapi"
)

// Documents lists the files that a workspace's openapi connections name. Compare reads them beside Parts.
func Documents(files fs.FS) (names []string) {
	for _, api := range apisIn(files) {
		names = append(names, api.Spec)
	}
	return names
}

// apisIn leaves out malformed connections, which are compared as text.
func apisIn(files fs.FS) []*connection.Connection {
	all, _ := connection.Load(files)
	return slices.DeleteFunc(all, func(c *connection.Connection) bool { return c.Kind != connection.OpenAPI })
}

// uploadingTools lists the operations that read files of the workspace, since the rules about files apply to them.
func uploadingTools(files fs.FS) (tools []engine.Tool) {
	for _, api := range apisIn(files) {
		if document, err := openapi.Load(files, api); err == nil { // no session starts otherwise
			for _, o := range document.Operations {
				if paths := o.Paths(); paths != nil {
					tools = append(tools, engine.Tool{Name: api.ToolName(o.Name), Connection: api.Slug, Paths: paths})
				}
			}
		}
	}
	return tools
}

// apis compares the operations of the connections that both versions have.
func (c *comparison) apis() {
	before := apisIn(c.before.files)
	for _, is := range apisIn(c.after.files) {
		at := slices.IndexFunc(before, func(was *connection.Connection) bool { return was.Slug == is.Slug })
		if at < 0 || c.digest(c.before, before[at].Spec) == c.digest(c.after, is.Spec) {
			continue
		}
		old, errBefore := openapi.Load(c.before.files, before[at])
		now, errAfter := openapi.Load(c.after.files, is)
		if errBefore != nil || errAfter != nil {
			c.add(Widened, "connection", "The document of the connection %s is edited, and one version of it cannot be read.", is.Slug)
		} else {
			c.operations(is, usable(old), usable(now))
		}
	}
}

func usable(document *openapi.Document) map[string]*openapi.Operation {
	byName := map[string]*openapi.Operation{}
	for _, o := range document.Operations {
		if o.Problem == "" {
			byName[o.Name] = o
		}
	}
	return byName
}

func (c *comparison) operations(api *connection.Connection, before, after map[string]*openapi.Operation) {
	var added, removed, reshaped, reworded []string
	for _, name := range union(before, after) {
		switch was, is, tool := before[name], after[name], api.ToolName(name); {
		case was == nil:
			added = append(added, tool)
		case is == nil:
			removed = append(removed, tool)
		case was.Method != is.Method || was.Path != is.Path:
			c.add(Widened, "connection", "The tool %s goes from %s %.200q to %s %.200q.", tool, was.Method, was.Path, is.Method, is.Path)
		case !value.Equal(shapeOf(was), shapeOf(is)):
			reshaped = append(reshaped, tool)
		case string(value.JSON(was)) != string(value.JSON(is)):
			reworded = append(reworded, tool)
		}
	}
	report := func(direction string, tools []string, format string) {
		if tools != nil {
			c.add(direction, "connection", format, api.Slug, listed(tools))
		}
	}
	report(Widened, added, "The connection %s has new operations: %s.")
	report(Widened, reshaped, "In the connection %s, these take other arguments or send them otherwise: %s.")
	report(Changed, reworded, "In the connection %s, these are described in other words: %s.")
	all, _ := connection.Load(c.after.files)
	if slices.ContainsFunc(all, func(other *connection.Connection) bool {
		return other.Slug != api.Slug && other.MayServe(api.ToolName(""))
	}) {
		report(Widened, removed, "The connection %s no longer has %s, and another of its collection may take its place.")
	} else {
		report(Narrowed, removed, "The connection %s no longer has %s.")
	}
}

// shapeOf gives an operation without the words that describe it.
func shapeOf(o *openapi.Operation) any {
	shape, _ := value.From(o) // it was read from JSON
	dropWords(shape)
	return shape
}

func dropWords(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			dropWords(item)
		}
	case map[string]any:
		maps.DeleteFunc(v, func(key string, item any) bool {
			dropWords(item)
			_, isText := item.(string) // a field that is named description has a schema
			return isText && (key == "description" || key == "Description" || key == "summary")
		})
	}
}
