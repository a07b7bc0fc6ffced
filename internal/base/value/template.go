package value

import (
	"fmt"
	"regexp"
	"strings"
)

var referencePattern = regexp.MustCompile(`(\$?)\$\{\{([^}]*)\}\}`)

// A Template is text in which ${{name.path}} stands for a variable's value and
// $${{x}} for the literal ${{x}}.
type Template struct {
	literals   []string // one more than references, which lie between them
	references []Path
}

// ParseTemplate fails on a reference whose path is malformed.
func ParseTemplate(text string) (Template, error) {
	if !strings.Contains(text, "${{") {
		return Template{literals: []string{text}}, nil
	}
	var template Template
	var literal strings.Builder
	done := 0
	for _, match := range referencePattern.FindAllStringSubmatchIndex(text, -1) {
		literal.WriteString(text[done:match[0]])
		done = match[1]
		if escaped := match[3] > match[2]; escaped {
			literal.WriteString(text[match[3]:done])
			continue
		}
		path, err := ParsePath(text[match[4]:match[5]])
		if err != nil {
			return Template{}, fmt.Errorf("%s is not a valid reference: %w", text[match[0]:done], err)
		}
		template.literals = append(template.literals, literal.String())
		template.references = append(template.references, path)
		literal.Reset()
	}
	template.literals = append(template.literals, literal.String()+text[done:])
	return template, nil
}

// References lists the paths in the order they are written.
func (t Template) References() []Path { return t.references }

// Sole returns the path of a template that is one reference and nothing else.
func (t Template) Sole() (Path, bool) {
	if len(t.references) != 1 || t.literals[0] != "" || t.literals[1] != "" {
		return nil, false
	}
	return t.references[0], true
}

// Fill replaces each reference with what text returns for it. The replacement
// is not scanned again.
func (t Template) Fill(text func(Path) (string, error)) (string, error) {
	if len(t.literals) == 1 {
		return t.literals[0], nil
	}
	var filled strings.Builder
	for i, literal := range t.literals {
		filled.WriteString(literal)
		if i < len(t.references) {
			replacement, err := text(t.references[i])
			if err != nil {
				return "", err
			}
			filled.WriteString(replacement)
		}
	}
	return filled.String(), nil
}

// Resolve returns the value that a reference points at.
func (p Path) Resolve(variables map[string]any) (any, error) {
	if _, set := variables[p[0]]; !set {
		return nil, fmt.Errorf("${{%s}} refers to '%s', which is not set", p, p[0])
	}
	found, ok := p.In(variables)
	if !ok {
		return nil, fmt.Errorf("${{%s}} leads to nothing inside '%s'", p, p[0])
	}
	return found, nil
}

// ResolveText is Resolve for a reference inside text, which must point at a
// string, a number or a boolean.
func (p Path) ResolveText(variables map[string]any) (string, error) {
	found, err := p.Resolve(variables)
	if err != nil {
		return "", err
	}
	text, ok := Text(found)
	if !ok {
		return "", fmt.Errorf("${{%s}} is %s, not a string, number or boolean", p, Kind(found))
	}
	return text, nil
}
