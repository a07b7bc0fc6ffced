package httpapi

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

// An endpointModel is a scripted model behind OpenAI's protocol. It sends each chunk when the test gives it.
type endpointModel struct {
	chunks chan string
	// requests has the body of each call.
	requests chan string
}

const endpointLastChunk = "data: [DONE]\n\n"

func endpointModelFor(t *testing.T, owner *user) *endpointModel {
	m := &endpointModel{make(chan string, 100), make(chan string, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m.requests <- string(body)
		w.Header().Set("Content-Type", eventsType)
		for chunk := "start"; !strings.HasSuffix(chunk, endpointLastChunk); {
			select {
			case chunk = <-m.chunks:
			case <-t.Context().Done():
				return
			}
			if chunk == "" {
				panic(http.ErrAbortHandler)
			}
			fmt.Fprint(w, chunk)
			w.(http.Flusher).Flush()
		}
	}))
	t.Cleanup(server.Close)
	owner.want(200, "PUT "+mainEnv+"/connections/scripted", object("kind", "llm", "baseUrl", server.URL))
	owner.want(200, "PATCH "+mainEnv+"/profile", `{"model": {"connection": "scripted", "model": "small"}}`)
	return m
}

func endpointChunk(delta string, finish any) string {
	return fmt.Sprintf("data: {\"choices\": [%s, \"delta\": %s}]}\n\n", strings.TrimSuffix(object("finish_reason", finish), "}"), delta)
}

func (m *endpointModel) begins(text string) { m.chunks <- endpointChunk(object("content", text), nil) }
func (m *endpointModel) breaksOff()         { m.chunks <- "" }

func (m *endpointModel) says(text string) {
	m.chunks <- endpointChunk(object("content", text), "stop") + endpointLastChunk
}

func (m *endpointModel) calls(tool, arguments string) {
	call := map[string]any{"index": 0, "id": "call", "type": "function", "function": map[string]any{"name": tool, "arguments": arguments}}
	m.chunks <- endpointChunk(object("tool_calls", []any{call}), "tool_calls") + endpointLastChunk
}

// An endpointClient is a script of testdata/clients, run by Node.
type endpointClient struct {
	t      *testing.T
	input  io.Writer
	output *bufio.Reader
}

func endpointClientFor(t *testing.T, u *user, script, path string) *endpointClient {
	node := testenv.Program(t, "node", "apt-get install nodejs npm")
	if _, err := os.Stat("testdata/clients/node_modules"); err != nil {
		t.Skip("the clients are missing; install them with: npm ci --prefix internal/httpapi/testdata/clients")
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	command := exec.CommandContext(ctx, node, "testdata/clients/"+script)
	command.Env = []string{"ENDPOINT_URL=" + u.world.url + apiPrefix + path, "ENDPOINT_KEY=" + u.key}
	var complaints lockedBuffer
	command.Stderr = &complaints
	input, err := command.StdinPipe()
	check(t, err)
	output, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	t.Cleanup(func() {
		cancel()
		_ = command.Wait() // it was killed
		if text := complaints.String(); text != "" {
			t.Errorf("the client complained: %s", text)
		}
	})
	return &endpointClient{t, input, bufio.NewReader(output)}
}

func (c *endpointClient) send(line string) {
	c.t.Helper()
	_, err := fmt.Fprintln(c.input, line)
	check(c.t, err)
}

func (c *endpointClient) next() answer {
	c.t.Helper()
	line, err := c.output.ReadString('\n')
	check(c.t, err)
	return answer{t: c.t, body: line}
}

// until skips to the next AG-UI event of a type.
func (c *endpointClient) until(kind string) answer {
	c.t.Helper()
	for {
		if a := c.next(); a.text("type") == kind {
			return a
		} else if a.text("type") == "held" {
			c.t.Fatalf("the run had no %s: %s", kind, a.body)
		}
	}
}

func (c *endpointClient) listTools() answer {
	c.t.Helper()
	c.send(`{"method": "listTools"}`)
	return c.next()
}

func (c *endpointClient) callTool(name, arguments string) answer {
	c.t.Helper()
	c.send(fmt.Sprintf(`{"method": "callTool", "params": {"name": %q, "arguments": %s}}`, name, arguments))
	return c.next()
}
