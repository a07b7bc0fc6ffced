package machines

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/periodic"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

const (
	bakeTime = time.Hour
	// reportEvery is how often a bake stores its progress, and its readers look.
	reportEvery = 200 * time.Millisecond
	// Of a longer log the middle is left out.
	logStartBytes, logEndBytes = 1 << 20, 64 << 10
)

var errBakeTime = problem.Conflict("", "The bake took longer than the limit of an hour.")

// Bake starts one, and if wait is set gives it when it has ended.
func (s *Service) Bake(ctx context.Context, ref *SandboxRef, wait bool) (SnapshotDetail, error) {
	var box sandboxes.Sandbox
	var snapshot sandboxes.Snapshot
	unsupported := s.checkSandboxes(ctx)
	err := s.change(ctx, ref, "snapshot.bake", "", func(tx *db.Tx, found sandboxes.Sandbox) (err error) {
		if box = found; box.ID == "" {
			return errNoSandbox
		} else if unsupported != nil {
			return unsupported
		}
		snapshot, err = box.BeginBake(tx, ref.caller.Email, s.Node.ID)
		return err
	})
	if err != nil {
		return SnapshotDetail{}, err
	}
	if s.Background.Go(func() { s.bake(box, snapshot) }); wait {
		if _, err := s.followBake(ctx, box, snapshot.ID, nil); err != nil {
			return SnapshotDetail{}, err
		}
	}
	return s.Snapshot(ctx, ref, snapshot.ID)
}

// usableSnapshot bakes settings that nobody has tried to bake, if there is no current snapshot.
func (s *Service) usableSnapshot(ctx context.Context, box sandboxes.Sandbox, actor string) (snapshot sandboxes.Snapshot, err error) {
	if err := s.checkSandboxes(ctx); err != nil {
		return snapshot, err
	}
	if box.SnapshotID != "" {
		return box.Snapshot(s.DB.Live(ctx), box.SnapshotID)
	}
	var begun bool
	snapshot, err = db.Writing(ctx, s.DB, func(tx *db.Tx) (sandboxes.Snapshot, error) {
		err := tx.Lock("sandboxes", box.ID)
		latest, failed := box.Latest(tx)
		if begun = latest.ID == "" || latest.Status == sandboxes.Failed && (latest.Stale || latest.Reason == sandboxes.Interrupted); !begun || cmp.Or(err, failed) != nil {
			return latest, cmp.Or(err, failed)
		}
		return box.BeginBake(tx, actor, s.Node.ID)
	})
	if err != nil {
		return snapshot, err
	}
	if begun {
		started := snapshot
		s.Background.Go(func() { s.bake(box, started) })
	}
	if snapshot, err = s.followBake(ctx, box, snapshot.ID, nil); err == nil && snapshot.Status != sandboxes.Ready {
		err = problem.Conflict("snapshot.missing", "The sandbox has no snapshot, since its bake failed. %s", snapshot.Reason)
	}
	return snapshot, err
}

func (s *Service) bake(box sandboxes.Sandbox, snapshot sandboxes.Snapshot) {
	ctx, cancel := context.WithTimeoutCause(s.manager.life, bakeTime, errBakeTime)
	defer cancel()
	lasting, log := context.WithoutCancel(ctx), &bakeLog{}
	report := func(last bool) error {
		at, output := log.drain(last)
		return s.DB.Write(lasting, func(tx *db.Tx) error { return snapshot.Report(tx, at, output) })
	}
	var reporter sync.WaitGroup
	reporter.Go(func() {
		periodic.Every(ctx, s.Log, reportEvery, "a bake's report", func(context.Context) error {
			err := report(false)
			if problem.Missing(err) {
				cancel()
			}
			return err
		})
	})
	stored := &layers{blobs: s.Blobs, organization: box.OrganizationID}
	baked, err := s.runBake(ctx, box, stored, log)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	cancel()
	reporter.Wait()
	if err = cmp.Or(err, report(true)); err == nil {
		err = s.DB.Write(lasting, func(tx *db.Tx) error { return cmp.Or(stored.Keep(tx), box.Finish(tx, snapshot.ID, baked)) })
	}
	if err == nil {
		return
	}
	reason := s.bakeFailure(err)
	if err := s.DB.Write(lasting, func(tx *db.Tx) error { return snapshot.Fail(tx, reason) }); err != nil {
		s.Log.Warn("a failed bake could not be recorded; delete its snapshot", "snapshot", snapshot.ID, "error", err)
	}
}

// runBake has the sandbox's own variables and no others, so no snapshot can hold a kit's.
func (s *Service) runBake(ctx context.Context, box sandboxes.Sandbox, stored *layers, log *bakeLog) (baked sandbox.Snapshot, err error) {
	set, err := variables.Sandboxes.Open(s.Vault, box.ID, box.Variables)
	if err != nil {
		return baked, err
	}
	recipe := box.Settings.V.Recipe()
	recipe.Env, recipe.Secrets = set, set.Secrets()
	recipe.Outbound = recipe.Outbound || s.host().Support(ctx).Outbound // to install what a machine without a network needs
	if box.Archive != "" {
		archive, err := stored.Open(ctx, box.Archive)
		if err != nil {
			return baked, err
		}
		defer archive.Close()
		recipe.Archive = archive
	}
	return s.host().Bake(ctx, recipe, stored, log.note)
}

func (s *Service) bakeFailure(err error) string {
	if refusal, told := errors.AsType[*problem.Problem](kits.SandboxProblem(err)); told {
		return storable(refusal.Detail)
	}
	if errors.Is(err, context.Canceled) {
		return sandboxes.Interrupted
	}
	s.Log.Error("a bake failed", "error", err)
	return "The server failed. Its log has the cause."
}

// storable makes text of a command's bytes.
func storable(output string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(output, "\ufffd"), "\x00", "\ufffd")
}

// StepMark starts the line with which each stage begins in a bake's log.
const StepMark = "● "

var stepTitles = map[string]string{"pull": "Fetching the image", "unpack": "Unpacking it", "clis": "Installing the CLIs", "init": "Running the init script", "save": "Saving the snapshot"}

// A bakeLog holds what has not been stored yet.
type bakeLog struct {
	mu         sync.Mutex
	at         sandboxes.BakeProgress
	start, end []byte
	size       int
	midLine    bool
}

func (l *bakeLog) note(p sandbox.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if title, begins := stepTitles[p.Stage]; begins && p.Stage != l.at.Stage {
		p.Output = map[bool]string{true: "\n"}[l.midLine] + StepMark + title + "\n" + p.Output
	}
	if p.Output != "" {
		l.midLine = !strings.HasSuffix(p.Output, "\n")
	}
	l.at = sandboxes.BakeProgress{Stage: p.Stage, Done: p.Done, Total: p.Total}
	if l.size += len(p.Output); l.size <= logStartBytes {
		l.start = append(l.start, p.Output...)
	} else {
		l.end = append(l.end[max(0, len(l.end)-logEndBytes):], p.Output...)
	}
}

func (l *bakeLog) drain(last bool) (sandboxes.BakeProgress, string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	whole := len(l.start)
	for back := 1; !last && back < utf8.UTFMax && back <= len(l.start); back++ {
		if tail := l.start[len(l.start)-back:]; !utf8.FullRune(tail) {
			whole = len(l.start) - back // the rest of the character is yet to come
		}
	}
	output := string(l.start[:whole])
	if l.start = l.start[whole:]; last && l.size > logStartBytes+len(l.end) {
		output += "\n[The middle of the log is left out.]\n"
	}
	if last {
		output += string(l.end)
	}
	return l.at, storable(output)
}
