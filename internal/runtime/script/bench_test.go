package script

import "testing"

func benchmarkHook(b *testing.B, prepare func()) {
	r := request(Hook, `
import { defineHook, ok, veto } from "@archmax-ai/harness/sandbox";
export default defineHook(({ variables }) => (variables.depth > 3 ? veto("Too deep") : ok()));`)
	r.Input = []byte(`{"state":"dive","phase":"before","variables":{"depth":2},"messages":[{"role":"user","text":"Go"}]}`)
	r.Tools = []string{"ls", "read_file", "write_file", "edit_file", "remove_file", "glob", "grep", "write_todos"}
	for b.Loop() {
		prepare()
		if verdict, err := Run(b.Context(), r).Verdict(); verdict.Kind != "ok" {
			b.Fatal(verdict, err)
		}
	}
}

// Back to back, so it includes building the next sandbox.
func BenchmarkWarmHook(b *testing.B) { benchmarkHook(b, func() {}) }

func BenchmarkColdHook(b *testing.B) { benchmarkHook(b, stopIdleWorkers) }

func BenchmarkToolCall(b *testing.B) {
	r := request(Agent, `for (let i = 0; i < 1000; i++) await tools.echo({ i })`)
	for b.Loop() {
		if err := Run(b.Context(), r).Err; err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N)/1000, "µs/call")
}

func stopIdleWorkers() {
	for w := workers.popIdle(); w != nil; w = workers.popIdle() {
		_ = w.stop()
	}
}
