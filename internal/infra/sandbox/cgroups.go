//go:build linux

package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// cgroups describes the server's own cgroups: where they are mounted, and the lines of /proc/self/cgroup.
type cgroups struct{ mount, own string }

func ownCgroups() cgroups {
	own, _ := os.ReadFile("/proc/self/cgroup")
	return cgroups{"/sys/fs/cgroup", string(own)}
}

func (c cgroups) canLimit(controller string) bool { return c.parent(controller) != "" }

// parent returns the folder in which runc makes a machine's cgroup, or "" if that could not have the controller.
// It is the server's own cgroup in version 1, and its parent in version 2.
func (c cgroups) parent(controller string) string {
	for line := range strings.Lines(c.own) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		dir, offered := filepath.Join(c.mount, fields[1], fields[2]), strings.Split(fields[1], ",")
		if fields[1] == "" {
			dir = filepath.Join(c.mount, filepath.Dir(fields[2]))
			offered = handedDown(dir)
		}
		if slices.Contains(offered, controller) && unix.Access(dir, unix.W_OK) == nil {
			return dir
		}
	}
	return ""
}

// handedDown returns the controllers that a version 2 cgroup can give its children. A cgroup
// that holds processes can give none, unless it is the host's root, which is the only one
// without a type. A container's root does not count.
func handedDown(dir string) []string {
	if processes, _ := os.ReadFile(filepath.Join(dir, "cgroup.procs")); len(processes) > 0 && holds(dir, "cgroup.type") {
		return nil
	}
	controllers, _ := os.ReadFile(filepath.Join(dir, "cgroup.controllers"))
	return strings.Fields(string(controllers))
}

// countsSwap is false on a kernel that has no limit for swap. Asked for one there, runc 1.1 starts no machine.
func (c cgroups) countsSwap() bool {
	parent := c.parent("memory")
	if holds(parent, "memory.limit_in_bytes") {
		return holds(parent, "memory.memsw.limit_in_bytes")
	}
	// The root cgroup of version 2 has no limit files, so look at its children.
	memory, _ := filepath.Glob(filepath.Join(parent, "*", "memory.max"))
	swap, _ := filepath.Glob(filepath.Join(parent, "*", "memory.swap.max"))
	return len(memory) == 0 || len(swap) > 0
}

func holds(dir, file string) bool { return unix.Access(filepath.Join(dir, file), unix.F_OK) == nil }
