package platform

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/archmax/archmax/internal/engine"
	"github.com/archmax/archmax/internal/git"
	"github.com/archmax/archmax/internal/platform/agents"
	"github.com/archmax/archmax/internal/platform/blob"
	"github.com/archmax/archmax/internal/platform/db"
	"github.com/archmax/archmax/internal/platform/names"
	"github.com/archmax/archmax/internal/platform/problem"
	"github.com/archmax/archmax/internal/platform/sessions"
	"github.com/archmax/archmax/internal/platform/versions"
	"github.com/archmax/archmax/internal/policy"
	"github.com/archmax/archmax/internal/session"
	"github.com/archmax/archmax/internal/value"
	"github.com/archmax/archmax/internal/workflow"
)

// An Attachment is a file that comes with a firing.
type Attachment struct {
	Variable string `json:"variable"`
	Name     string `json:"name"`
	Hash     string `json:"sha256"`
	upload   blob.Blob
}

// Attach streams a file into the blob store, where it stays only if a firing takes it.
func (p *Platform) Attach(ctx context.Context, variable, name string, content io.Reader) (Attachment, error) {
	name = strings.TrimSpace(name[strings.LastIndexAny(name, `/\`)+1:])
	if err := names.CheckPath(name); err != nil {
		return Attachment{}, err
	}
	upload, err := p.blobs.Upload(ctx, content, -1)
	return Attachment{variable, name, upload.Hash, upload}, err
}

// A Receipt says that a firing is stored, and will be carried out once.
type Receipt struct {
	SessionID string `json:"sessionId"`
	Firing    int64  `json:"firing" doc:"Its number in the session."`
	row       sessions.Row
}

// An Envelope is what comes with a firing beside its content.
type Envelope struct {
	// IdempotencyKey is empty for none.
	IdempotencyKey string
	Files          []Attachment
}

// A plan is a firing that has been checked against its content, and is ready to be stored.
type plan struct {
	// session is the row to make, if its thread or its name has none.
	session sessions.Row
	thread  string
	actor   string
	input   input
	key     string
}

// target settles what a new session of a mode would execute.
func (s *site) target(slug, mode string) (sessions.Row, *workflow.Workflow, error) {
	row := sessions.Row{Place: s.place(), Name: session.NewID(), Workflow: slug, Mode: mode, Tenant: s.caller.tenancy.TenantID}
	if mode == sessions.Production {
		current, published, err := s.history.Current()
		if err != nil || !published {
			return row, nil, cmp.Or[error](err, problem.Conflict("environment.unpublished", "%s has never been published, so it serves no production traffic.", s.Name))
		}
		row.Commit = current.Commit
	}
	w, err := s.workflowAt(row.Commit, slug)
	return row, w, err
}

func (s *site) workflowAt(commit git.Hash, slug string) (*workflow.Workflow, error) {
	content, err := s.executed(commit)
	if err != nil {
		return nil, err
	}
	return s.workflowIn(content, slug)
}

func (s *site) workflowIn(content versions.Snapshot, slug string) (*workflow.Workflow, error) {
	if s.agent.Kind == agents.KindAssistant && slug == chatWorkflow {
		return bareChat(), nil
	}
	folder, err := content.Repo.Lookup(content.Tree, workflow.Folder+"/"+slug)
	if err != nil || folder.Mode != git.Directory || strings.Contains(slug, "/") || slug == DesignWorkflow {
		return nil, cmp.Or[error](err, problem.NotFound("workflow", slug))
	}
	cache, key := s.caller.p.workflows, folder.Hash.String()+slug
	if known, ok := cache.Get(key); ok {
		return known, nil
	}
	w, err := engine.LoadWorkflow(content.FS(), slug)
	if unloadable, ok := errors.AsType[*engine.LoadError](err); ok {
		refusal := problem.Conflict("workflow.invalid", "The workflow %s does not load.", slug)
		refusal.Errors = unloadable.Diagnostics
		return nil, refusal
	}
	cache.Add(key, w)
	return w, err
}

// A Start is a message for a workflow.
type Start struct {
	Workflow  string         `json:"workflow" doc:"An assistant's is chat. archmax-design is the design agent, which needs agent:write."`
	Mode      string         `json:"mode" enum:"testing,production" doc:"Testing reads the draft at each turn. Production keeps the version that is current now."`
	Message   string         `json:"message,omitempty"`
	Trigger   string         `json:"trigger,omitempty" doc:"By default manual."`
	Variables map[string]any `json:"variables,omitempty"`
	SessionID string         `json:"sessionId,omitempty" doc:"Continues that session, or starts one under the id."`
}

// Start opens a turn. To a session that is parked it is a delivery or a reply, and for a busy one it queues.
func (e *EnvironmentScope) Start(ctx context.Context, in Start, with Envelope) (Receipt, error) {
	if err := e.agent.caller.confine(&in, with); err != nil {
		return Receipt{}, err
	}
	p, err := reading(ctx, e, func(s *site) (plan, error) {
		if in.Workflow == DesignWorkflow {
			return s.planDesign(e.agent.role, in, with)
		}
		return s.planStart(in, with)
	})
	if err != nil {
		return Receipt{}, problem.InBody(err)
	}
	return e.platform().accept(ctx, p.store)
}

func (s *site) planMessage(in Start, with Envelope) plan {
	return plan{actor: s.caller.Email, key: with.IdempotencyKey, input: input{Trigger: cmp.Or(in.Trigger, workflow.ManualTrigger), Message: in.Message, Variables: in.Variables, Files: with.Files}}
}

func (s *site) planStart(in Start, with Envelope) (p plan, err error) {
	p = s.planMessage(in, with)
	if err := cmp.Or(p.input.check(), checkSessionName(in.SessionID)); err != nil {
		return p, err
	}
	// A session that is open keeps its own content, whatever is current now.
	if existing, err := sessions.Find(s.tx, s.ID, in.SessionID); !problem.Missing(err) {
		p.session, p.session.Workflow, p.session.Mode, p.session.Tenant = existing, in.Workflow, in.Mode, s.caller.tenancy.TenantID
		return p, err
	}
	var w *workflow.Workflow
	if p.session, w, err = s.target(in.Workflow, in.Mode); err != nil {
		return p, err
	}
	trigger := w.Trigger(p.input.Trigger)
	if trigger == nil {
		return p, problem.NotFound("trigger", in.Workflow+"/"+p.input.Trigger)
	}
	if p.session.Name = cmp.Or(in.SessionID, p.session.Name); in.SessionID == "" {
		p.thread = textAt(trigger.Session, in.Variables)
	}
	return p, nil
}

func textAt(path value.Path, variables map[string]any) string {
	if path == nil {
		return ""
	}
	found, _ := path.In(variables)
	text, _ := value.Text(found)
	return strings.TrimSpace(text)
}

func checkSessionName(name string) error {
	if clean, err := engine.CleanID(cmp.Or(name, "any"), []policy.Mount{}); err != nil || name != "" && (clean != name || strings.ContainsAny(name, `/\~`) || name == ".") {
		return problem.Invalid("input.invalid", "A session's id is up to 256 bytes on one line, without / \\ or ~, and is not the name of one of its folders.")
	}
	return nil
}

func (in input) check() error {
	firing := engine.Firing{Trigger: in.Trigger, Message: in.Message, Variables: in.variablesFor(&session.Session{})}
	for _, file := range in.Files {
		firing.Files = append(firing.Files, engine.File{Variable: file.Variable, Name: file.Name, Content: strings.NewReader("")})
	}
	if err := engine.CheckFiring(firing); err != nil {
		return problem.Invalid("input.invalid", "%s.", capitalized(err))
	}
	return nil
}

// scoped keeps a key of one workflow, mode and tenant from reaching another's sessions. It is empty for none.
func scoped(row sessions.Row, key string) string {
	if key == "" {
		return ""
	}
	parts := []string{row.EnvironmentID, row.Workflow, row.Mode, key}
	if row.Tenant != "" { // stored keys of no tenant have four parts
		parts = append(parts, row.Tenant)
	}
	return fmt.Sprintf("%x", sha256.Sum256(value.JSON(parts)))
}

func (p plan) store(tx *db.Tx) (Receipt, error) {
	key := scoped(p.session, p.key)
	if receipt, repeated, err := repeat(tx, key); err != nil || repeated {
		return receipt, err
	}
	row, err := sessions.Open(tx, p.session, scoped(p.session, p.thread))
	if err != nil {
		return Receipt{}, err
	}
	if row.Tenant != p.session.Tenant {
		return Receipt{}, problem.Conflict("session.mismatch", "The id %s is taken by another's session. Use another id.", row.Name)
	}
	if row.Workflow != p.session.Workflow || row.Mode != p.session.Mode {
		return Receipt{}, problem.Conflict("session.mismatch", "The session %s belongs to the workflow %s in %s mode. Use another id.", row.Name, row.Workflow, row.Mode)
	}
	return enqueue(tx, &row, sessions.Firing{Kind: sessions.Send, Actor: p.actor}, p.input, key)
}

func repeat(tx *db.Tx, key string) (r Receipt, repeated bool, err error) {
	if key != "" {
		r.row, r.Firing, repeated, err = sessions.ByKey(tx, key)
		r.SessionID = r.row.Name
	}
	return r, repeated, err
}

func enqueue(tx *db.Tx, row *sessions.Row, f sessions.Firing, in input, key string) (Receipt, error) {
	if row.Workflow == DesignWorkflow && f.Kind != sessions.Send && f.Kind != sessions.Cancel {
		return Receipt{}, problem.Conflict("session.refused", "The session %s is the design agent's, which takes only messages.", row.Name)
	}
	var hashes []string
	for _, file := range in.Files {
		if hashes = append(hashes, file.Hash); file.upload.Key != "" { // a replayed one is kept already
			if err := blob.Keep(tx, row.OrganizationID, file.upload); err != nil {
				return Receipt{}, err
			}
		}
	}
	f.Input = value.JSON(in)
	err := row.Enqueue(tx, f, key, hashes...)
	return Receipt{row.Name, row.Firings, *row}, err
}

// accept stores a firing, and only then starts on it.
func (p *Platform) accept(ctx context.Context, store func(*db.Tx) (Receipt, error)) (Receipt, error) {
	receipt, err := db.Writing(ctx, p.db, store)
	if err == nil && receipt.Firing > 0 {
		p.wake(receipt.row.ID, receipt.row.AgentID)
	}
	return receipt, err
}

// accept is the platform's, on this environment. It does not lock the agent, so sessions never wait for each other.
func (e *EnvironmentScope) accept(ctx context.Context, store func(*site) (Receipt, error)) (Receipt, error) {
	return e.platform().accept(ctx, func(tx *db.Tx) (receipt Receipt, err error) {
		err = e.agent.onBench(tx, e.onSite(func(s *site) (err error) {
			receipt, err = store(s)
			return err
		}))
		return receipt, err
	})
}
