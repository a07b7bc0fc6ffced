//go:build linux

package sandbox

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

// A scene is what a server that is about to be killed tells the test.
type scene struct {
	Snapshot Snapshot
	Layers   folderLayers
	Cgroups  []string
	// Pids are the machines' first processes, and the server's children.
	Pids []string
}

func serveUntilKilled(t *testing.T, dir string) {
	n := newNode(t, Options{Dir: dir}).bake(Recipe{})
	s := scene{Snapshot: n.snapshot, Layers: n.layers}
	for name, line := range map[string]string{
		"ordinary": "echo work >saved; sleep 99 &",
		// This one holds up the process that would end it with the server.
		"stubborn": "kill -STOP $(cat /proc/1/task/1/children 2>/dev/null || ps -o pid,ppid | awk '$2 == 1 { print $1 }')",
	} {
		m := n.start(Boot{Name: name, Limits: Limits{Outbound: true}})
		expect(t, m, line, "")
		go func() { _, _ = m.Exec(t.Context(), Command{Line: "touch begun; sleep 99"}) }()
		await(t, m, "begun")
		for _, dir := range m.cgroups {
			s.Cgroups = append(s.Cgroups, dir)
		}
	}
	s.Pids = descendants(fmt.Sprint(os.Getpid()))
	must(t, json.NewEncoder(os.Stdout).Encode(s))
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// status gives a process's state and parent.
func status(pid string) (state, parent string) {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	_, _ = fmt.Sscan(string(stat[strings.LastIndex(string(stat), ")")+1:]), &state, &parent)
	return state, parent
}

func descendants(of string) (pids []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		if _, parent := status(filepath.Base(dir)); parent == of {
			pids = append(append(pids, filepath.Base(dir)), descendants(filepath.Base(dir))...)
		}
	}
	return pids
}

func TestRecoverLeavesNothingOfAKilledServer(t *testing.T) {
	if dir := os.Getenv("SANDBOX_TEST_DIR"); dir != "" {
		serveUntilKilled(t, dir)
		return
	}
	t.Parallel()
	testenv.Program(t, "slirp4netns", "apt-get install slirp4netns iproute2")
	neighbour := busyboxNode(t, "").start(Boot{Name: "stubborn"})
	n := newNode(t, Options{})
	server := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	server.Env = append(os.Environ(), "SANDBOX_TEST_DIR="+n.options.Dir, "TMPDIR="+t.TempDir())
	_, err := server.StdinPipe()
	must(t, err)
	output, err := server.StdoutPipe()
	must(t, errors.Join(err, server.Start()))
	line, _ := bufio.NewReader(output).ReadString('\n')
	must(t, server.Process.Kill())
	_ = server.Wait()
	var s scene
	if err := json.Unmarshal([]byte(line), &s); err != nil {
		t.Fatalf("the server said %q", line)
	}

	strays := func() (found []string) {
		for _, pid := range s.Pids {
			if state, _ := status(pid); state != "" && state != "Z" {
				found = append(found, "process "+pid)
			}
		}
		states, _ := filepath.Glob(n.path(stateDir, "*"))
		for _, dir := range append(states, s.Cgroups...) {
			if _, err := os.Stat(dir); err == nil && strings.Contains(dir, "archmax-") {
				found = append(found, dir)
			}
		}
		if mounts, _ := os.ReadFile("/proc/self/mountinfo"); strings.Contains(string(mounts), "upperdir=upper") {
			found = append(found, "a mount")
		}
		return found
	}
	if strays() == nil {
		t.Fatal("there is nothing to recover from")
	}
	must(t, n.Recover(t.Context()))
	if found := strays(); found != nil {
		t.Errorf("left: %v", found)
	}
	expect(t, neighbour, "echo undisturbed", "undisturbed")
	n.snapshot, n.layers = s.Snapshot, s.Layers
	expect(t, n.start(Boot{Name: "ordinary"}), "cat saved", "work")
}

func TestACancelledStartLeavesNothing(t *testing.T) {
	t.Parallel()
	n := busyboxNode(t, "")
	outbound := n.Support(t.Context()).Outbound
	// Ever more patient tries are cut off at ever later steps.
	for patience := time.Millisecond; ; patience += patience / 4 {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		m, err := n.Start(ctx, Boot{Snapshot: n.snapshot, Layers: n.layers, Limits: Limits{Outbound: outbound}})
		cancel()
		if err == nil {
			expect(t, m, "echo it outlives the context", "it outlives the context")
			must(t, m.Stop(t.Context()))
		} else if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		left, _ := filepath.Glob(n.path("*", "archmax-*"))
		cgroups, _ := filepath.Glob(filepath.Join(ownCgroups().parent("pids"), n.id("")))
		if left = append(left, cgroups...); left != nil {
			t.Fatalf("after %v: %v", patience, left)
		}
		if err == nil {
			return
		}
	}
}

func TestALayerLeftBehindYieldsToANewerOne(t *testing.T) {
	t.Parallel()
	n := busyboxNode(t, "")
	elsewhere := n.start(Boot{Name: "elsewhere"})
	expect(t, elsewhere, "echo newer >note", "")
	newer, err := elsewhere.Keep(t.Context())
	must(t, err)
	expect(t, n.start(Boot{}), "echo left >note", "")

	for _, step := range []struct{ from, want string }{{"", "left"}, {newer, "newer"}, {newer, "edited"}} {
		must(t, n.Close())
		n.Host = Open(n.options)
		expect(t, n.start(Boot{From: step.from}), "cat note; echo edited >note", step.want)
	}
}

func TestPruneTakesOnlyWhatIsOldAndUnused(t *testing.T) {
	t.Parallel()
	n, ctx := busyboxNode(t, "echo baked >note"), t.Context()
	wantLeft := func(age time.Duration, machines, layers int) {
		t.Helper()
		must(t, n.Prune(ctx, age))
		for dir, want := range map[string]int{machinesDir: machines, layersDir: layers, scratchDir: 0} {
			if left, _ := n.list(dir); len(left) != want {
				t.Errorf("%s holds %v, want %d", dir, left, want)
			}
		}
	}
	m := n.start(Boot{})
	wantLeft(0, 1, 3)
	expect(t, m, "mkdir -m 700 own; touch own/file; chown -R nobody own", "")
	must(t, n.Close())
	<-m.Done()
	if _, err := n.Start(ctx, Boot{Name: "late", Snapshot: n.snapshot, Layers: n.layers}); !errors.Is(err, ErrStopped) {
		t.Errorf("after Close: %v", err)
	}
	n.Host = Open(n.options)
	wantLeft(time.Hour, 1, 3)
	wantLeft(0, 0, 0)
	expect(t, n.start(Boot{}), "ls", "note")
}
