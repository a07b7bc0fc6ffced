package insights

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/infra/git"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/storage"
	"github.com/archmax/archmax/internal/service/decisions"
	"github.com/archmax/archmax/internal/service/index"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/service/wire"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A SessionSummary is a session without its transcript. In a list it has only the title among its variables, and no arguments in its unknown effects.
type SessionSummary struct {
	session.Summary
	Outcome     sessions.Outcome `json:"outcome" enum:"running,waiting,completed,rejected,failed,cancelled" doc:"Unlike status, it tells a cancel from a failure."`
	About       string           `json:"about,omitempty" doc:"Its title. In a list, it is otherwise the start of its first input."`
	Trigger     string           `json:"trigger,omitempty" doc:"In a list: the one that opened it."`
	DurationMS  int64            `json:"durationMs,omitempty" doc:"In a list: how long it has worked, without its waits."`
	CostUSD     *float64         `json:"costUsd,omitempty" doc:"With its sub-workflows and the sessions that it has started."`
	Mode        string           `json:"mode" enum:"testing,production"`
	Commit      git.Hash         `json:"commit,omitzero" doc:"The version that a production session executes."`
	CreatedAt   db.Time          `json:"createdAt"`
	Queued      int64            `json:"queued" doc:"The firings that are not yet settled, the running one included."`
	TenantID    string           `json:"tenantId,omitempty"`
	MayDecide   bool             `json:"mayDecide" doc:"A decision is pending, you have the role for it and are among its approvers, and its notBy does not bar you."`
	Postponed   string           `json:"postponed,omitempty" doc:"Why the session waits for a model or a tool server. It is tried again for 24 hours."`
	PostponedAt db.Time          `json:"postponedAt,omitzero" doc:"When it began to wait."`
}

// summarize describes a session to a reader. The reader is nil unless their role lets them decide.
func summarize(row sessions.Row, s session.Summary, reader *decisions.Member) SessionSummary {
	if row.Working() {
		s = session.Summary{Status: session.Running, Classification: "open", WorkflowState: row.State, SpecHash: s.SpecHash, Variables: s.Variables, Usage: s.Usage,
			UnknownEffects: s.UnknownEffects, StartedBy: s.StartedBy, Children: s.Children}
	}
	s.SessionID, s.Workflow, s.UpdatedAt = row.Name, row.Workflow, session.Instant(row.UpdatedAt)
	s.Resumable = s.ParentSessionID == "" && !row.Busy() && sessions.Resumable(row)
	summary := SessionSummary{
		Summary: s, Outcome: sessions.OutcomeOf(s), Mode: row.Mode, Commit: row.Commit, CreatedAt: row.CreatedAt, Queued: row.Firings - row.Settled,
		TenantID: row.Tenant, MayDecide: decisions.MayDecide(reader, s.Decision),
	}
	if row.Postponed() {
		summary.Postponed, summary.PostponedAt = row.OutageReason, row.PostponedAt
	}
	return summary
}

// complete adds what the index knows, and the cost. The children must have been counted.
func (s *SessionSummary) complete(d index.Description) {
	title, _ := s.Variables[workflow.TitleVariable].Value.(string)
	s.About, s.Trigger, s.DurationMS = cmp.Or(title, d.About), d.TriggerID, d.WorkedMS
	s.CostUSD = cmp.Or(s.Usage, &model.Usage{}).Plus(*cmp.Or(s.Children.Usage, &model.Usage{})).CostUSD
}

// Sessions lists an environment's sessions, newest first. A tenant sees only their own.
func (s *Service) Sessions(ctx context.Context, ref *content.EnvironmentRef, q index.Query, at db.Cursor) (db.Page[SessionSummary], error) {
	q.Tenant = cmp.Or(ref.Agent.Caller.Tenancy.TenantID, q.Tenant)
	// These would let a tenant guess at what their view hides.
	if ref.Agent.Caller.SeesOnlyConversation() && (q.Flagged || q.Q+q.Code+q.Commit+q.Trigger != "") {
		return db.Page[SessionSummary]{}, problem.Forbidden("A tenant cannot list sessions by q, code, commit, trigger or flagged.")
	}
	return content.ReadIndexed(ctx, s.Content, ref, func(env *content.EnvironmentTx) (page db.Page[SessionSummary], err error) {
		reader, err := decisions.Decider(env, env.Caller.Email)
		if err != nil {
			return page, err
		}
		search, err := env.CheckQuery(&q)
		if err != nil {
			return page, err
		}
		rows, err := search.List(env.Tx, at)
		if err != nil {
			return page, err
		}
		page = db.Page[SessionSummary]{Items: make([]SessionSummary, len(rows.Items)), Next: rows.Next}
		children := map[string]*session.Children{}
		for i, row := range rows.Items {
			page.Items[i] = summarize(row, sessions.SettledSummary(row), reader)
			children[row.ID] = &page.Items[i].Children
		}
		if err := sessions.AddStarted(env.Tx, children); err != nil {
			return page, err
		}
		described, err := index.Describe(env.Tx, rows.Items...)
		for i, row := range rows.Items {
			page.Items[i].complete(described[row.ID])
		}
		return page, err
	})
}

