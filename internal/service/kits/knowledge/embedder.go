package knowledge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/archmax/archmax/internal/infra/db"
	"github.com/archmax/archmax/internal/infra/vault"
	"github.com/archmax/archmax/internal/service/spend"
)

const (
	// queryLimit is how long a search waits for the model.
	queryLimit = 10 * time.Second
	// After a model has let that time pass, searches leave it alone for silencePause.
	silencePause = 30 * time.Second
	// trialLimit gives a local server the time to load its model.
	trialLimit = time.Minute
)

// An Embedder calls the kits' embedding models. It is safe for concurrent use.
type Embedder struct {
	DB       *db.DB
	Vault    *vault.Vault
	Outbound http.RoundTripper
	Log      *slog.Logger

	// pausedUntil has a time.Time for each model that has been silent, by the kit's id and the model's fingerprint.
	pausedUntil sync.Map
}

func (e *Embedder) endpointOf(m Model, payer Payer) (endpoint, error) {
	key, err := m.Key(e.Vault)
	if err != nil {
		return endpoint{}, err
	}
	return newEndpoint(m.Settings, key, e.Outbound, payer)
}

// A Trial is what a test of a model found.
type Trial struct {
	Dimensions int    `json:"dimensions,omitempty" doc:"How many numbers its vectors have, if it works."`
	Error      string `json:"error,omitempty"`
}

// Try has a model embed one word, at the kit's expense.
func (e *Embedder) Try(ctx context.Context, kitID string, s Settings, key string) Trial {
	to, err := newEndpoint(s, key, e.Outbound, e.kitPayer(kitID))
	if err != nil {
		return Trial{Error: sentence(err)}
	}
	vectors, err := to.embed(ctx, trialLimit, probeText)
	if err != nil {
		return Trial{Error: sentence(err)}
	}
	return Trial{Dimensions: len(vectors[0])}
}

// A Meaning is the vector of a query. The zero Meaning makes a search go by words alone.
type Meaning struct {
	// Failure says why the kit's model gave no vector.
	Failure     string
	fingerprint string
	vector      []byte
}

// Used reports whether the search will find passages by their meaning.
func (m Meaning) Used() bool { return m.vector != nil }

// MeaningOf embeds a query, if the kit has a model and vectors to compare it with. A model that fails is no error, since
// the search can do without it. With a nil payer, the kit pays.
func (e *Embedder) MeaningOf(ctx context.Context, kitID, query string, payer Payer) (Meaning, error) {
	if strings.TrimSpace(query) == "" || len(query) > maxQueryBytes {
		return Meaning{}, nil
	}
	live := e.DB.Live(ctx)
	m, err := ModelOf(live, kitID)
	if errors.Is(err, ErrNoModel) {
		return Meaning{}, nil
	} else if err != nil {
		return Meaning{}, err
	}
	dimensions, found, err := db.Maybe[int](live, "SELECT length(v.vector)"+vectorsOfModel+" LIMIT 1", kitID, m.fingerprint())
	if err != nil || !found {
		return Meaning{Failure: m.Failure}, err
	}
	if payer == nil {
		payer = e.kitPayer(kitID)
	}
	vector, err := e.embedQuery(ctx, m, query, payer)
	if err == nil && len(vector) != dimensions {
		err = fmt.Errorf("the endpoint now serves another model as %s, with vectors of %d numbers in place of %d; give the kit that model's own name", m.Model, len(vector), dimensions)
	}
	if err != nil {
		return Meaning{Failure: sentence(err)}, ctx.Err()
	}
	return Meaning{fingerprint: m.fingerprint(), vector: pack(vector)}, nil
}

func (e *Embedder) embedQuery(ctx context.Context, m Model, query string, payer Payer) ([]float32, error) {
	name := m.KitID + m.fingerprint()
	if until, paused := e.pausedUntil.Load(name); paused && e.DB.Now().Before(until.(time.Time)) {
		return nil, errSilent
	}
	to, err := e.endpointOf(m, payer)
	if err != nil {
		return nil, err
	}
	vectors, err := to.embed(ctx, queryLimit, query)
	if errors.Is(err, errSilent) && ctx.Err() == nil {
		e.pausedUntil.Store(name, e.DB.Now().Add(silencePause))
	}
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

// A kitPayer charges the calls that belong to no session to their kit, which has no cap.
type kitPayer struct {
	*Embedder
	kitID string
}

func (e *Embedder) kitPayer(kitID string) Payer { return kitPayer{e, kitID} }

func (kitPayer) Reserve(context.Context, *spend.Call) error { return nil }

func (p kitPayer) Settle(call spend.Call, billable bool) {
	if !billable {
		return
	}
	// A call that was cancelled has still been made.
	err := p.DB.Write(context.Background(), func(tx *db.Tx) error { return spend.ChargeKit(tx, p.kitID, call) })
	if err != nil {
		p.Log.Warn("the cost of an embedding was not recorded", "kit", p.kitID, "error", err)
	}
}
