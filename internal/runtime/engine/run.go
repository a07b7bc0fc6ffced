package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/script"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/runtime/workspace"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A run is one invocation of one held session.
//
// The loop reads the session freely, since nothing else runs then. Tool calls
// run concurrently, so they go through commit, emit and values.
type run struct {
	*Executor
	journal session.Journal
	// queue is the journal again if it can queue records, and nil otherwise.
	queue   session.QueueingJournal
	session *session.Session
	tree    *workspace.Tree
	// policy is the workflow's, under the denials and invariants of any ancestors.
	policy *policy.Policy
	// childOffers takes the place of rootOffers in a sub-workflow, whose ancestors may deny more.
	childOffers sync.Map
	repl        script.REPL

	// parent is nil unless this is a sub-workflow's session. onBegin, if set, runs before the first commit.
	parent *run
	// calledFrom is the parent's state.
	calledFrom string
	// starters is empty unless another session has started this one. newOrigin is set while that happens.
	starters  []starterView
	newOrigin *session.Origin
	// toRun has the ids of the started sessions that this invocation runs at its end. mu guards it.
	toRun []string
	// storedIDs lists the store's sessions once, for all of this invocation's starts. mu guards it.
	storedIDs func() ([]string, error)
	// startedBy is the id of the session whose invocation runs this one.
	startedBy string
	// within names the callers' steps that this session is part of.
	within     []string
	onBegin    func() error
	childSlots chan struct{}
	dispatched atomic.Int64
	// snapshotting saves the workflow's snapshot.
	snapshotting errgroup.Group

	// emitting orders the events of a root session and its children.
	emitting *sync.Mutex
	// counting is used in the root session only. It orders the calls that act, use an
	// approval or bear on facts, including those of children. It is taken before any mu.
	counting sync.Mutex
	// underWay has those of them that are running. counting guards it.
	underWay []*call
	// caughtUp is how many of the root session's acting calls a child has applied to its facts. The root's counting guards it.
	caughtUp int
	// mu orders commits.
	mu sync.Mutex
	// storeErr is the first failure to store. Nothing runs after it.
	storeErr error
	// begun is set by the first commit: an error before it has changed nothing.
	begun bool

	invocation   string
	firstMessage int
	conversation conversation
	callIDs      map[string]bool
	// timedOut means that this invocation takes the timeout of a decision.
	timedOut bool
	// closing, if set, tells the agent what to say now that the session has parked.
	closing string

	// held are the agent's calls that this resume makes first.
	held []*call
	// unannounced are the interrupted calls that this resume may yet repeat.
	unannounced []session.ActingCall
	// log belongs to the latest step that could run a script, a hook or a grader.
	log *callLog

	steps          int
	garbledReplies int
}

// hold locks and loads a session. The caller releases its journal.
func (x *Executor) hold(ctx context.Context, id string) (*run, error) {
	journal, err := x.engine.config.Store.Hold(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("session %q: %w", id, err)
	}
	s, err := session.Open(id, journal)
	if err == nil && s.Workflow != "" && s.Workflow != x.Workflow.Slug {
		err = refused("session %q belongs to the workflow '%s', not '%s'", id, s.Workflow, x.Workflow.Slug)
	}
	if err != nil {
		return nil, errors.Join(err, journal.Release())
	}
	r := &run{
		Executor: x, journal: journal, session: s, tree: x.engine.config.Workspace.Tree(journal.Files()),
		childSlots: make(chan struct{}, x.engine.config.MaxChildren), emitting: new(sync.Mutex), firstMessage: len(s.Messages),
	}
	r.queue, _ = journal.(session.QueueingJournal)
	r.policy = x.policy.Following(r).InSession(r)
	r.dispatched.Store(int64(s.Dispatched))
	if s.Origin != nil {
		if err := r.inherit(s.Origin); err != nil {
			return nil, errors.Join(err, journal.Release())
		}
	}
	return r, nil
}

// A change is a list of entries that are stored together, with the events that report them.
type change struct {
	entries []session.Entry
	events  []Event
	// followed means that another change or a sync comes at once, so the record may wait for that.
	followed bool
}

