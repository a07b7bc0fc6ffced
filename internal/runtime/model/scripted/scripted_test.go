package scripted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

const ferry = `
replies:
  - { workflow: freight, say: freight }
  - { state: [dock, gate], after: user, matching: (?i)bicycle, say: bicycle }
  - { after: read_file, conversation: dog, say: dog }
  - { after: [read_file, ls], say: file }
  - { after: decision, matching: approved, say: approved }
  - { after: event, matching: ^Waiting, say: woken }
  - { purpose: [reply, summary], say: parked }
  - { purpose: rubric, say: { verdict: ok } }
  - { state: dock, say: dock }
`

func user(text string) []*model.Message { return []*model.Message{{Role: model.User, Text: text}} }

func exchange(earlier []*model.Message, tool, args, result string) []*model.Message {
	id := fmt.Sprint("call", len(earlier))
	return append(earlier,
		&model.Message{Role: model.Assistant, ToolCalls: []model.ToolCall{{ID: id, Name: tool, Args: json.RawMessage(args)}}},
		&model.Message{Role: model.ToolResult, CallID: id, Text: result})
}

func ask(t *testing.T, text string, request model.Request) (*model.Response, error) {
	t.Helper()
	m, err := Load(fstest.MapFS{"replies.yaml": {Data: []byte(text)}}, "replies.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if request.Purpose == "" {
		request.Purpose = model.ForAgent
	}
	if request.Progress == nil {
		request.Progress = model.Quiet{}
	}
	return m.Complete(t.Context(), &request)
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
}

func TestTheFirstReplyThatFitsIsGiven(t *testing.T) {
	waiting := exchange(user("Hello"), "archmax_wait", "{}", "Waiting for the tide")
	for want, request := range map[string]model.Request{
		"freight":          {Workflow: "freight", State: "dock"},
		"bicycle":          {State: "gate", Messages: user("A BICYCLE")},
		"dock":             {State: "dock", Messages: append(exchange(user("A bicycle"), "ls", "{}", ""), user("And me")...)},
		"dog":              {Messages: exchange(user("A dog"), "read_file", "{}", "Fares")},
		"file":             {Messages: exchange(user("A cat"), "read_file", "{}", "Fares")},
		"approved":         {Messages: exchange(user("Hello"), model.NoteTool, `{"note":"decision"}`, "[decision] approved")},
		"woken":            {Messages: exchange(waiting, model.NoteTool, `{"note":"event"}`, "[event] tide")},
		"parked":           {Workflow: "freight", State: "dock", Purpose: model.ForReply},
		`{"verdict":"ok"}`: {State: "dock", Purpose: model.ForRubric},
	} {
		if got, err := ask(t, ferry, request); err != nil || got.Text != want || got.Usage != nil {
			t.Errorf("got %+v, %v; want %s", got, err, want)
		}
	}
}

func TestAnUncoveredRequestSaysWhatToAdd(t *testing.T) {
	_, err := ask(t, ferry, model.Request{Workflow: "foot", State: "dock", Purpose: model.ForJudge, Messages: user("Score\x1b this")})
	wantError(t, err, "{ workflow: foot, state: dock, purpose: judge, after: user }", `"Score\x1b this"`, "replies.yaml",
		"ARCHMAX_API_BASE_URL", "ARCHMAX_API_KEY", "ARCHMAX_MODEL")
}

type pieces struct {
	model.Quiet
	got []string
}

func (p *pieces) Text(piece string) { p.got = append(p.got, piece) }

func TestAReplyIsStreamedAndIsTheCallersOwn(t *testing.T) {
	m, err := Parse("replies.yaml", `
replies:
  - say: All aboard now.
    call:
      - book: { ticket: 9007199254740993 }
      - ls:
      - archmax_reset
    usage: { input: 90, output: 3, cache_read: 50, cache_write: 7 }
`)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		progress := &pieces{}
		got, err := m.Complete(t.Context(), &model.Request{Purpose: model.ForAgent, Progress: progress})
		if err != nil {
			t.Fatal(err)
		}
		const calls = `[{"id":"","name":"book","args":{"ticket":9007199254740993}},{"id":"","name":"ls","args":{}},{"id":"","name":"archmax_reset","args":{}}]`
		if strings.Join(progress.got, "|") != "All |aboard |now." || string(value.JSON(got.ToolCalls)) != calls ||
			*got.Usage != (model.Usage{InputTokens: 90, OutputTokens: 3, CacheReadTokens: 50, CacheCreationTokens: 7}) ||
			got.Model != "scripted" || model.InfoOf(m).ID != "scripted" {
			t.Errorf("got %s in the pieces %q", value.JSON(got), progress.got)
		}
		got.ToolCalls[0].ID, got.Usage.CostUSD = "minted", new(1.0)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Complete(ctx, &model.Request{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel: %v", err)
	}
}

func TestMistakesHaveAPlaceAndAWayOut(t *testing.T) {
	for reply, want := range map[string]string{
		"{ calls: ls }":                      "Did you mean 'call'",
		"{ state: dock }":                    "needs 'say'",
		"{ say: Hi, purpose: agnet }":        "agent",
		"{ say: Hi, after: [] }":             "empty list",
		"{ say: Hi, matching: '[decision' }": "not a regular expression",
		"{ say: Hi, usage: { input: -1 } }":  "input",
		"{ call: { ls: {}, glob: {} } }":     "one tool with its arguments",
		"{ call: { ls: here } }":             "mapping",
		"Hello":                              "mapping",
	} {
		_, err := Parse("replies.yaml", "replies:\n  - "+reply)
		wantError(t, err, "replies.yaml:2:", want)
	}
	_, err := Parse("replies.yaml", "- say: Hello")
	wantError(t, err, "replies.yaml:1:", "mapping")
}

func TestLoadNamesTheFile(t *testing.T) {
	for name, want := range map[string]string{"gone.yaml": "gone.yaml is not in the workspace", "../up.yaml": "inside the workspace", ".": "script:replies.yaml"} {
		_, err := Load(os.DirFS(t.TempDir()), name)
		wantError(t, err, want)
	}
}

func TestTheManualsExampleRuns(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/scripted-model.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	got, err := ask(t, example, model.Request{State: "intake", Messages: user("My book is late")})
	if err != nil || got.ToolCalls[0].Name != "read_file" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(ferry)
	f.Add("replies: [{call: [ls, {book: {n: 1}}], usage: {input: 1}}]")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Parse("replies.yaml", text)
		if err != nil {
			wantError(t, err, "replies.yaml")
			return
		}
		for _, r := range m.(*script).replies {
			for _, call := range r.calls {
				if _, err := value.Object(call.Args); err != nil {
					t.Fatalf("%s has the arguments %s", call.Name, call.Args)
				}
			}
		}
	})
}
