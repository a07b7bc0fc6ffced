package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"slices"

	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/authored"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/spec/policy"
)

// batchBytes leaves room, in the 64 MiB of a request, for one more file and for base64.
const batchBytes = 24 << 20

// Unpushed lists what has changed in the folder alone, or on both sides.
func (k *Checkout) Unpushed() []versions.Change {
	if k.Elsewhere.ID != "" {
		return nil
	}
	changes, _ := k.plan(k.local, k.remote, pushable, true) // forced, it cannot fail
	return changes
}

// Push saves the folder's changes in the draft, and leaves the draft's own. The
// server refuses a file that someone changes meanwhile.
func (k *Checkout) Push(ctx context.Context, force bool) ([]versions.Change, error) {
	return k.push(ctx, force, false)
}

// Prune is like Push, but makes the draft equal to the folder, whichever side has changed.
func (k *Checkout) Prune(ctx context.Context) ([]versions.Change, error) {
	return k.push(ctx, true, true)
}

func (k *Checkout) push(ctx context.Context, force, prune bool) ([]versions.Change, error) {
	exists := func(name string) bool { _, err := fs.Stat(k.disk, name); return err == nil }
	if !slices.ContainsFunc([]string{stateFile, authored.PromptFile, policy.Workflows, policy.SkillsDir}, exists) {
		return nil, fmt.Errorf("%s is not a workspace: it has no %s, workflows or skills", k.dir, authored.PromptFile)
	}
	save := k.save
	if k.Elsewhere.ID != "" { // the folder stays with that environment, and shares no past with this one
		k.Files, save = hashes{}, func() error { return nil }
	}
	if prune {
		k.takeDraftAsBase()
	}
	changes, err := k.plan(k.local, k.remote, pushable, force)
	if err != nil {
		return nil, err
	}
	if base := k.Files[authored.SettingsFile]; !base.IsZero() && k.local[authored.SettingsFile] != base {
		k.Skipped = append(k.Skipped, authored.SettingsFile+" is the platform's; choose the model with archmax profile set")
	}
	for _, path := range slices.Sorted(maps.Keys(k.remote)) {
		if pushable(path) && k.local[path].IsZero() && k.Files[path].IsZero() && !slices.Contains(k.special, path) {
			k.Left = append(k.Left, path)
		}
	}
	return changes, errors.Join(k.send(ctx, changes), save())
}

// takeDraftAsBase makes every difference between the two sides count as a change of the folder.
func (k *Checkout) takeDraftAsBase() {
	for _, side := range []hashes{k.Files, k.remote} {
		for path := range side {
			if pushable(path) {
				k.Files[path] = k.remote[path]
			}
		}
	}
	for _, path := range k.special {
		k.local[path] = k.Files[path]
	}
}

type edit struct {
	Path        string `json:"path"`
	Base64      []byte `json:"base64,omitzero"`
	Delete      bool   `json:"delete,omitempty"`
	IfMatch     string `json:"ifMatch,omitempty"`
	IfNoneMatch string `json:"ifNoneMatch,omitempty"`
}

func (k *Checkout) send(ctx context.Context, changes []versions.Change) error {
	var batch []edit
	size := 0
	for _, change := range changes {
		e, err := k.edit(change)
		switch {
		case err != nil:
		case routeOf(e.Path) != "":
			err = k.declare(ctx, e)
		case size > batchBytes:
			err = k.saveAll(ctx, batch)
			batch, size = []edit{e}, len(e.Base64)
		default:
			batch, size = append(batch, e), size+len(e.Base64)
		}
		if err != nil {
			return err
		}
	}
	return k.saveAll(ctx, batch)
}

func (k *Checkout) edit(change versions.Change) (e edit, err error) {
	e = edit{Path: change.Path, Delete: change.Change == versions.Deleted, IfNoneMatch: "*"}
	if theirs := k.remote[e.Path]; !theirs.IsZero() {
		e.IfMatch, e.IfNoneMatch = theirs.String(), ""
	}
	if !e.Delete {
		e.Base64, err = fs.ReadFile(k.disk, e.Path)
	}
	return e, err
}

func (k *Checkout) sent(e edit) {
	if k.Files[e.Path] = git.BlobHash(e.Base64); e.Delete {
		delete(k.Files, e.Path)
	}
}

func (k *Checkout) saveAll(ctx context.Context, batch []edit) error {
	if len(batch) == 0 {
		return nil
	}
	if err := k.client.Call(ctx, http.MethodPost, k.Path()+"/files", map[string]any{"files": batch}, nil); err != nil {
		return err
	}
	for _, e := range batch {
		k.sent(e)
	}
	return nil
}

func (k *Checkout) declare(ctx context.Context, e edit) error {
	request := client.Request{Method: http.MethodPut, Path: k.Path() + routeOf(e.Path), Body: bytes.NewReader(e.Base64)}
	if e.Delete {
		request.Method = http.MethodDelete
	}
	if request.Header = (http.Header{"Content-Type": {"application/yaml"}, "If-None-Match": {"*"}}); e.IfMatch != "" {
		request.Header = http.Header{"Content-Type": {"application/yaml"}, "If-Match": {`"` + e.IfMatch + `"`}}
	}
	err := k.client.Send(ctx, request, nil)
	if err == nil {
		k.sent(e)
	}
	return err
}
