package platform

import (
	"context"
	"io/fs"
	"slices"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/policy"
)

// freezeShared copies the evidence in Storage and remote mounts at the moment of a park, since others
// can change it while the agent says its last words. The rest, and whatever fails here, waits for the settling.
func (r *run) freezeShared() {
	s, err := r.lease.Session()
	var files []decisions.Evidence
	if err == nil {
		files, err = r.freeze(s, true)
	}
	files = keep(files, func(e decisions.Evidence) bool { return e.Status == decisions.Frozen })
	if err == nil && len(files) > 0 {
		_, err = r.lease.Change(func(tx *db.Tx, row *sessions.Row) (bool, error) {
			return false, decisions.Ref{SessionID: row.ID, Seq: s.Decisions}.Keep(tx, row.OrganizationID, files)
		})
	}
	r.p.noteFailure(r.p.runs.life, r.lease.ID, err)
}

// freeze copies those files of a pending decision that have not been dealt with.
func (r *run) freeze(s *session.Session, onlyShared bool) (files []decisions.Evidence, err error) {
	if s.Park == nil || s.Park.Decision == nil || len(s.Park.Decision.Evidence) == 0 || !attended(r.lease.Row) {
		return nil, nil
	}
	ctx, q := r.p.runs.life, s.Park.Decision
	stored, err := decisions.Ref{SessionID: r.lease.ID, Seq: q.Seq}.Stored(r.p.db.Live(ctx))
	if err != nil || len(stored) == len(q.Evidence) {
		return nil, err
	}
	st, err := r.p.openStage(ctx, r.lease.Place, r.lease.Commit)
	if err != nil {
		return nil, err
	}
	defer st.leave()
	freezer := decisions.Freezer{Blobs: r.p.blobs, ParkedAt: q.CreatedAt.Time, Room: decisions.MaxEvidenceBytes}
	if freezer.Open, err = r.filesOfAsker(ctx, st, s); err != nil {
		return nil, err
	}
	for _, e := range stored {
		if e.Status == decisions.Frozen {
			freezer.Room -= e.Size
		}
	}
	for _, path := range q.Evidence {
		shared := slices.ContainsFunc(st.mounts, func(m workspace.Mount) bool { return m.Governed && policy.Within(path, m.Name) })
		if _, done := stored[path]; done || onlyShared && !shared {
			continue
		}
		file, err := freezer.Freeze(ctx, path)
		if err != nil {
			return nil, err
		}
		file.Late = file.Late && shared // only the response that parked can have written one of its own
		files = append(files, file)
	}
	return files, nil
}

// filesOfAsker opens paths as the session that stands in the human state does, which may be a descendant.
func (r *run) filesOfAsker(ctx context.Context, st *stage, s *session.Session) (open func(string) (fs.File, error), err error) {
	store := sessions.Store{Node: r.p.node, Place: r.lease.Place, Leased: func(context.Context) *sessions.Lease { return r.lease }}
	for s.Park != nil && s.Park.Delegation != nil {
		if s, err = session.Load(ctx, store, s.Park.Delegation.SessionID); err != nil {
			return nil, err
		}
	}
	if _, broken := st.build(); broken != nil { // by an edit of the draft since the park
		return func(string) (fs.File, error) { return nil, broken }, nil
	}
	journal, err := store.Hold(ctx, s.ID) // under the run's lease, so there is nothing to release
	if err != nil {
		return nil, err
	}
	mounts, err := r.workspaceOn(ctx, st) // a replay's evidence is what the replay wrote
	if err != nil {
		return nil, err
	}
	return mounts.Tree(journal.Files()).Open, nil
}

// OpenEvidence reads a file as it was shown with one of a session's decisions, pending or past.
func (e *EnvironmentScope) OpenEvidence(ctx context.Context, name string, seq int, path string) (d Download, err error) {
	file, err := reading(ctx, e, func(s *site) (decisions.Evidence, error) {
		row, err := s.caller.reaches(sessions.Find(s.tx, s.ID, name))
		if err != nil {
			return decisions.Evidence{}, err
		}
		return decisions.Ref{SessionID: row.ID, Seq: seq}.Frozen(s.tx, path)
	})
	if d.Hash = file.Hash; err == nil {
		d.ReadSeekCloser, err = e.platform().blobs.Open(ctx, e.agent.agent.OrganizationID, file.Hash)
	}
	return d, err
}
