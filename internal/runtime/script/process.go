package script

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/self"
)

const (
	workerFlag   = "--archmax-script-worker"
	startTimeout = 30 * time.Second
	maxIdle      = 8
)

// process is the host's end of a worker.
type process struct {
	cmd    *exec.Cmd
	in     io.Writer
	out    *bufio.Reader
	errors io.Reader
	used   bool
	heavy  bool
}

func startProcess(ctx context.Context) (*process, error) {
	path, err := self.Path()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: path, Args: []string{os.Args[0], workerFlag}, Env: []string{}}
	p := &process{cmd: cmd}
	if p.in, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.out = bufio.NewReader(out)
	if p.errors, err = cmd.StderrPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	cancelKill := context.AfterFunc(ctx, p.kill)
	var line string
	for err == nil && !strings.HasSuffix(line, greeting) {
		line, err = p.out.ReadString('\n')
	}
	if !cancelKill() || err != nil {
		return nil, p.stop()
	}
	return p, nil
}

func (p *process) send(f frame) error { return f.writeTo(p.in) }

func (p *process) receive() (frame, error) { return readFrame(p.out, maxValueBytes) }

func (p *process) kill() { _ = p.cmd.Process.Kill() }

// stop ends the worker and says how it ended.
func (p *process) stop() error {
	p.kill()
	complaint, _, _ := bufio.NewReader(p.errors).ReadLine()
	_ = p.cmd.Wait()
	if len(complaint) > 0 {
		return fmt.Errorf("%s (%v)", complaint, p.cmd.ProcessState)
	}
	return fmt.Errorf("%v", p.cmd.ProcessState)
}

// pool keeps a few workers warm. It does not bound the busy ones, since a
// script may be waiting for a tool that runs another script.
type pool struct {
	// Workers start one at a time, so that a burst of short scripts shares the
	// few that come free meanwhile.
	starting sync.Mutex
	mu       sync.Mutex
	idle     []*process
}

var workers pool

func (p *pool) acquire(ctx context.Context) (*process, error) {
	if w := p.popIdle(); w != nil {
		return w, nil
	}
	p.starting.Lock()
	defer p.starting.Unlock()
	if w := p.popIdle(); w != nil {
		return w, nil
	}
	var w *process
	var err error
	// A signal to the whole process group ends a worker that has yet to ignore it.
	for range 2 {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if w, err = startProcess(ctx); err == nil {
			break
		}
	}
	return w, err
}

func (p *pool) popIdle() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	w := p.idle[0]
	p.idle = p.idle[1:]
	return w
}

// release takes back a worker whose sandbox is fresh, or nil.
func (p *pool) release(w *process) {
	if w == nil {
		return
	}
	p.mu.Lock()
	wanted := !w.heavy && len(p.idle) < maxIdle
	if wanted {
		p.idle = append(p.idle, w)
	}
	p.mu.Unlock()
	if !wanted {
		_ = w.stop()
	}
}
