package workspace

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/glob"
	"github.com/archmax/archmax/internal/spec/policy"
)

// A listing collects lines until it is full.
type listing struct {
	lines      []string
	characters int
	full       bool
}

// add reports whether the line fitted.
func (l *listing) add(line string) bool {
	l.characters += utf8.RuneCountInString(line) + 1
	if l.full = l.characters > MaxResultChars+1; !l.full {
		l.lines = append(l.lines, line)
	}
	return !l.full
}

// result returns the lines, or none if there are none, and says what is missing.
func (l *listing) result(v *view, none string) Result {
	lines := l.lines
	if len(lines) == 0 && !l.full {
		lines = []string{none}
	}
	if v.skipped > 0 {
		lines = append(lines, fmt.Sprintf("Note: %d file(s) or directories could not be read.", v.skipped))
	}
	if l.full {
		lines = append(lines, "... [results truncated, narrow the path or the pattern]")
	}
	return Result{Text: strings.Join(lines, "\n")}
}

func (t *Tree) ls(r *request) (Result, error) {
	v := t.view(r.ctx, r.Visible)
	start, err := v.start(r.args.text("path"))
	nodes := []node{start}
	if err == nil && start.isDir() {
		nodes, err = v.children(start)
	}
	if err != nil {
		return Result{}, err
	}
	var out listing
	for _, n := range nodes {
		if !out.add(n.shown + n.detail()) {
			break
		}
	}
	return out.result(v, "No files found in "+clip(r.args.text("path"), MaxPathBytes)), nil
}

func (n node) detail() string {
	if n.isDir() {
		return " (directory)"
	}
	if info, err := n.stored.Info(); err == nil && info.Size() > 0 {
		return fmt.Sprintf(" (%d bytes)", info.Size())
	}
	return ""
}

func (t *Tree) glob(r *request) (Result, error) {
	written := r.args.text("pattern")
	pattern, err := searchGlob(written)
	if err != nil {
		return Result{}, err
	}
	var out listing
	v, err := t.search(r, pattern, func(_ *view, file node) bool { return out.add(file.shown) })
	if err != nil {
		return Result{}, err
	}
	return out.result(v, "No files found matching pattern "+quote(written)), nil
}

func searchGlob(written string) (string, error) {
	if err := glob.Validate(written); err != nil {
		return "", fmt.Errorf("the glob %s is malformed: %w", quote(written), err)
	}
	return policy.PathGlob(written), nil
}

// search visits the files whose path, relative to the call's, matches a glob.
// It stays out of each browse-only mount that does not hold the call's path.
func (t *Tree) search(r *request, pattern string, visit func(*view, node) bool) (*view, error) {
	top, _ := policy.Canonical(r.args.text("path")) // start reports a bad path
	inside := t.workspace.mountAt(top)
	v := t.view(r.ctx, func(canonical string) bool {
		mount := t.workspace.mountAt(canonical)
		return (mount == nil || mount == inside || !mount.BrowseOnly) && (r.Visible == nil || r.Visible(canonical))
	})
	start, err := v.start(r.args.text("path"))
	if err != nil {
		return nil, err
	}
	if !start.isDir() {
		top = strings.TrimSuffix(top, path.Base(top))
	}
	mayHold := reachOf(pattern)
	return v, v.walk(start,
		func(dir string) bool { return mayHold(relative(dir, top)) },
		func(file node) bool { return !glob.Match(pattern, relative(file.canonical(), top)) || visit(v, file) })
}

// reachOf returns a function that says whether a directory could hold a match of a
// glob. It goes by the glob's literal directories and its depth.
func reachOf(pattern string) func(dir string) bool {
	if strings.HasPrefix(pattern, "!") {
		return func(string) bool { return true }
	}
	literal, _ := glob.Literal(pattern)
	literal = literal[:max(0, strings.LastIndexByte(literal, '/'))]
	depth := strings.Count(pattern, "/")
	if strings.Count(pattern, "*") > 1 && (strings.Contains(pattern, "**") || strings.Contains(pattern, "{")) {
		depth = MaxPathDepth
	}
	return func(dir string) bool {
		return strings.Count(dir, "/") < depth && (policy.Within(dir, literal) || policy.Within(literal, dir))
	}
}
