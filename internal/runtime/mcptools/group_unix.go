//go:build unix

package mcptools

import (
	"os/exec"
	"syscall"
)

// A group is a server with the processes that it starts. A launcher such as npx
// is not the server itself, so signals go to them all.
type group struct {
	id int
	// guard kills the group when its input ends, which it does even if archmax is
	// killed outright. It is nil on a machine without a shell.
	guard *exec.Cmd
}

func startGroup(command *exec.Cmd) (*group, error) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return nil, err
	}
	g := &group{id: command.Process.Pid}
	guard := exec.Command("/bin/sh", "-c", `trap "" HUP TERM; read -r line; kill -s KILL 0`)
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	if _, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		g.guard = guard
	}
	return g, nil
}

func (g *group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }

func (g *group) kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

// release ends what the server has left behind.
func (g *group) release() {
	g.kill()
	if g.guard != nil {
		_ = g.guard.Wait() // it was just killed
	}
}
