package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/policy"
)

func hostTool(own Tool) *tool {
	if len(own.Parameters) == 0 {
		own.Parameters = []byte(`{"type":"object","properties":{}}`)
	}
	return &tool{
		Tool: policy.Tool{Name: own.Name, Paths: own.Paths, Connection: own.Connection}, changes: !own.ReadOnly, host: true,
		idempotent: own.Idempotent && !own.ReadOnly,
		spec:       &model.Tool{Name: own.Name, Description: own.Description, Parameters: own.Parameters},
		run: func(ctx context.Context, r *run, c *call) result {
			own := r.engine.bound(own)
			memory, files := r.memoryOf(c), r.filesNamedBy(c)
			files.tree = r.tree.Remembering(memory)
			toolCall := ToolCall{SessionID: r.session.ID, CallID: c.id, State: c.by.state.Slug, Args: value.JSON(c.args), Files: files}
			toolCall.IdempotencyKey, toolCall.Repeated = r.idempotencyKey(c), c.repeated
			if r.factsFrom(c.tool) != nil {
				toolCall.structured = new(atomic.Pointer[json.RawMessage])
			}
			text, err := r.engine.config.Intercept(ctx, own, toolCall, func() (string, error) { return r.engine.runHostTool(ctx, own, toolCall) })
			if c.repeated { // Intercept may have refused it
				err = stillUnknown(err)
			}
			switch {
			case err == nil:
				res := succeeded(text)
				res.structured = Structured(toolCall, text)
				res.include(memory.change())
				return res
			case errors.Is(err, ErrUnknownEffect) && (!own.ReadOnly || !mustWait(err)):
				res := failed("Error: %v", err)
				res.unknown = clip(err.Error(), maxEventOutput)
				if own.Idempotent && mustWait(err) {
					res.wait = err
				}
				return res
			case mustWait(err):
				return waiting(err)
			}
			return failed("Error: %v", err)
		},
	}
}

func (e *Engine) attempt(ctx context.Context, own Tool, call ToolCall) (string, error) {
	timed, cancel := context.WithTimeout(ctx, e.config.ToolTimeout)
	defer cancel()
	text, err := await(timed, func() (string, error) { return own.Run(timed, call) })
	switch {
	case err == nil:
		return text, nil
	case ctx.Err() != nil:
		err = UnknownEffect("the turn was aborted during this call, so its effect is unknown.")
	case timed.Err() != nil:
		err = UnknownEffect(fmt.Sprintf("%s was cancelled after %s, so its effect is unknown.", own.Name, e.config.ToolTimeout))
	}
	return "", err
}

// await runs a host's code, which may panic or ignore its context, without
// letting either stop the session.
func await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	done := make(chan answer, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- answer{err: fmt.Errorf("it panicked, so %w: %v", ErrUnknownEffect, cause)}
			}
		}()
		value, err := work()
		done <- answer{value, err}
	}()
	select {
	case got := <-done:
		return got.value, got.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// namedFiles opens only the paths that the policy has checked for this call.
type namedFiles struct {
	tree  *workspace.Tree
	paths []string
	// visible is made on demand, since few tools ask.
	visible func() func(path string) bool
}

// Visible returns a function that says which canonical paths a searching tool may show to its caller.
func Visible(call ToolCall) func(path string) bool { return call.Files.(namedFiles).visible() }

func (r *run) filesNamedBy(c *call) namedFiles {
	files := namedFiles{tree: r.tree, visible: func() func(string) bool { return r.policy.Readable(r.governed(c)) }}
	for _, arg := range c.tool.Paths {
		named, isList := c.args[arg.Name].([]any)
		if !isList {
			named = []any{c.args[arg.Name]}
		}
		for _, item := range named {
			path, _ := item.(string)
			if canonical, err := policy.Canonical(path); err == nil {
				files.paths = append(files.paths, canonical)
			}
		}
	}
	return files
}

// Open takes a path as the model spelled it.
func (f namedFiles) Open(name string) (fs.File, error) {
	if canonical, err := policy.Canonical(name); err == nil && slices.Contains(f.paths, canonical) && f.visible()(canonical) {
		return f.tree.Open(canonical)
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
}
