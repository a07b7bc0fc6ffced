package platform

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/egress"
	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
)

const (
	sandboxFolder = "sandboxes"
	maxMachines   = 256
)

// A yard is this node's part in running machines.
type yard struct {
	open sync.Once
	host *sandbox.Host
	lock *flock.Flock
	// life ends when the node begins to stop, and the bakes with it.
	life    context.Context
	running atomic.Int64

	mu     sync.Mutex
	byHand map[string]*handMachine
}

// openYard clears away what an earlier server left.
func (p *Platform) openYard(life context.Context) error {
	p.yard.life = life
	p.host()
	return p.db.Write(life, func(tx *db.Tx) error { return sandboxes.Succeed(tx, p.config.NodeURL) })
}

// host ends what a killed server left, the first time. Only a node that serves may ask for it.
func (p *Platform) host() *sandbox.Host {
	y := &p.yard
	y.open.Do(func() {
		y.host = sandbox.Open(sandbox.Options{
			Dir: y.claimFolder(p.config), Runtime: p.config.SandboxRuntime, Transport: p.outbound, Denied: egress.Denied(p.config.AllowPrivateNetwork), Log: p.config.Log,
		})
		if err := y.host.Recover(context.Background()); err != nil {
			p.config.Log.Warn("machines of an earlier run could not all be removed", "error", err)
		}
	})
	return y.host
}

// claimFolder keeps nodes that share a data folder from taking each other's machines for strays.
func (y *yard) claimFolder(c Config) string {
	for n := 1; ; n++ {
		dir := c.file(fmt.Sprintf("%s/%d", sandboxFolder, n))
		y.lock = flock.New(dir + ".lock")
		if cmp.Or(c.makeDataFolder(), os.MkdirAll(c.file(sandboxFolder), 0o700)) != nil {
			return dir // the first machine will tell why it cannot be written
		}
		if locked, err := y.lock.TryLock(); locked || err != nil {
			return dir
		}
	}
}

// close leaves the layers of sessions' machines, for the next start.
func (y *yard) close() error {
	if y.open.Do(func() {}); y.host == nil {
		return nil
	}
	for _, m := range y.byHand {
		_ = m.Stop(context.Background()) // else the next start removes it
	}
	return cmp.Or(y.host.Close(), y.lock.Close())
}

// SandboxSupport is what a node can do for machines, and what they can be made of.
type SandboxSupport struct {
	sandbox.Support
	Runtimes []sandbox.Preset `json:"runtimes" nullable:"false"`
	CLIs     []sandbox.CLI    `json:"clis" nullable:"false"`
}

// SandboxSupport is this node's.
func (p *Platform) SandboxSupport(ctx context.Context) SandboxSupport {
	return SandboxSupport{p.host().Support(ctx), sandbox.Presets(), sandbox.Catalogue()}
}

func (p *Platform) checkSandboxes(ctx context.Context) error {
	if support := p.host().Support(ctx); !support.Ready {
		return asProblem(&sandbox.Unavailable{Reason: support.Missing})
	}
	return nil
}
