package machines

import (
	"context"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

// A Machine is a running instance of a sandbox, for a session or for a member.
type Machine struct {
	*sandbox.Machine
	Box        sandboxes.Sandbox
	snapshotID string
	Layers     *layers
}

// Boot starts a machine from the sandbox's current snapshot, and bakes one first if needed. from is the hash of a saved
// layer to continue from, or empty.
func (s *Service) Boot(ctx context.Context, box sandboxes.Sandbox, actor, name, from string) (*Machine, error) {
	snapshot, err := s.usableSnapshot(ctx, box, actor)
	if err != nil {
		return nil, err
	}
	m := &Machine{Box: box, snapshotID: snapshot.ID, Layers: &layers{blobs: s.Blobs, organization: box.OrganizationID}}
	if s.manager.running.Add(1) > maxMachines {
		s.manager.running.Add(-1)
		return nil, problem.Conflict("sandbox.busy", "This server runs %d machines, which is its limit. Try again when one has stopped.", maxMachines)
	}
	m.Machine, err = s.host().Start(ctx, sandbox.Boot{Name: name, Snapshot: snapshot.Baked.V, From: from, Layers: m.Layers, Limits: box.Settings.V.Limits()})
	if err != nil {
		s.manager.running.Add(-1)
		return nil, kits.SandboxProblem(err)
	}
	go func() {
		<-m.Done()
		s.manager.running.Add(-1)
	}()
	return m, nil
}

// A Command is a shell command line to run as root.
type Command struct {
	Command   string `json:"command" minLength:"1"`
	Cwd       string `json:"cwd,omitempty" doc:"By default the image's working folder."`
	TimeoutMS int64  `json:"timeoutMs,omitempty" minimum:"1" maximum:"21600000" doc:"Two minutes by default."`
}

// A CommandResult is how a command ended. The values of variables are masked in its output.
type CommandResult struct {
	ExitCode   int    `json:"exitCode"`
	Stdout     string `json:"stdout"`
	Stderr     string `json:"stderr" doc:"If a limit ended the command, the last line says which."`
	DurationMS int64  `json:"durationMs"`
	Truncated  bool   `json:"truncated" doc:"The middle of a stream was left out."`
	TimedOut   bool   `json:"timedOut,omitempty"`
}

// RunCommand runs a command with the given variables. An exit code other than 0 is not an error.
func (m *Machine) RunCommand(ctx context.Context, command Command, set variables.Set) (CommandResult, error) {
	result, err := m.Exec(ctx, sandbox.Command{Line: command.Command, Dir: command.Cwd, Env: set, Secrets: set.Secrets(), Timeout: time.Duration(command.TimeoutMS) * time.Millisecond})
	return CommandResult{result.ExitCode, result.Stdout, result.Stderr, result.Duration.Milliseconds(), result.Truncated, result.TimedOut}, kits.SandboxProblem(err)
}