func (c *change) store(entries ...session.Entry) { c.entries = append(c.entries, entries...) }
func (c *change) emit(events ...Event)           { c.events = append(c.events, events...) }

func (c *change) include(other change) {
	c.store(other.entries...)
	c.emit(other.events...)
}

func (c *change) add(message session.Message) { c.store(session.Entry{Message: &message}) }

func (c *change) note(kind, text string) {
	c.add(session.Message{Role: model.Runtime, Note: kind, ID: mintID(), Text: text})
}

// commit stores a change, applies it, and then emits its events, so that neither memory nor a
// listener is ever ahead of the journal. Cancelling ctx does not stop it.
func (r *run) commit(ctx context.Context, c change) error {
	if wake := r.onBegin; wake != nil {
		r.onBegin = nil
		if err := wake(); err != nil {
			return err
		}
	}
	return r.persist(ctx, c, true)
}

// persist is commit, also for a change that does not begin the invocation, which can then still be refused.
func (r *run) persist(ctx context.Context, c change, begins bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.storeErr != nil {
		return r.storeErr
	}
	if len(c.entries) > 0 {
		if err := r.appendRecord(ctx, c); err != nil {
			r.storeErr = fmt.Errorf("store the session: %w", err)
			return r.storeErr
		}
		r.begun = r.begun || begins
		for _, entry := range c.entries {
			r.session.Apply(entry)
		}
	}
	r.emit(c.events...)
	return nil
}

func (r *run) appendRecord(ctx context.Context, c change) error {
	record := session.Encode(r.now(), c.entries)
	if r.queue != nil && c.followed {
		return r.queue.Queue(record)
	}
	return r.journal.Append(context.WithoutCancel(ctx), record)
}

// sync makes the journal durable. It must come before every outside effect and every acknowledgement.
func (r *run) sync(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.storeErr == nil {
		if err := r.journal.Sync(context.WithoutCancel(ctx)); err != nil {
			r.storeErr = fmt.Errorf("store the session: %w", err)
		}
	}
	return r.storeErr
}

func (r *run) storeFailure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.storeErr
}

func (r *run) emit(events ...Event) {
	r.emitting.Lock()
	defer r.emitting.Unlock()
	for _, event := range events {
		event.SessionID, event.SubWorkflowDispatchID = r.session.ID, session.DispatchID(r.session.ID)
		event.StartedBy = r.root().startedBy
		r.engine.emit(event)
	}
}

// ended gives an event its status and duration.
func (r *run) ended(event Event, started time.Time, ok bool) Event {
	event.Status, event.DurationMS = statusError, r.now().Sub(started).Milliseconds()
	if ok {
		event.Status = statusOK
	}
	return event
}

// values returns the variables as they are now.
func (r *run) values() map[string]any {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.session.Values
}

func (r *run) status() session.Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.session.Status
}

func (r *run) now() time.Time { return r.engine.config.Now() }

func (r *run) state() *workflow.State { return r.Workflow.State(r.session.Position) }

func (r *run) trigger() *workflow.Trigger { return r.triggerNamed(r.session.Trigger) }

// triggerNamed returns a bare trigger for an id that was delivered without being declared.
func (x *Executor) triggerNamed(id string) *workflow.Trigger {
	if trigger := x.Workflow.Trigger(id); trigger != nil {
		return trigger
	}
	return &workflow.Trigger{ID: id}
}

func (r *run) step(kind, to, reason string) session.Entry {
	return session.Entry{Step: &session.Step{Kind: kind, To: to, Reason: reason, TS: r.now().UnixMilli()}}
}

// checkEnv returns what is needed to check values against a signature. A
// file value must be one that a hook could read.
func (r *run) checkEnv(state string, variables map[string]any) workflow.CheckEnv {
	return workflow.CheckEnv{Now: r.now(), FileSize: func(path string) (int64, error) {
		verdict := r.policy.Decide(r.withKnown(policy.Call{
			State: state, Caller: policy.Hook, Tool: policy.Builtin(workflow.ToolReadFile),
			Args: map[string]any{"file_path": path}, Variables: variables,
		}))
		if !verdict.Allowed {
			return 0, errors.New(verdict.Reason)
		}
		return r.tree.Size(path)
	}}
}
