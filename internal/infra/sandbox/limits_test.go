//go:build linux

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

const countSleepers = `ps -o args | grep -c '^sleep 99' || true`

// await returns once a file exists in the machine.
func await(t *testing.T, m *Machine, path string) {
	t.Helper()
	expect(t, m, "until [ -e "+path+" ]; do usleep 10000; done", "")
}

func TestLimitsEndInAClearResult(t *testing.T) {
	t.Parallel()
	n := busyboxNode(t, "")
	support := n.Support(t.Context())
	for name, c := range map[string]struct {
		command    Command
		unenforced bool
		holds      func(Result) bool
		note       string
	}{
		"memory hog": {
			Command{Line: "tail /dev/zero"}, !support.MemoryLimit,
			func(r Result) bool { return r.OutOfMemory && r.ExitCode == 137 }, "ran out of its 64 MiB",
		},
		"process flood": {
			Command{Line: "for i in $(seq 300); do sleep 99 & done; wait"}, false,
			func(r Result) bool { return r.OutOfProcesses && r.ExitCode != 0 }, "limit of 32 processes",
		},
		"endless output": {
			Command{Line: "echo first; cat /dev/zero"}, false,
			func(r Result) bool {
				return r.Truncated && !r.TimedOut && r.ExitCode == 137 && strings.HasPrefix(r.Stdout, "first\n") && len(r.Stdout) < MaxOutput+50
			}, "after 64 MiB of output",
		},
		"hung command": {
			Command{Line: "trap '' TERM; (setsid env -i sleep 99 &); su nobody -c 'sleep 99'", Timeout: time.Second}, false,
			func(r Result) bool { return r.TimedOut && r.ExitCode == 137 }, "killed after 1s",
		},
		"command that kills everything": {
			Command{Line: "sleep 99 & kill -9 -1; kill -9 1; kill -INT 1; echo done >&2"}, false,
			func(r Result) bool { return r.ExitCode == 0 }, "done",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.unenforced {
				t.Skip("this host cannot enforce the limit; run the tests as root")
			}
			m := n.start(Boot{Name: name, Limits: Limits{MemoryMiB: 64, Processes: 32}})
			if result := run(t, m, c.command); !c.holds(result) || !strings.Contains(result.Stderr, c.note) {
				t.Errorf("got %.300v", fmt.Sprint(result.ExitCode, result.Stderr, result.Stdout))
			}
			if after := run(t, m, Command{Line: countSleepers}); after != (Result{Stdout: "0\n", Duration: after.Duration}) {
				t.Errorf("afterwards: %+v", after)
			}
		})
	}
}

func TestAFullMachineMakesRoom(t *testing.T) {
	t.Parallel()
	m := busyboxNode(t, "").start(Boot{Limits: Limits{Processes: 32}})
	// The flood begins when its command has ended.
	expect(t, m, `(until [ -e go ]; do usleep 10000; done; for i in $(seq 300); do sleep 99 & done) >/dev/null 2>&1 &`, "")
	must(t, m.WriteFile(t.Context(), "go", strings.NewReader("")))
	for {
		result := run(t, m, Command{Line: "true"})
		if strings.Contains(result.Stderr, "the machine was full") {
			break
		}
	}
	expect(t, m, countSleepers, "0")
}

func TestTheCPULimitThrottles(t *testing.T) {
	t.Parallel()
	m := busyboxNode(t, "").start(Boot{Limits: Limits{CPUs: 0.1}})
	if !m.support.CPULimit {
		t.Skip("this host cannot enforce the limit; run the tests as root")
	}
	result := run(t, m, Command{Line: `while [ "$(cut -d' ' -f14 /proc/$$/stat)" -lt 10 ]; do for i in $(seq 9000); do :; done; done`})
	if result.ExitCode != 0 || result.Duration < 700*time.Millisecond {
		t.Errorf("a tenth of a second's work, on a tenth of a CPU: %+v", result)
	}
}

func TestADaemonOutlivesItsCommandAndOthers(t *testing.T) {
	t.Parallel()
	m := busyboxNode(t, "").start(Boot{})
	expect(t, m, "(until [ -e go ]; do usleep 10000; done; seq 100000 && touch survived) & echo started", "started")

	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := m.Exec(ctx, Command{Line: "sleep 99 & touch begun; wait"})
		ended <- err
	}()
	await(t, m, "begun")
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled command gave %v", err)
	}
	if result := run(t, m, Command{Line: "sleep 99", Timeout: time.Millisecond}); !result.TimedOut {
		t.Errorf("got %+v", result)
	}
	expect(t, m, countSleepers+"; touch go", "0")
	await(t, m, "survived")

	go func() {
		_, err := m.Exec(t.Context(), Command{Line: "touch again; sleep 99"})
		ended <- err
	}()
	await(t, m, "again")
	must(t, m.Stop(t.Context()))
	if err := <-ended; !errors.Is(err, ErrStopped) {
		t.Errorf("a command of a stopped machine gave %v", err)
	}
}

func TestCommandsRunAtOnce(t *testing.T) {
	t.Parallel()
	m := busyboxNode(t, "").start(Boot{})
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			expect(t, m, fmt.Sprintf(`touch %d; until [ "$(ls | wc -l)" = 8 ]; do usleep 50000; done; echo %[1]d`, i), fmt.Sprint(i))
		})
	}
	all.Wait()
}

func TestAMachineCannotFillTheDisk(t *testing.T) {
	t.Parallel()
	n := busyboxNode(t, "")
	n.options.KeepFree = 1 << 62
	m := n.start(Boot{})
	result := run(t, m, Command{Line: "for i in $(seq 500); do head -c 200000 /dev/zero >>big; usleep 20000; done"})
	if !result.OutOfDisk || !strings.Contains(result.Stderr, "disk is nearly full") {
		t.Errorf("got %+v", result)
	}
	expect(t, m, "rm big; echo usable", "usable")
	hash, err := m.Keep(t.Context())
	must(t, err)
	_, startErr := n.Start(t.Context(), Boot{Snapshot: n.snapshot, From: hash, Layers: n.layers})
	_, bakeErr := n.tryBake(Recipe{})
	for _, err := range []error{startErr, bakeErr} {
		if _, ok := errors.AsType[*Unavailable](err); !ok || !strings.Contains(err.Error(), "no room") {
			t.Errorf("got %v", err)
		}
	}
}
