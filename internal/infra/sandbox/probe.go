//go:build linux

package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Support finds what the host can do. It looks again while something that can be installed is missing.
func (h *Host) Support(ctx context.Context) Support {
	h.probing.Lock()
	defer h.probing.Unlock()
	if !h.support.Ready {
		h.support = Support{Runtime: h.options.Runtime, Rootless: rootless()}
		h.support.Missing = h.probe(ctx, &h.support)
		h.support.Ready = h.support.Missing == ""
	}
	if h.support.Ready && !h.support.Outbound {
		h.support.OutboundMissing = probeNetwork()
		h.support.Outbound = h.support.OutboundMissing == ""
	}
	return h.support
}

func (h *Host) probe(ctx context.Context, s *Support) (missing string) {
	about, err := hostCommand(ctx, s.Runtime, "--version").Output()
	if err != nil {
		return fmt.Sprintf("sandboxes need runc, and %s does not run; install it with: apt-get install runc", s.Runtime)
	}
	first, _, _ := strings.Cut(string(about), "\n")
	var isRunc bool
	if s.Version, isRunc = strings.CutPrefix(first, "runc version "); !isRunc {
		return fmt.Sprintf("sandboxes need runc, and %s is another program; install it with: apt-get install runc", s.Runtime)
	}
	s.Seccomp = strings.Contains(string(about), "libseccomp") && unix.Prctl(unix.PR_GET_SECCOMP, 0, 0, 0, 0) == nil
	trial := hostCommand(ctx, s.Runtime, "--version")
	trial.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS
	s.UserNamespace = trial.Run() == nil
	groups := ownCgroups()
	s.MemoryLimit, s.CPULimit, s.ProcessLimit = groups.canLimit("memory"), groups.canLimit("cpu"), groups.canLimit("pids")
	_, idsErr := machineIDs()
	disk, _ := statDisk(h.options.Dir)
	switch {
	case !s.Seccomp:
		return "sandboxes need seccomp; install a runc that was built with libseccomp, as by: apt-get install runc"
	case !s.UserNamespace:
		return "sandboxes need user namespaces; raise the sysctl user.max_user_namespaces, or run the server outside a container"
	case idsErr != nil:
		return idsErr.Error()
	case !kernelFrom(5, 11):
		return "sandboxes need Linux 5.11 or later"
	case disk.Type == unix.OVERLAYFS_SUPER_MAGIC || disk.Type == unix.NFS_SUPER_MAGIC:
		return fmt.Sprintf("sandboxes need a local disk, and %s is on an overlay or NFS; put it on ext4, XFS or Btrfs", h.options.Dir)
	}
	return ""
}

func probeNetwork() (missing string) {
	for _, program := range []string{"slirp4netns", "ip", "nsenter"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Sprintf("an outbound network needs %s; install it with: apt-get install slirp4netns iproute2 util-linux", program)
		}
	}
	if unix.Access("/dev/net/tun", unix.R_OK|unix.W_OK) != nil {
		return "an outbound network needs /dev/net/tun; load it with: modprobe tun"
	}
	return ""
}

func kernelFrom(major, minor int) bool {
	var system unix.Utsname
	_ = unix.Uname(&system)
	found := []int{0, 0}
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &found[0], &found[1])
	return slices.Compare(found, []int{major, minor}) >= 0
}

// statDisk describes the disk that holds dir, or will.
func statDisk(dir string) (disk unix.Statfs_t, err error) {
	if err = unix.Statfs(dir, &disk); err != nil && dir != filepath.Dir(dir) {
		return statDisk(filepath.Dir(dir))
	}
	return disk, err
}

func freeSpace(dir string) int64 {
	disk, _ := statDisk(dir)
	return int64(disk.Bavail * uint64(disk.Bsize))
}
