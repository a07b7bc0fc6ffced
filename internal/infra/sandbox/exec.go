//go:build linux

package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// commandScript makes the working folder again if a command removed it.
	commandScript = `{ cd "$1" || { [ -z "$3" ] && mkdir -p "$1" && cd "$1"; }; } 2>/dev/null || { printf m >&5; exit; }
printf + >&5; exec 5>&- </dev/null
[ -x /bin/bash ] && exec /bin/bash -c -- "$2"
exec /bin/sh -c -- "$2"`
	// maxFlow is how much output a command may write before it is assumed to be endless.
	maxFlow = 64 << 20
	// killed is how a shell reports SIGKILL.
	killed = 137
)

var (
	errTimedOut = errors.New("timed out")
	errEndless  = errors.New("endless output")
)

// Exec runs a command, and returns when its shell exits. What it left in the background goes on.
// A limit that it meets gives a Result, not an error. Cancelling ctx kills all that it started.
func (m *Machine) Exec(ctx context.Context, command Command) (Result, error) {
	stdout, stderr := newCapture(MaxOutput), newCapture(MaxOutput)
	result, err := m.stream(ctx, command, stdout, stderr)
	if err != nil {
		return Result{}, err
	}
	result.Stdout, result.Stderr = stdout.String(), stderr.String()
	result.Truncated = stdout.truncated() || stderr.truncated()
	return result, nil
}

func (c Command) check() error {
	switch {
	case len(c.Line) > MaxLine:
		return invalid("the command is over %d KiB; write it to a file and run that", MaxLine>>10)
	case strings.ContainsRune(c.Line, 0):
		return invalid("the command holds a NUL byte")
	case c.Timeout < 0 || c.Timeout > MaxTimeout:
		return invalid("the timeout is %v; give at most %v", c.Timeout, MaxTimeout)
	}
	return checkEnv(c.Env)
}

func (m *Machine) stream(ctx context.Context, command Command, stdout, stderr io.Writer) (Result, error) {
	dir, err := m.resolve(command.Dir)
	if err != nil {
		return Result{}, err
	}
	if err := command.check(); err != nil {
		return Result{}, err
	}
	timeout := cmp.Or(command.Timeout, DefaultTimeout)
	ctx, stop := context.WithTimeoutCause(ctx, timeout, errTimedOut)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var flow atomic.Int64
	gauge := writerFunc(func(p []byte) {
		if flow.Add(int64(len(p))) > maxFlow {
			cancel(errEndless)
		}
	})
	out, errs := newMasker(stdout, command.Secrets), newMasker(stderr, command.Secrets)
	c := call{
		script: commandScript, args: []string{dir, command.Line, command.Dir}, env: command.Env,
		stdout: io.MultiWriter(gauge, out), stderr: io.MultiWriter(gauge, errs), verdict: newFirstByte(),
	}
	began, before := time.Now(), m.countLimitHits()
	ended, err := m.call(ctx, c)
	after := m.countLimitHits()
	out.flush()
	errs.flush()
	result := Result{ExitCode: ended.exitCode, Duration: time.Since(began), OutOfMemory: after.memory > before.memory}
	note := func(format string, args ...any) { fmt.Fprintf(stderr, "\n[archmax: "+format+"]\n", args...) }

	if !ended.madeRoom && (after.processes > before.processes || !m.support.ProcessLimit && m.nearProcessLimit()) {
		result.OutOfProcesses = true
		m.kill(func(other mark) bool { return other == ended.mark })
		note("the machine reached its limit of %d processes, so those of this command were ended", m.limits.Processes)
		ended.madeRoom = m.nearProcessLimit() && m.kill(m.finished)
	}
	if ended.madeRoom {
		result.OutOfProcesses = true
		note("the machine was full, so what earlier commands left running was ended")
	}
	if result.OutOfMemory {
		note("the machine ran out of its %d MiB of memory, and a process was killed", m.limits.MemoryMiB)
	}
	switch {
	case errors.Is(err, errTimedOut):
		result.ExitCode, result.TimedOut = killed, true
		note("the command was killed after %v", timeout)
	case errors.Is(err, errEndless):
		result.ExitCode = killed
		note("the command was killed after %d MiB of output; send it to a file", maxFlow>>20)
	case errors.Is(err, errDiskFull):
		result.ExitCode, result.OutOfDisk = killed, true
		note("the command was killed, as %v", errDiskFull)
	case errors.Is(err, errNotStarted) && (result.OutOfProcesses || result.OutOfMemory):
		result.ExitCode = killed
	case err != nil:
		return Result{}, err
	case c.verdict.value == missing:
		return Result{}, invalid("the machine has no folder %q", cmp.Or(command.Dir, m.snapshot.WorkDir))
	}
	return result, nil
}
