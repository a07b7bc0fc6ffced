package script

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestARunawayScriptEndsInAnErrorWhileOthersGoOn(t *testing.T) {
	const spins, grows, recurses = `^TimeoutError: .* 300 ms`, `^MemoryError: .* 8 MiB`, `(?i)^\w+Error: .*stack overflow`
	for source, want := range map[string]string{
		`for (;;) {}`:                                                              spins,
		`for (;;) try { for (;;) {} } catch {}`:                                    spins,
		`for (;;) new Promise(() => { for (;;) {} })`:                              spins,
		`for (;;) await null`:                                                      spins,
		`/^(a+)+$/.test("a".repeat(64) + "b")`:                                     spins,
		`Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1)`:                 spins,
		`({ toJSON() { for (;;) {} } })`:                                           spins,
		`const all = []; for (;;) all.push({ at: all.length })`:                    grows,
		`new Uint8Array(1 << 30)`:                                                  grows,
		`"x".repeat(1 << 28)`:                                                      grows,
		`const all = []; for (;;) try { all.push([1, 2, 3]) } catch {}`:            grows,
		`(function down() { return down() + 1 })()`:                                recurses,
		`JSON.parse("[".repeat(100000))`:                                           recurses,
		`let deep = []; for (let i = 0; i < 3e4; i++) deep = [deep]; String(deep)`: recurses,
		`await new Promise(() => {})`:                                              `nothing can settle`,
	} {
		t.Run(source, func(t *testing.T) {
			runaway := request(Agent, source)
			runaway.Limits.Memory = 8 << 20
			if want == spins {
				runaway.Limits.Timeout = 300 * time.Millisecond
			}
			var running sync.WaitGroup
			running.Go(func() { wantMatch(t, Run(t.Context(), runaway), want) })
			wantText(t, Run(t.Context(), request(Agent, `6 * 7`)), "→ 42")
			running.Wait()
		})
	}
}

func TestTheREPLKeepsNamesUntilALimitEndsIt(t *testing.T) {
	repl := newREPL(t)
	eval := func(source string) Result { return repl.Eval(t.Context(), request(Agent, source)) }
	wantText(t, eval(`const crates = 3; function twice(n) { return 2 * n }`), "(no output)")
	wantText(t, eval(`const crates = 4; twice(crates)`), "→ 8")
	wantMatch(t, eval(`null.x`), `^TypeError`)
	wantText(t, eval(`crates`), "→ 4")
	wantText(t, Run(t.Context(), request(Agent, `typeof crates`)), "→ undefined")

	wantMatch(t, eval(`new Uint8Array(1 << 30)`), `(?s)^MemoryError.*starts afresh`)
	wantText(t, eval(`typeof crates`), "→ undefined")
}

func TestOneRunLeavesNothingForTheNext(t *testing.T) {
	for range 2 * maxIdle {
		wantText(t, Run(t.Context(), request(Agent, `const seen = [].mark ?? globalThis.mark; Array.prototype.mark = globalThis.mark = 1; seen`)), "(no output)")
	}
}

func TestWaitingForAToolIsNotRunningTime(t *testing.T) {
	r := request(Agent, `await tools.echo()`)
	r.Limits.Timeout = 300 * time.Millisecond
	r.Start = func(context.Context, string, map[string]any) func() (string, error) {
		return func() (string, error) {
			<-time.After(2 * r.Limits.Timeout) // the limit is kept by the real clock
			return "late", nil
		}
	}
	wantText(t, Run(t.Context(), r), "→ late")
}

func TestCancellingStopsTheScriptAndItsCalls(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := request(Agent, `tools.echo(); for (;;) {}`)
	r.Limits.Timeout = time.Hour
	r.Start = func(ctx context.Context, _ string, _ map[string]any) func() (string, error) {
		return func() (string, error) {
			cancel()
			<-ctx.Done()
			return "", ctx.Err()
		}
	}
	if err := Run(ctx, r).Err; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheCallBudgetAndTheConsoleAreBounded(t *testing.T) {
	r := request(Agent, `console.log("abcdefgh"); for (;;) await tools.echo()`)
	r.Limits.ToolCalls, r.Limits.ConsoleChars = 3, 5
	wantMatch(t, Run(t.Context(), r), `^abcde\n\[truncated 3 chars\]\nError: Tool 'echo' failed: .* its 3 tool calls`)
}

func TestMain(m *testing.M) {
	if os.Getenv("PLAY_HOST") != "" {
		playHost()
	}
	goleak.VerifyTestMain(m)
}

// playHost prints the id of a worker that is spinning, and waits to be killed.
func playHost() {
	w, err := startProcess(context.Background())
	exitOn(err)
	r := request(Agent, `console.log("spinning"); for (;;) new Promise(() => { for (;;) {} })`)
	r.Limits.Timeout, r.Console = time.Hour, func(string) { fmt.Println(w.cmd.Process.Pid) }
	result, _ := evaluate(context.Background(), w, r, once)
	exitOn(result.Err)
}

func TestNoWorkerOutlivesAKilledHost(t *testing.T) {
	// The worker inherits the lifeline, which closes once its last holder is gone.
	ours, theirs, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	host := exec.Command(os.Args[0])
	host.Env, host.ExtraFiles = append(os.Environ(), "PLAY_HOST=1"), []*os.File{theirs}
	output, _ := host.StdoutPipe()
	if err := errors.Join(host.Start(), theirs.Close()); err != nil {
		t.Fatal(err)
	}
	var worker int
	if _, err := fmt.Fscan(bufio.NewReader(output), &worker); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(syscall.Kill(worker, 0), host.Process.Kill()); err != nil {
		t.Fatal(err)
	}
	_ = host.Wait()
	_ = ours.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(ours); err != nil {
		_ = syscall.Kill(worker, syscall.SIGKILL)
		t.Errorf("the worker is still running: %v", err)
	}
}

func TestOversizedSourceIsRefused(t *testing.T) {
	wantMatch(t, Run(t.Context(), request(Agent, strings.Repeat(" ", maxSourceBytes+1))), `larger than the limit of 2 MiB`)
}
