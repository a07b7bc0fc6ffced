package oauth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/archmax/archmax/internal/base/folder"
)

const lockPoll = 20 * time.Millisecond

// A File is the Store of a workspace on this machine. It lies outside the workspace, where neither git nor an agent finds it.
type File struct {
	// Folder is by default one for the Workspace in the user's configuration folder, so no other workspace gets the tokens.
	Folder, Workspace string
	Key               string
}

func (f File) path() (string, error) {
	if f.Folder != "" {
		return filepath.Join(f.Folder, f.Key+".json"), nil
	}
	base, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for sign-ins (%w); set ARCHMAX_OAUTH_DIR", err)
	}
	workspace, err := filepath.Abs(f.Workspace)
	if resolved, err := filepath.EvalSymlinks(workspace); err == nil {
		workspace = resolved
	}
	return filepath.Join(base, "archmax", "oauth", fmt.Sprintf("%.8x", sha256.Sum256([]byte(workspace))), f.Key+".json"), err
}

// Load implements Store.
func (f File) Load(context.Context) (Grant, error) {
	path, err := f.path()
	if err != nil {
		return Grant{}, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Grant{}, nil
	} else if err != nil {
		return Grant{}, err
	}
	return Decode(data)
}

// Change implements Store. A file that cannot be read counts as none, so that a sign-in replaces it. Storing the zero
// Grant deletes the file.
func (f File) Change(ctx context.Context, change func(*Grant) bool) error {
	path, err := f.path()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return err
	}
	defer lock.Close()
	g, _ := f.Load(ctx)
	switch {
	case !change(&g):
		return nil
	case !g.Exists():
		return os.RemoveAll(path)
	}
	return folder.WritePrivately(path, func(file *os.File) error {
		_, err := file.Write(g.Encode())
		return err
	})
}
