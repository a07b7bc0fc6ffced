package cases

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	testsDir = "workflows/pottery/tests/"
	heading  = "title: T\ndescription: D\n"
)

const pottery = `
facts:
  shelf: { from: studio__shelf }
  shelves: { from: studio__shelf, key: args.clay, value: args.size }
states:
  intake:
    triggers: { manual: , kiln_cool: }
    tools: { allow: [{ tool: studio__shelf, args: { clay: [stoneware, porcelain] } }] }
    transitions: [{ to: review, description: The piece is dry. }]
  review:
    type: human
    instructions: Look for cracks.
    transitions: [{ to: firing, description: Sound }]
  firing: { instructions: Wait for the kiln. }
`

const potteryReplies = `
replies:
  - { after: user, matching: Hello, say: "Welcome to\nthe studio.", usage: { input: 100, output: 10 } }
  - after: user
    matching: bowl
    say: Finding a shelf.
    call:
      - shelf: { clay: stoneware, size: { cm: 20 }, glazes: [ash, tenmoku], owner: "${{trigger}}" }
      - studio__shelf: { clay: earthenware }
  - after: [shelf, studio__shelf]
    call:
      - archmax_set_variables: { variables: { load: { pieces: [{ cone: 6 }, { cone: 10 }], id: 9007199254740993 } } }
      - archmax_advance: { to: review, reason: Dry, message: A potter will look at it. }
  - { purpose: reply, say: Still under review. }
  - { after: decision, call: { archmax_wait: { reason: Firing, message: It is in the kiln. } } }
  - { after: [event, user], state: firing, say: Come and collect it. }
  - { after: user, matching: plastic, call: { archmax_raise: { code: not-clay, reason: Plastic melts in a kiln } } }
`

// A studio is a workspace in memory, on the real engine with a scripted model.
type studio struct {
	t       *testing.T
	files   fstest.MapFS
	setup   assemble.Setup
	options Options
	model   model.Model

	mu       sync.Mutex
	requests []*model.Request
	events   []engine.Event
}

func newStudio(t *testing.T, spec, replies string) *studio {
	t.Helper()
	s := &studio{t: t, files: fstest.MapFS{}}
	s.write("workflows/pottery/workflow.yaml", spec)
	s.model = must(scripted.Parse("replies", replies))
	s.setup = must(assemble.New(assemble.Host{
		Store:   memstore.New(),
		Models:  assemble.Models{Make: func(assemble.Choice) (model.Model, error) { return s, nil }},
		OnEvent: func(e engine.Event) { s.events = append(s.events, e) },
	}, assemble.Agent{
		Files: s.files,
		Tools: []engine.Tool{{Name: "studio__shelf", Run: func(context.Context, engine.ToolCall) (string, error) {
			return "a real shelf", nil
		}}},
	}, workspace.DefaultMounts(s.files)))
	s.options = Options{Workflow: "pottery", OnStart: func(*engine.Executor, string, int) {}}
	return s
}

func (s *studio) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	s.mu.Lock()
	s.requests = append(s.requests, new(*request))
	s.mu.Unlock()
	return s.model.Complete(ctx, request)
}

func (s *studio) write(name, text string) { s.files[name] = &fstest.MapFile{Data: []byte(text)} }

func (s *studio) suite() *Report {
	s.t.Helper()
	report, err := Run(s.t.Context(), s.setup, s.options)
	if err != nil {
		s.t.Fatal(err)
	}
	return report
}

// play runs one case, given without its heading.
func (s *studio) play(body string) Result {
	s.t.Helper()
	s.write(testsDir+"one.test.yaml", heading+body)
	return s.suite().Results[0]
}

func (s *studio) workflow() *workflow.Workflow { return must(engine.LoadWorkflow(s.files, "pottery")) }

// toolResults gives those that the model last read.
func (s *studio) toolResults() (texts []string) {
	for _, message := range model.WithoutAdditions(s.requests[len(s.requests)-1].Messages) {
		if message.Role == model.ToolResult {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

type modelFunc func(context.Context, *model.Request) (*model.Response, error)

func (f modelFunc) Complete(ctx context.Context, request *model.Request) (*model.Response, error) {
	return f(ctx, request)
}

func statuses(result Result) string {
	var all []string
	for _, record := range result.Records {
		all = append(all, fmt.Sprintf("%d %s %s", record.Step, record.Kind, record.Status))
	}
	return strings.Join(all, ", ")
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
