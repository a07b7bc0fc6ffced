package checkout

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"

	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/service/content/versions"
)

// Pull brings the draft's changes into the folder, and leaves the folder's own. It moves
// a folder over from another environment, as git switches branches.
func (k *Checkout) Pull(ctx context.Context, force bool) ([]versions.Change, error) {
	changes, err := k.plan(k.remote, k.local, func(string) bool { return true }, force)
	if err == nil {
		err = os.MkdirAll(k.dir, 0o755)
	}
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(changes) && err == nil; i++ {
		if changes[i].Change == versions.Deleted {
			err = k.remove(changes[i].Path)
		} else {
			err = k.fetch(ctx, changes[i].Path)
		}
	}
	return changes, errors.Join(err, k.save())
}

func (k *Checkout) remove(file string) error {
	if err := k.disk.Remove(file); err != nil {
		return err
	}
	delete(k.Files, file)
	for dir := path.Dir(file); dir != "." && os.Remove(filepath.Join(k.dir, dir)) == nil; { // only an empty one goes
		dir = path.Dir(dir)
	}
	return nil
}

func (k *Checkout) fetch(ctx context.Context, file string) error {
	body, err := k.client.Open(ctx, client.Request{Method: http.MethodGet, Path: k.Path() + "/files/" + client.Escape(file)})
	if err != nil {
		return err
	}
	defer body.Close()
	content, err := io.ReadAll(body)
	if err == nil {
		_, err = k.disk.WriteFile(file, bytes.NewReader(content), true)
	}
	if err == nil {
		k.Files[file] = git.BlobHash(content)
	} else if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%s is a file in the draft and a folder here; move the folder away, and pull again", file)
	}
	return err
}
