package machines

import (
	"context"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A SnapshotDetail is a snapshot with the log of its bake.
type SnapshotDetail struct {
	sandboxes.Snapshot
	Log string `json:"log" doc:"What installing the CLIs and the init script printed."`
}

// Snapshots lists the sandbox's snapshots, newest first, each with the end of its log. It includes failed bakes.
func (s *Service) Snapshots(ctx context.Context, ref *SandboxRef, at db.Cursor) (db.Page[SnapshotDetail], error) {
	return readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (db.Page[SnapshotDetail], error) {
		rows, err := box.Snapshots(tx, at)
		if err != nil {
			return db.Page[SnapshotDetail]{}, err
		}
		page := db.Page[SnapshotDetail]{Items: make([]SnapshotDetail, len(rows.Items)), Next: rows.Next}
		for i, snapshot := range rows.Items {
			log, err := snapshot.EndOfLog(tx)
			if err != nil {
				return db.Page[SnapshotDetail]{}, err
			}
			page.Items[i] = SnapshotDetail{Snapshot: snapshot, Log: log}
		}
		return page, nil
	})
}

// Snapshot returns one snapshot with its whole log.
func (s *Service) Snapshot(ctx context.Context, ref *SandboxRef, id string) (SnapshotDetail, error) {
	return readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (SnapshotDetail, error) {
		snapshot, err := box.Snapshot(tx, id)
		if err != nil {
			return SnapshotDetail{}, err
		}
		log, err := snapshot.Log(tx, 0)
		return SnapshotDetail{Snapshot: snapshot, Log: log}, err
	})
}

func (s *Service) changeSnapshot(ctx context.Context, ref *SandboxRef, action, id string, work func(*db.Tx, sandboxes.Sandbox, sandboxes.Snapshot) error) error {
	return s.change(ctx, ref, action, id, func(tx *db.Tx, box sandboxes.Sandbox) error {
		snapshot, err := box.Snapshot(tx, id)
		if err != nil {
			return err
		}
		return work(tx, box, snapshot)
	})
}

// RestoreSnapshot makes a snapshot the one that machines start from. The sandbox's settings do not change.
func (s *Service) RestoreSnapshot(ctx context.Context, ref *SandboxRef, id string) (SnapshotDetail, error) {
	err := s.changeSnapshot(ctx, ref, "snapshot.restore", id, func(tx *db.Tx, box sandboxes.Sandbox, snapshot sandboxes.Snapshot) error {
		return box.Use(tx, snapshot)
	})
	if err != nil {
		return SnapshotDetail{}, err
	}
	return s.Snapshot(ctx, ref, id)
}

// DeleteSnapshot deletes a snapshot other than the current one. If it is still baking, the bake stops.
func (s *Service) DeleteSnapshot(ctx context.Context, ref *SandboxRef, id string) error {
	return s.changeSnapshot(ctx, ref, "snapshot.delete", id, func(tx *db.Tx, _ sandboxes.Sandbox, snapshot sandboxes.Snapshot) error { return snapshot.Delete(tx) })
}

// BakeEvents streams a snapshot each time that it changes, until its bake ends. Each event has only the new part of the
// log. after is the number of characters that the client already has.
func (s *Service) BakeEvents(ctx context.Context, ref *SandboxRef, id string, after int) (sessions.Stream, error) {
	box, err := readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (sandboxes.Sandbox, error) {
		_, err := box.Snapshot(tx, id)
		return box, err
	})
	return func(ctx context.Context, send func([]sessions.Event) error) error {
		var sent sandboxes.Snapshot
		_, err := s.followBake(ctx, box, id, func(current sandboxes.Snapshot) error {
			output, err := current.Log(s.DB.Live(ctx), after)
			if err != nil {
				return err
			}
			if output == "" && current.Status == sent.Status && current.BakeProgress == sent.BakeProgress {
				return send(nil)
			}
			sent, after = current, after+utf8.RuneCountInString(output)
			return send([]sessions.Event{{Number: int64(after), Data: value.JSON(SnapshotDetail{current, output})}})
		})
		return err
	}, err
}

// followBake waits until a snapshot's bake has ended, which may be on another node. It passes every reading of the
// snapshot to each, unless that is nil.
func (s *Service) followBake(ctx context.Context, box sandboxes.Sandbox, id string, each func(sandboxes.Snapshot) error) (snapshot sandboxes.Snapshot, err error) {
	err = s.DB.Await(ctx, id, func() (ended bool, err error) {
		snapshot, err = db.Reading(ctx, s.DB, func(tx *db.Tx) (sandboxes.Snapshot, error) {
			// The sandbox is read again, because it says whether the snapshot is current or stale.
			current, err := box.Sandbox(tx)
			if err != nil {
				return sandboxes.Snapshot{}, err
			}
			return current.Snapshot(tx, id)
		})
		if err == nil && each != nil {
			err = each(snapshot)
		}
		return snapshot.Status != sandboxes.Baking, err
	})
	return snapshot, err
}
