//go:build linux

package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// A cachedLayer is a layer that machines use, or are about to.
type cachedLayer struct {
	users int
	// unpacking is locked by whoever is unpacking the layer.
	unpacking chan struct{}
}

func checkHash(hash string) error {
	if len(hash) != 2*sha256.Size || !spelled(hash, digits+"abcdef", "") {
		return invalid("%.80q is not a layer's hash", hash)
	}
	return nil
}

// folders returns where a snapshot's layers are unpacked. What a layer becomes depends on those
// below it, so its folder is named after them too.
func (h *Host) folders(hashes []string) (dirs []string) {
	chain := ""
	for _, hash := range hashes {
		chain = fmt.Sprintf("%x", sha256.Sum256([]byte(chain+" "+hash)))
		dirs = append(dirs, h.path(layersDir, chain))
	}
	return dirs
}

// hold keeps Prune from removing a snapshot's layers until release is called.
func (h *Host) hold(hashes []string) (release func()) {
	dirs := h.folders(hashes)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, dir := range dirs {
		if h.cached[dir] == nil {
			h.cached[dir] = &cachedLayer{unpacking: make(chan struct{}, 1)}
		}
		h.cached[dir].users++
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		for _, dir := range dirs {
			touch(dir)
			if h.cached[dir].users--; h.cached[dir].users == 0 {
				delete(h.cached, dir)
			}
		}
	}
}

type opener func(ctx context.Context, hash string) (io.ReadCloser, error)

// cache unpacks the last of a list of held layers, unless that was done
// before. The layers below it must be unpacked already.
func (h *Host) cache(ctx context.Context, hashes []string, open opener) error {
	dirs, last := h.folders(hashes), len(hashes)-1
	dir := dirs[last]
	h.mu.Lock()
	layer := h.cached[dir]
	h.mu.Unlock()
	select {
	case layer.unpacking <- struct{}{}:
		defer func() { <-layer.unpacking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if _, err := os.Stat(dir); err == nil {
		touch(dir)
		return nil
	}
	return h.fetch(ctx, hashes[last], open, dir, dirs[:last])
}

// fetch unpacks a stored layer into dir. The folder appears only once it is complete, checked and on disk.
func (h *Host) fetch(ctx context.Context, hash string, open opener, dir string, below []string) error {
	stored, err := open(ctx, hash)
	if err != nil {
		return fmt.Errorf("open layer %.12s: %w", hash, err)
	}
	defer stored.Close()
	scrap, sum := h.scratch(), sha256.New()
	defer func() { _ = remove(context.WithoutCancel(ctx), scrap) }()
	source := &meter{ctx: ctx, from: io.TeeReader(stored, sum)}
	if err = (job{Task: "unpack", Dir: scrap, Below: below, KeepFree: h.options.KeepFree}).asOwner(ctx, source, nil); err == nil {
		_, err = io.Copy(io.Discard, source)
	}
	if source.err != nil {
		return source.err
	}
	if err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != hash {
		return fmt.Errorf("the stored layer %.12s is damaged", hash)
	}
	folder, err := os.Open(scrap)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := unix.Syncfs(int(folder.Fd())); err != nil {
		return err
	}
	return os.Rename(scrap, dir)
}

// store puts a stopped machine's folder in layers.
func store(ctx context.Context, dir string, layers Layers, progress func(int64)) (hash string, size int64, err error) {
	packed, packing := io.Pipe()
	packErr := make(chan error, 1)
	go func() {
		err := job{Task: "pack", Dir: dir}.asOwner(ctx, nil, packing)
		_ = packing.CloseWithError(err)
		packErr <- err
	}()
	source := &meter{ctx: ctx, from: packed, report: progress}
	hash, err = layers.Put(ctx, source)
	_ = packed.Close()
	packFailure := <-packErr
	switch {
	case source.err != nil:
		return "", 0, source.err
	case err != nil:
		return "", 0, err
	case packFailure != nil:
		return "", 0, packFailure
	}
	return hash, source.count, nil
}

// A meter is a reader that counts bytes, stops when its context ends, and remembers its source's error.
type meter struct {
	ctx    context.Context
	from   io.Reader
	report func(int64)
	count  int64
	err    error
}

func (m *meter) Read(p []byte) (n int, err error) {
	if err = m.ctx.Err(); err == nil {
		n, err = m.from.Read(p)
	}
	before := m.count
	m.count += int64(n)
	end := errors.Is(err, io.EOF)
	if !end && m.err == nil {
		m.err = err
	}
	if m.report != nil && (end || before>>20 != m.count>>20) {
		m.report(m.count)
	}
	return n, err
}
