package intake

import (
	"context"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/infra/blob"
	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
	"github.com/archmax/archmax/internal/service/runner"
	"github.com/archmax/archmax/internal/service/sessions"
)

// AcceptInEnvironment runs store in a transaction, for a request that names an environment. Storing a firing adds the job that wakes its session.
// It does not lock the agent, so sessions never wait for each other.
func (s *Service) AcceptInEnvironment(ctx context.Context, ref *content.EnvironmentRef, store func(*content.EnvironmentTx) (sessions.Receipt, error)) (sessions.Receipt, error) {
	return db.Writing(ctx, s.DB, func(tx *db.Tx) (sessions.Receipt, error) {
		env, err := s.Content.LoadRef(tx, ref)
		if err != nil {
			return sessions.Receipt{}, err
		}
		return store(env)
	})
}

// A firingPlan is a firing that has been checked against its content, and is ready to be stored.
type firingPlan struct {
	// session is the row to make, unless one exists with its thread or its name.
	session sessions.Row
	// generated means that the session's name has just been made up.
	generated bool
	// thread is the sender's own name for a conversation. It may be empty.
	thread string
	actor  string
	input  sessions.Input
	// key is the sender's idempotency key. It may be empty.
	key string
}

// opensNew reports whether the plan's session cannot exist yet.
func (p firingPlan) opensNew() bool { return p.generated && p.thread == "" }

// acceptPlan stores a plan that was made in an earlier transaction. Those that need no lock share one.
func (s *Service) acceptPlan(ctx context.Context, p firingPlan) (sessions.Receipt, error) {
	if !p.opensNew() || p.key != "" || len(p.input.Files) > 0 {
		return db.Writing(ctx, s.DB, func(tx *db.Tx) (sessions.Receipt, error) { return s.store(tx, p) })
	}
	o := &opening{plan: p}
	err := s.openings.Do(o)
	return o.receipt, err
}

// An opening is the first firing of a new session.
type opening struct {
	plan    firingPlan
	receipt sessions.Receipt
}

func (s *Service) storeOpenings(tx *db.Tx, openings []*opening) error {
	return db.Gather(tx, openings, func(o *opening) (err error) {
		o.receipt, err = s.store(tx, o.plan)
		return err
	})
}

// store finds or makes the plan's session, and adds the firing to its inbox.
func (s *Service) store(tx *db.Tx, p firingPlan) (sessions.Receipt, error) {
	key := scopedKey(p.session, p.key)
	if receipt, repeated, err := findRepeated(tx, key); err != nil || repeated {
		return receipt, err
	}
	row, err := p.open(tx)
	if err != nil {
		return sessions.Receipt{}, err
	}
	if row.Tenant != p.session.Tenant {
		return sessions.Receipt{}, problem.Conflict("session.mismatch", "The id %s is taken by another's session. Use another id.", row.Name)
	}
	if row.Workflow != p.session.Workflow || row.Mode != p.session.Mode {
		return sessions.Receipt{}, problem.Conflict("session.mismatch", "The session %s belongs to the workflow %s in %s mode. Use another id.", row.Name, row.Workflow, row.Mode)
	}
	if p.actor != triggers.Scheduled { // a schedule could not send its tick again
		if err := s.backlogs.admit(tx, row); err != nil {
			return sessions.Receipt{}, err
		}
	}
	return enqueue(tx, &row, sessions.Firing{Kind: sessions.Send, Actor: p.actor}, p.input, key)
}

func (p firingPlan) open(tx *db.Tx) (sessions.Row, error) {
	if p.opensNew() {
		return sessions.New(tx, p.session), nil
	}
	return sessions.Open(tx, p.session, scopedKey(p.session, p.thread))
}

// enqueue adds a firing to a locked session's inbox, and keeps its files.
func enqueue(tx *db.Tx, row *sessions.Row, f sessions.Firing, in sessions.Input, key string) (sessions.Receipt, error) {
	if row.Workflow == sessions.DesignWorkflow && f.Kind != sessions.Send && f.Kind != sessions.Cancel {
		return sessions.Receipt{}, problem.Conflict("session.refused", "The session %s is the design agent's, which takes only messages.", row.Name)
	}
	f.Input = value.JSON(in)
	if err := runner.CheckBacklog(f.Input); err != nil {
		return sessions.Receipt{}, err
	}
	var hashes []string
	for _, file := range in.Files {
		hashes = append(hashes, file.Hash)
		if file.Upload.Key == "" {
			continue // an earlier firing has stored it
		}
		if err := blob.Keep(tx, row.OrganizationID, file.Upload); err != nil {
			return sessions.Receipt{}, err
		}
	}
	err := row.Enqueue(tx, f, key, hashes...)
	return row.LatestReceipt(), err
}