// A SessionDetail is a session with its transcript.
type SessionDetail struct {
	SessionSummary
	Messages   []session.Message       `json:"messages" nullable:"false"`
	AuditTrail []session.Step          `json:"auditTrail" nullable:"false"`
	Evidence   []decisions.Evidence    `json:"evidence,omitempty" doc:"The pending decision's. A child has none, and a tenant sees none."`
	Voting     *decisions.Voting       `json:"voting,omitempty" doc:"Where the pending decision stands. A child has none, and a tenant sees none."`
	Receipts   []decisions.Attestation `json:"receipts,omitempty" doc:"In order. A child has none, and a tenant sees none."`
	Feedback   []sessions.Feedback     `json:"feedback,omitempty" doc:"A child has none, and a tenant sees only their own."`
	HasStarted bool                    `json:"hasStarted,omitempty" doc:"It has started sessions. List them with startedBy."`
	Replay     *sessions.Replay        `json:"replay,omitempty" doc:"Set if it repeats another session."`
}

// findSession finds the root of a session or of a sub-workflow's session. journal is the rest of the id, and empty for a root.
func findSession(env *content.EnvironmentTx, id string) (row sessions.Row, journal string, err error) {
	row, err = env.FindSession(session.RootID(id))
	return row, strings.TrimPrefix(id, row.Name), err
}

// fold reads one of a row's journals.
func (s *Service) fold(tx *db.Tx, row sessions.Row, journal string) (*session.Session, error) {
	if journal == "" {
		return s.Node.Session(tx, row)
	}
	records, err := row.Records(tx, journal)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, problem.NotFound("session", row.Name+journal)
	}
	return session.Replay(row.Name+journal, records, row.Busy())
}

// Session describes a session, which may be a sub-workflow's.
func (s *Service) Session(ctx context.Context, ref *content.EnvironmentRef, id string) (SessionDetail, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (detail SessionDetail, err error) {
		row, journal, err := findSession(env, id)
		if err != nil {
			return detail, err
		}
		folded, err := s.fold(env.Tx, row, journal)
		if err != nil {
			return detail, err
		}
		if journal != "" {
			row.Name, row.Workflow, row.Settled = id, folded.Workflow, row.Firings
		}
		detail = SessionDetail{SessionSummary: summarize(row, folded.Summary(), nil), Messages: append([]session.Message{}, folded.Messages...), AuditTrail: append([]session.Step{}, folded.Trail...)}
		if env.Caller.Tenancy.TenantID == "" {
			detail.Facts = folded.Facts.List()
		}
		if detail.HasStarted = len(folded.Starts) > 0; detail.HasStarted {
			if err := sessions.AddStarted(env.Tx, map[string]*session.Children{row.ID: &detail.Children}); err != nil {
				return detail, err
			}
		}
		if detail.Replay, err = row.Replay(env.Tx); err != nil {
			return detail, err
		}
		if detail.complete(index.Description{}); journal == "" {
			if detail.Feedback, err = feedbackFor(env, row); err != nil {
				return detail, err
			}
		}
		if journal == "" && folded.Decisions > 0 && env.Caller.Tenancy.TenantID == "" {
			err = addDecisions(env, &detail, row)
		}
		return detail, err
	})
}

func feedbackFor(env *content.EnvironmentTx, row sessions.Row) ([]sessions.Feedback, error) {
	all, err := row.Feedback(env.Tx)
	return lists.Filter(all, func(f sessions.Feedback) bool {
		return env.Caller.Tenancy.TenantID == "" || f.Author == env.Caller.Email
	}), err
}

func addDecisions(env *content.EnvironmentTx, detail *SessionDetail, row sessions.Row) (err error) {
	q := detail.Decision
	if detail.Receipts, err = decisions.ReceiptsOf(env.Tx, row.ID); err != nil || q == nil {
		return err
	}
	voting, err := decisions.VotingOn(env, row.ID, q, env.Caller.Email)
	if err != nil {
		return err
	}
	detail.Voting, detail.MayDecide = &voting, voting.WhyNot == ""
	detail.Evidence, err = decisions.Ref{SessionID: row.ID, Seq: q.Seq}.Evidence(env.Tx, q.Evidence)
	return err
}

func (s *Service) sessionFiles(ctx context.Context, ref *content.EnvironmentRef, id string) (sessions.Files, error) {
	return content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) (sessions.Files, error) {
		row, journal, err := findSession(env, id)
		return s.Node.Files(ctx, row, journal), err
	})
}

// SessionFiles lists the files in a session's own folder.
func (s *Service) SessionFiles(ctx context.Context, ref *content.EnvironmentRef, id string, at db.Cursor) (page db.Page[storage.StoredFile], err error) {
	folder, err := s.sessionFiles(ctx, ref, id)
	if err != nil {
		return page, err
	}
	found, err := folder.After(at.After, at.Fetch())
	return content.PageOfFiles(at, found), err
}

// SessionFilesAt lists those of some paths that the session's own folder has.
func (s *Service) SessionFilesAt(ctx context.Context, ref *content.EnvironmentRef, id string, paths []string, at db.Cursor) (page db.Page[storage.StoredFile], err error) {
	folder, err := s.sessionFiles(ctx, ref, id)
	var found []flatfs.File
	for i := 0; i < len(paths) && err == nil; i++ {
		var file flatfs.File
		if file, err = folder.Stat(paths[i]); errors.Is(err, fs.ErrNotExist) {
			err = nil
		} else if file.Path > at.After {
			found = append(found, file)
		}
	}
	return content.PageOfFiles(at, found), err
}

// OpenSessionFile reads a file of a session's own folder, as it is now.
func (s *Service) OpenSessionFile(ctx context.Context, ref *content.EnvironmentRef, id, path string) (d wire.Download, err error) {
	folder, err := s.sessionFiles(ctx, ref, id)
	if err == nil {
		d.ReadSeekCloser, err = folder.Download(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = problem.NotFound("file", path)
	}
	return d, err
}
