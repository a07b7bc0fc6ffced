package expr_test

import (
	"context"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/spec/expr"
)

// writesOnce is a scripted model that writes a file and then stops.
type writesOnce struct{ written bool }

func (m *writesOnce) Complete(context.Context, *archmax.ModelRequest) (*archmax.ModelResponse, error) {
	if m.written {
		return &archmax.ModelResponse{Text: "Done."}, nil
	}
	m.written = true
	return &archmax.ModelResponse{ToolCalls: []archmax.ModelToolCall{{Name: "write_file", Args: []byte(`{"file_path":"note.md","content":"A note."}`)}}}, nil
}

func TestOnlyAWorkflowWithConditionsWaitsForCEL(t *testing.T) {
	for grant, want := range map[string]bool{
		`{ tool: write_file, paths: [note.md] }`:                                 false,
		`{ tool: write_file, paths: [note.md], when: size(args.content) < 100 }`: true,
	} {
		t.Run(grant, func(t *testing.T) {
			needed := expr.WatchLibrary(t)
			workflow := `states: { write: { triggers: { manual: }, instructions: Write., tools: { allow: [` + grant + `] } } }`
			agent, err := archmax.New(t.Context(), archmax.Config{
				FS:    fstest.MapFS{"workflows/notes/workflow.yaml": {Data: []byte(workflow)}},
				Store: archmax.MemoryStore(), Model: &writesOnce{}, Env: []string{},
			})
			if err != nil {
				t.Fatal(err)
			}
			defer agent.Close()
			if _, err := agent.Send(t.Context(), archmax.Firing{Message: "Go"}); err != nil {
				t.Fatal(err)
			}
			if needed.Load() != want {
				t.Errorf("CEL's environment was needed: %t, want %t", needed.Load(), want)
			}
		})
	}
}
