package workspace

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// The limits of a skill's frontmatter, in characters.
const (
	MaxSkillName        = 64
	MaxSkillDescription = 1024
)

// A skillHeader is what is read of a SKILL.md.
type skillHeader struct {
	name, description string
	nameAt            yamldoc.Position
}

// SoundSkill reports whether a SKILL.md loads under that slug with nothing to report.
func SoundSkill(slug, text string) bool {
	header, problem := parseSkill(text)
	return problem == nil && workflow.ValidSlug(slug) && (header.name == "" || header.name == slug)
}

func parseSkill(text string) (header skillHeader, problem *yamldoc.Error) {
	block, problem := frontmatter(text)
	if problem != nil {
		return header, problem
	}
	root, err := yamldoc.Parse(block)
	if syntax, failed := errors.AsType[*yamldoc.Error](err); failed {
		reason := fmt.Sprintf("its frontmatter does not parse at line %d: %s", syntax.Line, strings.TrimSuffix(syntax.Reason, "."))
		return header, &yamldoc.Error{Position: syntax.Position, Reason: reason}
	}
	for _, entry := range root.Entries {
		switch entry.Key {
		case "name":
			header.nameAt = entry.Position
			header.name, problem = shortText(entry, MaxSkillName)
		case "description":
			header.description, problem = shortText(entry, MaxSkillDescription)
		}
		if problem != nil {
			return header, problem
		}
	}
	if header.description == "" {
		return header, &yamldoc.Error{Reason: "its frontmatter needs a description that says when to use the skill"}
	}
	return header, nil
}

// frontmatter returns the YAML between the two --- lines, with blank lines in
// front so that its line numbers are the file's.
func frontmatter(text string) (string, *yamldoc.Error) {
	var block strings.Builder
	opened := false
	for line := range strings.Lines(text) {
		switch fence := strings.TrimRight(line, " \t\n") == "---"; {
		case fence && opened:
			return block.String(), nil
		case opened:
			block.WriteString(line)
		case fence || strings.TrimSpace(line) == "":
			opened = fence
			block.WriteByte('\n')
		default:
			return "", &yamldoc.Error{Reason: "it must open with a --- line, then YAML with a description, then another --- line"}
		}
	}
	return "", &yamldoc.Error{Reason: "it has no frontmatter between two --- lines"}
}

func shortText(entry yamldoc.Entry, most int) (string, *yamldoc.Error) {
	text := strings.TrimSpace(entry.Value.Text)
	var reason string
	switch kind, length := entry.Value.Kind, utf8.RuneCountInString(text); {
	case kind == yamldoc.Null:
		return "", nil
	case kind == yamldoc.List || kind == yamldoc.Mapping:
		reason = fmt.Sprintf("its %s must be text, and is %s; put it in quotes", entry.Key, entry.Value.Describe())
	case length > most:
		reason = fmt.Sprintf("its %s has %d characters, and the limit is %d", entry.Key, length, most)
	default:
		return text, nil
	}
	return "", &yamldoc.Error{Position: entry.Position, Reason: reason}
}
