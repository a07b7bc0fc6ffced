//go:build unix

package mcptools

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/archmax/archmax/internal/spec/connection"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// TestMain lets the test binary play a server, or a host that has started one.
func TestMain(m *testing.M) {
	switch os.Getenv("PLAY") {
	case "":
		os.Exit(m.Run())
	case "host":
		keys := playing("stubborn", os.Getenv("LIFELINE"))
		pool := NewPool(Host{Authored: fstest.MapFS{connection.File("farm"): {Data: []byte("version: 1\nkind: mcp\n" + keys)}}})
		pool.read.Do(pool.readFiles)
		_, err := pool.servers[0].tools(context.Background())
		fmt.Println(err)
		time.Sleep(time.Minute)
	case "broken":
		fmt.Fprintln(os.Stderr, strings.Repeat("starting\n", 20_000)+"bad token", os.Getenv("TOKEN"))
		os.Exit(3)
	case "mute":
		holdLifeline()
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		holdLifeline()
		serveStdio()
		time.Sleep(time.Minute)
	default:
		holdLifeline()
		serveStdio()
	}
}

// holdLifeline keeps a socket open, so that a test can wait for the process to die.
func holdLifeline() {
	if conn, err := net.Dial("unix", os.Getenv("LIFELINE")); err == nil {
		fmt.Fprintln(conn, os.Getpid())
		go func() { _, _ = io.Copy(io.Discard, conn) }()
	}
}

func serveStdio() {
	fmt.Println("Listening.\n{ port: 0 }\n{\"level\":\"info\"}")
	server := orchard(nil)
	addTool(server, "surroundings", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		dir, err := os.Getwd()
		return says(fmt.Sprint(dir, os.Environ())), err
	})
	addTool(server, "flood", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		_, err := os.Stdout.Write(make([]byte, maxMessageBytes+1))
		return says(""), err
	})
	addTool(server, "crash", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if runs, err := os.OpenFile("runs", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600); err == nil {
			fmt.Fprint(runs, "ran")
		}
		fmt.Fprintln(os.Stderr, "out of crates")
		os.Exit(4)
		return nil, nil
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

// playing starts the server under a shell that stays, as npx does.
func playing(part, lifeline string) string {
	self, _ := os.Executable()
	return fmt.Sprintf("command: sh\nargs: [-c, '\"$0\"; exit $?', %q]\nenv: {PLAY: %s, LIFELINE: %q, GORACE: atexit_sleep_ms=0}\n", self, part, lifeline)
}

// A lifeline hears from each server that starts.
type lifeline struct {
	net.Listener
	t *testing.T
}

func newLifeline(t *testing.T) lifeline {
	t.Parallel()
	listener, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return lifeline{listener, t}
}

func (l lifeline) started() (pid int, awaitDeath func()) {
	conn, err := l.Accept()
	if err == nil {
		_, err = fmt.Fscanln(conn, &pid)
	}
	if err != nil {
		l.t.Error(err)
	}
	return pid, func() {
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
		if _, err := io.ReadAll(conn); err != nil {
			l.t.Errorf("the server is still running: %v", err)
		}
	}
}

func TestAServerSeesOnlyWhatItIsGiven(t *testing.T) {
	t.Setenv("ARCHMAX_API_KEY", "hunter2")
	t.Setenv("CLOUD_SECRET", "hunter2")
	f := connectFarm(t, playing("server", "")+"credential: farm-token\ncredentialEnv: TOKEN")
	f.wantEcho()
	wantPhrases(t, f.call("surroundings", "{}"), f.host.Dir, "PATH="+os.Getenv("PATH"), "PLAY=server", "TOKEN=[hidden]", "!hunter2")
}

func TestAServerThatDoesNotStart(t *testing.T) {
	wantPhrases(t, connectFarm(t, "command: ./no-such-server").err, "connection 'farm'", "no-such-server", "check command and args in "+connection.File("farm"))
	wantPhrases(t, connectFarm(t, playing("broken", "")+"credential: farm-token\ncredentialEnv: TOKEN").err,
		"exit status 3", "starting bad token [hidden]; check command")
}

func TestACrashedServerIsRestartedButTheCallIsNotRepeated(t *testing.T) {
	f := connectFarm(t, playing("server", ""))
	wantPhrases(t, f.call("crash", "{}"), "effect is unknown", "exit status 4", "out of crates")
	f.wantEcho()
	if runs, _ := os.ReadFile(filepath.Join(f.host.Dir, "runs")); string(runs) != "ran" {
		t.Errorf("the tool wrote %q", runs)
	}
	wantPhrases(t, f.call("flood", "{}"), "limit of 16 MiB")
	f.wantEcho()
}

func TestAServerThatDiedBetweenCallsIsRestarted(t *testing.T) {
	l := newLifeline(t)
	f := connectFarm(t, playing("server", l.Addr().String()))
	pid, _ := l.started()
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	_ = f.servers[0].mcp.latest.link.session.Wait()
	f.wantEcho()
}

func TestGivingUpOnASilentServerEndsIt(t *testing.T) {
	l := newLifeline(t)
	pool := newPool(t, map[string]string{"farm": playing("mute", l.Addr().String())})
	ctx, cancel := context.WithCancel(t.Context())
	deaths := make(chan func(), 1)
	go func() {
		_, awaitDeath := l.started()
		deaths <- awaitDeath
		cancel()
	}()
	if _, err := pool.ToolsFor(ctx, granting(t, "farm__echo")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	(<-deaths)()
}

func TestCloseEndsAServerThatWillNotExit(t *testing.T) {
	l := newLifeline(t)
	f := connectFarm(t, playing("stubborn", l.Addr().String()))
	_, awaitDeath := l.started()
	f.Close()
	awaitDeath()
}

func TestAServerDiesWithAKilledHost(t *testing.T) {
	l := newLifeline(t)
	host := exec.Command(os.Args[0])
	host.Env = append(os.Environ(), "PLAY=host", "LIFELINE="+l.Addr().String())
	output, _ := host.StdoutPipe()
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	connected, _ := bufio.NewReader(output).ReadString('\n')
	_ = host.Process.Kill()
	_ = host.Wait()
	if connected != "<nil>\n" {
		t.Fatal(connected)
	}
	_, awaitDeath := l.started()
	awaitDeath()
}
