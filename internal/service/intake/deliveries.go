package intake

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/triggers"
)

// The outcomes of a HookDelivery.
const (
	accepted    = "accepted"
	redelivered = "repeated"
	dropped     = "dropped"
	handshake   = "handshake"
	refused     = "refused"
)

// keptDeliveries is for each outcome of each webhook, so that a flood of one outcome does not hide the others.
const keptDeliveries = 20

// A HookDelivery is what became of one request to a webhook. It is stored as this JSON, and never has the request's body.
type HookDelivery struct {
	ID        string  `json:"id"`
	At        db.Time `json:"at"`
	Outcome   string  `json:"outcome" enum:"accepted,repeated,dropped,handshake,refused" doc:"repeated is a redelivery, dropped was not wanted by the trigger's when, and handshake only tested the address."`
	Status    int     `json:"status" doc:"The HTTP status of the answer, unless the sender waited for the outcome."`
	Event     string  `json:"event,omitempty" doc:"The sender's name for the kind of event."`
	Reason    string  `json:"reason,omitempty" doc:"Why it was refused or dropped."`
	SessionID string  `json:"sessionId,omitempty"`
}

// A deliveryList names one row of webhook_deliveries.
type deliveryList struct{ deploymentID, outcome string }

// A deliveryLog holds the deliveries that are not stored yet. A request never waits for the database on their
// account, and a busy webhook costs no more writes than one with a request a second. A crash loses those that are held.
type deliveryLog struct {
	mu      sync.Mutex
	pending map[deliveryList][]HookDelivery
	// storing makes a reader wait for the deliveries that are being stored.
	storing sync.Mutex
}

func (l *deliveryLog) add(deploymentID string, d HookDelivery) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pending == nil {
		l.pending = map[deliveryList][]HookDelivery{}
	}
	list := deliveryList{deploymentID, d.Outcome}
	held := append(l.pending[list], d)
	l.pending[list] = held[max(0, len(held)-keptDeliveries):]
}

func (l *deliveryLog) take() (pending map[deliveryList][]HookDelivery) {
	l.mu.Lock()
	defer l.mu.Unlock()
	pending, l.pending = l.pending, nil
	return pending
}

// StoreDeliveries stores the deliveries that this node holds. If that fails, they are lost.
func (s *Service) StoreDeliveries(ctx context.Context) error {
	s.deliveries.storing.Lock()
	defer s.deliveries.storing.Unlock()
	pending := s.deliveries.take()
	if pending == nil {
		return nil
	}
	return s.DB.Write(context.WithoutCancel(ctx), func(tx *db.Tx) error {
		// Nodes take turns, since each adds to the lists that it reads.
		err := tx.LockName("webhook deliveries")
		for list, added := range pending {
			if err == nil {
				err = list.store(tx, added)
			}
		}
		return err
	})
}

// store does nothing for a webhook that has been deleted meanwhile.
func (l deliveryList) store(tx *db.Tx, added []HookDelivery) error {
	stored, err := readDeliveries(tx, "deployment_id = $1 AND outcome = $2", l.deploymentID, l.outcome)
	if err != nil {
		return err
	}
	all := newestFirst(append(stored, added...))
	return tx.Exec(`INSERT INTO webhook_deliveries (deployment_id, outcome, deliveries) SELECT id, $2, $3 FROM deployments WHERE id = $1
		ON CONFLICT (deployment_id, outcome) DO UPDATE SET deliveries = excluded.deliveries`,
		l.deploymentID, l.outcome, db.JSON[[]HookDelivery]{V: all[:min(len(all), keptDeliveries)]})
}

func readDeliveries(tx *db.Tx, condition string, args ...any) (all []HookDelivery, err error) {
	rows, err := db.All[struct{ Deliveries db.JSON[[]HookDelivery] }](tx, "SELECT deliveries FROM webhook_deliveries WHERE "+condition, args...)
	for _, row := range rows {
		all = append(all, row.Deliveries.V...)
	}
	return all, err
}

// newestFirst sorts by id, which grows with time.
func newestFirst(all []HookDelivery) []HookDelivery {
	slices.SortFunc(all, func(a, b HookDelivery) int { return strings.Compare(b.ID, a.ID) })
	return all
}

// Deliveries lists what became of a webhook's last requests, newest first.
func (s *Service) Deliveries(ctx context.Context, ref *content.EnvironmentRef, slug, id string, at db.Cursor) (db.Page[HookDelivery], error) {
	if err := s.StoreDeliveries(ctx); err != nil {
		s.Log.Warn("the newest webhook deliveries were not stored", "error", err)
	}
	all, err := content.Read(ctx, s.Content, ref, func(env *content.EnvironmentTx) ([]HookDelivery, error) {
		d, err := triggers.Find(env.Tx, env.ID, slug, id)
		if err != nil {
			return nil, err
		}
		return readDeliveries(env.Tx, "deployment_id = $1", d.ID)
	})
	all = slices.DeleteFunc(all, func(d HookDelivery) bool { return at.After != "" && d.ID >= at.After })
	return db.PageOf(at, newestFirst(all), func(d HookDelivery) string { return d.ID }), err
}
