package folder_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/archmax/archmax/internal/base/folder"
)

func eachTree(t *testing.T, test func(*testing.T, folder.Writable)) {
	t.Run("disk", func(t *testing.T) { test(t, folder.Dir(filepath.Join(t.TempDir(), "not", "there", "yet"))) })
	t.Run("memory", func(t *testing.T) { test(t, folder.NewMemory()) })
}

func write(tree folder.Writable, name, content string) error {
	_, err := tree.WriteFile(name, strings.NewReader(content), true)
	return err
}

func TestATreeIsAFileSystem(t *testing.T) {
	eachTree(t, func(t *testing.T, tree folder.Writable) {
		if err := errors.Join(write(tree, "a/b/c.txt", "one"), write(tree, "d.txt", ""), write(tree, "gone", "x"), tree.Remove("gone")); err != nil {
			t.Fatal(err)
		}
		if err := fstest.TestFS(tree, "a/b/c.txt", "d.txt"); err != nil {
			t.Fatal(err)
		}
		for what, err := range map[string]error{
			"writing over a directory": write(tree, "a/b", "x"),
			"writing below a file":     write(tree, "d.txt/e", "x"),
			"writing outside":          write(tree, "../e", "x"),
			"removing a directory":     tree.Remove("a/b"),
		} {
			if err == nil || strings.Contains(err.Error(), os.TempDir()) {
				t.Errorf("%s: got %v, want an error without a host path", what, err)
			}
		}
	})
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	eachTree(t, func(t *testing.T, tree folder.Writable) {
		if err := write(tree, "ledger", "old"); err != nil {
			t.Fatal(err)
		}
		broken := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := tree.WriteFile("ledger", broken, true); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("got %v", err)
		}
		entries, _ := fs.ReadDir(tree, ".")
		if data, _ := fs.ReadFile(tree, "ledger"); string(data) != "old" || len(entries) != 1 {
			t.Fatalf("left %q in %v", data, entries)
		}
	})
}

func TestOfRacingWritersOneGetsTheName(t *testing.T) {
	eachTree(t, func(t *testing.T, tree folder.Writable) {
		var won atomic.Int32
		var writers sync.WaitGroup
		for i := range 16 {
			writers.Go(func() {
				if _, err := tree.WriteFile("in/box", strings.NewReader(fmt.Sprint(i)), false); err == nil {
					won.Add(1)
				} else if !errors.Is(err, fs.ErrExist) {
					t.Error(err)
				}
			})
		}
		if writers.Wait(); won.Load() != 1 {
			t.Fatalf("%d writers won", won.Load())
		}
	})
}

func TestNoLinkLeadsOutOfADirectory(t *testing.T) {
	inside, outside := t.TempDir(), t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(outside, "secret"), nil, 0o600), os.Symlink(outside, filepath.Join(inside, "link"))); err != nil {
		t.Fatal(err)
	}
	tree := folder.Dir(inside)
	_, readErr := fs.ReadFile(tree, "link/secret")
	if readErr == nil || write(tree, "link/planted", "x") == nil || tree.Remove("link/secret") == nil {
		t.Fatal("a link was followed")
	}
}
