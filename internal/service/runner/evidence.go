package runner

import (
	"context"
	"io/fs"
	"slices"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/policy"
)

// freezeSharedEvidence copies the evidence in Storage and remote mounts at the moment of a park, since others
// can change it while the agent says its last words. The rest, and whatever fails here, waits for the settling.
func (r *Run) freezeSharedEvidence() {
	s, err := r.Lease.Session()
	var evidence map[int][]decisions.Evidence
	if err == nil {
		evidence, err = r.freezeEvidence(s, true)
	}
	for seq, files := range evidence {
		if files = lists.Filter(files, func(e decisions.Evidence) bool { return e.Status == decisions.Frozen }); err == nil && len(files) > 0 {
			_, err = r.Lease.Change(func(tx *db.Tx, row *sessions.Row) (bool, error) {
				return false, decisions.Ref{SessionID: row.ID, Seq: seq}.Keep(tx, row.OrganizationID, files)
			})
		}
	}
	r.service.noteFailure(r.Lease.ID, err)
}

// freezeEvidence copies the files that the pending decisions show, unless they are stored already. It returns
// them by the decisions' numbers. With onlyShared it takes only those in Storage and remote mounts.
func (r *Run) freezeEvidence(s *session.Session, onlyShared bool) (evidence map[int][]decisions.Evidence, err error) {
	for _, asked := range s.Park.Questions() {
		q := asked.Decision
		if len(q.Evidence) == 0 || !decisions.NeedsPeople(r.Lease.Row) {
			continue
		}
		if evidence == nil {
			evidence = map[int][]decisions.Evidence{}
		}
		if evidence[q.Seq], err = r.freezeFilesOf(s, q, onlyShared); err != nil {
			return nil, err
		}
	}
	return evidence, nil
}

func (r *Run) freezeFilesOf(s *session.Session, q *session.Decision, onlyShared bool) (files []decisions.Evidence, err error) {
	ctx := r.service.runs.life
	stored, err := decisions.Ref{SessionID: r.Lease.ID, Seq: q.Seq}.Stored(r.service.DB.Live(ctx))
	if err != nil || len(stored) == len(q.Evidence) {
		return nil, err
	}
	shared, err := r.service.OpenSetup(ctx, r.Lease.Place, r.Lease.Commit)
	if err != nil {
		return nil, err
	}
	defer shared.Release()
	freezer := decisions.Freezer{Blobs: r.service.Blobs, ParkedAt: q.CreatedAt.Time, Room: decisions.MaxEvidenceBytes}
	if freezer.Open, err = r.filesOfAsker(ctx, shared, s, q.Seq); err != nil {
		return nil, err
	}
	for _, e := range stored {
		if e.Status == decisions.Frozen {
			freezer.Room -= e.Size
		}
	}
	for _, path := range q.Evidence {
		isShared := slices.ContainsFunc(shared.setup.Mounts(), func(m workspace.Mount) bool { return m.Governed && policy.Within(path, m.Name) })
		if _, done := stored[path]; done || onlyShared && !isShared {
			continue
		}
		file, err := freezer.Freeze(ctx, path)
		if err != nil {
			return nil, err
		}
		file.Late = file.Late && isShared // only the response that parked can have written one of its own
		files = append(files, file)
	}
	return files, nil
}

// filesOfAsker opens paths as the session that stands in the human state does, which may be a sub-workflow's.
func (r *Run) filesOfAsker(ctx context.Context, shared *SharedSetup, s *session.Session, seq int) (open func(string) (fs.File, error), err error) {
	store := r.store()
	for q, _ := s.Park.Question(seq); q.Delegation != nil; q, _ = s.Park.Question(q.Delegation.Seq) {
		if s, err = session.Load(ctx, store, q.Delegation.SessionID); err != nil {
			return nil, err
		}
	}
	if broken := shared.build(ctx); broken != nil { // by an edit of the draft since the park
		return func(string) (fs.File, error) { return nil, broken }, nil
	}
	journal, err := store.Hold(ctx, s.ID) // under the run's lease, so there is nothing to release
	if err != nil {
		return nil, err
	}
	mounts, err := r.workspaceOn(ctx, shared) // a replay's evidence is what the replay wrote
	if err != nil {
		return nil, err
	}
	return mounts.Tree(journal.Files()).Open, nil
}
