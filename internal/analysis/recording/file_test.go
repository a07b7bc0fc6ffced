package recording

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// outline rebuilds each request, and gives a line for it with its answer.
func outline(f *File) string {
	var lines strings.Builder
	for _, t := range f.Sessions {
		all, m := conversations{}, &masker{}
		for _, e := range t.Requests {
			r, response := all.expand(e), e.Answer.response()
			fmt.Fprintf(&lines, "%s/%s/%s: %d messages, %d tools → %d calls%s\n",
				t.Dispatch, r.Purpose, r.State, len(r.messages), len(r.tools), len(response.ToolCalls), strings.TrimRight(" "+response.Text+e.Answer.Error, " "))
			all.remember(r, e.Answer, m)
		}
	}
	return lines.String()
}

// The fixtures stand for users' recordings, and are never made again.
func TestTheFirstFormatStillOpens(t *testing.T) {
	for name, want := range map[string]string{
		"v1.json": `/agent/load: 1 messages, 21 tools → 7 calls
/agent/load: 9 messages, 21 tools → 1 calls
/grader/inspect: 1 messages, 14 tools → 1 calls
/grader/inspect: 3 messages, 14 tools → 1 calls
/agent/fire: 13 messages, 17 tools → 1 calls
/agent/fire: 17 messages, 17 tools → 0 calls Fired.
/judge/fire: 1 messages, 0 tools → 0 calls {"score":1}
1/agent/dip: 1 messages, 18 tools → 1 calls
1/agent/dip: 3 messages, 18 tools → 0 calls Glazed.
2/agent/dip: 1 messages, 18 tools → 1 calls
2/agent/dip: 3 messages, 18 tools → 0 calls Glazed.
`,
		"v1-failures.json": `/agent/slow: 1 messages, 17 tools → 0 calls context deadline exceeded
/agent/garbled: 3 messages, 18 tools → 2 calls
/agent/garbled: 6 messages, 18 tools → 0 calls Done.
/rubric/garbled: 1 messages, 5 tools → 0 calls the endpoint is down
`,
	} {
		f, err := Read(os.DirFS("testdata"), name)
		if err != nil {
			t.Fatal(err)
		}
		if got := outline(f); got != want {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestTheFirstFormatStillPlays(t *testing.T) {
	f, _ := Read(os.DirFS("testdata"), "v1.json")
	setup := assemble.Setup{Host: assemble.Host{Now: time.Now}}
	Play(&setup, f, func(err error) { t.Error(err) })
	tools, _ := setup.ToolsFor(t.Context(), &workflow.Workflow{Slug: "pottery"})
	log, err := setup.Intercept(t.Context(), tools[0], engine.ToolCall{SessionID: "s", CallID: "call00003", Args: []byte("{}")}, nil)
	if tools[0].Description != "The log." || log != "hot\r\n\uFFFDhot\r\n\uFFFD" || err != nil || setup.Now().Year() != 2031 {
		t.Errorf("%+v gave %q, %v at %v", tools[0], log, err, setup.Now())
	}
}

func TestAnOverflowIsOneInAReplayToo(t *testing.T) {
	setup, request := assemble.Setup{Host: assemble.Host{Now: time.Now}}, &model.Request{Purpose: model.ForAgent}
	recorder := Record(&setup)
	_, _ = recorder.Model(funcModel{model.Info{InputWindow: 99}, func(context.Context, *model.Request) (*model.Response, error) {
		return nil, fmt.Errorf("400: %w", model.ErrContextOverflow)
	}}, "small").Complete(t.Context(), request)
	data, _ := recorder.File().Encode()
	f, _ := decode(string(data))
	replayed := Play(&setup, f, func(err error) { t.Error(err) }).Model(nil, "small")
	if _, err := replayed.Complete(t.Context(), request); !errors.Is(err, model.ErrContextOverflow) || model.InfoOf(replayed).InputWindow != 99 {
		t.Errorf("got %v from %+v", err, model.InfoOf(replayed))
	}
}

func FuzzDecode(f *testing.F) {
	seed, _ := os.ReadFile("testdata/v1-failures.json")
	f.Add(string(seed))
	f.Add(`{"recording":1,"sessions":[{"requests":[{"dropped":-3,"tools":null,"answer":{"text":[]}},{"dropped":9}],"toolCalls":[{"args":1}]}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		file, err := decode(content)
		if err != nil {
			return
		}
		data, _ := file.Encode()
		again, err := decode(string(data))
		if err != nil || outline(again) != outline(file) {
			t.Fatalf("it does not survive being written: %v\n%s", err, data)
		}
		player := Play(&assemble.Setup{Host: assemble.Host{Now: time.Now}}, file, func(error) {})
		_, _ = player.answer("", &model.Request{Messages: []*model.Message{{Text: content}}}, "")
		_, _ = player.call(t.Context(), engine.Tool{}, engine.ToolCall{Args: []byte("{}")}, nil)
	})
}

func TestTheFirstFormatSaysThatItMustBeRecordedAgain(t *testing.T) {
	f, _ := Read(os.DirFS("testdata"), "v1.json")
	player := Play(&assemble.Setup{Host: assemble.Host{Now: time.Now}}, f, func(error) {})
	if _, err := player.Model(nil, "").Complete(t.Context(), &model.Request{Purpose: model.ForAgent}); !errors.Is(err, errEarlierPrompts) {
		t.Error(err)
	}
}
