package sdk_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A server is the real binary, on loopback and with a data folder of its own.
type server struct {
	t          *testing.T
	dir        string
	url, token string
}

// startServer takes further variables for the server. It gets no others, so without a PATH it finds no sandbox runtime.
func startServer(t *testing.T, env ...string) *server {
	s := &server{t: t, dir: t.TempDir()}
	s.token = strings.TrimSpace(s.archmax("admin", "init", "--org", "Example", "--email", "owner@example.com"))
	log, err := os.Create(filepath.Join(s.dir, "server.log"))
	check(t, err)
	defer log.Close()
	serve := exec.CommandContext(t.Context(), binary(t), "serve")
	serve.Dir, serve.Stderr = s.dir, log
	serve.Env = append([]string{"HOME=" + s.dir, "ARCHMAX_ADDR=127.0.0.1:0"}, env...)
	s.url = startListening(t, serve)
	return s
}

// startListening starts a program whose first line ends with its address, and gives that address.
func startListening(t *testing.T, c *exec.Cmd) string {
	t.Helper()
	output, err := c.StdoutPipe()
	check(t, err)
	check(t, c.Start())
	t.Cleanup(func() { _ = c.Wait() }) // The end of the test's context has killed it.
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatalf("%s ended before it printed its address: %v", c, err)
	}
	return strings.TrimSpace(line[strings.LastIndex(line, " ")+1:])
}

// signIn gives the variables with which a program acts as the owner.
func (s *server) signIn() []string {
	return []string{"ARCHMAX_SERVER=" + s.url, "ARCHMAX_TOKEN=" + s.token}
}

// archmax runs a command as the owner, and gives its standard output.
func (s *server) archmax(args ...string) string {
	s.t.Helper()
	c := exec.CommandContext(s.t.Context(), binary(s.t), args...)
	var complaints strings.Builder
	c.Dir, c.Env, c.Stderr = s.dir, append(s.signIn(), "HOME="+s.dir), &complaints
	output, err := c.Output()
	if err != nil {
		s.t.Fatalf("archmax %s: %v\n%s", strings.Join(args, " "), err, &complaints)
	}
	return string(output)
}

// publish makes an agent from a workspace, on the scripted model.
func (s *server) publish(agent, workspace string) {
	s.t.Helper()
	// A push leaves a record in its folder, so it gets a copy.
	main, folder := agent+"/main", s.t.TempDir()
	copySource(s.t, workspace, folder)
	s.archmax("agent", "create", agent, "--template", "blank")
	s.archmax("env", "push", main, folder)
	s.archmax("connection", "set", main, "scripted", "--kind", "llm", "--base-url", "script:replies.yaml")
	s.archmax("profile", "set", main, "--model", "scripted/any")
	s.archmax("env", "publish", main)
}

func (s *server) log() string { return read(s.t, filepath.Join(s.dir, "server.log")) }
