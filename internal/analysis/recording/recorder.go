package recording

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// tracks follow the sessions of one case, which may run at the same time.
type tracks struct {
	mu    sync.Mutex
	clock string
	all   map[string]*track
}

type track struct {
	*thread
	masker
	conversations conversations
	// ids are those of the models' calls so far.
	ids map[string]bool
	// next is the request that a Player expects.
	next int
}

// pinClock holds the prompts' time still, unless the case has pinned it itself.
func (t *tracks) pinClock(setup *assemble.Setup, now time.Time) {
	if t.all = map[string]*track{}; setup.PromptClock.IsZero() {
		setup.PromptClock, t.clock = now, engine.ClockLine(now)
	}
}

// of takes a dispatch id. The caller holds mu.
func (t *tracks) of(dispatch string) *track {
	if t.all[dispatch] == nil {
		t.all[dispatch] = &track{thread: &thread{Dispatch: dispatch}, masker: masker{clock: t.clock}, conversations: conversations{}, ids: map[string]bool{"": true}}
	}
	return t.all[dispatch]
}

// A funcModel wraps a live model, or replaces it.
type funcModel struct {
	info     model.Info
	complete func(context.Context, *model.Request) (*model.Response, error)
}

func (s funcModel) Info() model.Info { return s.info }

func (s funcModel) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	return s.complete(ctx, request)
}

// A Recorder notes one case. It is safe for concurrent use.
type Recorder struct {
	tracks
	file File
}

// Record changes setup so that its models and outside tools are noted.
func Record(setup *assemble.Setup) *Recorder {
	now := setup.Now().Truncate(time.Second)
	r := &Recorder{file: File{Version: formatVersion, RecordedAt: now, InputWindows: map[string]int{}, Tools: map[string][]tool{}}}
	r.pinClock(setup, now)
	makeModel, toolsFor := setup.Models.Make, setup.ToolsFor
	setup.Intercept = r.call
	setup.Models.Make = func(choice assemble.Choice) (model.Model, error) {
		live, err := makeModel(choice)
		if err != nil {
			return nil, err
		}
		return r.Model(live, choice.Requested), nil
	}
	if toolsFor != nil {
		setup.ToolsFor = func(ctx context.Context, w *workflow.Workflow) ([]engine.Tool, error) {
			served, err := toolsFor(ctx, w)
			r.noteTools(w, served)
			return served, err
		}
	}
	return r
}

func (r *Recorder) noteTools(w *workflow.Workflow, served []engine.Tool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	granted := w.GrantedTools()
	for _, t := range served {
		noted := tool{Name: t.Name, Connection: t.Connection, ReadOnly: t.ReadOnly}
		if slices.Contains(granted, t.Name) && (len(t.Parameters) == 0 || json.Valid(t.Parameters)) {
			noted.Description, noted.Parameters = text(t.Description), t.Parameters
		}
		for _, arg := range t.Paths {
			noted.Paths = append(noted.Paths, pathArg(arg))
		}
		r.file.Tools[w.Slug] = append(r.file.Tools[w.Slug], noted)
	}
}

// Model notes what a model is asked. The workflow asked for it by the requested id.
func (r *Recorder) Model(live model.Model, requested string) model.Model {
	info := model.InfoOf(live)
	return funcModel{info, func(ctx context.Context, asked *model.Request) (*model.Response, error) {
		response, err := live.Complete(ctx, asked)
		r.mu.Lock()
		defer r.mu.Unlock()
		t := r.of(session.DispatchID(engine.SessionOf(ctx)))
		request := t.request(asked, requested)
		e := t.conversations.shorten(request)
		if err != nil {
			e.Answer = answer{Error: err.Error(), Overflow: errors.Is(err, model.ErrContextOverflow), TimedOut: ctx.Err() != nil}
		} else if response != nil {
			response = t.withLastingIDs(*response)
			e.Answer, r.file.Models = answerOf(response), append(r.file.Models, cmp.Or(response.Model, info.ID, requested, "unnamed"))
		}
		if info.InputWindow > 0 {
			r.file.InputWindows[requested] = info.InputWindow
		}
		t.conversations.remember(request, e.Answer, &t.masker)
		t.Requests = append(t.Requests, e)
		return response, err
	}}
}

// withLastingIDs numbers the calls that the engine would mint an id for, since
// an id can end up in a file's name and so in a later request.
func (t *track) withLastingIDs(response model.Response) *model.Response {
	response.ToolCalls = slices.Clone(response.ToolCalls)
	for i := range response.ToolCalls {
		id := &response.ToolCalls[i].ID
		for n := len(t.ids); t.ids[*id] || !utf8.ValidString(*id); n++ {
			*id = fmt.Sprintf("call%05d", n)
		}
		t.ids[*id] = true
	}
	return &response
}

func answerOf(response *model.Response) answer {
	given := answer{Text: text(response.Text)}
	for _, call := range response.ToolCalls {
		noted := modelCall{ID: call.ID, Name: call.Name, Args: call.Args}
		if !json.Valid(call.Args) {
			noted.Args, noted.Garbled = nil, string(call.Args)
		}
		given.Calls = append(given.Calls, noted)
	}
	return given
}

func (r *Recorder) call(_ context.Context, tool engine.Tool, call engine.ToolCall, run func() (string, error)) (string, error) {
	result, err := run()
	result = storable(result) // the session gets what a replay will
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.of(session.DispatchID(call.SessionID))
	noted := toolCall{Tool: tool.Name, Connection: tool.Connection, Args: t.args(call.Args), Result: text(result), after: len(t.Requests)}
	noted.Structured = engine.Structured(call, result)
	if t.ids[call.CallID] {
		noted.ID = call.CallID
	}
	if err != nil {
		noted.Error, noted.Unknown = new(text(err.Error())), errors.Is(err, engine.ErrUnknownEffect)
	}
	t.ToolCalls = append(t.ToolCalls, noted)
	return result, err
}

// File gives the recording, with what ran in parallel in an order that lasts.
func (r *Recorder) File() *File {
	r.mu.Lock()
	defer r.mu.Unlock()
	f := r.file
	f.Models, f.Sessions = slices.Compact(slices.Sorted(slices.Values(f.Models))), []*thread{}
	for _, dispatch := range slices.Sorted(maps.Keys(r.all)) {
		t := r.all[dispatch].thread
		slices.SortStableFunc(t.ToolCalls, func(a, b toolCall) int {
			return cmp.Or(a.after-b.after, cmp.Compare(a.ID, b.ID), cmp.Compare(a.Tool, b.Tool), slices.Compare(value.JSON(a.Args), value.JSON(b.Args)))
		})
		f.Sessions = append(f.Sessions, t)
	}
	return &f
}

// Repeats reports whether f differs from an older recording only in when it was made.
func (f *File) Repeats(older *File) bool {
	undated := *f
	undated.RecordedAt = older.RecordedAt
	return slices.Equal(value.JSON(undated), value.JSON(older))
}
