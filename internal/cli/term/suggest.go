package term

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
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

// Program is what to type to run this program again. It is worked out once, since a decision suggests many commands.
var Program = sync.OnceValue(func() string { return programFor(os.Args[0]) })

func programFor(self string) string {
	if !filepath.IsAbs(self) {
		return ShellQuote(self) // It is as the user typed it.
	}
	if found, err := exec.LookPath("archmax"); err == nil && found == self {
		return "archmax"
	}
	// go run starts a binary from its work directory or from its cache.
	if regexp.MustCompile(`/go-build\d+/b\d+/exe$|/[0-9a-f]{64}-d$`).MatchString(filepath.ToSlash(filepath.Dir(self))) {
		if build, known := debug.ReadBuildInfo(); known {
			return goRunCommand(build)
		}
	}
	return ShellQuote(self)
}

func goRunCommand(build *debug.BuildInfo) string {
	if build.Main.Sum != "" {
		return "go run " + build.Path + "@" + build.Main.Version
	}
	local := "." + strings.TrimPrefix(build.Path, build.Main.Path)
	if _, err := os.Stat(local); err == nil {
		return "go run " + local
	}
	return "go run " + build.Path
}
