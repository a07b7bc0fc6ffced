package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
)

// DefaultFile is where an import puts the document of a new connection.
func DefaultFile(slug string) string { return "apis/" + slug + ".yaml" }

// Keep gives the text of a document that has only the chosen operations, and what they refer to. A choice is a name or
// an operationId, in which * stands for any text. The text is JSON if the file's name says so, and otherwise YAML.
func (s *Source) Keep(choices []string, file string) (text []byte, kept *Document, err error) {
	if len(choices) == 0 {
		return nil, nil, errors.New("choose at least one operation")
	}
	chosen := map[string]bool{}
	for _, choice := range choices {
		if err := s.choose(choice, chosen); err != nil {
			return nil, nil, err
		}
	}
	trimmed := s.trim(func(entry OperationSummary) bool { return chosen[entry.Name] })
	if strings.EqualFold(path.Ext(file), ".json") {
		text = append(value.Indented(trimmed), '\n')
	} else if text, err = yaml.Dump(nodeOf(trimmed), yaml.WithIndent(2)); err != nil {
		return nil, nil, err
	}
	if len(text) > textfile.MaxBytes {
		return nil, nil, fmt.Errorf("the %d chosen operations take more than the limit of 2 MiB; choose fewer", len(chosen))
	}
	if kept, err = Read(string(text)); err != nil {
		return nil, nil, err
	}
	for _, operation := range kept.Operations {
		if operation.Problem != "" {
			return nil, nil, operation.unusable()
		}
	}
	return text, kept, nil
}

func (o OperationSummary) unusable() error {
	return fmt.Errorf("the operation %s cannot be used, because %s", yamldoc.Quote(o.ID), o.Problem)
}

func (s *Source) choose(choice string, chosen map[string]bool) error {
	// An operationId may have slashes, at which a * of package path would stop.
	pattern, found := strings.ReplaceAll(choice, "/", "\x00"), false
	var names []string
	for _, entry := range s.Operations {
		names = append(names, entry.Name)
		byName, _ := path.Match(pattern, entry.Name)
		byID, _ := path.Match(pattern, strings.ReplaceAll(entry.ID, "/", "\x00"))
		if !byName && !byID && choice != entry.ID {
			continue
		}
		if entry.Problem != "" {
			return entry.unusable()
		}
		chosen[entry.Name], found = true, true
	}
	if found {
		return nil
	}
	if closest := yamldoc.Closest(nameOf(choice), names); closest != "" {
		return fmt.Errorf("the document has no operation %s; did you mean %s?", yamldoc.Quote(choice), closest)
	}
	return fmt.Errorf("the document has no operation %s", yamldoc.Quote(choice))
}

// leadingKeys come first in a mapping, in the order in which people write them.
var leadingKeys = []string{"openapi", "info", "operationId", "summary", "name", "in", "type", "description", "required", "security", "paths"}

func nodeOf(v any) *yaml.Node {
	switch v := v.(type) {
	case object:
		rank := func(key string) uint { return uint(slices.Index(leadingKeys, key)) } // -1 is last
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.SortedFunc(maps.Keys(v), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) }) {
			node.Content = append(node.Content, nodeOf(key), nodeOf(v[key]))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v {
			node.Content = append(node.Content, nodeOf(item))
		}
		return node
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(value.JSON(v))}
}
