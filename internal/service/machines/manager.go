package machines

import (
	"cmp"
	"context"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
)

const (
	maxMachines = 256
)

// A sandboxManager is this node's part in running machines.
type sandboxManager struct {
	open sync.Once
	host *sandbox.Host
	lock *flock.Flock
	// life ends when the node begins to stop, and the bakes with it.
	life    context.Context
	running atomic.Int64

	mu     sync.Mutex
	manual map[string]*manualMachine
}

// Start clears away what an earlier server left.
func (s *Service) Start(life context.Context) error {
	s.manager.life = life
	s.host()
	return s.DB.Write(life, func(tx *db.Tx) error { return sandboxes.Succeed(tx, s.NodeURL) })
}

// host ends what a killed server left, the first time. Only a node that serves may ask for it.
func (s *Service) host() *sandbox.Host {
	manager := s.manager
	manager.open.Do(func() {
		manager.host = sandbox.Open(sandbox.Options{
			Dir: s.claimFolder(), Runtime: s.SandboxRuntime, Transport: s.Outbound, Denied: egress.Denied(s.AllowPrivateNetwork), Log: s.Log,
		})
		if err := manager.host.Recover(context.Background()); err != nil {
			s.Log.Warn("machines of an earlier run could not all be removed", "error", err)
		}
	})
	return manager.host
}

// close leaves the layers of sessions' machines, for the next start.
func (manager *sandboxManager) close() error {
	if manager.open.Do(func() {}); manager.host == nil {
		return nil
	}
	for _, m := range manager.manual {
		_ = m.Stop(context.Background()) // else the next start removes it
	}
	return cmp.Or(manager.host.Close(), manager.lock.Close())
}

// SandboxSupport is what a node can do for machines, and what they can be made of.
type SandboxSupport struct {
	sandbox.Support
	Runtimes []sandbox.Preset `json:"runtimes" nullable:"false"`
	CLIs     []sandbox.CLI    `json:"clis" nullable:"false"`
}

// SandboxSupport is this node's.
func (s *Service) SandboxSupport(ctx context.Context) SandboxSupport {
	return SandboxSupport{s.host().Support(ctx), sandbox.Presets(), sandbox.Catalogue()}
}

func (s *Service) checkSandboxes(ctx context.Context) error {
	if support := s.host().Support(ctx); !support.Ready {
		return kits.SandboxProblem(&sandbox.Unavailable{Reason: support.Missing})
	}
	return nil
}

// claimFolder locks a folder for this node, so that nodes which share a data folder do not take each other's machines for strays.
func (s *Service) claimFolder() string {
	for n := 1; ; n++ {
		dir := filepath.Join(s.Folder, strconv.Itoa(n))
		s.manager.lock = flock.New(dir + ".lock")
		if s.MakeFolder() != nil {
			return dir // the first machine will tell why it cannot be written
		}
		if locked, err := s.manager.lock.TryLock(); locked || err != nil {
			return dir
		}
	}
}
