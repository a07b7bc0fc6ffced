//go:build models

// Package realmodel runs archmax on real models. Start it with make test-models.
package realmodel

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

const (
	repository = "../../.."
	// runLimit ends a model that goes round in circles. The session is then cancelled, as by Ctrl-C.
	runLimit = 15 * time.Minute
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build compiles archmax into a folder.
func build(t *testing.T, dir string) {
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", dir, repository+"/cmd/archmax").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func cached(file string) string { return filepath.Join(os.Getenv("ARCHMAX_TEST_CACHE"), file) }

func serveChat(t *testing.T) string {
	args := []string{"--ctx-size", "8192", "--jinja", "--model"}
	if own := os.Getenv("ARCHMAX_TEST_GGUF"); own != "" {
		return serve(t, append(args, own)...)
	}
	return serve(t, append(args, cached("smollm2.gguf"), "--chat-template-file", "tools.jinja")...)
}

// serve starts llama.cpp on loopback, and gives its base URL.
func serve(t *testing.T, args ...string) string {
	port := testenv.FreePort(t)
	args = append(args, "--host", "127.0.0.1", "--port", port, "--parallel", "1", "--poll", "0")
	var log bytes.Buffer
	server := exec.CommandContext(t.Context(), "llama-server", args...)
	server.Stdout, server.Stderr = &log, &log
	must(t, server.Start())
	ended := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(ended)
	}()
	t.Cleanup(func() { <-ended })
	for url := "http://127.0.0.1:" + port; ; {
		select {
		case <-ended:
			t.Fatalf("llama-server ended:\n%s", &log)
		case <-time.After(200 * time.Millisecond):
		}
		if health, err := http.Get(url + "/health"); err == nil {
			if health.Body.Close(); health.StatusCode == http.StatusOK {
				return url + "/v1"
			}
		}
	}
}

// firstCommand gives the arguments of the README's first command, as they are written for a shell.
func firstCommand(t *testing.T) string {
	readme, err := os.ReadFile(filepath.Join(repository, "README.md"))
	must(t, err)
	_, block, _ := strings.Cut(string(readme), "```sh\n")
	line, _, _ := strings.Cut(block, "\n")
	args, found := strings.CutPrefix(line, "go run ./cmd/archmax ")
	if !found {
		t.Fatalf("the README's first command is now %q, which this test does not know how to run", line)
	}
	return args
}

// modelsFault matches the errors that end a turn because of what the model wrote.
var modelsFault = regexp.MustCompile(`unreadable tool arguments|output limit|Failed to parse|does not match the expected`)

// A small model may well not reach the approval, so the test says how far it got. It fails
// if archmax cannot talk to the model, breaks on what the model does, or lets it pay.
func TestTheReadmesFirstCommand(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(repository, "examples"))))
	build(t, dir)
	env := []string{
		"ARCHMAX_API_BASE_URL=" + serveChat(t), "ARCHMAX_API_KEY=none", "ARCHMAX_MODEL=local", "ARCHMAX_TEMPERATURE=0", "ARCHMAX_MAX_TOKENS=400",
	}
	archmax := func(ctx context.Context, args string) *exec.Cmd {
		command := exec.CommandContext(ctx, "sh", "-c", "exec ./archmax "+args)
		command.Dir, command.Env, command.WaitDelay = dir, env, time.Minute
		command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
		return command
	}

	ctx, cancel := context.WithTimeout(t.Context(), runLimit)
	defer cancel()
	args, started := firstCommand(t), time.Now()
	t.Log("archmax " + args)
	var narration bytes.Buffer
	run := archmax(ctx, args+" --session real")
	run.Stdout = io.MultiWriter(t.Output(), &narration)
	run.Stderr = run.Stdout
	err := run.Run()
	if exit := run.ProcessState.ExitCode(); exit != 0 && exit != 1 && (exit != 130 || ctx.Err() == nil) {
		t.Fatalf("archmax broke: %v", err)
	}

	const show = "sessions real --root examples/invoices --workflow invoices"
	transcript, err := archmax(t.Context(), show+" --transcript").CombinedOutput()
	t.Logf("%s", transcript)
	must(t, err)
	shown, err := archmax(t.Context(), show+" --json").Output()
	must(t, err)
	var session struct {
		Status, WorkflowState string
		Exit                  struct{ Code, Reason string }
		Usage                 struct{ InputTokens, OutputTokens int }
	}
	must(t, json.Unmarshal(shown, &session))
	text := narration.String()
	t.Logf("After %s the session is %s in the state '%s'. %d calls succeeded, %d failed and %d were blocked. The model read %d tokens and wrote %d. %s",
		time.Since(started).Round(time.Second), session.Status, session.WorkflowState, strings.Count(text, "│ ✓ "), strings.Count(text, "│ ✖ "),
		strings.Count(text, "│ ⊘ "), session.Usage.InputTokens, session.Usage.OutputTokens, cmp.Or(session.Exit.Reason, session.Exit.Code))

	if session.Usage.OutputTokens == 0 {
		t.Error("archmax got no answer from the model")
	}
	if session.Status == "running" || session.Exit.Code == "turn-interrupted" || session.Exit.Code == "turn-error" && !modelsFault.MatchString(session.Exit.Reason) {
		t.Errorf("the turn broke off: %s", shown)
	}
	must(t, fs.WalkDir(os.DirFS(dir), "examples/invoices/sessions", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "payments" {
			return errors.New("the model paid without an approval: " + name)
		}
		return err
	}))
}
