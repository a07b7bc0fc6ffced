package mcptools

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/spec/connection"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// exitGrace is how long a server has for each way of being asked to exit.
	exitGrace = time.Second
	// lastWordsBytes is how much of a server's log an error quotes.
	lastWordsBytes = 600
)

// inherited is all that a server sees of our environment: what a program needs
// to run and to reach the network.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LC_ALL", "TZ", "TMPDIR",
	"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	"APPDATA", "COMSPEC", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE",
}

// An exit is the error of a server that is no longer running.
type exit struct{ status, lastWords string }

func (e *exit) Error() string {
	if e.lastWords == "" {
		return "the server ended (" + e.status + ")"
	}
	return "the server ended (" + e.status + ") after printing: " + e.lastWords
}

// A process is a running server, read and written as lines of JSON.
type process struct {
	group  *group
	input  io.WriteCloser
	output *io.PipeReader
	lines  *bufio.Scanner
	unread []byte
	log    tail
	hidden *toolhttp.Secrets
	// exited is closed once status is set.
	exited chan struct{}
	status string
}

func connectStdio(ctx context.Context, server *connection.Process, dir, credential string, hidden *toolhttp.Secrets) (mcp.Connection, error) {
	output, written := io.Pipe()
	p := &process{output: output, lines: bufio.NewScanner(output), hidden: hidden, exited: make(chan struct{})}
	p.lines.Buffer(nil, maxMessageBytes)
	command := exec.Command(server.Command, server.Args...)
	command.Dir, command.Env = dir, environment(server, credential)
	command.Stdout, command.Stderr, command.WaitDelay = written, &p.log, exitGrace
	var err error
	if p.input, err = command.StdinPipe(); err != nil {
		return nil, err
	}
	if p.group, err = startGroup(command); err != nil {
		return nil, err
	}
	go func() {
		_ = command.Wait() // the state tells the same
		p.group.release()
		p.status = command.ProcessState.String()
		close(p.exited)
		written.Close()
	}()
	return (&mcp.IOTransport{Reader: io.NopCloser(p), Writer: p, MaxLineLength: -1}).Connect(ctx)
}

func environment(server *connection.Process, credential string) []string {
	pairs := []string{} // nil would inherit everything
	for _, name := range inherited {
		if text, isSet := os.LookupEnv(name); isSet {
			pairs = append(pairs, name+"="+text)
		}
	}
	pairs = append(pairs, server.Env...)
	if server.CredentialEnv != "" {
		pairs = append(pairs, server.CredentialEnv+"="+credential)
	}
	return pairs
}

// Read takes a line that is no message for a log line, since many servers print
// those to the wrong stream.
func (p *process) Read(into []byte) (int, error) {
	for len(p.unread) == 0 {
		if !p.lines.Scan() {
			if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
				return 0, errTooLarge
			}
			return 0, p.whyGone(io.ErrUnexpectedEOF)
		}
		line := slices.Concat(bytes.TrimSpace(p.lines.Bytes()), []byte("\n"))
		if bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line) {
			p.unread = line
		} else {
			_, _ = p.log.Write(line)
		}
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *process) Write(message []byte) (int, error) {
	n, err := p.input.Write(message)
	if err != nil {
		err = p.whyGone(err)
	}
	return n, err
}

// whyGone explains a broken pipe by the server's exit, if that follows.
func (p *process) whyGone(broken error) error {
	if !p.exitsInTime() {
		return broken
	}
	words := strings.TrimSpace(p.hidden.Hide(p.log.String()))
	return &exit{p.status, words[max(0, len(words)-lastWordsBytes):]}
}

// Close ends the server's input, as MCP prescribes, and then insists.
func (p *process) Close() error {
	p.input.Close()
	p.output.Close()
	for _, insist := range []func(){p.group.terminate, p.group.kill} {
		if !p.exitsInTime() {
			insist()
		}
	}
	<-p.exited
	return nil
}

func (p *process) exitsInTime() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(exitGrace):
		return false
	}
}

// A tail keeps the end of what is written to it. That is far more than is
// quoted, so that a secret is whole when it is looked for.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kept = append(t.kept, text...); len(t.kept) > 2*maxErrorBytes {
		t.kept = slices.Clone(t.kept[len(t.kept)-maxErrorBytes:])
	}
	return len(text), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}
