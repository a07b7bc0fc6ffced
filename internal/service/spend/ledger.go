package spend

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/infra/db"
)

// A Call is one request to a model. Workflow is the one that it is charged to.
type Call struct {
	ID, EnvironmentID, Workflow, SessionID, Tenant string
	// BatchID is set if the session shares a cap per session with the one that has this id, and all others that it has started.
	BatchID string `db:"-"`
	// Fence identifies the session lease that the call was made under.
	Fence                     int64
	Model, Day, State         string
	Cost                      Money
	InputTokens, OutputTokens int64
}

// The ways in which a call is settled.
const (
	Measured = "measured"
	// Estimated means that the call's usage is unknown, so it is charged the most that it can have cost.
	Estimated = "estimated"
	// Unrated means that the model has no known price.
	Unrated = "unrated"
)

// reserved is the state of a call in flight.
const reserved = "reserved"

// A Ledger stores one node's model calls. Unless a workflow has a cap, its calls touch no row that another node writes.
type Ledger struct {
	db     *db.DB
	nodeID string
	// A session waits for its reservation and not for the settling, so they do not share a commit.
	reservations, settlements *db.Group[*entry]

	mu sync.Mutex
	// queues has the calls that wait to be checked against a cap, by capKey.
	queues map[string]*capQueue
}

// NewLedger creates the ledger of a node.
func NewLedger(d *db.DB, nodeID string) *Ledger {
	l := &Ledger{db: d, nodeID: nodeID, queues: map[string]*capQueue{}}
	l.reservations, l.settlements = db.NewStatementGroup(d, storeUncapped), db.NewGroup(d, l.settle)
	d.Listen(RoomChanged, func(n db.Notice) { l.recheck(n.Text) })
	return l
}

// An entry is a change to the ledger.
type entry struct {
	Call
	// isNew is set for a call that is settled without a reservation.
	isNew bool
	// stored is the result. It is false for a reservation that needs a cap's check, and for a call that was settled before.
	stored bool
}

// Reserve stores a call whose Cost is the most that it can cost. If the calls in flight leave no room for it under the
// cap, it waits for them. If it would exceed the cap even without them, Reserve stores nothing and returns the cap.
func (l *Ledger) Reserve(ctx context.Context, c *Call) (exceeded *Cap, err error) {
	return l.StartReserving(ctx, c)()
}

// StartReserving is Reserve for a caller who does something else meanwhile. wait must be called once.
func (l *Ledger) StartReserving(ctx context.Context, c *Call) (wait func() (exceeded *Cap, err error)) {
	c.ID, c.Day, c.State = db.NewID(), l.db.Now().Format(time.DateOnly), reserved
	e := &entry{Call: *c}
	committed := l.reservations.Start(e)
	return func() (*Cap, error) {
		if err := committed(); err != nil || e.stored {
			return nil, err
		}
		return l.reserveUnderCap(ctx, c)
	}
}

// Settle records what a call cost. If a reserved call is settled twice, only the first time counts.
func (l *Ledger) Settle(c Call) error { return l.StartSettling(c)() }

// StartSettling is Settle for a caller who goes on meanwhile. wait must be called once.
func (l *Ledger) StartSettling(c Call) (wait func() error) {
	e := &entry{Call: c, isNew: c.ID == ""}
	if e.isNew {
		e.ID, e.Day = db.NewID(), l.db.Now().Format(time.DateOnly)
	}
	return l.settlements.Start(e)
}

// Drop deletes the reservation of a call that the model did not serve.
func (l *Ledger) Drop(c Call) error {
	return l.db.Write(context.Background(), func(tx *db.Tx) error {
		tx.Notify(RoomChanged, capKey(c.EnvironmentID, c.Workflow))
		return tx.Exec("DELETE FROM spend_calls WHERE id = $1 AND state = 'reserved'", c.ID)
	})
}

// ChargeOrphans charges the full reservation of each call whose session lease has ended.
func (l *Ledger) ChargeOrphans(ctx context.Context) error {
	live := l.db.Live(ctx)
	orphans, err := db.All[Call](live, `SELECT id, environment_id, workflow, session_id, tenant, fence, model, day, '`+Estimated+`' AS state, cost FROM spend_calls c
		WHERE c.state = 'reserved' AND NOT EXISTS (SELECT 1 FROM sessions s WHERE s.id = c.session_id AND s.fence = c.fence AND s.node_id IN `+live.LiveNodes()+") ORDER BY id")
	if err != nil || len(orphans) == 0 {
		return err
	}
	entries := make([]*entry, len(orphans))
	for i, call := range orphans {
		entries[i] = &entry{Call: call}
	}
	return l.db.Write(ctx, func(tx *db.Tx) error { return l.settle(tx, entries) })
}

const insertCalls = `INSERT INTO spend_calls (id, environment_id, workflow, session_id, fence, model, day, state, cost, input_tokens, output_tokens, tenant)
	SELECT * FROM {values}`

