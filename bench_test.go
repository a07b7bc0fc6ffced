package archmax_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/archmax/archmax"
)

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
