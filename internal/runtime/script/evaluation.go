package script

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/archmax/archmax/internal/base/value"
)

// errUnreachable means that the worker had died before it was given the script.
var errUnreachable = errors.New("the worker is gone")

// evaluate runs a request on the given worker, or else on one from the pool. It
// returns the worker if that is still alive.
func evaluate(ctx context.Context, held *process, r Request, m mode) (Result, *process) {
	r.Limits = r.Limits.orDefaults()
	switch {
	case ctx.Err() != nil:
		return Result{Err: aborted(ctx)}, held
	case len(r.Source) > maxSourceBytes:
		return Result{Err: failure("RangeError", "the script is larger than the limit of %s", size(maxSourceBytes))}, held
	case len(r.Input) > maxInboundBytes:
		return Result{Err: failure("RangeError", "the script's input is larger than the limit of %s", size(maxInboundBytes))}, held
	}
	for {
		w := held
		if w == nil {
			var err error
			if w, err = workers.acquire(ctx); err != nil {
				if cause := aborted(ctx); cause != nil {
					return Result{Err: cause}, nil
				}
				return Result{Err: failure("SandboxError", "could not start a script worker: %v", err)}, nil
			}
		}
		pooled := held == nil && w.used
		w.used = true
		result, err := evaluateOn(ctx, w, r, m)
		if err == nil {
			return result, w
		}
		ending := w.stop()
		if pooled && errors.Is(err, errUnreachable) {
			continue
		}
		var known *scriptError
		if !errors.As(err, &known) {
			known = failure("SandboxError", "the script worker ended unexpectedly: %v", ending)
		}
		result.Err, result.stopped = known, true
		return result, nil
	}
}

// evaluateOn returns an error if the worker cannot be used again.
func evaluateOn(turn context.Context, w *process, r Request, m mode) (result Result, err error) {
	ctx, cancel := context.WithCancelCause(turn)
	spare := context.AfterFunc(ctx, w.kill)
	e := &evaluation{
		worker:  w,
		calls:   newCalls(ctx, r),
		console: console{limit: r.Limits.ConsoleChars, print: r.Console},
		clock:   startClock(r.Limits.Timeout, func() { cancel(timedOut(r.Limits.Timeout)) }),
	}
	result, err = e.run(ctx, r, m)
	e.clock.pause()
	if !spare() || ctx.Err() != nil {
		err = context.Cause(ctx)
		if turn.Err() != nil {
			err = aborted(turn)
		}
	}
	cancel(nil)
	if err != nil {
		result = Result{}
		w.kill() // it may be spinning, and the waits below may take a while
	}
	e.calls.running.Wait()
	result.console = e.console.close()
	return result, err
}

// evaluation is the host's side of one script.
type evaluation struct {
	worker  *process
	calls   *calls
	console console
	clock   *clock
}

func (e *evaluation) run(ctx context.Context, r Request, m mode) (Result, error) {
	head := value.JSON(job{
		Mode: m, Kind: r.Kind, Contract: cmp.Or(r.Contract, 3), Name: cmp.Or(r.Name, "script"), Source: r.Source,
		Tools: r.Tools, Unlisted: r.Unlisted, Memory: r.Limits.Memory, ConsoleChars: r.Limits.ConsoleChars,
	})
	if e.worker.send(frame{kind: jobFrame, head: string(head), body: cmp.Or(string(r.Input), "{}")}) != nil {
		return Result{}, errUnreachable
	}
	for {
		f, err := e.worker.receive()
		if ctx.Err() != nil {
			return Result{}, ctx.Err()
		}
		if err != nil {
			return Result{}, err
		}
		switch f.kind {
		case callFrame:
			e.calls.start(f)
		case historyFrame:
			e.calls.history(f)
		case consoleFrame:
			e.console.write(f.body, int(f.number))
		case waitingFrame:
			if err := e.answer(); err != nil {
				return Result{}, err
			}
		case memoryFrame:
			return Result{}, failure("MemoryError", "the script needed more than its %s of memory (settings.memoryLimitBytes)", size(r.Limits.Memory))
		case doneFrame:
			return e.finish(f)
		}
	}
}

func (e *evaluation) answer() error {
	reply, ok := e.calls.immediate()
	if !ok {
		e.clock.pause()
		var err error
		if reply, err = e.calls.next(); err != nil {
			return err
		}
		e.clock.resume()
	}
	return e.worker.send(reply)
}

func (e *evaluation) finish(f frame) (Result, error) {
	result := Result{value: f.body}
	if err := json.Unmarshal([]byte(f.head), &result.outcome); err != nil {
		return Result{}, err
	}
	e.worker.heavy = result.outcome.Heavy
	if result.outcome.Error != nil {
		result.Err = result.outcome.Error
	}
	return result, nil
}

// clock counts running time.
type clock struct {
	timer *time.Timer
	left  time.Duration
	since time.Time
}

func startClock(limit time.Duration, expire func()) *clock {
	return &clock{timer: time.AfterFunc(limit, expire), left: limit, since: time.Now()}
}

func (c *clock) pause() {
	c.timer.Stop()
	c.left -= time.Since(c.since)
}

func (c *clock) resume() {
	c.since = time.Now()
	c.timer.Reset(c.left)
}

func timedOut(limit time.Duration) error {
	return failure("TimeoutError", "the script ran for more than %d ms (settings.timeoutMs)", limit.Milliseconds())
}

const abortedReason = "the turn was aborted"

// aborted returns the error for a cancelled turn, or nil.
func aborted(turn context.Context) *scriptError {
	if turn.Err() == nil {
		return nil
	}
	return &scriptError{Name: "AbortError", Message: abortedReason, cause: errors.Join(turn.Err(), context.Cause(turn))}
}

func size(bytes int64) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
