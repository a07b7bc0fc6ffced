package archmax_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/archmax/archmax"
)

// BenchmarkFirstTurn runs a new session's turn of one model call, in a process that has already started.
// The workflow has no conditions, and so must not pay for them.
func BenchmarkFirstTurn(b *testing.B) {
	config := archmax.Config{
		FS: os.DirFS("examples/starter"), Env: []string{}, Store: archmax.MemoryStore(),
		Model: modelFunc(func(*archmax.ModelRequest) (*archmax.ModelResponse, error) {
			args := []byte(`{"reason":"It needs a date.","message":"When is it?"}`)
			return &archmax.ModelResponse{ToolCalls: []archmax.ModelToolCall{{Name: "archmax_wait", Args: args}}}, nil
		}),
	}
	send := func(b *testing.B, agent *archmax.Agent) {
		outcome := must(agent.Send(b.Context(), archmax.Firing{Message: "Announce the party."}))
		must(0, archmax.OpenArchive(config).Delete(b.Context(), outcome.SessionID))
	}
	b.Run("with loading", func(b *testing.B) {
		for b.Loop() {
			agent := must(archmax.New(b.Context(), config))
			send(b, agent)
			must(0, agent.Close())
		}
	})
	b.Run("loaded", func(b *testing.B) {
		agent := newAgent(b, config)
		for b.Loop() {
			send(b, agent)
		}
	})
}

// BenchmarkSteps runs a session of 300 steps that each write a file, beside the
// least that any durable runtime must do: sync that file and one line of a log.
func BenchmarkSteps(b *testing.B) {
	const steps = 300
	agent := newAgent(b, archmax.Config{
		Root: b.TempDir(), FS: files("workflows/notes/workflow.yaml", `states: { write: { triggers: { manual: }, instructions: Write. } }`),
		Model: modelFunc(func(request *archmax.ModelRequest) (*archmax.ModelResponse, error) {
			step := len(request.Messages) / 2
			if step == steps {
				return &archmax.ModelResponse{Text: "Done."}, nil
			}
			args := fmt.Appendf(nil, `{"file_path":"scratchpad/%d.txt","content":"A note."}`, step)
			return &archmax.ModelResponse{ToolCalls: []archmax.ModelToolCall{{Name: "write_file", Args: args}}}, nil
		}),
	})
	var floor time.Duration
	for b.Loop() {
		must(agent.Send(b.Context(), archmax.Firing{Message: "Go"}))
		b.StopTimer()
		dir, started := b.TempDir(), time.Now()
		for step := range steps {
			appendSynced(filepath.Join(dir, "log"))
			appendSynced(filepath.Join(dir, fmt.Sprint(step)))
		}
		floor += time.Since(started)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*steps), "µs/step")
	b.ReportMetric(float64(b.Elapsed())/float64(floor), "×floor")
}

func appendSynced(path string) {
	file := must(os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	defer file.Close()
	must(file.WriteString("A note.\n"))
	must(0, file.Sync())
}