func newCalls() *db.Values {
	return db.NewValues("id", "environment_id", "workflow", "session_id", "fence", "model", "day", "state", "cost", "input_tokens", "output_tokens", "tenant")
}

func (c Call) addTo(calls *db.Values) {
	calls.Add(c.ID, c.EnvironmentID, c.Workflow, c.SessionID, c.Fence, c.Model, c.Day, c.State, int64(c.Cost), c.InputTokens, c.OutputTokens, c.Tenant)
}

// storeUncapped stores the reservations of the workflows that have no cap.
func storeUncapped(tx *db.Tx, entries []*entry) error {
	calls, byID := newCalls(), make(map[string]*entry, len(entries))
	for _, e := range entries {
		byID[e.ID], e.stored = e, false
		e.addTo(calls)
	}
	stored, err := tx.ChangeOver(calls, "id", insertCalls+" WHERE NOT EXISTS (SELECT 1 FROM spend_caps c WHERE c.environment_id = v.environment_id AND c.workflow = v.workflow)")
	for _, id := range stored {
		byID[id].stored = true
	}
	return err
}

func (l *Ledger) settle(tx *db.Tx, entries []*entry) error {
	added, changed := newCalls(), db.NewValues("call_id", "state", "cost", "input_tokens", "output_tokens")
	byID := make(map[string]*entry, len(entries))
	for _, e := range entries {
		if byID[e.ID], e.stored = e, e.isNew; e.isNew {
			e.addTo(added)
		} else {
			changed.Add(e.ID, e.State, int64(e.Cost), e.InputTokens, e.OutputTokens)
		}
	}
	if err := tx.ExecOver(added, insertCalls); err != nil {
		return err
	}
	// The condition is worded so that the row is found by its id, and not among all reserved ones.
	changedIDs, err := tx.ChangeOver(changed, "id", `UPDATE spend_calls SET state = v.state, cost = v.cost, input_tokens = v.input_tokens, output_tokens = v.output_tokens
		FROM {values} WHERE id = v.call_id AND spend_calls.state || '' = 'reserved'`)
	if err != nil {
		return err
	}
	for _, id := range changedIDs {
		byID[id].stored = true
	}
	if err := l.addToDays(tx, entries, addToModels, func(c Call) string { return c.Model }); err != nil {
		return err
	}
	ofTenants := lists.Filter(entries, func(e *entry) bool { return e.Tenant != "" })
	return l.addToDays(tx, ofTenants, addToTenants, func(c Call) string { return c.Tenant })
}

const (
	totalColumns = "calls, unrated, estimated, input_tokens, output_tokens, cost"
	addToTotal   = `DO UPDATE SET calls = d.calls + excluded.calls, unrated = d.unrated + excluded.unrated, estimated = d.estimated + excluded.estimated,
		input_tokens = d.input_tokens + excluded.input_tokens, output_tokens = d.output_tokens + excluded.output_tokens, cost = d.cost + excluded.cost`
	addToModels = "INSERT INTO spend_days AS d (environment_id, workflow, day, model, node_id, " + totalColumns +
		") SELECT * FROM {values} WHERE true ON CONFLICT (environment_id, workflow, day, model, node_id) " + addToTotal
	addToTenants = "INSERT INTO tenant_spend AS d (environment_id, workflow, day, tenant, node_id, " + totalColumns +
		") SELECT * FROM {values} WHERE true ON CONFLICT (environment_id, tenant, workflow, day, node_id) " + addToTotal
)

// addToDays adds the calls that were just settled to this node's totals for each model, or for each tenant.
func (l *Ledger) addToDays(tx *db.Tx, entries []*entry, statement string, by func(Call) string) error {
	totals := map[[4]string]Total{}
	for _, e := range entries {
		if e.stored {
			key := [4]string{e.EnvironmentID, e.Workflow, e.Day, by(e.Call)}
			total := totals[key]
			total.Add(e.total())
			totals[key] = total
		}
	}
	days := db.NewValues("environment_id", "workflow", "day", "key", "node_id", "calls", "unrated", "estimated", "input_tokens", "output_tokens", "cost")
	// In one order, two transactions cannot wait for each other's rows.
	for _, key := range slices.SortedFunc(maps.Keys(totals), func(a, b [4]string) int { return slices.Compare(a[:], b[:]) }) {
		t := totals[key]
		days.Add(key[0], key[1], key[2], key[3], l.nodeID, t.Calls, t.Unrated, t.Estimated, t.InputTokens, t.OutputTokens, int64(t.Cost))
		tx.Notify(RoomChanged, capKey(key[0], key[1]))
	}
	return tx.ExecOver(days, statement)
}

func (c Call) total() Total {
	t := Total{Calls: 1, InputTokens: c.InputTokens, OutputTokens: c.OutputTokens, Cost: c.Cost}
	switch c.State {
	case Unrated:
		t.Unrated = 1
	case Estimated:
		t.Estimated = 1
	}
	return t
}
