package term

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
)

// Suggest prints a label, and under it a command to paste.
func (s *Screen) Suggest(label, command string) {
	s.Paragraph(Indent, Plain(label))
	s.Line(Plain("    "), Cyan(command))
}

// ShellQuote quotes a word for a POSIX shell, unless it is safe as it is.
func ShellQuote(word string) string {
	const unquoted = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@+="
	if word != "" && word[0] != '=' && strings.Trim(word, unquoted) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Program is what to type to run this program again.
func Program() string {
	self := os.Args[0]
	if found, err := exec.LookPath("archmax"); err == nil && found == self {
		return "archmax"
	}
	// go run starts a binary from its work directory or from its cache.
	byGoRun := regexp.MustCompile(`/go-build\d+/b\d+/exe$|/[0-9a-f]{64}-d$`).MatchString(filepath.ToSlash(filepath.Dir(self)))
	build, known := debug.ReadBuildInfo()
	if !byGoRun || !known {
		return ShellQuote(self)
	}
	if build.Main.Sum != "" {
		return "go run " + build.Path + "@" + build.Main.Version
	}
	local := "." + strings.TrimPrefix(build.Path, build.Main.Path)
	if _, err := os.Stat(local); err == nil {
		return "go run " + local
	}
	return "go run " + build.Path
}
