package names

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/spec/policy"
)

const (
	maxPath    = 1024
	maxSegment = 255
)

// CheckPath accepts only file paths that are unambiguous and safe to check out.
func CheckPath(path string) error {
	var why string
	switch segments := strings.Split(path[:min(len(path), maxPath+1)], "/"); {
	case len(path) > maxPath || len(segments) > git.MaxDepth:
		why = fmt.Sprintf("it passes the limit of %d bytes or of %d segments", maxPath, git.MaxDepth)
	case !fs.ValidPath(path) || path == ".":
		why = "give names joined by single slashes, without . or .. and with no slash at either end"
	case !policy.Plain(path):
		why = "it holds a backslash, an invisible character, or a space at the edge of a name"
	case isGitsOwn(path):
		why = "git keeps that name for itself"
	default:
		for _, segment := range segments {
			if len(segment) > maxSegment {
				why = fmt.Sprintf("a name in it passes the limit of %d bytes", maxSegment)
			}
		}
	}
	if why != "" {
		return problem.Invalid("path.invalid", "The path %.200q is refused: %s.", path, why)
	}
	return nil
}

// gitsOwn matches the names that git refuses to check out, such as .git, including their Windows spellings.
var gitsOwn = regexp.MustCompile(`(?i)(^|/)(\.git|\.gitmodules|git~1|gitmod~\d|gi7eba~\d)[. ]*([/:]|$)`)

// isGitsOwn tries a cheap test before the regular expression, which would slow down a push of many files.
func isGitsOwn(path string) bool {
	return (strings.Contains(path, "~") || strings.Contains(strings.ToLower(path), ".git")) && gitsOwn.MatchString(path)
}

// Parents lists the folders that hold a path, outermost first.
func Parents(path string) (folders []string) {
	for i := range len(path) {
		if path[i] == '/' {
			folders = append(folders, path[:i])
		}
	}
	return folders
}

// Clash returns the error for a path that would be both a file and a folder.
func Clash(path, other string) error {
	return problem.Conflict("path.clash", "%q cannot be saved, because %q is in the way: one name cannot be both a file and a folder.", path, other)
}
