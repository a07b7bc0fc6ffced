//go:build linux

package sandbox

import (
	"os"
	"testing"
	"testing/fstest"
)

// A host has one layout, so the others are laid out here as plain files.
func TestWhatEachLayoutOfCgroupsCanLimit(t *testing.T) {
	t.Parallel()
	const all = "cpu memory pids\n"
	type files = map[string]string
	for name, c := range map[string]struct {
		own          string
		files        files
		memory, swap bool
	}{
		"version 1":              {"4:memory:/a\n0::/\n", files{"memory/a/memory.limit_in_bytes": "", "memory/a/memory.memsw.limit_in_bytes": ""}, true, true},
		"version 1 without swap": {"4:memory:/a\n0::/\n", files{"memory/a/memory.limit_in_bytes": ""}, true, false},
		"a service": {"0::/slice/a\n",
			files{"slice/cgroup.controllers": all, "slice/cgroup.type": "domain", "slice/a/memory.max": "", "slice/a/memory.swap.max": ""}, true, true},
		"the host's root, without swap": {"0::/\n", files{"cgroup.controllers": all, "cgroup.procs": "1\n", "a/memory.max": ""}, true, false},
		"a container's root":            {"0::/\n", files{"cgroup.controllers": all, "cgroup.procs": "1\n", "cgroup.type": "domain"}, false, false},
		"below a container's root":      {"0::/a\n", files{"cgroup.controllers": all, "cgroup.procs": "", "cgroup.type": "domain"}, true, true},
	} {
		tree, groups := fstest.MapFS{}, cgroups{t.TempDir(), c.own}
		for file, text := range c.files {
			tree[file] = &fstest.MapFile{Data: []byte(text)}
		}
		must(t, os.CopyFS(groups.mount, tree))
		if memory := groups.canLimit("memory"); memory != c.memory || memory && groups.countsSwap() != c.swap {
			t.Errorf("%s: memory %v, swap %v", name, memory, groups.countsSwap())
		}
	}
}
