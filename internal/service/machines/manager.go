package machines

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/service/kits"
)

// A sandboxManager tracks the machines that run on this node.
type sandboxManager struct {
	open    sync.Once
	host    *sandbox.Host
	lock    *flock.Flock
	running atomic.Int64
	// baking has the jobs of the bakes that run on this node.
	baking sync.Map

	mu sync.Mutex
	// manual holds the machines that members started, by id.
	manual map[string]*manualMachine
}

// maxMachines limits the machines that run on one node at the same time.
const maxMachines = 256

// host returns what runs the machines. The first call opens it, and removes any machines that a killed server left
// running. Call it only on a node that serves requests.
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

// close stops the manual machines and releases the node's folder.
func (manager *sandboxManager) close() error {
	manager.open.Do(func() {}) // waits for an opening that is under way, and prevents a later one
	if manager.host == nil {
		return nil
	}
	for _, m := range manager.manual {
		_ = m.Stop(context.Background()) // if this fails, the next start removes the machine
	}
	return errors.Join(manager.host.Close(), manager.lock.Close())
}

// SandboxSupport says whether a node can run machines, and which runtimes and CLIs a sandbox can have.
type SandboxSupport struct {
	sandbox.Support
	Runtimes []sandbox.Preset `json:"runtimes" nullable:"false"`
	CLIs     []sandbox.CLI    `json:"clis" nullable:"false"`
}

// SandboxSupport reports what this node supports.
func (s *Service) SandboxSupport(ctx context.Context) SandboxSupport {
	return SandboxSupport{s.host().Support(ctx), sandbox.Presets(), sandbox.Catalogue()}
}

// checkSandboxes fails if this node cannot run machines.
func (s *Service) checkSandboxes(ctx context.Context) error {
	if support := s.host().Support(ctx); !support.Ready {
		return kits.SandboxProblem(&sandbox.Unavailable{Reason: support.Missing})
	}
	return nil
}

// claimFolder locks a numbered folder for this node's machines. Nodes that share a data folder thus do not remove each
// other's machines as leftovers.
func (s *Service) claimFolder() string {
	for n := 1; ; n++ {
		dir := filepath.Join(s.Folder, strconv.Itoa(n))
		s.manager.lock = flock.New(dir + ".lock")
		if s.MakeFolder() != nil {
			return dir // starting the first machine will report the error
		}
		if locked, err := s.manager.lock.TryLock(); locked || err != nil {
			return dir
		}
	}
}
