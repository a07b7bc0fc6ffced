package machines

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

// layers are an organization's blobs. Those that were put stay only if a write keeps them.
type layers struct {
	blobs        blob.Blobs
	organization string
	uploads      sync.Map // hash → blob.Blob
}

func (l *layers) Put(ctx context.Context, content io.Reader) (string, error) {
	upload, err := l.blobs.Upload(ctx, content, -1)
	if err == nil {
		l.uploads.Store(upload.Hash, upload)
	}
	return upload.Hash, err
}

func (l *layers) Open(ctx context.Context, hash string) (io.ReadCloser, error) {
	if upload, ok := l.uploads.Load(hash); ok {
		return l.blobs.Store.Open(ctx, upload.(blob.Blob).Key)
	}
	return l.blobs.Open(ctx, l.organization, hash)
}

func (l *layers) Keep(tx *db.Tx) (err error) {
	for _, upload := range l.uploads.Range {
		err = cmp.Or(err, blob.Keep(tx, l.organization, upload.(blob.Blob)))
	}
	return err
}

// A Machine is one of a sandbox, however it was started.
type Machine struct {
	*sandbox.Machine
	Box        sandboxes.Sandbox
	snapshotID string
	Layers     *layers
}

// Boot is the one way to a machine. from is a kept layer, or empty.
func (s *Service) Boot(ctx context.Context, box sandboxes.Sandbox, actor, name, from string) (*Machine, error) {
	snapshot, err := s.usableSnapshot(ctx, box, actor)
	if err != nil {
		return nil, err
	}
	m := &Machine{Box: box, snapshotID: snapshot.ID, Layers: &layers{blobs: s.Blobs, organization: box.OrganizationID}}
	if s.manager.running.Add(1) > maxMachines {
		err = problem.Conflict("sandbox.busy", "This server runs %d machines, which is its limit. Try again when one has stopped.", maxMachines)
	} else {
		m.Machine, err = s.host().Start(ctx, sandbox.Boot{Name: name, Snapshot: snapshot.Baked.V, From: from, Layers: m.Layers, Limits: box.Settings.V.Limits()})
	}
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

// A Command is a shell line, run as root.
type Command struct {
	Command   string `json:"command" minLength:"1"`
	Cwd       string `json:"cwd,omitempty" doc:"By default the image's working folder."`
	TimeoutMS int64  `json:"timeoutMs,omitempty" minimum:"1" maximum:"21600000" doc:"Two minutes by default."`
}

// A CommandResult has the variables' values masked. An exit code other than 0 is no error.
type CommandResult struct {
	ExitCode   int    `json:"exitCode"`
	Stdout     string `json:"stdout"`
	Stderr     string `json:"stderr" doc:"If a limit ended the command, the last line says which."`
	DurationMS int64  `json:"durationMs"`
	Truncated  bool   `json:"truncated" doc:"The middle of a stream was left out."`
	TimedOut   bool   `json:"timedOut,omitempty"`
}

func (m *Machine) RunCommand(ctx context.Context, c Command, set variables.Set) (CommandResult, error) {
	r, err := m.Exec(ctx, sandbox.Command{Line: c.Command, Dir: c.Cwd, Env: set, Secrets: set.Secrets(), Timeout: time.Duration(c.TimeoutMS) * time.Millisecond})
	return CommandResult{r.ExitCode, r.Stdout, r.Stderr, r.Duration.Milliseconds(), r.Truncated, r.TimedOut}, kits.SandboxProblem(err)
}
