//go:build linux

package httpapi

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// smallDisk mounts one at a folder. fill leaves it no room, until free is called.
func smallDisk(t *testing.T, dir string) (fill, free func()) {
	check(t, os.MkdirAll(dir, 0o700))
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=16m"); err != nil {
		t.Skipf("mounting a tmpfs needs root: %v", err)
	}
	t.Cleanup(func() { check(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	ballast := filepath.Join(dir, "ballast")
	fill = func() {
		if os.WriteFile(ballast, make([]byte, 16<<20), 0o600) == nil {
			t.Fatal("the disk did not fill")
		}
	}
	return fill, func() { check(t, os.Remove(ballast)) }
}

func TestAFullDiskIsNamedAndTheServerRecoversByItself(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ folder, path string }{
		"the database": {"", mainEnv + "/files/"},
		"the blobs":    {"blobs", mainEnv + "/storage/ledger/"},
	} {
		t.Run(name, func(t *testing.T) {
			data := t.TempDir()
			fill, free := smallDisk(t, filepath.Join(data, c.folder))
			w := newWorld(t, "", func(w *world) { w.config.Data, w.expectFaults = data, true })
			owner := w.withAgent()
			owner.want(200, "PUT "+c.path+"before.txt", "kept")
			w.restart() // which empties the write-ahead log, where a write could still find room
			owner = w.user(owner.key)

			fill()
			large := strings.Repeat("x", 500<<10)
			owner.refused(507, "server.disk_full", "PUT "+c.path+"large.txt", large).has("Free some space")
			owner.refused(503, "server.disk_full", "GET !/readyz").has("disk is full")
			owner.want(200, "GET !/healthz")
			owner.get(c.path + "before.txt").equals("kept")

			free()
			owner.want(200, "GET !/readyz")
			owner.want(404, "GET "+c.path+"large.txt")
			owner.want(200, "PUT "+c.path+"large.txt", large)
		})
	}
}
