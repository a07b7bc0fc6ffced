package machines

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

// A NewMachine is a request to start a machine from the current snapshot.
type NewMachine struct {
	Link string `json:"link,omitempty" doc:"A linked agent/environment, for a machine with that link's variables too."`
}

// StartMachine starts a machine on this node for the caller to try. It bakes a snapshot first if needed.
func (s *Service) StartMachine(ctx context.Context, ref *SandboxRef, request NewMachine) (sandboxes.Machine, error) {
	row := sandboxes.Machine{ID: db.NewID(), Actor: ref.caller.Email, NodeID: s.Node.ID, NodeURL: s.NodeURL}
	box, err := readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (_ sandboxes.Sandbox, err error) {
		if box.ID == "" {
			return box, errNoSandbox
		}
		link, err := findLink(tx, box, request.Link)
		if err != nil {
			return box, err
		}
		if link.ID != "" {
			row.LinkID, row.Link = link.ID, link.String()
		}
		return box, nil
	})
	if err != nil {
		return row, err
	}
	m, err := s.Boot(ctx, box, row.Actor, row.ID, "")
	if err != nil {
		return row, err
	}
	err = s.change(ctx, ref, "machine.start", row.ID, func(tx *db.Tx, current sandboxes.Sandbox) error {
		if current.ID != box.ID { // the sandbox was deleted while the machine started
			return errNoSandbox
		}
		row.SnapshotID, row.CreatedAt = m.snapshotID, tx.Now
		return box.AddMachine(tx, row)
	})
	if err != nil {
		_ = m.Stop(context.WithoutCancel(ctx)) // the first error is the one to report
		return row, err
	}
	s.manager.mu.Lock()
	defer s.manager.mu.Unlock()
	s.manager.manual[row.ID] = &manualMachine{Machine: m, lastUsed: s.Now()}
	return row, nil
}

// idleTime is how long a manual machine runs without being used.
const idleTime = 10 * time.Minute

// A manualMachine is a machine that a member started, rather than a session. The manager's mutex guards its fields.
type manualMachine struct {
	*Machine
	// users counts the requests that are using the machine now.
	users    int
	lastUsed time.Time
}

// findLink finds an environment that is linked to the sandbox's kit. named is "agent/environment", or "agent" for its
// main environment, or empty for no link.
func findLink(tx *db.Tx, box sandboxes.Sandbox, named string) (none kits.LinkedEnvironment, err error) {
	if named == "" {
		return none, nil
	}
	agent, environment, _ := strings.Cut(named, "/")
	linked, err := kits.Row{ID: box.KitID}.Linked(tx)
	if err != nil {
		return none, err
	}
	for _, link := range linked {
		if strings.EqualFold(link.Agent, agent) && strings.EqualFold(link.Environment, cmp.Or(environment, content.DefaultEnvironment)) {
			return link, nil
		}
	}
	return none, problem.Invalid("link.not_found", "%.200q is not an agent/environment that is linked to the kit.", named)
}

// Machines lists the sandbox's machines that members started, on all nodes.
func (s *Service) Machines(ctx context.Context, ref *SandboxRef, at db.Cursor) (db.Page[sandboxes.Machine], error) {
	return readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (db.Page[sandboxes.Machine], error) {
		return box.Machines(tx, at)
	})
}

// NodeOf returns the URL of the node that runs a machine, or "" for this node. A request that uses or stops the machine
// must be handled by that node.
func (s *Service) NodeOf(ctx context.Context, ref *SandboxRef, id string) (string, error) {
	row, err := readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (sandboxes.Machine, error) { return box.Machine(tx, id) })
	if err != nil || row.NodeID == s.Node.ID {
		return "", err
	}
	return row.NodeURL, nil
}

// use records an action on a machine in the audit log, and returns the machine with its present variables. The machine
// does not count as idle until done is called.
func (s *Service) use(ctx context.Context, ref *SandboxRef, id, action, detail string) (m *Machine, set variables.Set, done func(), err error) {
	err = s.change(ctx, ref, action, strings.TrimSpace(id+" "+detail), func(tx *db.Tx, box sandboxes.Sandbox) error {
		row, err := box.Machine(tx, id)
		if err != nil {
			return err
		}
		set, err = s.machineVariables(tx, box, row)
		return err
	})
	if err != nil {
		return nil, nil, nil, err
	}
	s.manager.mu.Lock()
	defer s.manager.mu.Unlock()
	manual := s.manager.manual[id]
	if manual == nil {
		return nil, nil, nil, sandboxes.Gone(id)
	}
	manual.users++
	return manual.Machine, set, func() {
		s.manager.mu.Lock()
		defer s.manager.mu.Unlock()
		manual.users, manual.lastUsed = manual.users-1, s.Now()
	}, nil
}

