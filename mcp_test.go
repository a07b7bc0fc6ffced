package archmax_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/testenv"
)

func TestAWorkflowCallsTheMCPReferenceServer(t *testing.T) {
	server := testenv.Program(t, "mcp-server-everything", "npm install --global @modelcontextprotocol/server-everything")
	for transport, keys := range map[string]func(*testing.T) string{
		"stdio": func(*testing.T) string { return "command: " + server + "\nargs: [stdio]" },
		"http":  func(t *testing.T) string { return "url: " + serveOverHTTP(t, server) },
	} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			agent := newAgent(t, archmax.Config{
				FS: files(".archmax/connections/demo.yml", "version: 1\nkind: mcp\n"+keys(t), "workflows/sums/workflow.yaml", `
states:
  add:
    triggers: { manual: }
    instructions: Add up.
    tools: { allow: [demo__get-sum, demo__echo, demo__get-tiny-image] }`),
				Model: must(archmax.ScriptedModel(`
replies:
  - after: user
    call:
      - demo__get-sum: { a: 19, b: 23 }
      - demo__echo: { message: grüß }
      - demo__get-sum: { a: nineteen }
      - demo__get-tiny-image
      - demo__get-env
  - say: Done.`)),
			})
			results := must(agent.Send(t.Context(), archmax.Firing{Message: "Go"})).Messages[2:]
			for i, want := range [][2]string{
				{"completed", "is 42"}, {"completed", "Echo: grüß"}, {"failed", "expected number"}, {"completed", "[image, saved as"}, {"rejected", "BLOCKED"},
			} {
				if got := results[i]; got.Status != want[0] || !strings.Contains(got.Text, want[1]) {
					t.Errorf("%s is %s with %q, want %q", got.Tool, got.Status, got.Text, want)
				}
			}
		})
	}
}

func serveOverHTTP(t *testing.T, program string) (url string) {
	port := testenv.FreePort(t)
	server := exec.CommandContext(t.Context(), program, "streamableHttp")
	server.Env = []string{"PATH=" + os.Getenv("PATH"), "PORT=" + port}
	log := bufio.NewReader(must(server.StderrPipe()))
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for !strings.Contains(must(log.ReadString('\n')), "listening") {
		continue
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return "http://127.0.0.1:" + port + "/mcp"
}
