package sandbox

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// Limits bound a machine. Zero is the default: 1,024 MiB, 1 CPU, 512 processes and threads, no network.
type Limits struct {
	MemoryMiB int
	CPUs      float64
	Processes int
	Outbound  bool
}

// Check refuses limits under which no machine could run.
func (l Limits) Check() error {
	switch l = l.withDefaults(); {
	case l.MemoryMiB < 32 || l.MemoryMiB > 1<<20:
		return invalid("memory is %d MiB; give 32 to 1048576", l.MemoryMiB)
	case !(l.CPUs >= 0.1 && l.CPUs <= 1024):
		return invalid("CPUs is %v; give 0.1 to 1024", l.CPUs)
	case l.Processes < 32 || l.Processes > 1<<15:
		return invalid("the process limit is %d; give 32 to 32768", l.Processes)
	}
	return nil
}

func (l Limits) withDefaults() Limits {
	return Limits{cmp.Or(l.MemoryMiB, 1024), cmp.Or(l.CPUs, 1), cmp.Or(l.Processes, 512), l.Outbound}
}

// A Recipe says what to bake. It has at most one of Image, Runtime and Archive; with none it is the debian preset.
type Recipe struct {
	// Image is an OCI reference.
	Image string
	// Runtime is the name of a preset.
	Runtime string
	// Archive is a root file system's tar, an OCI layout's tar or the output of `docker save`, gzipped or not.
	Archive io.Reader
	// CLIs are names from the catalogue, or packages of the image's package manager.
	CLIs       []string
	InitScript string
	// Env is set while the CLIs are installed and the script runs. The snapshot holds it only if they write it down.
	Env map[string]string
	// Secrets are masked in the bake's output.
	Secrets []string
	Limits
}

const (
	maxCLIs   = 200
	maxScript = 256 << 10
	maxEnv    = 1 << 20
)

// Check returns an *Invalid for a recipe that cannot be baked. It reads no archive and calls no registry.
func (r Recipe) Check() error {
	switch {
	case r.Image != "" && r.Runtime != "" || r.Archive != nil && r.Image+r.Runtime != "":
		return invalid("give only one of an image, a runtime and an archive")
	case len(r.CLIs) > maxCLIs:
		return invalid("there are %d CLIs; the limit is %d", len(r.CLIs), maxCLIs)
	case len(r.InitScript) > maxScript:
		return invalid("the init script is over %d KiB; let it fetch what is large", maxScript>>10)
	case strings.ContainsRune(r.InitScript, 0):
		return invalid("the init script holds a NUL byte; save it as UTF-8")
	}
	for _, cli := range r.CLIs {
		if cli = strings.TrimSpace(cli); len(cli) > 200 || !spelled(cli, letters+digits, "+-._:=~") {
			return invalid("%.80q is not the name of a CLI or package; give one name each, such as jq or postgresql-client", cli)
		}
	}
	if _, err := r.reference(); err != nil {
		return err
	}
	if err := checkEnv(r.Env); err != nil {
		return err
	}
	return r.Limits.Check()
}

func (r Recipe) reference() (name.Reference, error) {
	image := strings.TrimSpace(r.Image)
	if image == "" {
		var names []string
		for _, preset := range Presets() {
			if strings.EqualFold(preset.Name, cmp.Or(strings.TrimSpace(r.Runtime), "debian")) {
				image = preset.Image
			}
			names = append(names, preset.Name)
		}
		if image == "" {
			return nil, invalid("there is no runtime %.80q; choose one of %s, or give an image", r.Runtime, strings.Join(names, ", "))
		}
	}
	reference, err := name.ParseReference(image)
	if err != nil || strings.Contains(image, "://") {
		return nil, invalid("%.200q is not an image reference; write it in lower case and without a scheme, such as debian:13 or registry.example.com/team/tools:1", image)
	}
	return reference, nil
}

const (
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"
)

