// Package script runs JavaScript in a sandbox that reaches the outside only
// through tools.
//
// Scripts run in worker processes, because nothing short of a kill stops every
// loop. A worker is this same executable, which an init function of this
// package takes over.
package script

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"
)

// Kind says what a script is for, and so which globals it has.
type Kind string

// The kinds, as SANDBOX_CONTRACT.context names them.
const (
	Agent Kind = "ptc"
	Hook  Kind = "lifecycle-hook"
	Code  Kind = "code"
)

// Limits bound one evaluation.
type Limits struct {
	Timeout      time.Duration // running time, without waits for tools; zero is 15 s
	Memory       int64         // bytes of heap; zero is 64 MiB
	ToolCalls    int           // negative is unlimited; zero allows none
	ConsoleChars int           // zero is 4000
}

// The limits that no setting changes.
const (
	maxSourceBytes  = 2 << 20
	maxInboundBytes = 64 << 20 // the input, or one tool result
	maxValueBytes   = 16 << 20 // the script's value, or one call's arguments
	maxPendingCalls = 10_000
	maxPendingBytes = 64 << 20 // the arguments of all pending calls
)

func (l Limits) orDefaults() Limits {
	l.Timeout = cmp.Or(l.Timeout, 15*time.Second)
	l.Memory = cmp.Or(l.Memory, 64<<20)
	l.ConsoleChars = cmp.Or(l.ConsoleChars, 4000)
	return l
}

// Request is a script and all that it may reach. Start, ToolCalls and Console
// are called from the goroutine that called Run or Eval.
type Request struct {
	Kind         Kind
	Contract     int // as declared; 0 if undeclared
	Name, Source string
	// Input is an object. The sandbox adds `tools` for a hook or a code state,
	// and `toolCalls` for a hook.
	Input    json.RawMessage
	Limits   Limits
	Tools    []string // real names of the listed tools
	Unlisted []string // callable, but not listed

	// Start is called in the script's order of calls and must not block. Numbers
	// in args are json.Number. wait runs on a goroutine of its own. ctx is
	// cancelled when the script ends, and Run and Eval return only after every
	// wait has.
	Start func(ctx context.Context, tool string, args map[string]any) (wait func() (string, error))
	// ToolCalls answers a hook's toolCalls(filter) with a JSON list.
	ToolCalls func(filter map[string]any) (json.RawMessage, error)
	// Console, if set, gets each line within the limit, then a count of the rest.
	Console func(line string)
}

// BlockedError is what wait returns for a call that a rule refused. The script
// sees Rule as the error's ruleId.
type BlockedError struct{ Rule, Reason string }

func (e *BlockedError) Error() string { return e.Reason }

// Run runs a script in a fresh sandbox.
func Run(ctx context.Context, r Request) Result {
	result, w := evaluate(ctx, nil, r, once)
	workers.release(w)
	return result
}

// REPL is a sandbox whose top-level names last from one evaluation to the next.
// The zero value is ready, and takes no worker until it is used.
type REPL struct {
	mu     sync.Mutex
	worker *process
}

// Eval runs a script, after any evaluation that is under way.
func (r *REPL) Eval(ctx context.Context, req Request) Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	result, w := evaluate(ctx, r.worker, req, keep)
	r.worker = w
	result.restarted = result.stopped
	return result
}

// Close drops every name. A later Eval starts afresh.
func (r *REPL) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.worker == nil {
		return
	}
	if err := r.worker.send(frame{kind: resetFrame}); err != nil {
		_ = r.worker.stop()
	} else {
		workers.release(r.worker)
	}
	r.worker = nil
}

// Problem is a reason why a script cannot run.
type Problem struct {
	Code         string // script.import or script.syntax
	Message      string
	Line, Column int // from 1; 0 if the problem is with the whole file
}

// Check finds foreign imports and the first syntax error. It runs nothing.
func Check(name, source string) []Problem {
	result, w := evaluate(context.Background(), nil, Request{Name: name, Source: source}, check)
	workers.release(w)
	if result.Err != nil {
		return []Problem{{Code: syntaxCode, Message: "the script could not be checked: " + result.Err.Error()}}
	}
	return result.outcome.Problems
}

const (
	importCode = "script.import"
	syntaxCode = "script.syntax"
)
