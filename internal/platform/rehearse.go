package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/flatfs"
	"github.com/archmax/archmax/internal/platform/gates"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/session/memstore"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/runner/rehearsal"
	"github.com/archmax/archmax/internal/service/sessions"
	"github.com/archmax/archmax/internal/spec/policy"
)

// rehearse passes over a session that has been deleted since it was chosen.
func (r *run) rehearse(ctx context.Context, st *stage, ids []string, progress func(results any, same, different int)) error {
	different := 0
	var all []rehearsal.Rehearsed
	for _, id := range ids {
		row, err := sessions.Row{ID: id}.Current(r.p.db.Live(ctx))
		var result rehearsal.Rehearsed
		if err == nil {
			result, err = r.rehearseOne(ctx, st, row)
		}
		if err = cmp.Or(ctx.Err(), err); err == nil {
			if all = append(all, result); !result.Same() {
				different++
			}
			progress(all, len(all)-different, different)
		} else if !problem.Missing(err) {
			return err
		}
	}
	return nil
}

func (st *stage) newRecord(use string) *rehearsal.Record {
	record := &rehearsal.Record{Use: use, Tools: st.config.Tools}
	for _, mount := range st.mounts {
		if mount.Governed {
			record.Mounts = append(record.Mounts, mount.Name)
		}
	}
	return record
}

// A take is a session as it stood when one of its firings was settled.
type take struct {
	*session.Session
	firings []sessions.Firing
	record  *rehearsal.Record
}

func (r *run) recall(ctx context.Context, st *stage, row sessions.Row) (t take, err error) {
	tx := r.p.db.Live(ctx)
	if t.firings, err = row.FiringsAfter(tx, 0, int(row.Settled)); err != nil || len(t.firings) == 0 {
		return t, cmp.Or[error](err, problem.NotFound("session", row.Name))
	}
	records, err := row.Records(tx, "")
	if err == nil {
		t.Session, err = session.Replay(row.Name, records[:min(len(records), t.firings[len(t.firings)-1].LastRecord)], true)
	}
	if err != nil {
		return t, err
	}
	t.record = st.newRecord(gates.Rehearsal)
	t.record.Whole = r.p.wholeResults(ctx, row)
	return t, r.p.readEvents(ctx, row, row.Settled, t.record.Note)
}

// readEvents gives note a session's stored events up to the end of a firing, or with 0 all of them.
func (p *Platform) readEvents(ctx context.Context, row sessions.Row, lastFiring int64, note func(engine.Event)) error {
	watcher := p.node.Watch(row, false)
	defer watcher.Close()
	for after := int64(0); ; {
		events, err := watcher.After(ctx, after)
		if err != nil || len(events) == 0 {
			return err
		}
		for _, stored := range events {
			var e struct {
				engine.Event
				Firing int64 `json:"firing"`
			}
			if err := value.Unmarshal(stored.Data, &e); err != nil || e.Type == EventSettled && e.Firing == lastFiring {
				return err
			}
			note(e.Event)
			after = stored.Number
		}
	}
}

// wholeResults finds what the model was given for a call, or the file that it was sent to read.
func (p *Platform) wholeResults(ctx context.Context, row sessions.Row) func(sessionID, callID string) (string, bool) {
	folded := map[string]*session.Session{}
	return func(sessionID, callID string) (string, bool) {
		journal := strings.TrimPrefix(sessionID, row.Name)
		if file, err := p.node.Files(ctx, row, journal).Download(policy.LargeResults + "/" + callID + ".txt"); err == nil {
			defer file.Close()
			text, err := io.ReadAll(file)
			return string(text), err == nil
		}
		if folded[journal] == nil {
			records, _ := row.Records(p.db.Live(ctx), journal) // without them the result stays partial, and the report says so
			s, _ := session.Replay(sessionID, records, true)
			folded[journal] = cmp.Or(s, &session.Session{})
		}
		for _, m := range folded[journal].Messages {
			if m.Role == model.ToolResult && m.ID == callID {
				return m.Text, true
			}
		}
		return "", false
	}
}

// rehearseOne runs on an engine whose sessions, writes and outside calls all end in memory.
func (r *run) rehearseOne(ctx context.Context, st *stage, row sessions.Row) (none rehearsal.Rehearsed, err error) {
	old, err := r.recall(ctx, st, row)
	if err != nil {
		return none, err
	}
	var behind atomic.Int64
	config, record, store := st.config, st.newRecord(gates.Rehearsal), memstore.New()
	config.Store, config.OnEvent = store, record.Note
	config.Now = func() time.Time { return r.p.config.Now().Add(-time.Duration(behind.Load())) }
	config.Intercept = func(_ context.Context, tool engine.Tool, call engine.ToolCall, run func() (string, error)) (string, error) {
		if rehearsal.Runs(tool) {
			return run()
		}
		return old.record.Answer(tool.Name, call.Args)
	}
	if config.Workspace, err = st.workspaceOver(&flatfs.Memory{}); err != nil {
		return none, err
	}
	e, err := engine.New(config)
	if err != nil {
		return none, err
	}
	m, err := e.Load(ctx, row.Workflow)
	if err != nil {
		return none, err
	}
	now := &session.Session{ID: row.Name}
	for _, f := range old.firings {
		if !repeatable(f) || len(f.Refusal) > 0 {
			continue
		}
		behind.Store(int64(r.p.config.Now().Sub(f.CreatedAt.Time)))
		failure := r.invoke(ctx, m, f, now)
		if s, err := session.Load(ctx, store, row.Name); err == nil {
			now = s
		}
		if _, aborted := errors.AsType[*engine.AbortError](failure); failure != nil && !aborted {
			old.record.Diverge(fmt.Sprintf("The candidate does not take firing %d, a %s: %v.", f.Number, f.Kind, failure))
			break
		}
	}
	var returns []string
	was, _ := engine.LoadWorkflow(r.p.filesAt(ctx, row), row.Workflow) // without it, the candidate's own returns are compared
	for _, t := range slices.Concat(m.Workflow.Triggers, cmp.Or(was, m.Workflow).Triggers) {
		for _, param := range t.Returns {
			returns = append(returns, param.Name)
		}
	}
	return old.record.Compare(old.Session, old.record.Side(old.Session, returns), record.Side(now, returns)), nil
}

// filesAt gives those that a production session executes, or none.
func (p *Platform) filesAt(ctx context.Context, row sessions.Row) fs.FS {
	content, _ := versions.Open(p.db.Live(ctx), row.AgentID).At(row.Commit)
	return content.FS()
}
