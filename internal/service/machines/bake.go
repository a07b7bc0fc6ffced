package machines

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/periodic"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/jobs"
	"github.com/archmax/archmax/internal/infra/sandbox"
	"github.com/archmax/archmax/internal/service/kits"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/kits/variables"
)

const (
	bakeTime = time.Hour
	// reportEvery is how often a bake stores its progress.
	reportEvery = 200 * time.Millisecond
	// A bake's log keeps this much of its start and of its end, and leaves out the middle.
	logStartBytes, logEndBytes = 1 << 20, 64 << 10
)

var errBakeTime = problem.Conflict("", "The bake took longer than the limit of an hour.")

// Bake starts building a snapshot from the sandbox's settings. With wait, it returns only when the bake has ended.
func (s *Service) Bake(ctx context.Context, ref *SandboxRef, wait bool) (SnapshotDetail, error) {
	var box sandboxes.Sandbox
	var snapshot sandboxes.Snapshot
	// This check can be slow, so it runs before the transaction. A missing sandbox is still reported first.
	unsupported := s.checkSandboxes(ctx)
	err := s.change(ctx, ref, "snapshot.bake", "", func(tx *db.Tx, found sandboxes.Sandbox) (err error) {
		box = found
		if box.ID == "" {
			return errNoSandbox
		}
		if unsupported != nil {
			return unsupported
		}
		snapshot, err = box.BeginBake(tx, ref.caller.Email)
		return err
	})
	if err != nil {
		return SnapshotDetail{}, err
	}
	if wait {
		if _, err := s.followBake(ctx, box, snapshot.ID, nil); err != nil {
			return SnapshotDetail{}, err
		}
	}
	return s.Snapshot(ctx, ref, snapshot.ID)
}

// usableSnapshot returns the sandbox's current snapshot. If there is none, it waits for a bake, and starts one if that
// is worth trying.
func (s *Service) usableSnapshot(ctx context.Context, box sandboxes.Sandbox, actor string) (sandboxes.Snapshot, error) {
	if err := s.checkSandboxes(ctx); err != nil {
		return sandboxes.Snapshot{}, err
	}
	if box.SnapshotID != "" {
		return box.Snapshot(s.DB.Live(ctx), box.SnapshotID)
	}
	latest, err := db.Writing(ctx, s.DB, func(tx *db.Tx) (sandboxes.Snapshot, error) {
		if err := box.Lock(tx); err != nil {
			return sandboxes.Snapshot{}, err
		}
		latest, err := box.Latest(tx)
		if err != nil {
			return sandboxes.Snapshot{}, err
		}
		if !worthBaking(latest) {
			return latest, nil
		}
		return box.BeginBake(tx, actor)
	})
	if err != nil {
		return sandboxes.Snapshot{}, err
	}
	ended, err := s.followBake(ctx, box, latest.ID, nil)
	if err != nil {
		return sandboxes.Snapshot{}, err
	}
	if ended.Status != sandboxes.Ready {
		return sandboxes.Snapshot{}, problem.Conflict("snapshot.missing", "The sandbox has no snapshot, since its bake failed. %s", ended.Reason)
	}
	return ended, nil
}

// worthBaking reports whether to start a bake that nobody asked for. A failed bake is repeated only if it was
// interrupted, or if the settings have changed since.
func worthBaking(latest sandboxes.Snapshot) bool {
	if latest.ID == "" {
		return true
	}
	return latest.Status == sandboxes.Failed && (latest.Stale || latest.Reason == sandboxes.Interrupted)
}

// RunBake does a bake's job. It stores either the snapshot or the reason why it failed.
func (s *Service) RunBake(ctx context.Context, job sandboxes.BakeJob) error {
	// The job stays until the bake has ended, since the node that has the bake may yet die. The
	// wait is random so that the nodes take turns.
	later := jobs.Later(time.Second + rand.N(time.Second)) //nolint:gosec // it guards nothing
	if _, busy := s.manager.baking.LoadOrStore(job, true); busy {
		return later
	}
	defer s.manager.baking.Delete(job)
	able := s.checkSandboxes(ctx) == nil
	var try *sandboxes.Try
	var ended bool
	err := s.DB.Write(ctx, func(tx *db.Tx) (err error) {
		try, ended, err = job.Claim(tx, s.Node.ID, able)
		return err
	})
	if err != nil || ended {
		return err
	}
	if try == nil {
		return later
	}
	if err = s.bakeAndStore(ctx, try); err != nil {
		err = s.endTry(ctx, try, err)
	}
	if errors.Is(err, sandboxes.ErrTryOver) {
		return later
	}
	return err
}

// endTry stores why a bake failed. If only this node's stop has ended it, it leaves the bake to the next node.
func (s *Service) endTry(ctx context.Context, try *sandboxes.Try, cause error) error {
	if errors.Is(cause, sandboxes.ErrTryOver) {
		return cause
	}
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), s.DB.Write(context.WithoutCancel(ctx), try.Release))
	}
	reason := s.bakeFailure(cause)
	return s.DB.Write(ctx, func(tx *db.Tx) error { return try.Fail(tx, reason) })
}

func (s *Service) bakeAndStore(ctx context.Context, try *sandboxes.Try) error {
	ctx, cancel := context.WithTimeoutCause(ctx, bakeTime, errBakeTime)
	defer cancel()
	lasting, log := context.WithoutCancel(ctx), &bakeLog{}
	report := func(last bool) error {
		at, output := log.drain(last)
		return s.DB.Write(lasting, func(tx *db.Tx) error { return try.Report(tx, at, output) })
	}
	var reporter sync.WaitGroup
	reporter.Go(func() {
		periodic.Every(ctx, s.Log, reportEvery, "a bake's report", func(context.Context) error {
			err := report(false)
			if errors.Is(err, sandboxes.ErrTryOver) {
				cancel()
			}
			return err
		})
	})
	stored := &layers{blobs: s.Blobs, organization: try.Sandbox.OrganizationID}
	baked, err := s.runBake(ctx, try.Sandbox, stored, log)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	cancel()
	reporter.Wait()
	// The end of the log is stored after a failure too, because it shows the cause.
	if err := errors.Join(err, report(true)); err != nil {
		return err
	}
	return s.DB.Write(lasting, func(tx *db.Tx) error {
		if err := stored.Keep(tx); err != nil {
			return err
		}
		return try.Finish(tx, baked)
	})
}

// runBake builds the snapshot. It passes on only the sandbox's own variables, so that no snapshot can contain a kit's
// or a link's.
func (s *Service) runBake(ctx context.Context, box sandboxes.Sandbox, stored *layers, log *bakeLog) (baked sandbox.Snapshot, err error) {
	set, err := variables.Sandboxes.Open(s.Vault, box.ID, box.Variables)
	if err != nil {
		return baked, err
	}
	recipe := box.Settings.V.Recipe()
	recipe.Env, recipe.Secrets = set, set.Secrets()
	// A bake may need to download packages, even if the machines will have no network.
	recipe.Outbound = recipe.Outbound || s.host().Support(ctx).Outbound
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

// bakeFailure returns the reason to show for a failed bake. The cause of an internal error goes only to the server's
// log.
func (s *Service) bakeFailure(err error) string {
	if refusal, told := errors.AsType[*problem.Problem](kits.SandboxProblem(err)); told {
		return storable(refusal.Detail)
	}
	s.Log.Error("a bake failed", "error", err)
	return "The server failed. Its log has the cause."
}
