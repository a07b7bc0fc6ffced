package runner

import (
	"context"
	"errors"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/service/sessions"
)

var errDecidedOnHeldDraft = errors.New("a gate has held this session's draft, so its decisions cannot be handed on to another session")

// launch is the engine.Launcher of a session that is real. The key, the started session and the job that wakes it are
// one commit, under the starter's lease.
func (r *Run) launch(ctx context.Context, start engine.Start) (engine.Started, error) {
	starter := r.Lease.Row
	started := engine.Started{SessionID: starter.StartedName(start.LastingSlug, start.Origin.Key)}
	// Most keys of a nightly batch are old, and their files need not be copied.
	starterID, err := starter.StarterOf(r.service.DB.Live(ctx), started.SessionID)
	if err != nil || starterID != "" {
		started.Own = starterID == starter.ID
		return started, err
	}
	in, err := r.inputOf(ctx, start)
	if err != nil {
		return started, err
	}
	err = r.service.DB.Write(context.WithoutCancel(ctx), func(tx *db.Tx) (err error) {
		if err := errors.Join(tx.LockName("start "+starter.EnvironmentID+" "+started.SessionID), r.Lease.Check(tx)); err != nil {
			return err
		}
		starterID, err := starter.StarterOf(tx, started.SessionID)
		if started.New, started.Own = starterID == "", starterID == "" || starterID == starter.ID; err != nil || !started.New {
			return err
		}
		return storeStart(tx, starter, start.Workflow, started.SessionID, in)
	})
	return started, err
}

// inputOf uploads the files of a start.
func (r *Run) inputOf(ctx context.Context, start engine.Start) (sessions.Input, error) {
	f := start.Firing
	in := sessions.Input{Trigger: f.Trigger, Message: f.Message, Variables: f.Variables, Sponsor: f.By, Origin: start.Origin}
	for _, file := range f.Files {
		upload, err := r.service.Blobs.Upload(ctx, file.Content, -1)
		if err != nil {
			return in, err
		}
		in.Files = append(in.Files, sessions.Attachment{Variable: file.Variable, Name: file.Name, Hash: upload.Hash, Upload: upload})
	}
	return in, nil
}

func storeStart(tx *db.Tx, starter sessions.Row, workflow, name string, in sessions.Input) error {
	if starter.Mode == sessions.Testing && in.Origin.AfterDecision {
		if held, err := starter.WasHeld(tx); err != nil {
			return err
		} else if held {
			return errDecidedOnHeldDraft
		}
	}
	row, err := starter.Start(tx, workflow, name)
	if err != nil {
		return err
	}
	var hashes []string
	for _, file := range in.Files {
		if err := blob.Keep(tx, row.OrganizationID, file.Upload); err != nil {
			return err
		}
		hashes = append(hashes, file.Hash)
	}
	return row.Enqueue(tx, sessions.Firing{Kind: sessions.Send, Actor: sessions.StartActor, Input: value.JSON(in)}, "", hashes...)
}

// sendStarted opens a started session, or a replay or rehearsal of one.
func (r *Run) sendStarted(ctx context.Context, m *engine.Executor, firing engine.Firing, in sessions.Input) error {
	origin := in.Origin
	if isLiveReplay := !r.Lease.WasStarted() && !r.dryReplay && r.Lease.Mode != sessions.Evaluating; isLiveReplay {
		origin = origin.WithoutDecisions() // they were made for the original
	}
	_, err := m.SendStarted(ctx, firing, origin)
	return err
}
