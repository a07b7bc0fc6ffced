// Package openapi reads OpenAPI 3.0 and 3.1 documents, and describes their operations as tools.
//
// [Open] lists the operations of a document of any size. trim.go cuts it down to some of them and to
// what they refer to. That is what an import saves, and all that libopenapi is given to model.
package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

const (
	// MaxSourceBytes is the size limit of a document that is imported.
	MaxSourceBytes = 32 << 20
	// maxMarks is what GitHub's document needs as YAML, and half as much again.
	maxMarks        = 1_500_000
	maxEntries      = 10_000
	maxSummaryChars = 200
)

// ErrTooLarge is for a document past MaxSourceBytes.
var ErrTooLarge = errors.New("the document is larger than the limit of 32 MiB")

var methods = []string{"get", "head", "post", "put", "patch", "delete", "options"}

type object = map[string]any

// A Listing is what a person needs to choose among a document's operations.
type Listing struct {
	Title      string             `json:"title"`
	BaseURL    string             `json:"baseUrl,omitempty" doc:"The address of the document's first server."`
	Operations []OperationSummary `json:"operations" nullable:"false"`
}

// An OperationSummary names one operation.
type OperationSummary struct {
	Name    string `json:"name" doc:"The tool's name, without its collection."`
	ID      string `json:"id" doc:"The operationId, which may have characters that a tool's name may not."`
	Method  string `json:"method"`
	Path    string `json:"path"`
	Summary string `json:"summary,omitempty"`
	Problem string `json:"problem,omitempty" doc:"Why the operation cannot be used."`
}

// A Source is a document as it was written.
type Source struct {
	Listing
	root object
	// trimmed has the operations in the order of the listing.
	trimmed []part
	// components has what the operations refer to, by the reference that a trimmed document uses.
	components map[string]*part
}

// Open parses a document in JSON or YAML. It follows no reference to another file or host.
func Open(data []byte) (*Source, error) {
	if len(data) > MaxSourceBytes {
		return nil, ErrTooLarge
	}
	root, err := parse(textfile.Text(data))
	if err != nil {
		return nil, err
	}
	switch version := textAt(root, "openapi"); {
	case root["swagger"] != nil:
		return nil, errors.New("this is a Swagger 2 document; convert it to OpenAPI 3, for example with swagger2openapi")
	case version == "":
		return nil, errors.New("this is not an OpenAPI document, since it has no line such as openapi: 3.1.0")
	case !strings.HasPrefix(version, "3.0") && !strings.HasPrefix(version, "3.1"):
		return nil, fmt.Errorf("the document is OpenAPI %.20s, and archmax reads 3.0 and 3.1", version)
	}
	s := &Source{root: root, components: map[string]*part{}}
	s.Title, s.BaseURL = textAt(objectAt(root, "info"), "title"), firstServer(root)
	return s, s.list()
}

func parse(text string) (object, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		root, err := value.Object([]byte(text))
		if err == nil || len(text) > textfile.MaxBytes {
			return root, err
		} // The YAML parser says on which line the mistake is.
	}
	node, err := yamldoc.ParseUpTo(text, maxMarks)
	root, _ := withMerges(node.Value()).(object)
	return root, err
}

// withMerges applies YAML's merge key, which documents use to share parts.
func withMerges(v any) any {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			withMerges(item)
		}
	case object:
		for _, item := range v {
			withMerges(item)
		}
		for _, merged := range append(listAt(v, "<<"), v["<<"]) {
			if shared, ok := merged.(object); ok {
				addMissing(v, shared)
			}
		}
		delete(v, "<<")
	}
	return v
}

func addMissing(to, from object) {
	for key, item := range from {
		if _, has := to[key]; !has {
			to[key] = item
		}
	}
}

func firstServer(root object) string {
	servers := listAt(root, "servers")
	if len(servers) == 0 {
		return ""
	}
	server, _ := servers[0].(object)
	address, variables := textAt(server, "url"), objectAt(server, "variables")
	for name := range variables {
		address = strings.ReplaceAll(address, "{"+name+"}", textAt(objectAt(variables, name), "default"))
	}
	return address
}

func (s *Source) list() error {
	paths := objectAt(s.root, "paths")
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		if !strings.HasPrefix(path, "/") {
			return fmt.Errorf("the path %s must start with a slash", yamldoc.Quote(path))
		}
		item, err := s.follow(paths[path])
		if err != nil {
			return fmt.Errorf("the path %s %w", yamldoc.Quote(path), err)
		}
		for _, method := range methods {
			if written := objectAt(item, method); written != nil {
				s.add(method, path, item, written)
			}
		}
		if len(s.Operations) > maxEntries {
			return fmt.Errorf("the document has more than the limit of %d operations", maxEntries)
		}
	}
	if len(s.Operations) == 0 {
		return errors.New("the document has no operations under paths")
	}
	s.settleNames()
	return nil
}

func (s *Source) add(method, path string, item, written object) {
	id := cmp.Or(textAt(written, "operationId"), nameOf(method+path))
	summary, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(textAt(written, "summary"), textAt(written, "description"))), "\n")
	entry := OperationSummary{Name: nameOf(id), ID: id, Method: strings.ToUpper(method), Path: path, Summary: clip(summary, maxSummaryChars)}
	trimmed := s.trimOperation(item, written)
	if err := s.gather(trimmed, map[string]bool{}); err != nil {
		entry.Problem = "it " + err.Error()
	}
	s.Operations, s.trimmed = append(s.Operations, entry), append(s.trimmed, trimmed)
}

// settleNames names operations after their method and path if they would share a name, so that a grant never means two.
func (s *Source) settleNames() {
	for _, renaming := range []bool{true, false} {
		count := map[string]int{}
		for _, entry := range s.Operations {
			count[entry.Name]++
		}
		for i := range s.Operations {
			switch entry := &s.Operations[i]; {
			case count[entry.Name] == 1 && entry.Name != "":
			case renaming:
				entry.Name = nameOf(strings.ToLower(entry.Method) + entry.Path)
				entry.ID = entry.Name
			default:
				entry.Problem = "another operation has the same name; give it an operationId of its own"
			}
		}
	}
}

// nameOf keeps the characters that every model provider takes in a name. Each run of others becomes one underscore.
func nameOf(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return r != '-' && r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	}), "_")
}

func clip(text string, most int) string {
	if chars := []rune(text); len(chars) > most {
		return string(chars[:most-1]) + "…"
	}
	return text
}

func textAt(o object, key string) string {
	text, _ := value.Text(o[key])
	return text
}

func objectAt(o object, key string) object {
	found, _ := o[key].(object)
	return found
}

func listAt(o object, key string) []any {
	found, _ := o[key].([]any)
	return slices.Clip(found)
}
