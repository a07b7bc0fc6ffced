package machines

import (
	"cmp"
	"context"
	"time"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/kits/sandboxes"
	"github.com/archmax/archmax/internal/service/sessions"
)

// A SnapshotDetail has the bake's log too.
type SnapshotDetail struct {
	sandboxes.Snapshot
	Log string `json:"log" doc:"What installing the CLIs and the init script printed."`
}

// Snapshots lists the newest first, failed bakes included.
func (s *Service) Snapshots(ctx context.Context, ref *SandboxRef, at db.Cursor) (db.Page[SnapshotDetail], error) {
	return readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (db.Page[SnapshotDetail], error) {
		rows, err := box.Snapshots(tx, at)
		page := db.Page[SnapshotDetail]{Items: make([]SnapshotDetail, len(rows.Items)), Next: rows.Next}
		for i := 0; i < len(rows.Items) && err == nil; i++ {
			page.Items[i].Snapshot = rows.Items[i]
			page.Items[i].Log, err = rows.Items[i].EndOfLog(tx)
		}
		return page, err
	})
}

// Snapshot gives one with its whole log.
func (s *Service) Snapshot(ctx context.Context, ref *SandboxRef, id string) (SnapshotDetail, error) {
	return readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (d SnapshotDetail, err error) {
		if d.Snapshot, err = box.Snapshot(tx, id); err == nil {
			d.Log, err = d.Snapshot.Log(tx, 0)
		}
		return d, err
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

// RestoreSnapshot makes it the one that machines start from. The settings stay as they are.
func (s *Service) RestoreSnapshot(ctx context.Context, ref *SandboxRef, id string) (SnapshotDetail, error) {
	err := s.changeSnapshot(ctx, ref, "snapshot.restore", id, func(tx *db.Tx, box sandboxes.Sandbox, snapshot sandboxes.Snapshot) error {
		return box.Use(tx, snapshot)
	})
	if err != nil {
		return SnapshotDetail{}, err
	}
	return s.Snapshot(ctx, ref, id)
}

// DeleteSnapshot also stops its bake.
func (s *Service) DeleteSnapshot(ctx context.Context, ref *SandboxRef, id string) error {
	return s.changeSnapshot(ctx, ref, "snapshot.delete", id, func(tx *db.Tx, _ sandboxes.Sandbox, snapshot sandboxes.Snapshot) error { return snapshot.Delete(tx) })
}

// BakeEvents streams a snapshot each time that it changes, with only the new part of its log, until the bake ends.
func (s *Service) BakeEvents(ctx context.Context, ref *SandboxRef, id string, after int) (sessions.Stream, error) {
	box, err := readingSandbox(ctx, s, ref, func(tx *db.Tx, box sandboxes.Sandbox) (sandboxes.Sandbox, error) {
		_, err := box.Snapshot(tx, id)
		return box, err
	})
	return func(ctx context.Context, send func([]sessions.Event) error) error {
		var told sandboxes.Snapshot
		_, err := s.followBake(ctx, box, id, func(now sandboxes.Snapshot) error {
			output, err := now.Log(s.DB.Live(ctx), after)
			if err != nil {
				return err
			}
			if output == "" && now.Status == told.Status && now.BakeProgress == told.BakeProgress {
				return send(nil)
			}
			told, after = now, after+utf8.RuneCountInString(output)
			return send([]sessions.Event{{Number: int64(after), Data: value.JSON(SnapshotDetail{now, output})}})
		})
		return err
	}, err
}

// followBake gives the snapshot once its bake has ended, on whichever node. each may be nil.
func (s *Service) followBake(ctx context.Context, box sandboxes.Sandbox, id string, each func(sandboxes.Snapshot) error) (sandboxes.Snapshot, error) {
	for {
		snapshot, err := db.Reading(ctx, s.DB, func(tx *db.Tx) (sandboxes.Snapshot, error) {
			now, err := box.Sandbox(tx)
			snapshot, failed := now.Snapshot(tx, id)
			return snapshot, cmp.Or(err, failed)
		})
		if err == nil && each != nil {
			err = each(snapshot)
		}
		if err != nil || snapshot.Status != sandboxes.Baking {
			return snapshot, err
		}
		select {
		case <-time.After(reportEvery / 2):
		case <-ctx.Done():
			return snapshot, ctx.Err()
		}
	}
}
