//go:build linux

package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A mark tells which command a process descends from. It is stored as the process's limit on file
// locks. Linux does not enforce that limit, but children inherit it, even through setsid, su or an
// emptied environment. Unlike a cgroup, it needs no privilege.
type mark uint64

// Commands count up from firstMark. They stay below the first process, whose limits su tries to copy.
const firstMark, initMark mark = 1 << 20, 1 << 50

// attach finds the machine's processes and cgroups, and gives its first process's id on the host.
func (m *Machine) attach() (pid int, err error) {
	var state struct {
		Pid     int               `json:"init_process_pid"`
		Cgroups map[string]string `json:"cgroup_paths"`
	}
	text, err := os.ReadFile(m.host.path(stateDir, m.id, "state.json"))
	if err == nil {
		err = json.Unmarshal(text, &state)
	}
	if err != nil {
		return 0, fmt.Errorf("read the runtime's state: %w", err)
	}
	m.cgroups = state.Cgroups
	// The first process is the image's, and may have changed its root to one with a false /proc.
	root, err := os.OpenRoot(fmt.Sprintf("/proc/%d/root", state.Pid))
	if err != nil {
		return 0, err
	}
	defer root.Close()
	proc, err := root.OpenRoot("proc")
	if err != nil {
		return 0, err
	}
	var disk unix.Statfs_t
	dir, err := proc.Open(".")
	if err == nil {
		err = errors.Join(unix.Fstatfs(int(dir.Fd()), &disk), dir.Close())
	}
	if err != nil || disk.Type != unix.PROC_SUPER_MAGIC {
		_ = proc.Close()
		return 0, invalid("the image's /bin/sh is not a shell")
	}
	m.proc = proc
	return state.Pid, nil
}

// each visits the machine's processes. An open folder in /proc stands for its process even if the id is reused.
func (m *Machine) each(visit func(process *os.Root)) {
	listing, err := m.proc.Open(".")
	if err != nil {
		return
	}
	defer listing.Close()
	names, _ := listing.Readdirnames(0)
	for _, name := range names {
		if !spelled(name, digits, "") {
			continue
		}
		if process, err := m.proc.OpenRoot(name); err == nil {
			visit(process)
			_ = process.Close()
		}
	}
}

func signal(process *os.Root, signal unix.Signal) {
	if dir, err := process.Open("."); err == nil {
		_ = unix.PidfdSendSignal(int(dir.Fd()), signal, nil, 0)
		_ = dir.Close()
	}
}

// killInit ends the first process, with which Linux ends the rest.
func (m *Machine) killInit() {
	if process, err := m.proc.OpenRoot("1"); err == nil {
		signal(process, unix.SIGKILL)
		_ = process.Close()
	}
}

// kill ends the processes of the chosen commands, and says whether there were any.
func (m *Machine) kill(chosen func(mark) bool) (found bool) {
	sweep := func(with unix.Signal) (count int) {
		m.each(func(process *os.Root) {
			limits, _ := process.ReadFile("limits")
			if of := mark(number(limits, "Max file locks", 1)); len(limits) > 0 && of != initMark && chosen(of) {
				signal(process, with)
				count++
			}
		})
		return count
	}
	// Stop them all first, or a fork bomb would replace each process as it is killed.
	for deadline := time.Now().Add(2 * time.Second); sweep(unix.SIGSTOP) > 0; time.Sleep(2 * time.Millisecond) {
		found = true
		sweep(unix.SIGSTOP)
		if sweep(unix.SIGKILL); time.Now().After(deadline) {
			break
		}
	}
	return found
}

// written is the bytes that the machine's processes, and those that they have reaped, have sent to disk.
func (m *Machine) written() (bytes int64) {
	m.each(func(process *os.Root) {
		counts, _ := process.ReadFile("io")
		bytes += number(counts, "write_bytes:", 0)
	})
	return bytes
}

// limitHits counts how often the machine has reached its limits.
type limitHits struct{ memory, processes int64 }

func (m *Machine) countLimitHits() (s limitHits) {
	read := func(controller, file string) []byte {
		// Version 2 has one folder, under no name.
		text, _ := os.ReadFile(filepath.Join(cmp.Or(m.cgroups[controller], m.cgroups[""]), file))
		return text
	}
	if m.support.MemoryLimit {
		s.memory = number(append(read("memory", "memory.oom_control"), read("memory", "memory.events")...), "oom_kill ", 0)
	}
	if m.support.ProcessLimit {
		s.processes = number(read("pids", "pids.events"), "max ", 0)
	}
	return s
}

// nearProcessLimit reports whether the machine is too close to its process limit
// for runc to start a command. runc's own threads count.
func (m *Machine) nearProcessLimit() bool {
	var threads int64
	m.each(func(process *os.Root) {
		status, _ := process.ReadFile("status")
		threads += number(status, "Threads:", 0)
	})
	return threads > int64(m.limits.Processes)-8
}

// number returns a column of the line that starts with label, or 0.
func number(text []byte, label string, column int) (n int64) {
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			if fields := strings.Fields(rest); column < len(fields) {
				n, _ = strconv.ParseInt(fields[column], 10, 64)
			}
		}
	}
	return n
}
