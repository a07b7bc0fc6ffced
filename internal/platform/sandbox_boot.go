package platform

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

func (l *layers) keep(tx *db.Tx) (err error) {
	for _, upload := range l.uploads.Range {
		err = cmp.Or(err, blob.Keep(tx, l.organization, upload.(blob.Blob)))
	}
	return err
}

// A machine is one of a sandbox, however it was started.
type machine struct {
	*sandbox.Machine
	box        sandboxes.Sandbox
	snapshotID string
	layers     *layers
}

// boot is the one way to a machine. from is a kept layer, or empty.
func (p *Platform) boot(ctx context.Context, box sandboxes.Sandbox, actor, name, from string) (*machine, error) {
	snapshot, err := p.usableSnapshot(ctx, box, actor)
	if err != nil {
		return nil, err
	}
	m := &machine{box: box, snapshotID: snapshot.ID, layers: &layers{blobs: p.blobs, organization: box.OrganizationID}}
	if p.yard.running.Add(1) > maxMachines {
		err = problem.Conflict("sandbox.busy", "This server runs %d machines, which is its limit. Try again when one has stopped.", maxMachines)
	} else {
		m.Machine, err = p.host().Start(ctx, sandbox.Boot{Name: name, Snapshot: snapshot.Baked.V, From: from, Layers: m.layers, Limits: box.Settings.V.Limits()})
	}
	if err != nil {
		p.yard.running.Add(-1)
		return nil, asProblem(err)
	}
	go func() {
		<-m.Done()
		p.yard.running.Add(-1)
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

func (m *machine) exec(ctx context.Context, c Command, set variables.Set) (CommandResult, error) {
	r, err := m.Exec(ctx, sandbox.Command{Line: c.Command, Dir: c.Cwd, Env: set, Secrets: set.Secrets(), Timeout: time.Duration(c.TimeoutMS) * time.Millisecond})
	return CommandResult{r.ExitCode, r.Stdout, r.Stderr, r.Duration.Milliseconds(), r.Truncated, r.TimedOut}, asProblem(err)
}
