//go:build linux

package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// maxLayers is what fits in a mount's options.
const maxLayers = 256

// Start boots a machine. If a server that was killed or closed left a layer under the same name, the machine
// continues from that layer. It does not if From differs from the layer that the earlier machine began with.
func (h *Host) Start(ctx context.Context, boot Boot) (*Machine, error) {
	support, err := h.prepare(ctx, boot.Limits)
	if err != nil {
		return nil, err
	}
	if err := boot.check(); err != nil {
		return nil, err
	}
	id := h.id(boot.Name)
	m := &Machine{
		host: h, id: id, dir: h.path(machinesDir, id), support: support, snapshot: boot.Snapshot, layers: boot.Layers,
		limits: boot.withDefaults(), done: make(chan struct{}), running: map[mark]context.CancelCauseFunc{}, lastMark: firstMark,
	}
	ctx, m.abort = context.WithCancel(ctx)
	defer m.abort()
	m.lifecycle.Lock()
	if err := h.admit(m, boot.Name); err != nil {
		return nil, err
	}
	m.release = h.hold(boot.Snapshot.Layers)
	resumed := m.canResume(boot.From)
	if err = m.assemble(ctx, boot.From, resumed); err == nil {
		err = m.boot(ctx)
	}
	m.lifecycle.Unlock()
	if err == nil {
		go m.watch()
		return m, nil
	}
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if m.halt() == nil && !resumed {
		_ = h.discard(ctx, m.dir)
	}
	m.forget()
	return nil, err
}

// id names a machine's folders, and its cgroups, which lie beside those of other nodes on the host.
func (h *Host) id(name string) string {
	return fmt.Sprintf("archmax-%.12x", sha256.Sum256([]byte(h.options.Dir+"\x00"+name)))
}

func (b Boot) check() error {
	if n := len(b.Snapshot.Layers); n == 0 || n > maxLayers {
		return invalid("the snapshot has %d layers; a machine takes 1 to %d", n, maxLayers)
	}
	if err := b.Check(); err != nil {
		return err
	}
	for _, hash := range b.Snapshot.Layers {
		if err := checkHash(hash); err != nil {
			return err
		}
	}
	if b.From != "" {
		return checkHash(b.From)
	}
	return nil
}

func (h *Host) admit(m *Machine, name string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.closed:
		return ErrStopped
	case h.machines[m.id] != nil:
		return invalid("the machine %q is already running", name)
	}
	h.machines[m.id] = m
	return nil
}

func (m *Machine) path(name string) string { return filepath.Join(m.dir, name) }

func (m *Machine) canResume(from string) bool {
	began, err := os.ReadFile(m.path("from"))
	return err == nil && (from == "" || from == string(began))
}

// assemble makes the machine's folder: its own layer, and links to the snapshot's.
func (m *Machine) assemble(ctx context.Context, from string, resumed bool) error {
	h := m.host
	if err := h.destroy(ctx, m.id); err != nil {
		return err
	}
	stale := []string{m.dir}
	if resumed {
		stale = []string{m.path("lower"), m.path("work")}
	}
	for _, dir := range stale {
		if err := h.discard(ctx, dir); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(m.path("lower"), 0o700); err != nil {
		return err
	}
	if err := os.Mkdir(m.path("work"), 0o700); err != nil {
		return err
	}
	for i, dir := range h.folders(m.snapshot.Layers) {
		if err := h.cache(ctx, m.snapshot.Layers[:i+1], m.openLayer); err != nil {
			return err
		}
		if err := os.Symlink(dir, m.path("lower/"+strconv.Itoa(i))); err != nil {
			return err
		}
	}
	if resumed {
		return nil
	}
	if err := m.makeUpper(ctx, from); err != nil {
		return err
	}
	return os.WriteFile(m.path("from"), []byte(from), 0o600)
}

func (m *Machine) makeUpper(ctx context.Context, from string) error {
	upper := m.path("upper")
	if from != "" {
		return m.host.fetch(ctx, from, m.openLayer, upper, m.host.folders(m.snapshot.Layers))
	}
	if err := os.Mkdir(upper, 0o755); err != nil {
		return err
	}
	err := os.Chmod(upper, 0o755)
	if err == nil && !rootless() {
		err = os.Chown(upper, firstID, firstID)
	}
	return err
}

// boot runs runc, as a child that lasts as long as the machine.
func (m *Machine) boot(ctx context.Context) error {
	ids, err := machineIDs()
	if err != nil {
		return err
	}
	config, _ := json.Marshal(m.spec(ids))
	if err := os.WriteFile(m.path("config.json"), config, 0o600); err != nil {
		return err
	}
	lock, err := m.host.lock(m.id)
	if err != nil {
		return err
	}
	defer lock.Close()
	initInput, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer initInput.Close()
	m.initInput = held
	ready, complaint := newFirstByte(), newCapture(4<<10)
	runc := m.host.runc(context.WithoutCancel(ctx), "run", "--bundle", m.dir, m.id)
	runc.Stdin, runc.Stdout, runc.Stderr, runc.ExtraFiles = initInput, ready, complaint, []*os.File{lock}
	if err := m.startOnRoot(ctx, runc, ids); err != nil {
		return err
	}
	m.booted = true
	go func() {
		_ = runc.Wait()
		close(m.done)
	}()
	select {
	case <-ready.written:
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Minute):
		return invalid("the image's /bin/sh did not start within a minute")
	case <-m.done:
		said := strings.TrimSpace(complaint.String())
		if strings.Contains(said, "/bin/sh") {
			return invalid("the image has no /bin/sh that runs on this host; use one with a shell, for this processor (%s)", said)
		}
		return fmt.Errorf("start the machine: %s", said)
	}
	pid, err := m.attach()
	if err == nil && m.limits.Outbound {
		err = m.connect(ctx, pid, initInput, lock)
	}
	return err
}
