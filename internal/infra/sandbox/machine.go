//go:build linux

package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// A Machine is a running Linux system with a writable layer of its own. It is safe for concurrent use.
type Machine struct {
	host     *Host
	id, dir  string
	support  Support
	snapshot Snapshot
	layers   Layers
	limits   Limits
	// abort cancels the start, and release ends the hold on the snapshot's layers.
	abort, release func()
	// done closes when runc has exited.
	done chan struct{}

	// lifecycle is locked while the machine starts, halts or gives up its layer.
	lifecycle            sync.Mutex
	booted, halted, gone bool
	// initInput is the input of the machine's first process. Closing it stops the machine and its network.
	initInput *os.File
	// proc is the machine's /proc, and cgroups are its folders by controller.
	proc    *os.Root
	cgroups map[string]string

	mu       sync.Mutex
	stopping bool
	running  map[mark]context.CancelCauseFunc
	lastMark mark
}

// Done closes when the machine has stopped, for whatever reason. Stop or Keep must still be called.
func (m *Machine) Done() <-chan struct{} { return m.done }

func (m *Machine) openLayer(ctx context.Context, hash string) (io.ReadCloser, error) {
	return m.layers.Open(ctx, hash)
}

// Stop ends the machine and discards its layer. After Stop or Keep it does nothing.
func (m *Machine) Stop(ctx context.Context) error {
	if err := m.finish(ctx, func() error { return nil }); !errors.Is(err, ErrStopped) {
		return err
	}
	return nil
}

// Keep ends the machine, puts its layer in Layers and removes the local copy. If that
// fails, the copy stays for the next Start under the name.
func (m *Machine) Keep(ctx context.Context) (hash string, err error) {
	err = m.finish(ctx, func() (err error) {
		hash, _, err = store(ctx, m.path("upper"), m.layers, nil)
		return err
	})
	return hash, err
}

func (m *Machine) finish(ctx context.Context, save func() error) error {
	err := m.halt()
	m.lifecycle.Lock()
	defer m.lifecycle.Unlock()
	if m.gone {
		return ErrStopped
	}
	m.gone = true
	defer m.forget()
	if err == nil {
		err = save()
	}
	if err != nil {
		return err
	}
	return m.host.discard(ctx, m.dir)
}

// halt ends every process, and leaves the layer.
func (m *Machine) halt() error {
	m.abort()
	m.mu.Lock()
	m.stopping = true
	m.mu.Unlock()
	m.lifecycle.Lock()
	defer m.lifecycle.Unlock()
	if m.halted {
		return nil
	}
	m.halted = true
	_ = m.initInput.Close()
	if m.proc != nil {
		m.killInit()
		// runc tidies up when the first process has ended, which is quicker than asking it to.
		select {
		case <-m.done:
		case <-time.After(5 * time.Second):
		}
		_ = m.proc.Close()
	}
	err := m.host.destroy(context.Background(), m.id)
	if m.booted && err == nil {
		<-m.done
	}
	touch(m.dir)
	return err
}

func (m *Machine) forget() {
	m.release()
	m.host.mu.Lock()
	defer m.host.mu.Unlock()
	delete(m.host.machines, m.id)
}

var errDiskFull = errors.New("the host's disk is nearly full")

// watch ends the machine's commands if they write while the host's disk is nearly full,
// and tidies up if the machine ends by itself.
func (m *Machine) watch() {
	ticks := time.NewTicker(250 * time.Millisecond)
	defer ticks.Stop()
	for last := int64(-1); ; {
		select {
		case <-m.done:
			if err := m.halt(); err != nil {
				m.host.options.Log.Error("a machine did not stop", "machine", m.id, "error", err)
			}
			return
		case <-ticks.C:
		}
		if freeSpace(m.dir) >= m.host.options.KeepFree {
			last = -1
			continue
		}
		written := m.written()
		if last < 0 {
			last = written
		}
		// The allowance lets a command look around and delete.
		if last = min(last, written); written-last > 1<<20 {
			m.host.options.Log.Warn("ended a machine's commands, as the disk is nearly full", "machine", m.id)
			m.mu.Lock()
			for _, cancel := range m.running {
				cancel(errDiskFull)
			}
			m.mu.Unlock()
			m.kill(func(mark) bool { return true })
			last = -1
		}
	}
}
