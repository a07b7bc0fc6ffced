package platform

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
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

const idleTime = 10 * time.Minute

// A handMachine is one that a person started. The yard's lock covers its fields.
type handMachine struct {
	*machine
	users    int
	lastUsed time.Time
}

// A NewMachine starts from the current snapshot.
type NewMachine struct {
	Link string `json:"link,omitempty" doc:"A linked agent/environment, for a machine with that link's variables too."`
}

// StartMachine bakes first if that was never tried.
func (s *SandboxScope) StartMachine(ctx context.Context, in NewMachine) (sandboxes.Machine, error) {
	p := s.caller.p
	row := sandboxes.Machine{ID: db.NewID(), Actor: s.caller.Email, NodeID: p.node.ID, NodeURL: p.config.NodeURL}
	box, err := readingSandbox(ctx, s, func(tx *db.Tx, box sandboxes.Sandbox) (_ sandboxes.Sandbox, err error) {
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
	m, err := p.boot(ctx, box, row.Actor, row.ID, "")
	if err != nil {
		return row, err
	}
	err = s.change(ctx, "machine.start", row.ID, func(tx *db.Tx, now sandboxes.Sandbox) error {
		if row.SnapshotID, row.CreatedAt = m.snapshotID, tx.Now; now.ID != box.ID {
			return errNoSandbox
		}
		return box.AddMachine(tx, row)
	})
	if err != nil {
		return row, cmp.Or(err, m.Stop(context.WithoutCancel(ctx)))
	}
	p.yard.mu.Lock()
	defer p.yard.mu.Unlock()
	p.yard.byHand[row.ID] = &handMachine{machine: m, lastUsed: p.config.Now()}
	return row, nil
}

// findLink takes agent/environment, an agent for its main, or nothing for no link.
func findLink(tx *db.Tx, box sandboxes.Sandbox, named string) (none kits.LinkedEnvironment, err error) {
	if named == "" {
		return none, nil
	}
	agent, environment, _ := strings.Cut(named, "/")
	linked, err := kits.Kit{ID: box.KitID}.Linked(tx)
	for _, l := range linked {
		if strings.EqualFold(l.Agent, agent) && strings.EqualFold(l.Environment, cmp.Or(environment, defaultEnvironment)) {
			return l, nil
		}
	}
	return none, cmp.Or[error](err, problem.Invalid("link.not_found", "%.200q is not an agent/environment that is linked to the kit.", named))
}

// Machines lists those that were started by hand, on every node.
func (s *SandboxScope) Machines(ctx context.Context, at db.Cursor) (db.Page[sandboxes.Machine], error) {
	return readingSandbox(ctx, s, func(tx *db.Tx, box sandboxes.Sandbox) (db.Page[sandboxes.Machine], error) {
		return box.Machines(tx, at)
	})
}

// NodeOf gives the URL of the node that runs a machine, or "" for this one. The other methods work only there.
func (s *SandboxScope) NodeOf(ctx context.Context, id string) (string, error) {
	row, err := readingSandbox(ctx, s, func(tx *db.Tx, box sandboxes.Sandbox) (sandboxes.Machine, error) { return box.Machine(tx, id) })
	if err != nil || row.NodeID == s.caller.p.node.ID {
		return "", err
	}
	return row.NodeURL, nil
}

// use keeps a machine from being idle until done, and gives the variables as they are now.
func (s *SandboxScope) use(ctx context.Context, id, action, detail string) (m *machine, set variables.Set, done func(), err error) {
	p := s.caller.p
	err = s.change(ctx, action, strings.TrimSpace(id+" "+detail), func(tx *db.Tx, box sandboxes.Sandbox) error {
		row, err := box.Machine(tx, id)
		if err == nil {
			set, err = p.machineVariables(tx, box, row)
		}
		return err
	})
	p.yard.mu.Lock()
	defer p.yard.mu.Unlock()
	hand := p.yard.byHand[id]
	if err != nil || hand == nil {
		return nil, nil, nil, cmp.Or(err, sandboxes.Gone(id))
	}
	hand.users++
	return hand.machine, set, func() {
		p.yard.mu.Lock()
		defer p.yard.mu.Unlock()
		hand.users, hand.lastUsed = hand.users-1, p.config.Now()
	}, nil
}

func (p *Platform) machineVariables(tx *db.Tx, box sandboxes.Sandbox, row sandboxes.Machine) (variables.Set, error) {
	o, err := outfitOf(tx, cmp.Or(row.LinkID, box.EnvironmentID))
	if err == nil && o.sandbox.ID != box.ID { // it has no link, or no longer
		o = outfit{sandbox: box}
		o.kit, err = kits.ByID(tx, box.KitID)
	}
	if err != nil {
		return nil, err
	}
	return p.variablesForMachine(o)
}

func machineProblem(err error, id, path string) error {
	switch {
	case errors.Is(err, sandbox.ErrStopped):
		return sandboxes.Gone(id)
	case errors.Is(err, fs.ErrNotExist):
		return problem.NotFound("file", path)
	}
	return asProblem(err)
}

// Exec is audited without its command, which may hold a secret.
func (s *SandboxScope) Exec(ctx context.Context, id string, c Command) (CommandResult, error) {
	m, set, done, err := s.use(ctx, id, "machine.exec", "")
	if err != nil {
		return CommandResult{}, err
	}
	defer done()
	result, err := m.exec(ctx, c, set)
	return result, machineProblem(err, id, c.Cwd)
}

// ReadMachineFile hands over a file as it is: nothing in it is masked. A path starts at the root.
func (s *SandboxScope) ReadMachineFile(ctx context.Context, id, path string) (io.ReadCloser, error) {
	m, _, done, err := s.use(ctx, id, "machine.read", path)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, done)
	content, err := m.ReadFile(ctx, "/"+path)
	return content, machineProblem(err, id, path)
}

// WriteMachineFile makes the file's folders too.
func (s *SandboxScope) WriteMachineFile(ctx context.Context, id, path string, content io.Reader) error {
	m, _, done, err := s.use(ctx, id, "machine.write", path)
	if err != nil {
		return err
	}
	defer done()
	return machineProblem(m.WriteFile(ctx, "/"+path, content), id, path)
}

// StopMachine discards what it wrote.
func (s *SandboxScope) StopMachine(ctx context.Context, id string) error {
	_, _, done, err := s.use(ctx, id, "machine.stop", "")
	if err != nil {
		return err
	}
	done()
	return s.caller.p.stopByHand(context.WithoutCancel(ctx), id)
}

func (p *Platform) stopByHand(ctx context.Context, id string) error {
	p.yard.mu.Lock()
	m := p.yard.byHand[id]
	delete(p.yard.byHand, id)
	p.yard.mu.Unlock()
	if m == nil {
		return nil
	}
	return errors.Join(p.db.Write(ctx, func(tx *db.Tx) error { return sandboxes.RemoveMachine(tx, id) }), m.Stop(context.WithoutCancel(ctx)))
}

// SweepMachines stops those that are idle, or whose sandbox is gone.
func (p *Platform) SweepMachines(ctx context.Context) error {
	idle := map[string]bool{}
	p.yard.mu.Lock()
	for id, m := range p.yard.byHand {
		idle[id] = m.users == 0 && p.config.Now().Sub(m.lastUsed) >= idleTime
	}
	p.yard.mu.Unlock()
	if len(idle) == 0 {
		return nil
	}
	wanted, err := sandboxes.MachinesOn(p.db.Live(ctx), p.node.ID)
	for id := range idle {
		if err == nil && (idle[id] || !slices.Contains(wanted, id)) {
			err = p.stopByHand(ctx, id)
		}
	}
	return err
}
