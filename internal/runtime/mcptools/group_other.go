//go:build !unix

package mcptools

import (
	"os"
	"os/exec"
)

// A group is only the server's own process here. Those that it starts learn of
// the end when their input closes.
type group struct{ process *os.Process }

func startGroup(command *exec.Cmd) (*group, error) {
	err := command.Start()
	return &group{command.Process}, err
}

func (g *group) terminate() { g.kill() }

func (g *group) kill() { _ = g.process.Kill() }

func (g *group) release() {}
