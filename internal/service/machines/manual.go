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

const idleTime = 10 * time.Minute

// A manualMachine is one that a person started. The yard's lock covers its fields.
type manualMachine struct {
	*Machine
	users    int
	lastUsed time.Time
}

// A NewMachine starts from the current snapshot.
type NewMachine struct {
	Link string `json:"link,omitempty" doc:"A linked agent/environment, for a machine with that link's variables too."`
}

// StartMachine bakes first if that was never tried.
func (s *Service) StartMachine(ctx context.Context, ref *SandboxRef, in NewMachine) (sandboxes.Machine, error) {
	row := sandboxes.Machine{ID: db.NewID(), Actor: ref.caller.Email, NodeID: s.Node.ID, NodeURL: s.NodeURL}
	box, err := readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (_ sandboxes.Sandbox, err error) {
		if box.ID == "" {
			return box, errNoSandbox
		}
		link, err := findLink(tx, box, in.Link)
		if row.LinkID = link.ID; link.ID != "" {
			row.Link = link.String()
		}
		return box, err
	})
	if err != nil {
		return row, err
	}
	m, err := s.Boot(ctx, box, row.Actor, row.ID, "")
	if err != nil {
		return row, err
	}
	err = s.change(ctx, ref, "machine.start", row.ID, func(tx *db.Tx, now sandboxes.Sandbox) error {
		if row.SnapshotID, row.CreatedAt = m.snapshotID, tx.Now; now.ID != box.ID {
			return errNoSandbox
		}
		return box.AddMachine(tx, row)
	})
	if err != nil {
		return row, cmp.Or(err, m.Stop(context.WithoutCancel(ctx)))
	}
	s.manager.mu.Lock()
	defer s.manager.mu.Unlock()
	s.manager.manual[row.ID] = &manualMachine{Machine: m, lastUsed: s.Now()}
	return row, nil
}

// findLink takes agent/environment, an agent for its main, or nothing for no link.
func findLink(tx *db.Tx, box sandboxes.Sandbox, named string) (none kits.LinkedEnvironment, err error) {
	if named == "" {
		return none, nil
	}
	agent, environment, _ := strings.Cut(named, "/")
	linked, err := kits.Row{ID: box.KitID}.Linked(tx)
	for _, l := range linked {
		if strings.EqualFold(l.Agent, agent) && strings.EqualFold(l.Environment, cmp.Or(environment, content.DefaultEnvironment)) {
			return l, nil
		}
	}
	return none, cmp.Or[error](err, problem.Invalid("link.not_found", "%.200q is not an agent/environment that is linked to the kit.", named))
}

// Machines lists those that were started by hand, on every node.
func (s *Service) Machines(ctx context.Context, ref *SandboxRef, at db.Cursor) (db.Page[sandboxes.Machine], error) {
	return readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (db.Page[sandboxes.Machine], error) {
		return box.Machines(tx, at)
	})
}

// NodeOf gives the URL of the node that runs a machine, or "" for this one. The other methods work only there.
func (s *Service) NodeOf(ctx context.Context, ref *SandboxRef, id string) (string, error) {
	row, err := readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (sandboxes.Machine, error) { return box.Machine(tx, id) })
	if err != nil || row.NodeID == s.Node.ID {
		return "", err
	}
	return row.NodeURL, nil
}

// use keeps a machine from being idle until done, and gives the variables as they are now.
func (s *Service) use(ctx context.Context, ref *SandboxRef, id, action, detail string) (m *Machine, set variables.Set, done func(), err error) {
	err = s.change(ctx, ref, action, strings.TrimSpace(id+" "+detail), func(tx *db.Tx, box sandboxes.Sandbox) error {
		row, err := box.Machine(tx, id)
		if err == nil {
			set, err = s.machineVariables(tx, box, row)
		}
		return err
	})
	s.manager.mu.Lock()
	defer s.manager.mu.Unlock()
	hand := s.manager.manual[id]
	if err != nil || hand == nil {
		return nil, nil, nil, cmp.Or(err, sandboxes.Gone(id))
	}
	hand.users++
	return hand.Machine, set, func() {
		s.manager.mu.Lock()
		defer s.manager.mu.Unlock()
		hand.users, hand.lastUsed = hand.users-1, s.Now()
	}, nil
}

func (s *Service) machineVariables(tx *db.Tx, box sandboxes.Sandbox, row sandboxes.Machine) (variables.Set, error) {
	equipment, err := kits.EquipmentOf(tx, cmp.Or(row.LinkID, box.EnvironmentID))
	if err == nil && equipment.Sandbox.ID != box.ID { // it has no link, or no longer
		equipment = kits.Equipment{Sandbox: box}
		equipment.Kit, err = kits.ByID(tx, box.KitID)
	}
	if err != nil {
		return nil, err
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

// Exec is audited without its command, which may hold a secret.
func (s *Service) Exec(ctx context.Context, ref *SandboxRef, id string, c Command) (CommandResult, error) {
	m, set, done, err := s.use(ctx, ref, id, "machine.exec", "")
	if err != nil {
		return CommandResult{}, err
	}
	defer done()
	result, err := m.RunCommand(ctx, c, set)
	return result, machineProblem(err, id, c.Cwd)
}

// ReadMachineFile hands over a file as it is: nothing in it is masked. A path starts at the root.
func (s *Service) ReadMachineFile(ctx context.Context, ref *SandboxRef, id, path string) (io.ReadCloser, error) {
	m, _, done, err := s.use(ctx, ref, id, "machine.read", path)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, done)
	content, err := m.ReadFile(ctx, "/"+path)
	return content, machineProblem(err, id, path)
}

// WriteMachineFile makes the file's folders too.
func (s *Service) WriteMachineFile(ctx context.Context, ref *SandboxRef, id, path string, content io.Reader) error {
	m, _, done, err := s.use(ctx, ref, id, "machine.write", path)
	if err != nil {
		return err
	}
	defer done()
	return machineProblem(m.WriteFile(ctx, "/"+path, content), id, path)
}

// StopMachine discards what it wrote.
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

// SweepMachines stops those that are idle, or whose sandbox is gone.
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
	for id := range idle {
		if err == nil && (idle[id] || !slices.Contains(wanted, id)) {
			err = s.stopManual(ctx, id)
		}
	}
	return err
}
