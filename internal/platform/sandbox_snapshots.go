package platform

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
func (s *SandboxScope) Snapshots(ctx context.Context, at db.Cursor) (db.Page[SnapshotDetail], error) {
	return readingSandbox(ctx, s, func(tx *db.Tx, box sandboxes.Sandbox) (db.Page[SnapshotDetail], error) {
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
func (s *SandboxScope) Snapshot(ctx context.Context, id string) (SnapshotDetail, error) {
	return readingSandbox(ctx, s, func(tx *db.Tx, box sandboxes.Sandbox) (d SnapshotDetail, err error) {
		if d.Snapshot, err = box.Snapshot(tx, id); err == nil {
			d.Log, err = d.Snapshot.Log(tx, 0)
		}
		return d, err
	})
}

func (s *SandboxScope) changeSnapshot(ctx context.Context, action, id string, work func(*db.Tx, sandboxes.Sandbox, sandboxes.Snapshot) error) error {
	return s.change(ctx, action, id, func(tx *db.Tx, box sandboxes.Sandbox) error {
		snapshot, err := box.Snapshot(tx, id)
		if err != nil {
			return err
		}
		return work(tx, box, snapshot)
	})
}

// RestoreSnapshot makes it the one that machines start from. The settings stay as they are.
func (s *SandboxScope) RestoreSnapshot(ctx context.Context, id string) (SnapshotDetail, error) {
	err := s.changeSnapshot(ctx, "snapshot.restore", id, func(tx *db.Tx, box sandboxes.Sandbox, snapshot sandboxes.Snapshot) error {
		return box.Use(tx, snapshot)
	})
	if err != nil {
		return SnapshotDetail{}, err
	}
	return s.Snapshot(ctx, id)
}

// DeleteSnapshot also stops its bake.
func (s *SandboxScope) DeleteSnapshot(ctx context.Context, id string) error {
	return s.changeSnapshot(ctx, "snapshot.delete", id, func(tx *db.Tx, _ sandboxes.Sandbox, snapshot sandboxes.Snapshot) error { return snapshot.Delete(tx) })
}

// BakeEvents streams a snapshot each time that it changes, with only the new part of its log, until the bake ends.
func (s *SandboxScope) BakeEvents(ctx context.Context, id string, after int) (Stream, error) {
	box, err := readingSandbox(ctx, s, func(tx *db.Tx, box sandboxes.Sandbox) (sandboxes.Sandbox, error) {
		_, err := box.Snapshot(tx, id)
		return box, err
	})
	return func(ctx context.Context, send func([]sessions.Event) error) error {
		var told sandboxes.Snapshot
		_, err := s.caller.p.followBake(ctx, box, id, func(now sandboxes.Snapshot) error {
			output, err := now.Log(s.caller.p.db.Live(ctx), after)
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
func (p *Platform) followBake(ctx context.Context, box sandboxes.Sandbox, id string, each func(sandboxes.Snapshot) error) (sandboxes.Snapshot, error) {
	for {
		snapshot, err := db.Reading(ctx, p.db, func(tx *db.Tx) (sandboxes.Snapshot, error) {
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
