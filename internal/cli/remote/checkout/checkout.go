// Package checkout keeps a local folder and an environment's draft in step. It
// remembers each file as both last had it, so it can tell which side changed it.
package checkout

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/folder"
	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/names"
)

const (
	stateFile   = ".archmax/checkout.json"
	stateFormat = 1
)

// A Target is an environment of an agent.
type Target struct {
	Agent       string `json:"agent"`
	Environment string `json:"environment"`
	// ID, if set, finds the environment whatever its name is now, and never another agent's.
	ID string `json:"environmentId"`
}

func (t Target) String() string { return t.Agent + "/" + t.Environment }

// Path is its place in the API.
func (t Target) Path() string {
	return "/agents/" + url.PathEscape(t.Agent) + "/environments/" + url.PathEscape(cmp.Or(t.ID, t.Environment))
}

type hashes map[string]git.Hash

type state struct {
	Version int `json:"version"`
	Target
	Files hashes `json:"files"`
}

func readState(dir string) (s state, err error) {
	data, err := fs.ReadFile(os.DirFS(dir), stateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err == nil && (json.Unmarshal([]byte(textfile.Text(data)), &s) != nil || s.Version != stateFormat) {
		err = fmt.Errorf("%s is damaged, or from a newer release; delete it and pull again", stateFile)
	}
	return s, err
}

// TargetOf gives what a folder was last pulled from or pushed to. It is zero if neither.
func TargetOf(dir string) (Target, error) {
	s, err := readState(dir)
	return s.Target, err
}

// A Checkout is a folder and a draft, as they were when it was opened.
type Checkout struct {
	client *client.Client
	dir    string
	disk   *folder.Disk
	// state's Files are the base that local and remote are compared with.
	state
	local, remote hashes
	// Elsewhere is the environment that the folder was in step with, if that is another.
	Elsewhere Target
	// Skipped says what the folder holds that cannot be sent.
	Skipped []string
	// Left has the draft's files that the folder lacks and that Push has kept.
	Left []string
	// special has the folder's links and special files, which count as unchanged.
	special []string
}

// Open reads both sides.
func Open(ctx context.Context, c *client.Client, dir string, target Target) (*Checkout, error) {
	var environment struct{ ID, Name string }
	if err := c.Call(ctx, http.MethodGet, target.Path(), nil, &environment); err != nil {
		return nil, err
	}
	target.ID, target.Environment = environment.ID, environment.Name
	last, err := readState(dir)
	if err != nil {
		return nil, err
	}
	k := &Checkout{client: c, dir: dir, disk: folder.Dir(dir), state: state{stateFormat, target, hashes{}}, remote: hashes{}}
	if maps.Copy(k.Files, last.Files); last.ID != target.ID {
		k.Elsewhere = last.Target
	}
	files, err := client.List[versions.File](ctx, c, target.Path()+"/files", nil, 0)
	for _, file := range files {
		if k.remote[file.Path] = file.Hash; err == nil {
			err = names.CheckPath(file.Path)
		}
	}
	if err != nil {
		return nil, err
	}
	return k, k.scan()
}

func (k *Checkout) save() error {
	maps.DeleteFunc(k.Files, func(_ string, h git.Hash) bool { return h.IsZero() })
	_, err := k.disk.WriteFile(stateFile, bytes.NewReader(value.Indented(k.state)), true)
	return err
}

// plan lists what one side has changed for the other, deletions first. It fails
// for a file that both have changed, unless forced.
func (k *Checkout) plan(from, to hashes, wanted func(path string) bool, force bool) ([]versions.Change, error) {
	all := maps.Clone(k.Files)
	maps.Copy(all, from)
	var deletions, writes []versions.Change
	var conflicts []string
	for _, path := range slices.Sorted(maps.Keys(all)) {
		switch base := k.Files[path]; {
		case from[path] == to[path]:
			k.Files[path] = to[path]
		case from[path] == base || !wanted(path):
		case to[path] != base && !force:
			conflicts = append(conflicts, path)
		case from[path].IsZero():
			deletions = append(deletions, versions.Change{Path: path, Change: versions.Deleted})
		case to[path].IsZero():
			writes = append(writes, versions.Change{Path: path, Change: versions.Added})
		default:
			writes = append(writes, versions.Change{Path: path, Change: versions.Modified})
		}
	}
	if len(conflicts) > 0 {
		return nil, fmt.Errorf("nothing was changed, because these differ both here and in %s:\n%s\npull --force takes the draft's, push --force takes yours, and push --prune makes the draft equal to this folder",
			k.Target, strings.Join(conflicts, "\n"))
	}
	return append(append([]versions.Change{}, deletions...), writes...), nil
}
