//go:build unix

package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

// A terminal is archmax running in a pseudo-terminal.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	keys   *os.File
	seen   string
	passed int
}

func startTerminal(t *testing.T, dir string, columns uint16, env []string, args ...string) *terminal {
	t.Helper()
	cmd := exec.Command("archmax", args...)
	cmd.Dir, cmd.Env = dir, environ(append(env, "TERM=xterm")...)
	keys, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: columns, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		watchdog.Stop()
		_ = cmd.Process.Kill()
		keys.Close()
	})
	return &terminal{t: t, cmd: cmd, keys: keys}
}

// await reads until text appears after what was last awaited.
func (term *terminal) await(text string) {
	term.t.Helper()
	for buffer := make([]byte, 4096); !strings.Contains(term.seen[term.passed:], text); {
		n, err := term.keys.Read(buffer)
		if term.seen += string(buffer[:n]); err != nil {
			term.t.Fatalf("%q never appeared in:\n%s", text, term.seen)
		}
	}
	term.passed += strings.Index(term.seen[term.passed:], text) + len(text)
}

func (term *terminal) press(keys string) {
	if _, err := term.keys.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// end returns all that was shown.
func (term *terminal) end(wantCode int) string {
	term.t.Helper()
	rest, _ := io.ReadAll(term.keys) // Linux ends a pty with an error
	term.seen += string(rest)
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != wantCode {
		term.t.Fatalf("archmax ended with %v, want exit code %d, after:\n%s", err, wantCode, term.seen)
	}
	return term.seen
}

// piped runs archmax outside a terminal and returns both streams.
func piped(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("archmax", args...)
	cmd.Dir, cmd.Env = dir, environ()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("archmax %v: %v\n%s", args, err, output)
	}
	return string(output)
}

func starter(t *testing.T) string {
	t.Parallel()
	dir := t.TempDir()
	piped(t, dir, "init")
	return dir
}

// stallingEndpoint streams its opening words, and the rest once released.
func stallingEndpoint(t *testing.T, opening, rest string) (env []string, release func()) {
	released := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(text, finish string) {
			content, _ := json.Marshal(text)
			fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%s},"finish_reason":%s}]}`+"\n\n", content, finish)
			w.(http.Flusher).Flush()
		}
		send(opening, "null")
		select {
		case <-released:
			send(rest, `"stop"`)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	return []string{"ARCHMAX_API_BASE_URL=" + server.URL, "ARCHMAX_API_KEY=key", "ARCHMAX_MODEL=elm"}, func() { close(released) }
}

func TestATerminalGetsColourAndTheBannerUnlessTheyAreSwitchedOff(t *testing.T) {
	dir := starter(t)
	const colour, banner = "\x1b[36m", "●─●─"
	check := func(env []string, wantColour, wantBanner bool) {
		t.Helper()
		shown := startTerminal(t, dir, 80, env, "run", "Hello").end(0)
		if strings.Contains(shown, colour) != wantColour || strings.Contains(shown, banner) != wantBanner {
			t.Errorf("with %v, want colour %v and banner %v in:\n%q", env, wantColour, wantBanner, shown)
		}
	}
	check(nil, true, true)
	check([]string{"NO_COLOR=1"}, false, true)
	check([]string{"ARCHMAX_CLI_NO_BANNER=1"}, true, false)
	settings := "ARCHMAX_API_BASE_URL=script:replies.yaml\nNO_COLOR=1\nARCHMAX_CLI_NO_BANNER=1\n"
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	check(nil, false, false)
}

func TestANarrowTerminalWrapsAllButWhatIsCopied(t *testing.T) {
	shown := ansi.Strip(startTerminal(t, starter(t), 32, nil, "run", "Hello", "--session", "s").end(0))
	for line := range strings.FieldsFuncSeq(shown, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if ansi.StringWidth(line) > 32 && !strings.Contains(line, "archmax ") && !strings.Contains(line, "sessions/s/") {
			t.Errorf("this line is too wide: %q", line)
		}
	}
	if !strings.Contains(shown, "archmax reply s 'your question'") {
		t.Errorf("a command was wrapped:\n%s", shown)
	}
}

func TestASignalStoresTheCancelAndOffersToResume(t *testing.T) {
	for code, stop := range map[int]func(*terminal){
		130: func(term *terminal) { term.press("\x03") },
		143: func(term *terminal) { _ = term.cmd.Process.Signal(syscall.SIGTERM) },
	} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			dir := starter(t)
			env, _ := stallingEndpoint(t, "Let me \x1b[2Jthink", "")
			term := startTerminal(t, dir, 80, env, "run", "Hello", "--session", "s")
			term.await("· elm")                 // exported settings outrank the scripted .env
			term.await(`Let me \u001b[2Jthink`) // in the status line
			stop(term)
			term.await("archmax resume s")
			term.end(code)
			if listing := piped(t, dir, "sessions"); !strings.Contains(listing, "exit=turn-cancelled") {
				t.Errorf("the cancel was not stored: %s", listing)
			}
		})
	}
}

func TestChatStreamsTextAndTakesAPasteAsOneMessage(t *testing.T) {
	dir := starter(t)
	env, release := stallingEndpoint(t, "One moment", ", here it is.")
	term := startTerminal(t, dir, 80, env, "chat", "--session", "s")
	term.await("› ")
	term.press("\x1b[200~first line\rsecond line\x1b[201~\r")
	term.await("One moment")
	release()
	term.await(", here it is.")
	term.await("› ")
	term.press("\x04")
	if shown := term.end(0); !strings.Contains(shown, "One moment, here it is.") {
		t.Errorf("the text was broken up:\n%q", shown)
	}
	if transcript := piped(t, dir, "sessions", "s", "--transcript", "--json"); !strings.Contains(transcript, `"first line\nsecond line"`) {
		t.Errorf("the paste is not one message:\n%s", transcript)
	}
}