func (s *Service) machineVariables(tx *db.Tx, box sandboxes.Sandbox, row sandboxes.Machine) (variables.Set, error) {
	equipment, err := kits.EquipmentOf(tx, cmp.Or(row.LinkID, box.EnvironmentID))
	if err != nil {
		return nil, err
	}
	if equipment.Sandbox.ID != box.ID { // a kit's machine that has no link, or whose link was removed
		kit, err := kits.ByID(tx, box.KitID)
		if err != nil {
			return nil, err
		}
		equipment = kits.Equipment{Kit: kit, Sandbox: box}
	}
	return s.Kits.VariablesForMachine(equipment)
}

func machineProblem(err error, id, path string) error {
	switch {
	case errors.Is(err, sandbox.ErrStopped):
		return sandboxes.Gone(id)
	case errors.Is(err, fs.ErrNotExist):
		return problem.NotFound("file", path)
	}
	return kits.SandboxProblem(err)
}

// Exec runs a command on a machine. The audit log leaves the command out, because it may contain a secret.
func (s *Service) Exec(ctx context.Context, ref *SandboxRef, id string, command Command) (CommandResult, error) {
	m, set, done, err := s.use(ctx, ref, id, "machine.exec", "")
	if err != nil {
		return CommandResult{}, err
	}
	defer done()
	result, err := m.RunCommand(ctx, command, set)
	return result, machineProblem(err, id, command.Cwd)
}

// ReadMachineFile opens a file on a machine. Nothing in it is masked. The path is relative to the root folder.
func (s *Service) ReadMachineFile(ctx context.Context, ref *SandboxRef, id, path string) (io.ReadCloser, error) {
	m, _, done, err := s.use(ctx, ref, id, "machine.read", path)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, done)
	content, err := m.ReadFile(ctx, "/"+path)
	return content, machineProblem(err, id, path)
}

// WriteMachineFile writes a file on a machine, and creates its folders if needed.
func (s *Service) WriteMachineFile(ctx context.Context, ref *SandboxRef, id, path string, content io.Reader) error {
	m, _, done, err := s.use(ctx, ref, id, "machine.write", path)
	if err != nil {
		return err
	}
	defer done()
	return machineProblem(m.WriteFile(ctx, "/"+path, content), id, path)
}

// StopMachine stops a machine, and discards the files that it wrote.
func (s *Service) StopMachine(ctx context.Context, ref *SandboxRef, id string) error {
	_, _, done, err := s.use(ctx, ref, id, "machine.stop", "")
	if err != nil {
		return err
	}
	done()
	return s.stopManual(context.WithoutCancel(ctx), id)
}

func (s *Service) stopManual(ctx context.Context, id string) error {
	s.manager.mu.Lock()
	m := s.manager.manual[id]
	delete(s.manager.manual, id)
	s.manager.mu.Unlock()
	if m == nil {
		return nil
	}
	return errors.Join(s.DB.Write(ctx, func(tx *db.Tx) error { return sandboxes.RemoveMachine(tx, id) }), m.Stop(context.WithoutCancel(ctx)))
}

// SweepMachines stops this node's manual machines that are idle, or whose sandbox was deleted.
func (s *Service) SweepMachines(ctx context.Context) error {
	idle := map[string]bool{}
	s.manager.mu.Lock()
	for id, m := range s.manager.manual {
		idle[id] = m.users == 0 && s.Now().Sub(m.lastUsed) >= idleTime
	}
	s.manager.mu.Unlock()
	if len(idle) == 0 {
		return nil
	}
	wanted, err := sandboxes.MachinesOn(s.DB.Live(ctx), s.Node.ID)
	if err != nil {
		return err
	}
	for id, isIdle := range idle {
		if isIdle || !slices.Contains(wanted, id) {
			if err := s.stopManual(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}
