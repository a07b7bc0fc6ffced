package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

// A rig runs the workflow "nursery" in the session "s", on a scripted model
// that gives its replies in order and must be asked for every one.
type rig struct {
	*testing.T
	files  fstest.MapFS
	config Config
	// mounts are served beside the default ones.
	mounts []workspace.Mount

	mu       sync.Mutex
	replies  []reply
	requests []model.Request
	events   []Event
}

type reply func(context.Context, *model.Request) (*model.Response, error)

var noon = time.Date(2030, time.March, 4, 12, 7, 0, 0, time.UTC)

// newRig takes the workflow, then more paths, each followed by its text.
func newRig(t *testing.T, spec string, more ...string) *rig {
	r := &rig{T: t, files: fstest.MapFS{}}
	r.write(append(more, "workflows/nursery/workflow.yaml", spec)...)
	r.config = Config{
		Authored: r.files, Store: memstore.New(), Now: func() time.Time { return noon },
		Models: func(model.Purpose, string) (model.Model, error) { return r, nil },
		OnEvent: func(event Event) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.events = append(r.events, event)
		},
	}
	t.Cleanup(func() {
		if len(r.replies) > 0 {
			t.Errorf("%d replies were never asked for", len(r.replies))
		}
	})
	return r
}

func (r *rig) write(pathsAndTexts ...string) {
	for pair := range slices.Chunk(pathsAndTexts, 2) {
		r.files[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
}

func (r *rig) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	r.mu.Lock()
	r.requests = append(r.requests, *request)
	next := fails(errors.New("the script has no more replies"))
	if len(r.replies) > 0 {
		next, r.replies = r.replies[0], r.replies[1:]
	}
	r.mu.Unlock()
	return next(ctx, request)
}

// executor loads the workflow afresh, as another process would, and queues replies.
func (r *rig) executor(replies ...reply) *Executor {
	r.Helper()
	r.replies, r.requests, r.events = append(r.replies, replies...), nil, nil
	r.config.Workspace = must(workspace.Open(append(workspace.DefaultMounts(r.files), r.mounts...), nil))
	m, err := must(New(r.config)).Load(r.Context(), "nursery")
	if err != nil {
		r.Fatal(err)
	}
	return m
}

func (r *rig) ok(outcome *Outcome, err error) *Outcome {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
	return outcome
}

func (r *rig) fire(f Firing, replies ...reply) *Outcome {
	r.Helper()
	f.SessionID = "s"
	return r.ok(r.executor(replies...).Send(r.Context(), f))
}

func (r *rig) send(replies ...reply) *Outcome {
	r.Helper()
	return r.fire(Firing{Message: "Hello"}, replies...)
}

func (r *rig) decide(to string, replies ...reply) *Outcome {
	r.Helper()
	return r.ok(r.executor(replies...).Decide(r.Context(), "s", Choice{To: to}))
}

func (r *rig) resume(replies ...reply) *Outcome {
	r.Helper()
	return r.ok(r.executor(replies...).Resume(r.Context(), "s"))
}

func (r *rig) stored(id string) *session.Session {
	return must(session.Load(r.Context(), r.config.Store, id))
}

func (r *rig) file(id, path string) string {
	journal := must(r.config.Store.Hold(r.Context(), id))
	defer func() { _ = journal.Release() }()
	data, err := fs.ReadFile(journal.Files(), path)
	if err != nil {
		return "(missing)"
	}
	return string(data)
}

func (r *rig) tool(name string, run func(context.Context, ToolCall) (string, error)) {
	r.config.Tools = append(r.config.Tools, Tool{Name: name, Run: run})
}

// told lists the types of the events since the last load, without the model's.
func (r *rig) told() string {
	var types []string
	for _, event := range r.events {
		if event.Type != EventTextDelta && event.Type != EventModelUsage {
			types = append(types, string(event.Type))
		}
	}
	return strings.Join(types, " ")
}

// purposes has a letter for each model call: agent, closing, rubric, grader or summary.
func (r *rig) purposes() (letters string) {
	for _, request := range r.requests {
		letters += map[model.Purpose]string{model.ForAgent: "A", model.ForReply: "C", model.ForRubric: "R", model.ForGrader: "G", model.ForSummary: "S"}[request.Purpose]
	}
	return letters
}

func (r *rig) same(got, want any) {
	r.Helper()
	if !reflect.DeepEqual(got, want) {
		r.Errorf("got %#.2000v, want %#v", got, want)
	}
}

// has takes a leading ! to mean that the phrase must be absent.
func (r *rig) has(got any, phrases ...string) {
	r.Helper()
	for _, phrase := range phrases {
		if bare, absent := strings.CutPrefix(phrase, "!"); strings.Contains(fmt.Sprint(got), bare) == absent {
			r.Errorf("want %q in: %.3000v", phrase, got)
		}
	}
}

// results wants one phrase for each tool result of the session.
func (r *rig) results(outcome *Outcome, phrases ...string) {
	r.Helper()
	calls := session.Calls(outcome.Messages)
	if len(calls) != len(phrases) {
		r.Fatalf("want %d results, got %+v", len(phrases), calls)
	}
	for i, call := range calls {
		r.has(call.Result, phrases[i])
	}
}

func (r *rig) ends(outcome *Outcome, want string) {
	r.Helper()
	if got := string(outcome.Status) + " in " + outcome.State; got != want {
		r.Errorf("got %s (%s), want %s", got, outcome.Rejected, want)
	}
}

func say(text string) reply {
	return func(context.Context, *model.Request) (*model.Response, error) {
		return &model.Response{Text: text}, nil
	}
}

// do takes calls as a tool's name, a space and its arguments.
func do(calls ...string) reply { return sayAndDo("", calls...) }

func sayAndDo(text string, calls ...string) reply {
	return func(context.Context, *model.Request) (*model.Response, error) {
		response := &model.Response{Text: text}
		for _, written := range calls {
			name, args, _ := strings.Cut(written, " ")
			response.ToolCalls = append(response.ToolCalls, model.ToolCall{Name: name, Args: json.RawMessage(args)})
		}
		return response, nil
	}
}

func fails(err error) reply {
	return func(context.Context, *model.Request) (*model.Response, error) { return nil, err }
}

func hangs(ctx context.Context, _ *model.Request) (*model.Response, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func advance(to string) string { return `archmax_advance {"to":"` + to + `","reason":"Ready"}` }
func set(object string) string { return `archmax_set_variables {"variables":` + object + `}` }
func verdict(kind string) reply {
	return do(`archmax_verdict {"verdict":"` + kind + `","reason":"Mind the frost"}`)
}

const (
	list  = `ls {"path":"scratchpad"}`
	wait  = `archmax_wait {"reason":"Germination"}`
	raise = `archmax_raise {"code":"blight","reason":"All lost"}`
	reset = `archmax_reset {"reason":"Anew"}`
)

// beds is a workflow whose states sow and done take more keys, in flow style.
func beds(sow, done string) string {
	return `instructions: Grow things.
states:
  sow: { triggers: { manual: }, instructions: Sow., transitions: [{ to: done, description: Sown }, { to: review, description: Unsure }], ` + sow + ` }
  review: { type: human, instructions: Check the trays., transitions: [{ to: done, type: approve, description: Good }, { to: sow, type: refine, description: Again }] }
  done: { instructions: Report., ` + done + ` }
`
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