// spelled reports whether text starts with a character of first, and goes on with characters of first or rest.
func spelled(text, first, rest string) bool {
	return text != "" && strings.Contains(first, text[:1]) && strings.Trim(text, first+rest) == ""
}

func checkEnv(env map[string]string) error {
	size := 0
	for variable, value := range env {
		size += len(variable) + len(value)
		switch {
		case !spelled(variable, letters+"_", digits):
			return invalid("%.80q is not a variable's name; use letters, digits and _, and start with no digit", variable)
		case strings.ContainsRune(value, 0):
			return invalid("the variable %s holds a NUL byte; encode it, as with base64", variable)
		case len(variable)+len(value) > MaxLine:
			return invalid("the variable %.80s is over %d KiB; put it in a file", variable, MaxLine>>10)
		case size > maxEnv:
			return invalid("the variables together are over %d MiB", maxEnv>>20)
		}
	}
	return nil
}

// A Preset is a short name for an image.
type Preset struct {
	Name        string `json:"name"`
	Image       string `json:"image"`
	Description string `json:"description"`
}

// Presets lists what a recipe's Runtime may be.
func Presets() []Preset {
	return []Preset{
		{"debian", "debian:trixie-slim", "Debian 13"},
		{"node24", "node:24-trixie-slim", "Node.js 24 and npm on Debian 13"},
		{"node22", "node:22-trixie-slim", "Node.js 22 and npm on Debian 13"},
		{"python3.13", "python:3.13-slim-trixie", "Python 3.13 and pip on Debian 13"},
	}
}

// A CLI is a tool whose packages are known for each package manager.
type CLI struct {
	Name          string `json:"name"`
	Description   string `json:"description"`
	apt, apk, dnf string
}

// Catalogue lists the CLIs to offer. Any other name is taken for a package.
func Catalogue() []CLI {
	return []CLI{
		{"aws", "Amazon Web Services", "awscli", "aws-cli", "awscli2"},
		{"curl", "HTTP requests", "curl ca-certificates", "curl", "curl"},
		{"ffmpeg", "Audio and video", "ffmpeg", "ffmpeg", "ffmpeg-free"},
		{"gh", "GitHub", "gh ca-certificates", "github-cli", "gh"},
		{"git", "Version control", "git ca-certificates", "git", "git"},
		{"imagemagick", "Images", "imagemagick", "imagemagick", "ImageMagick"},
		{"jq", "JSON", "jq", "jq", "jq"},
		{"pandoc", "Document conversion", "pandoc", "pandoc-cli", "pandoc"},
		{"pdftotext", "Text from PDF", "poppler-utils", "poppler-utils", "poppler-utils"},
		{"psql", "PostgreSQL's client", "postgresql-client", "postgresql-client", "postgresql"},
		{"rg", "Fast text search", "ripgrep", "ripgrep", "ripgrep"},
		{"sqlite3", "SQLite's shell", "sqlite3", "sqlite", "sqlite"},
	}
}

// installLine installs checked names with whichever package manager the image has.
func installLine(names []string) string {
	var apt, apk, dnf string
	catalogue := Catalogue()
	for _, name := range names {
		name = strings.TrimSpace(name)
		cli := CLI{apt: name, apk: name, dnf: name}
		if i := slices.IndexFunc(catalogue, func(c CLI) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
			cli = catalogue[i]
		}
		apt, apk, dnf = apt+" "+cli.apt, apk+" "+cli.apk, dnf+" "+cli.dnf
	}
	return `if command -v apt-get >/dev/null; then
	export DEBIAN_FRONTEND=noninteractive
	apt-get update && apt-get install -y --no-install-recommends` + apt + ` && apt-get clean
elif command -v apk >/dev/null; then apk add --no-cache` + apk + `
elif command -v dnf >/dev/null; then dnf install -y` + dnf + ` && dnf clean all
else echo "The image has none of apt-get, apk and dnf. Install the CLIs in the init script." >&2; exit 127
fi`
}
