package openapi

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

const (
	componentsPrefix = "#/components/"
	maxHops          = 50
)

// A part is a copy of an operation or a component, with only what a call needs.
type part struct {
	value any
	// refers lists the components that it names itself.
	refers []reference
	err    error
}

// A reference leads from the place that the document names to a component of a trimmed document.
type reference struct{ written, kind, trimmed string }

// target gives what a reference points at.
func (s *Source) target(ref string) (any, error) {
	pointer, isLocal := strings.CutPrefix(ref, "#/")
	if !isLocal {
		return nil, fmt.Errorf("refers to %s, and only references that start with #/ are followed; bundle the document into one file", yamldoc.Quote(ref))
	}
	if decoded, err := url.PathUnescape(pointer); err == nil {
		pointer = decoded
	}
	path := value.Path(strings.Split(pointer, "/"))
	for i, segment := range path {
		path[i] = strings.ReplaceAll(strings.ReplaceAll(segment, "~1", "/"), "~0", "~")
	}
	found, exists := path.In(s.root)
	if !exists || found == nil {
		return nil, fmt.Errorf("refers to %s, which the document does not have", yamldoc.Quote(ref))
	}
	return found, nil
}

// follow gives the object at the end of a chain of references.
func (s *Source) follow(v any) (found object, err error) {
	for range maxHops {
		found, _ = v.(object)
		ref, refers := found["$ref"].(string)
		if !refers {
			return found, nil
		}
		if v, err = s.target(ref); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("refers to %s, which only leads to more references", yamldoc.Quote(textAt(found, "$ref")))
}

func (s *Source) trimOperation(item, written object) (p part) {
	kept := object{}
	for _, key := range []string{"summary", "description"} {
		if text := textAt(written, key); text != "" {
			kept[key] = text
		}
	}
	if security, given := written["security"].([]any); given {
		kept["security"] = security
	}
	// An operation's own parameters come last, and so replace those of its path.
	if parameters := slices.Concat(listAt(item, "parameters"), listAt(written, "parameters")); len(parameters) > 0 {
		kept["parameters"] = p.copy(parameters, "parameters")
	}
	if body := objectAt(written, "requestBody"); body != nil {
		kept["requestBody"] = p.copy(body, "requestBodies")
	}
	// Answers are passed on unchecked, and their schemas are most of a large document.
	responses := object{}
	for status, response := range objectAt(written, "responses") {
		if strings.HasPrefix(status, "2") {
			described, _ := s.follow(response) // one in another file only costs its media types
			responses[status] = trimResponse(described)
		}
	}
	if len(responses) > 0 {
		kept["responses"] = responses
	}
	p.value = kept
	return p
}

func trimResponse(written object) object {
	kept, content := object{"description": textAt(written, "description")}, object{}
	for mediaType := range objectAt(written, "content") {
		content[mediaType], kept["content"] = object{}, content
	}
	return kept
}

// copy leaves out examples and extensions. It points each reference at a component of the given kind, or inside a schema at a schema.
func (p *part) copy(v any, kind string) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = p.copy(item, kind)
		}
		return items
	case object:
		kept := object{}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			item := v[key]
			switch ref, isText := item.(string); {
			case key == "$ref" && isText:
				kept[key] = p.refer(ref, kind)
			case key == "default" || key == "enum" || key == "const":
				kept[key] = item
			case key == "properties" || key == "content" || key == "encoding": // their keys are names
				named := object{}
				for name, item := range objectAt(v, key) {
					named[name] = p.copy(item, "schemas")
				}
				kept[key] = named
			case !strings.HasPrefix(key, "x-") && !slices.Contains(unneeded, key):
				kept[key] = p.copy(item, "schemas")
			}
		}
		if ref, refers := kept["$ref"]; refers && len(kept) > 1 && kind == "schemas" { // the other keywords apply too
			delete(kept, "$ref")
			kept["allOf"] = append(listAt(kept, "allOf"), object{"$ref": ref})
		}
		return kept
	}
	return v
}

var unneeded = []string{"example", "examples", "externalDocs", "discriminator", "xml", "headers", "$id", "$schema", "$anchor", "$defs", "definitions"}

func (p *part) refer(written, kind string) string {
	folder := componentsPrefix + kind + "/"
	trimmed := written
	// Tools that bundle a document leave references into the middle of other parts.
	if name, isComponent := strings.CutPrefix(written, folder); !isComponent || nameOf(name) != strings.ReplaceAll(name, ".", "_") {
		trimmed = fmt.Sprintf("%s%s-%.4x", folder, nameOf(written[strings.LastIndex(written, "/")+1:]), sha256.Sum256([]byte(written)))
	}
	p.refers = append(p.refers, reference{written, kind, trimmed})
	return trimmed
}

// gather adds to found all the components that a part needs.
func (s *Source) gather(p part, found map[string]bool) error {
	for waiting := slices.Clone(p.refers); len(waiting) > 0; waiting = waiting[1:] {
		if ref := waiting[0]; !found[ref.trimmed] {
			found[ref.trimmed] = true
			component := s.component(ref)
			if component.err != nil {
				return component.err
			}
			waiting = append(waiting, component.refers...)
		}
	}
	return nil
}

func (s *Source) component(ref reference) *part {
	if s.components[ref.trimmed] == nil {
		p := &part{}
		if _, p.err = s.follow(object{"$ref": ref.written}); p.err == nil {
			target, _ := s.target(ref.written) // follow has found it
			p.value = p.copy(target, ref.kind)
		}
		s.components[ref.trimmed] = p
	}
	return s.components[ref.trimmed]
}

// trim gives a whole document that has only the chosen operations. It leaves out those that have a problem.
func (s *Source) trim(chosen func(OperationSummary) bool) object {
	paths, components, needed := object{}, object{}, map[string]bool{}
	for i, entry := range s.Operations {
		if entry.Problem == "" && chosen(entry) {
			operation := maps.Clone(s.trimmed[i].value.(object))
			operation["operationId"] = entry.ID
			put(paths, entry.Path, strings.ToLower(entry.Method), operation)
			_ = s.gather(s.trimmed[i], needed) // a failure would be its problem
		}
	}
	for ref := range needed {
		kind, name, _ := strings.Cut(strings.TrimPrefix(ref, componentsPrefix), "/")
		put(components, kind, name, s.components[ref].value)
	}
	for name, written := range objectAt(objectAt(s.root, "components"), "securitySchemes") {
		if scheme, err := s.follow(written); err == nil && scheme != nil {
			put(components, "securitySchemes", name, scheme)
		}
	}
	version := textAt(s.root, "openapi")
	if strings.Count(version, ".") == 1 {
		version += ".0"
	}
	info := object{"title": cmp.Or(s.Title, "API"), "version": cmp.Or(textAt(objectAt(s.root, "info"), "version"), "1")}
	document := object{"openapi": version, "info": info, "paths": paths}
	if security := listAt(s.root, "security"); len(security) > 0 {
		document["security"] = security
	}
	if len(components) > 0 {
		document["components"] = components
	}
	return document
}

func put(into object, group, name string, v any) {
	if into[group] == nil {
		into[group] = object{}
	}
	objectAt(into, group)[name] = v
}
