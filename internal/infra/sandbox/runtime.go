//go:build linux

package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// hostCommand prepares a program that runs on the host. It gets only PATH from the
// server's environment, and no signals from the server's terminal.
func hostCommand(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func runOnHost(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, bytes.TrimSpace(output))
	}
	return nil
}

func (h *Host) runc(ctx context.Context, args ...string) *exec.Cmd {
	return hostCommand(ctx, h.options.Runtime, append([]string{"--root", h.path(stateDir)}, args...)...)
}

// overlay returns the root's mount options, relative to the machine's folder, where numbered links
// lead to its layers. So they stay short, and tell the machine nothing of the host.
func (m *Machine) overlay() string {
	lower := make([]string, len(m.snapshot.Layers))
	for i := range lower {
		lower[i] = "lower/" + strconv.Itoa(len(lower)-1-i)
	}
	// Unless it is volatile, an overlay flushes the host's whole disk when it is unmounted.
	return "userxattr,volatile,upperdir=upper,workdir=work,lowerdir=" + strings.Join(lower, ":")
}

// root returns the folder where the overlay is mounted. If the server runs as root, a machine's root user has no
// rights on the host and cannot pass through the data folder. An empty folder that anyone can reach is used then.
func (m *Machine) root() string {
	if rootless() {
		return m.path("root")
	}
	return "/run/archmax-root"
}

// startOnRoot starts runc where the machine's root is mounted. The mount is in a namespace that
// ends with runc, so the host never sees it and a crash cannot leave it.
func (m *Machine) startOnRoot(ctx context.Context, runc *exec.Cmd, ids idMaps) error {
	if err := os.MkdirAll(m.root(), 0o755); err != nil {
		return err
	}
	if err := os.Chmod(m.root(), 0o755); err != nil {
		return err
	}
	boot := job{Task: "boot", Dir: m.dir, Root: m.root(), Overlay: m.overlay(), Command: append([]string{runc.Path}, runc.Args[1:]...)}
	runc.SysProcAttr.Cloneflags = syscall.CLONE_NEWNS
	// Using the host's own ids keeps the state that this runc writes valid for
	// the runc commands that run outside the namespace.
	return boot.start(ctx, runc, ids.asOnHost())
}

// boot mounts the root, and becomes runc.
func (j job) boot() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return err
	}
	if err := unix.Chdir(j.Dir); err != nil {
		return err
	}
	if err := unix.Mount("overlay", j.Root, "overlay", unix.MS_NODEV, j.Overlay); err != nil {
		return fmt.Errorf("mount the root: %w", err)
	}
	return syscall.Exec(j.Command[0], j.Command, os.Environ())
}

// lock returns a file that stays locked while any process that inherited it lives.
func (h *Host) lock(id string) (*os.File, error) {
	file, err := os.OpenFile(h.path(machinesDir, id, "lock"), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// destroy ends what is left of a machine, and waits for its runc and slirp4netns to exit.
func (h *Host) destroy(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		lock, err := h.lock(id)
		if err == nil {
			_ = lock.Close()
		}
		if _, stateErr := os.Stat(h.path(stateDir, id)); stateErr == nil {
			err = errors.Join(err, runOnHost(h.runc(ctx, "delete", "--force", id)))
		}
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return fmt.Errorf("end machine %s: %w", id, err)
		}
	}
}
