package checkout

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/connection"
)

// routeOf gives the route of a connection's or a mount's file, and "" for any other.
func routeOf(file string) string {
	switch slug := strings.TrimSuffix(path.Base(file), ".yml"); file {
	case connection.File(slug):
		return "/connections/" + url.PathEscape(slug)
	case authored.MountFile(slug):
		return "/mounts/" + url.PathEscape(slug)
	}
	return ""
}

func pushable(file string) bool { return file[0] != '.' || routeOf(file) != "" }

var secretFile = regexp.MustCompile(`(?i)\.env$|^\.env\.`)

// private is what a folder holds for its own machine.
func private(files fs.FS, name string, entry fs.DirEntry) bool {
	if !entry.IsDir() {
		return !pushable(name) || secretFile.MatchString(entry.Name()) || slices.Contains([]string{".DS_Store", "Thumbs.db", ".git"}, entry.Name())
	}
	_, noKey := fs.Stat(files, name+"/master.key")
	_, noDatabase := fs.Stat(files, name+"/archmax.db")
	hidden := name[0] == '.' && !strings.HasPrefix(name+"/", ".archmax/")
	return hidden || noKey == nil || noDatabase == nil || name == "sessions" || name == "storage" || slices.Contains([]string{".git", "node_modules"}, entry.Name())
}

// scan hashes what can be pushed, and any other file that the draft has or had.
func (k *Checkout) scan() error {
	k.local = hashes{}
	files, found := os.DirFS(k.dir), map[string]bool{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case private(files, name, entry) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
		case private(files, name, entry):
			k.explainSkip(name)
		case len(found) > versions.MaxFiles:
			return fmt.Errorf("%s holds more than the limit of 20,000 files; is it the workspace?", k.dir)
		default:
			found[name] = true
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, known := range []hashes{k.Files, k.remote} {
		for name := range known {
			found[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if err := k.hash(files, name); err != nil {
			return err
		}
	}
	return nil
}

// explainSkip passes over what nobody expects to be sent.
func (k *Checkout) explainSkip(name string) {
	switch dir := path.Dir(name); {
	case dir == connection.Folder || dir == authored.MountsFolder:
		k.Skipped = append(k.Skipped, name+" is not named <slug>.yml")
	case name[0] != '.' && secretFile.MatchString(path.Base(name)) && k.remote[name].IsZero():
		k.Skipped = append(k.Skipped, name+" may hold secrets; archmax file put sends it anyway")
	}
}

func (k *Checkout) hash(files fs.FS, name string) error {
	info, err := fs.Lstat(files, name)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && info.IsDir():
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		k.local[name], k.Skipped = k.Files[name], append(k.Skipped, name+" is a link or a special file")
		k.special = append(k.special, name)
		return nil
	case info.Size() > versions.MaxFileBytes:
		return fmt.Errorf("%s is larger than the limit of 16 MiB; move it out of the folder, and keep it in Storage", name)
	}
	content, err := fs.ReadFile(files, name)
	k.local[name] = git.BlobHash(content)
	return err
}
