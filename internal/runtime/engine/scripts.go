package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/script"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// readScripts reads a workflow's hooks and code along with the workflow itself,
// so that an edit cannot give it scripts of another version. An unreadable one
// is an error only when it is run.
func readScripts(authored fs.FS, w *workflow.Workflow) map[string]func() (string, error) {
	scripts := map[string]func() (string, error){}
	read := func(path string) {
		if scripts[path] != nil {
			return
		}
		source, err := textfile.Read(authored, workflow.File(w.Slug, path))
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s does not exist", workflow.File(w.Slug, path))
		}
		scripts[path] = func() (string, error) { return source, err }
	}
	for _, state := range w.States {
		if state.Type == workflow.Code {
			read(state.Script)
		}
		for _, hook := range slices.Concat(state.Before, state.After) {
			if hook.Kind == workflow.ScriptHook {
				read(hook.Value)
			}
		}
	}
	return scripts
}

func (r *run) scriptRequest(ctx context.Context, kind script.Kind, by *caller, name, source string, input any) script.Request {
	settings := r.Workflow.Settings
	request := script.Request{
		Kind: kind, Contract: r.Workflow.Contract, Name: name, Source: source, Input: value.JSON(input),
		Limits: script.Limits{Timeout: settings.ScriptTimeout, Memory: settings.ScriptMemory, ToolCalls: settings.ScriptToolCalls, ConsoleChars: settings.ScriptConsoleMax},
		Tools:  r.offeredTo(by).names,
	}
	if contract := r.Workflow.Contract; kind == script.Agent && (contract == 1 || contract == 2) {
		// These contracts let a script try any tool, and be told why it is blocked.
		for _, t := range r.tools.all {
			if by.mayName(t) && !slices.Contains(request.Tools, t.Name) {
				request.Unlisted = append(request.Unlisted, t.Name)
			}
		}
	}
	request.Start = (&bridge{run: r, by: by, turn: ctx, slots: make(chan struct{}, maxConcurrentCalls)}).start
	return request
}

// A bridge carries one script's calls to the tools.
type bridge struct {
	run *run
	by  *caller
	// turn outlives the script, so that a control call which the script did not await still counts.
	turn  context.Context
	slots chan struct{}
	// lastControl closes when the latest control call has ended.
	lastControl chan struct{}
}

// start keeps controls in the order of their calls. All others run concurrently.
func (b *bridge) start(ctx context.Context, name string, args map[string]any) func() (string, error) {
	c := &call{by: b.by, id: mintID(), name: name, tool: b.run.lookup(b.by, name), args: args}
	switch {
	case c.tool == nil:
		return func() (string, error) { return "", errors.New("it is not a tool") }
	case nestedDeeperThan(args, maxNesting):
		return func() (string, error) {
			return "", fmt.Errorf("its arguments are nested deeper than %d levels", maxNesting)
		}
	case c.tool.lane == controlLane:
		previous, done := b.lastControl, make(chan struct{})
		b.lastControl = done
		return func() (string, error) {
			defer close(done)
			if previous != nil {
				<-previous
			}
			return b.finish(b.turn, c, change{})
		}
	}
	var numbered change
	b.run.numberChild(&numbered, c)
	return func() (string, error) {
		b.slots <- struct{}{}
		defer func() { <-b.slots }()
		return b.finish(ctx, c, numbered)
	}
}

func (b *bridge) finish(ctx context.Context, c *call, first change) (string, error) {
	if err := b.run.commit(ctx, first); err != nil {
		return "", err
	}
	res := b.run.perform(ctx, c)
	defer b.run.log.awaitOthers()
	switch err := b.run.storeResult(ctx, c, res); {
	case err != nil:
		return "", err
	case res.status == session.CallCompleted || res.expected:
		return res.text, nil
	case res.status == session.CallRejected:
		return "", &script.BlockedError{Rule: res.blocked.Rule, Reason: res.blocked.Reason}
	case ctx.Err() != nil:
		return "", errAborted
	}
	return "", errors.New(strings.TrimPrefix(res.text, "Error: "))
}
