package workspace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// MaxSkillDescription is how many characters of a skill's description go into the prompt.
const MaxSkillDescription = 8192

// A skillHeader is what is read of a SKILL.md.
type skillHeader struct {
	name, description     string
	nameAt, descriptionAt yamldoc.Position
	// cut means that the file's description is longer than this one.
	cut bool
}

// SoundSkill reports whether a SKILL.md loads under that slug with nothing to report.
func SoundSkill(slug, text string) bool {
	header, problem := parseSkill(text)
	return problem == nil && workflow.ValidSlug(slug) && (header.name == "" || header.name == slug) && !header.cut
}

func parseSkill(text string) (header skillHeader, problem *yamldoc.Error) {
	block, problem := frontmatter(text)
	if problem != nil {
		return header, problem
	}
	root, err := yamldoc.Parse(block)
	if syntax, failed := errors.AsType[*yamldoc.Error](err); failed {
		if root, err = yamldoc.Parse(asPlainText(block)); err != nil || !slices.ContainsFunc(root.Entries, isDescription) {
			reason := fmt.Sprintf("its frontmatter does not parse at line %d: %s", syntax.Line, strings.TrimSuffix(syntax.Reason, "."))
			return header, &yamldoc.Error{Position: syntax.Position, Reason: reason}
		}
	}
	for _, entry := range root.Entries {
		switch kind, text := entry.Value.Kind, strings.TrimSpace(entry.Value.Text); {
		case kind == yamldoc.Null:
		case entry.Key == "name":
			header.name, header.nameAt = text, entry.Position
		case !isDescription(entry):
		case kind == yamldoc.List || kind == yamldoc.Mapping:
			reason := fmt.Sprintf("its description must be text, and is %s; put it in quotes", entry.Value.Describe())
			return header, &yamldoc.Error{Position: entry.Position, Reason: reason}
		default:
			header.description, header.descriptionAt = fmt.Sprintf("%.*s", MaxSkillDescription, text), entry.Position
			header.cut = len(header.description) < len(text)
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

func isDescription(entry yamldoc.Entry) bool { return entry.Key == "description" }

// asPlainText rewrites frontmatter that is not valid YAML. Published skills have lines such as "description: Use when:
// tying" and "argument-hint: [file] [format]". It keeps only the name and the description, on their own lines, and
// quotes one that does not parse by itself.
func asPlainText(block string) string {
	var entries [][]string
	for line := range strings.Lines(block) {
		if len(entries) == 0 || !strings.ContainsAny(line[:1], " \t\n") {
			entries = append(entries, nil)
		}
		entries[len(entries)-1] = append(entries[len(entries)-1], line)
	}
	var plain strings.Builder
	for _, lines := range entries {
		entry := strings.Join(lines, "")
		key, text, _ := strings.Cut(entry, ":")
		if key != "name" && key != "description" {
			entry = strings.Repeat("\n", len(lines))
		} else if _, err := yamldoc.Parse(entry); err != nil {
			quoted := strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "'", "''")
			entry = key + ": '" + quoted + "'" + strings.Repeat("\n", len(lines))
		}
		plain.WriteString(entry)
	}
	return plain.String()
}
