//go:build linux

package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// A call is a script to run in the machine. The script first writes one byte to
// descriptor 5, its verdict, which says whether it can do its work.
type call struct {
	script         string
	args           []string
	env            map[string]string
	stdin          *os.File
	stdout, stderr io.Writer
	verdict        *firstByte
}

// The verdicts of scripts.
const (
	accepted  = '+'
	missing   = 'm'
	wrongKind = 'k'
)

// prologue moves the output to the server's own pipes, since runc would wait for every process that holds
// one of its own. It also makes the command the first to be killed when memory runs out, and sets
// the umask, which `runc exec` leaves as the server has it.
const prologue = `exec 5>&1 >&3 2>&4 3>&- 4>&-; { echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null; umask 022; `

// An outcome is how a call ended.
type outcome struct {
	exitCode int
	mark     mark
	// madeRoom says that earlier commands' processes had to be ended first.
	madeRoom bool
}

var errNotStarted = errors.New("the machine could not start the command")

// call runs a script to its end. If ctx ends first, so does all that the script started, and the cause is returned.
func (m *Machine) call(ctx context.Context, c call) (outcome, error) {
	result, err := m.try(ctx, c)
	if errors.Is(err, errNotStarted) && (m.nearProcessLimit() || m.countLimitHits() != limitHits{}) && m.kill(m.finished) {
		result, err = m.try(ctx, c)
		result.madeRoom = true
	}
	return result, err
}

func (m *Machine) finished(command mark) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.running[command] == nil
}

func (m *Machine) stopped() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stopping
}

func (m *Machine) try(ctx context.Context, c call) (result outcome, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if m.stopped() {
		return result, ErrStopped
	}
	m.mu.Lock()
	m.lastMark++
	result.mark = m.lastMark
	m.running[result.mark] = cancel
	m.mu.Unlock()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.running, result.mark)
	}()

	complaint := newCapture(4 << 10)
	runc := m.host.runc(context.WithoutCancel(ctx), "exec", "--preserve-fds=2", "--process=/proc/self/fd/5", m.id)
	runc.Stdout, runc.Stderr = c.verdict, complaint
	if c.stdin != nil {
		runc.Stdin = c.stdin
	}
	for _, w := range []io.Writer{c.stdout, c.stderr} {
		end, drain, err := pipeTo(w)
		if err != nil {
			return result, err
		}
		defer drain()
		runc.ExtraFiles = append(runc.ExtraFiles, end)
	}
	// The process's description holds secrets, so it goes through a pipe.
	described, describing, err := os.Pipe()
	if err != nil {
		return result, err
	}
	runc.ExtraFiles = append(runc.ExtraFiles, described)
	go func() {
		_ = json.NewEncoder(describing).Encode(m.shell(prologue+c.script, c.args, m.environment(c.env), result.mark))
		_ = describing.Close()
	}()
	err = runc.Start()
	if _ = described.Close(); err != nil {
		return result, err
	}
	exited := make(chan struct{})
	go func() {
		_ = runc.Wait()
		close(exited)
	}()
	select {
	case <-exited:
	case <-ctx.Done():
		m.interrupt(result.mark, exited)
	}
	switch result.exitCode = runc.ProcessState.ExitCode(); {
	case ctx.Err() != nil && result.exitCode != 0:
		return result, context.Cause(ctx)
	case result.exitCode != 0 && m.stopped():
		return result, ErrStopped
	case c.verdict.value == 0:
		return result, fmt.Errorf("%w: %.300s", errNotStarted, strings.TrimSpace(complaint.String()))
	}
	return result, nil
}

// interrupt kills a command again and again until runc has seen it end, since it may not have started yet.
func (m *Machine) interrupt(command mark, exited <-chan struct{}) {
	own := func(other mark) bool { return other == command }
	defer m.kill(own)
	for giveUp := time.After(10 * time.Second); ; {
		m.kill(own)
		select {
		case <-exited:
			return
		case <-time.After(10 * time.Millisecond):
		case <-giveUp:
			m.host.options.Log.Warn("stopped a machine whose command would not end", "machine", m.id, "error", m.halt())
		}
	}
}

func (m *Machine) environment(own map[string]string) (env []string) {
	all := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "LANG": "C.UTF-8"}
	for _, pair := range m.snapshot.Env {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			all[name] = value
		}
	}
	maps.Copy(all, own)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		env = append(env, name+"="+all[name])
	}
	return env
}

// resolve makes a path absolute. The machine itself follows its links and dots.
func (m *Machine) resolve(name string) (string, error) {
	switch {
	case len(name) > 4095 || strings.ContainsRune(name, 0):
		return "", invalid("%.80q is not a path: it holds a NUL byte, or is over 4,095 bytes long", name)
	case path.IsAbs(name):
		return name, nil
	}
	return cmp.Or(m.snapshot.WorkDir, "/") + "/" + name, nil
}
