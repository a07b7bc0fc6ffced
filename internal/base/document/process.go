package document

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/self"
)

const (
	// startTime includes compiling PDFium, which is no fault of the document.
	startTime = 5 * time.Minute
	// idleTime is how long a worker waits for another document.
	idleTime = 5 * time.Minute
)

// The limits for one document are variables so that a test can reach them quickly.
var (
	readTime         = time.Minute
	maxMemory uint64 = 1 << 30
)

var (
	errTooSlow   = errors.New("reading it takes longer than the limit of a minute")
	errTooHungry = errors.New("reading it takes more than the limit of 1 GiB of memory")
)

// turns bounds how many documents are read at once, and so the memory that all workers take.
var turns = make(chan struct{}, min(runtime.NumCPU(), 4))

// idle has the workers that wait for a request, the latest last.
var idle struct {
	sync.Mutex
	processes []*process
}

// A process is the host's end of a worker.
type process struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
	// expiry ends it when it has been idle for too long. It is nil until the worker has answered once.
	expiry *time.Timer
}

// ask has a worker answer one request.
func ask(ctx context.Context, r request) (reply, error) {
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
	case <-ctx.Done():
		return reply{}, ctx.Err()
	}
	r.MaxMemory = maxMemory
	for {
		p, err := takeProcess()
		if err != nil {
			return reply{}, fmt.Errorf("the reader did not start: %w", err)
		}
		answer, began, err := p.exchange(ctx, r)
		if err == nil {
			p.release()
			if answer.Failure != "" {
				return reply{}, errors.New(answer.Failure)
			}
			return answer, nil
		}
		p.stop()
		switch {
		case ctx.Err() != nil:
			return reply{}, ctx.Err()
		case errors.Is(err, errTooSlow):
			return reply{}, err
		case p.cmd.ProcessState.ExitCode() == exitTooHungry:
			return reply{}, errTooHungry
		case began || p.expiry == nil: // Otherwise it ended while it was idle, and another worker gets the request.
			return reply{}, fmt.Errorf("the reader stopped (%v), so the file may be damaged", p.cmd.ProcessState)
		}
	}
}

func takeProcess() (*process, error) {
	if p := takeIdle(); p != nil {
		return p, nil
	}
	program, err := self.Path()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: program, Args: []string{os.Args[0], workerFlag}, Env: []string{}}
	if dir, err := os.UserCacheDir(); err == nil {
		cmd.Env = []string{cacheVariable + "=" + filepath.Join(dir, "archmax")}
	}
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	replies := &afterGreeting{from: bufio.NewReader(out)}
	return &process{cmd: cmd, requests: gob.NewEncoder(in), replies: gob.NewDecoder(replies)}, cmd.Start()
}

// afterGreeting skips what the init functions of a program that embeds archmax may print before the worker takes over.
type afterGreeting struct {
	from    *bufio.Reader
	greeted bool
}

func (a *afterGreeting) Read(into []byte) (int, error) {
	for !a.greeted {
		line, err := a.from.ReadString('\n')
		if err != nil {
			return 0, err
		}
		a.greeted = strings.HasSuffix(line, greeting)
	}
	return a.from.Read(into)
}

// exchange keeps the time itself, since a loop in PDFium's machine code can stall the worker's own timers.
func (p *process) exchange(ctx context.Context, r request) (answer reply, began bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	spare := context.AfterFunc(ctx, p.kill)
	timer := time.AfterFunc(startTime, func() { cancel(errTooSlow) })
	defer timer.Stop()
	for err = p.requests.Encode(r); err == nil; began = true {
		answer = reply{}
		if err = p.replies.Decode(&answer); err != nil || answer.Phase == done {
			break
		}
		if answer.Phase == compiling {
			timer.Reset(startTime)
		} else {
			timer.Reset(readTime)
		}
	}
	if !spare() {
		err = context.Cause(ctx)
	}
	return answer, began, err
}

// release offers the worker to the next caller.
func (p *process) release() {
	idle.Lock()
	defer idle.Unlock()
	idle.processes = append(idle.processes, p)
	p.expiry = time.AfterFunc(idleTime, func() {
		idle.Lock()
		idle.processes = slices.DeleteFunc(idle.processes, func(other *process) bool { return other == p })
		idle.Unlock()
		p.stop()
	})
}

func takeIdle() *process {
	idle.Lock()
	defer idle.Unlock()
	for len(idle.processes) > 0 {
		last := len(idle.processes) - 1
		p := idle.processes[last]
		if idle.processes = idle.processes[:last]; p.expiry.Stop() {
			return p
		}
	}
	return nil
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

func (p *process) stop() {
	p.kill()
	_ = p.cmd.Wait()
}
