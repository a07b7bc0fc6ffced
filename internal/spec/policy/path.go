package policy

import (
	"errors"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The zones of a session's tree, as canonical paths.
const (
	Scratchpad   = "scratchpad"
	Attachments  = Scratchpad + "/attachments"
	LargeResults = "large_tool_results"
	History      = "conversation_history"
	// Workflows holds the authored workflows, and is never served.
	Workflows = "workflows"
	// SkillsDir holds the skill bundles, unless the host names other sources.
	SkillsDir = "skills"
)

// ErrEscape is the error of Canonical.
var ErrEscape = errors.New("the path climbs above the root")

// Canonical returns the one spelling of a path that rules and storage both see:
// without empty, "." or ".." segments. The root is "".
func Canonical(written string) (string, error) {
	cleaned := path.Clean(strings.TrimLeft(written, "/"))
	switch {
	case cleaned == ".":
		return "", nil
	case Within(cleaned, ".."):
		return "", ErrEscape
	}
	return cleaned, nil
}

// Plain reports whether a path reads as what it is. A backslash, an invisible
// character, or whitespace at a segment's edge could disguise it.
func Plain(written string) bool {
	for segment := range strings.SplitSeq(written, "/") {
		if strings.TrimSpace(segment) != segment {
			return false
		}
	}
	return utf8.ValidString(written) && !strings.ContainsFunc(written, func(r rune) bool {
		return r == '\\' || unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r)
	})
}

// Within reports whether a canonical path is dir or lies below it.
func Within(canonical, dir string) bool {
	rest, found := strings.CutPrefix(canonical, dir)
	return found && (dir == "" || rest == "" || rest[0] == '/')
}

// Internal reports whether a canonical path is in a folder that only the
// runtime may know of.
func Internal(canonical string) bool {
	return startsAs(canonical, "checkpoints", "artifacts", "_specs")
}

// Offload reports whether a canonical path is in a folder that the runtime
// writes and the agent reads.
func Offload(canonical string) bool { return startsAs(canonical, LargeResults, History) }

// Reserved reports whether a first segment names one of the session's zones.
func Reserved(firstSegment string) bool {
	return startsAs(firstSegment, Scratchpad) || Offload(firstSegment) || Internal(firstSegment)
}

// startsAs compares the first segment as the most lenient file system would,
// which ignores letter case and final dots.
func startsAs(canonical string, folders ...string) bool {
	first, _, _ := strings.Cut(canonical, "/")
	first = strings.TrimRight(first, ".")
	for _, folder := range folders {
		if strings.EqualFold(first, folder) {
			return true
		}
	}
	return false
}

// PathGlob spells a glob so that it can match canonical paths: without leading
// slashes, and without empty or "." segments.
func PathGlob(glob string) string {
	body := strings.TrimLeft(glob, "!")
	negation := glob[:len(glob)-len(body)]
	if !climbs(body) {
		body, _ = Canonical(body)
	}
	if strings.HasPrefix(body, "!") {
		body = `\` + body // it stood behind a slash, so it is no negation
	}
	return negation + body
}

// climbs reports whether text has a ".." segment.
func climbs(text string) bool {
	for segment := range strings.SplitSeq(text, "/") {
		if segment == ".." {
			return true
		}
	}
	return false
}
