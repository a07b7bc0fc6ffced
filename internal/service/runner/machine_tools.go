package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/machines"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/policy"
)

// maxToolCommandTime ends a command before the engine gives up on the call, so that its output is not lost.
const maxToolCommandTime = 270 * time.Second

// sessionMachines are a run's, by root session. Only an evaluation has more than one.
type sessionMachines struct {
	mu      sync.Mutex
	started map[string]*machines.Machine
	closed  bool
}

// machineFor starts a session's machine at its first command. Its children share it.
func (r *Run) machineFor(ctx context.Context, box sandboxes.Sandbox, sessionID string) (*machines.Machine, error) {
	ms, root := &r.machines, session.RootID(sessionID)
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if ms.closed {
		return nil, sandbox.ErrStopped
	}
	if m := ms.started[root]; m != nil {
		return m, nil
	}
	from, err := box.Layer(r.service.DB.Live(ctx), r.Lease.ID)
	if err != nil {
		return nil, err
	}
	m, err := r.service.Machines.Boot(ctx, box, "session", box.ID+" "+r.Lease.ID+" "+root, from)
	if ms.started == nil {
		ms.started = map[string]*machines.Machine{}
	}
	if err == nil {
		ms.started[root] = m
	}
	return m, err
}

// stopMachines keeps what a session's machine wrote, where any node finds it for the next turn.
func (r *Run) stopMachines() {
	ms, ctx := &r.machines, context.Background()
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, m := range ms.started {
		if err := r.stopMachine(ctx, m); err != nil {
			r.service.Log.Warn("a machine's files could not be stored", "session", r.Lease.ID, "error", err)
			r.Emit(engine.EventWarning, map[string]any{"level": "warn", "scope": "server", "message": "The machine's files could not be stored, so the next turn may lack them."})
		}
	}
	ms.started, ms.closed = nil, true
}

func (r *Run) stopMachine(ctx context.Context, m *machines.Machine) error {
	if r.Lease.Mode == sessions.Evaluating {
		return m.Stop(ctx)
	}
	hash, err := m.Keep(ctx)
	if err != nil {
		return err
	}
	return r.service.DB.Write(ctx, func(tx *db.Tx) error {
		if err := m.Layers.Keep(tx); err != nil {
			return err
		}
		return m.Box.KeepLayer(tx, r.Lease.ID, r.Lease.Fence, hash)
	})
}

// onMachine makes the function of a tool that needs the session's machine.
func onMachine[Args any](r *Run, equipment kits.Equipment, run func(context.Context, *machines.Machine, engine.ToolCall, Args) (string, error)) func(context.Context, engine.ToolCall) (string, error) {
	return withArguments(func(ctx context.Context, call engine.ToolCall, args Args) (string, error) {
		m, err := r.machineFor(ctx, equipment.Sandbox, call.SessionID)
		if err != nil {
			return "", err
		}
		return run(ctx, m, call, args)
	})
}

func (s *Service) machineTools(equipment kits.Equipment, r *Run) []engine.Tool {
	const copyParameters = `{"type":"object","properties":{"file_path":{"type":"string","description":"In the workspace."},` +
		`"machine_path":{"type":"string","description":"On the machine."}},"required":["file_path","machine_path"]}`
	network := "It has no network."
	if equipment.Sandbox.Settings.V.Limits().Outbound {
		network = "It can reach the internet."
	}
	return []engine.Tool{{
		Name:        "sandbox_exec",
		Outside:     true,
		Description: "Run a shell line as root on your own Linux machine. Its files last for the session, and are apart from your workspace. " + network,
		Parameters: fmt.Appendf(nil, `{"type":"object","properties":{"command":{"type":"string"},"cwd":{"type":"string"},`+
			`"timeoutMs":{"type":"integer","default":%d,"maximum":%d}},"required":["command"]}`, sandbox.DefaultTimeout.Milliseconds(), maxToolCommandTime.Milliseconds()),
		Run: onMachine(r, equipment, func(ctx context.Context, m *machines.Machine, _ engine.ToolCall, c machines.Command) (string, error) {
			set, err := s.Kits.VariablesForMachine(equipment)
			if err != nil {
				return "", err
			}
			c.TimeoutMS = min(max(0, c.TimeoutMS), maxToolCommandTime.Milliseconds())
			result, err := m.RunCommand(ctx, c, set)
			return string(value.JSON(result)), err
		}),
	}, {
		Name: "sandbox_upload", Outside: true, Description: "Copy a file from your workspace to your machine.",
		Parameters: []byte(copyParameters), Paths: []policy.PathArg{{Name: "file_path", Access: policy.Read}}, Run: onMachine(r, equipment, copyToMachine),
	}, {
		Name: "sandbox_download", Outside: true, Description: "Copy a file from your machine to your workspace.",
		Parameters: []byte(copyParameters), Paths: []policy.PathArg{{Name: "file_path", Access: policy.Write}}, Run: onMachine(r, equipment, copyFromMachine),
	}}
}

type fileCopy struct {
	Workspace string `json:"file_path"`
	Machine   string `json:"machine_path"`
}

func copyToMachine(ctx context.Context, m *machines.Machine, call engine.ToolCall, c fileCopy) (string, error) {
	file, err := call.Files.Open(c.Workspace)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return fmt.Sprintf("Copied %s to %s on the machine.", c.Workspace, c.Machine), m.WriteFile(ctx, c.Machine, file)
}

func copyFromMachine(ctx context.Context, m *machines.Machine, call engine.ToolCall, c fileCopy) (string, error) {
	file, err := m.ReadFile(ctx, c.Machine)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the machine has no file %q", c.Machine)
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	size, err := engine.WriteNamed(call, c.Workspace, file)
	return fmt.Sprintf("Copied %s from the machine to %s (%d bytes).", c.Machine, c.Workspace, size), err
}
