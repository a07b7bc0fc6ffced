package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A pattern is a glob whose references are filled in at every call.
type pattern struct {
	workflow.Pattern
	references []reference
}

type reference struct {
	path value.Path
	// fillsSegments is set if nothing but separators stand beside it, as in
	// "plots/${{plot}}/**". An empty value there would widen the glob.
	fillsSegments bool
}

func newPattern(written workflow.Pattern) pattern {
	p := pattern{Pattern: written}
	if len(written.Template.References()) == 0 {
		return p
	}
	// A byte that no UTF-8 text holds marks where the references stand.
	const mark = "\xff"
	shape, _ := written.Template.Fill(func(value.Path) (string, error) { return mark, nil })
	shape = "/" + strings.TrimLeft(shape, "!") + "/"
	at := 0
	for _, path := range written.Template.References() {
		at += strings.Index(shape[at:], mark) + 1
		before, after := at-1, at
		for shape[before] == mark[0] {
			before--
		}
		for shape[after] == mark[0] {
			after++
		}
		alone := strings.IndexByte("/{,", shape[before]) >= 0 && strings.IndexByte("/},", shape[after]) >= 0
		p.references = append(p.references, reference{path, alone})
	}
	return p
}

// resolve returns the glob. For a path, a value that would carry the glob out of
// the place its author meant is an error, like one that is not set.
func (p pattern) resolve(variables map[string]any, forPath bool) (string, error) {
	next := 0
	filled, err := p.Template.Fill(func(path value.Path) (string, error) {
		ref := p.references[next]
		next++
		text, err := path.ResolveText(variables)
		if err == nil && forPath {
			text, err = ref.inPath(text)
		}
		return glob.Escape(text), err
	})
	if err != nil || !forPath {
		return filled, err
	}
	return PathGlob(filled), nil
}

// resolveCommand returns the glob with each value between marks, so that what the
// author wrote can be told from what a variable holds.
func (p pattern) resolveCommand(variables map[string]any) string {
	filled, _ := p.Template.Fill(func(path value.Path) (string, error) {
		text, _ := path.ResolveText(variables) // resolve reports one that is not set
		return valueMark + glob.Escape(strings.ToValidUTF8(text, "\uFFFD")) + valueMark, nil
	})
	return filled
}

// marked is resolveCommand with every value empty.
func (p pattern) marked() string { return p.resolveCommand(nil) }

func (r reference) inPath(text string) (string, error) {
	if climbs(text) {
		return "", fmt.Errorf("${{%s}} has a '..' segment, which a path guard does not take", r.path)
	}
	if !r.fillsSegments {
		return text, nil
	}
	if isRoot(text) {
		return "", fmt.Errorf("${{%s}} means the workspace root, which a path guard does not take", r.path)
	}
	return Canonical(text)
}

func isRoot(text string) bool {
	canonical, err := Canonical(text)
	return err == nil && canonical == ""
}

// FillsPathSegment reports whether giving the variable this value would put
// the workspace root into a reference that fills whole segments of a path guard.
func (p *Policy) FillsPathSegment(variable string, newValue any) bool {
	variables := map[string]any{variable: newValue}
	return slices.ContainsFunc(p.segmentReferences[variable], func(r reference) bool {
		text, err := r.path.ResolveText(variables)
		return err == nil && isRoot(text)
	})
}

// within reports whether outer can be shown to match every text that p does.
func (p pattern) within(outer pattern, forPath bool) bool {
	if len(outer.references) > 0 {
		return false
	}
	narrow, wide := p.outline(forPath), outer.outline(forPath)
	start, whole := glob.Literal(narrow)
	if whole {
		return glob.Match(wide, start)
	}
	if len(p.references) > 0 && start == "" {
		return false // it may come to be "", which no wildcard matches
	}
	switch stem, _ := glob.Literal(wide); strings.TrimPrefix(wide, glob.Escape(stem)) {
	case "**":
		return stem == "" || strings.HasSuffix(stem, "/") && strings.HasPrefix(start, stem)
	case "*":
		rest, extends := strings.CutPrefix(narrow, glob.Escape(stem))
		return extends && !strings.ContainsAny(rest, "/[!{") && !strings.Contains(rest, "**")
	}
	return false
}

// outline returns a glob that matches all that the pattern can, whatever its references hold.
func (p pattern) outline(forPath bool) string {
	text, _ := p.Template.Fill(func(value.Path) (string, error) { return "*", nil })
	if forPath {
		text = PathGlob(text)
	}
	if len(p.references) == 0 {
		return text
	}
	prefix, _ := glob.Literal(text)
	return glob.Escape(prefix[:strings.LastIndexByte(prefix, '/')+1]) + "**"
}

// disjoint reports whether two globs can be shown to match no common text.
func disjoint(a, b string) bool {
	startA, wholeA := glob.Literal(a)
	startB, wholeB := glob.Literal(b)
	switch {
	case wholeA:
		return !glob.Match(b, startA)
	case wholeB:
		return !glob.Match(a, startB)
	}
	// "notes/**" also matches "notes".
	startA, startB = strings.TrimSuffix(startA, "/"), strings.TrimSuffix(startB, "/")
	return !strings.HasPrefix(startA, startB) && !strings.HasPrefix(startB, startA)
}
