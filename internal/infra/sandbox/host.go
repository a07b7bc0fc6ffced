//go:build linux

package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// The folders of Options.Dir.
const (
	layersDir   = "layers"   // unpacked
	machinesDir = "machines" // each one's bundle and own layer
	stateDir    = "state"    // runc's
	scratchDir  = "scratch"  // what is being made or removed
)

// A Host runs one node's machines.
type Host struct {
	options Options

	probing sync.Mutex
	support Support

	mu     sync.Mutex
	closed bool
	// machines holds, by id, those whose folder is in use.
	machines map[string]*Machine
	// cached holds, by folder, the layers in use.
	cached map[string]*cachedLayer
}

// Open touches nothing, and works without a runtime.
func Open(o Options) *Host {
	if dir, err := filepath.Abs(o.Dir); err == nil {
		o.Dir = dir
	}
	o.Runtime, o.KeepFree = cmp.Or(o.Runtime, "runc"), cmp.Or(o.KeepFree, 1<<30)
	o.Log, o.Transport = cmp.Or(o.Log, slog.New(slog.DiscardHandler)), cmp.Or(o.Transport, http.DefaultTransport)
	return &Host{options: o, machines: map[string]*Machine{}, cached: map[string]*cachedLayer{}}
}

func (h *Host) path(parts ...string) string {
	return filepath.Join(h.options.Dir, filepath.Join(parts...))
}

func (h *Host) scratch() string { return h.path(scratchDir, rand.Text()) }

// prepare refuses a host that cannot run a machine with these limits, and makes the folders.
func (h *Host) prepare(ctx context.Context, limits Limits) (Support, error) {
	support := h.Support(ctx)
	switch {
	case ctx.Err() != nil:
		return support, ctx.Err()
	case !support.Ready:
		return support, &Unavailable{support.Missing}
	case limits.Outbound && !support.Outbound:
		return support, &Unavailable{support.OutboundMissing}
	}
	for _, dir := range []string{layersDir, machinesDir, stateDir, scratchDir} {
		if err := os.MkdirAll(h.path(dir), 0o700); err != nil {
			return support, err
		}
	}
	return support, nil
}

func (h *Host) list(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(h.path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Recover ends whatever a killed server left running under Dir. It keeps the machines' layers
// for Start. Call it before any other method.
func (h *Host) Recover(ctx context.Context) error {
	machines, err := h.list(machinesDir)
	for _, machine := range machines {
		err = errors.Join(err, h.destroy(ctx, machine.Name()))
	}
	scraps, listErr := h.list(scratchDir)
	for _, scrap := range scraps {
		err = errors.Join(err, remove(ctx, h.path(scratchDir, scrap.Name())))
	}
	return errors.Join(err, listErr)
}

// Prune removes the unpacked layers, and the layers left by machines, that nothing has used for so long.
func (h *Host) Prune(ctx context.Context, olderThan time.Duration) error {
	var failures error
	for _, dir := range []string{machinesDir, layersDir} {
		entries, err := h.list(dir)
		failures = errors.Join(failures, err)
		for _, entry := range entries {
			scrap, err := h.retire(dir, entry.Name(), olderThan)
			if scrap != "" && err == nil {
				err = remove(ctx, scrap)
			}
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// retire moves a folder aside for deletion, unless it is in use or was used lately.
func (h *Host) retire(dir, name string, olderThan time.Duration) (scrap string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	info, err := os.Stat(h.path(dir, name))
	if err != nil || h.machines[name] != nil || h.cached[h.path(dir, name)] != nil || time.Since(info.ModTime()) < olderThan {
		return "", nil
	}
	scrap = h.scratch()
	return scrap, os.Rename(h.path(dir, name), scrap)
}

// discard removes a folder so that a crash leaves all of it or none.
func (h *Host) discard(ctx context.Context, dir string) error {
	scrap := h.scratch()
	if err := os.Rename(dir, scrap); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return remove(context.WithoutCancel(ctx), scrap)
}

func touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

// Close stops every machine. Their layers stay, as after a crash, unless Stop or Keep follows.
func (h *Host) Close() error {
	h.mu.Lock()
	h.closed = true
	machines := slices.Collect(maps.Values(h.machines))
	h.mu.Unlock()
	failures := make([]error, len(machines))
	var all sync.WaitGroup
	for i, m := range machines {
		all.Go(func() { failures[i] = m.halt() })
	}
	all.Wait()
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("stop machines: %w", err)
	}
	return nil
}
