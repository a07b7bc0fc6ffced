package knowledge

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/openai"
	"github.com/archmax/archmax/internal/runtime/model/transport"
	"github.com/archmax/archmax/internal/service/spend"
)

// A Payer records what the calls to an embedding model cost.
type Payer interface {
	// Reserve gets a call with the most that it can cost. If it fails, the call is not made.
	Reserve(ctx context.Context, call *spend.Call) error
	// Settle gets the same call with what it has cost. It is not billable if the endpoint did not serve it.
	Settle(call spend.Call, billable bool)
}

// An endpoint calls an embedding model.
type endpoint struct {
	Settings
	client *openai.Client
	payer  Payer
}

func newEndpoint(s Settings, key string, outbound http.RoundTripper, payer Payer) (endpoint, error) {
	client, err := openai.New(transport.Endpoint{BaseURL: s.BaseURL, Key: key, Transport: outbound})
	return endpoint{s, client, payer}, err
}

// noRetries makes the transport give up at once. A search goes on without the model, and a job is tried again later.
type noRetries struct{}

func (noRetries) Down(string) bool { return true }
func (noRetries) Answered(string)  {}

func (e endpoint) embed(ctx context.Context, limit time.Duration, texts ...string) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(model.WithOutageTracker(ctx, noRetries{}), limit)
	defer cancel()
	vectors, err := e.client.Embed(ctx, e.Model, texts, e.meter)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, &model.Outage{Service: e.Model, Err: errSilent}
	}
	return vectors, err
}

var errSilent = errors.New("the embedding model did not answer in time")

// meter reserves a token for each byte of the request, as for any other model.
func (e endpoint) meter(ctx context.Context, attempt transport.Attempt) (transport.Settle, error) {
	call := spend.Call{Model: e.Model, Cost: e.cost(attempt.RequestBytes)}
	if err := e.payer.Reserve(ctx, &call); err != nil {
		return nil, err
	}
	return func(consumed transport.Consumed) {
		call.State = spend.Estimated
		if usage := consumed.Usage; usage != nil {
			call.State, call.InputTokens, call.Cost = spend.Measured, usage.InputTokens, e.cost(usage.InputTokens)
		}
		if e.Rate == nil {
			call.State = spend.Unrated
		}
		e.payer.Settle(call, consumed.Billable)
	}, nil
}

func (e endpoint) cost(tokens int64) spend.Money {
	if e.Rate == nil {
		return 0
	}
	return spend.USD(float64(tokens) * *e.Rate / 1e6)
}

const (
	batchLimit = 5 * time.Minute
	// probeText is one that any model takes.
	probeText = "Hello"
	// shortestPart is the size in bytes below which a refused text is not split again.
	shortestPart = 200
)

// embedPassages is like embed, but one passage that the model refuses does not hold up the others. Its vector is nil.
func (e endpoint) embedPassages(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := e.embed(ctx, batchLimit, texts...)
	if !isRefusal(ctx, err) {
		return vectors, err
	}
	// The probe tells a fault of these texts from one of the settings, such as a wrong name of the model.
	if _, err := e.embed(ctx, batchLimit, probeText); err != nil {
		return nil, err
	}
	return e.embedInParts(ctx, texts)
}

func isRefusal(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !errors.As(err, new(*model.Outage))
}

// embedInParts halves what the model has refused, since endpoints differ in how many texts they take and how long one
// may be. A text that was cut gets the sum of its parts' vectors.
func (e endpoint) embedInParts(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	halves := [][]string{texts[:len(texts)/2], texts[len(texts)/2:]}
	if text := texts[0]; len(texts) == 1 {
		if len(text) < shortestPart {
			return [][]float32{nil}, nil
		}
		middle := len(text) / 2
		for !utf8.RuneStart(text[middle]) {
			middle--
		}
		halves = [][]string{{text[:middle]}, {text[middle:]}}
	}
	for _, half := range halves {
		part, err := e.embed(ctx, batchLimit, half...)
		if isRefusal(ctx, err) {
			part, err = e.embedInParts(ctx, half)
		}
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, part...)
	}
	if len(texts) > 1 {
		return vectors, nil
	}
	sum := slices.MaxFunc(vectors, func(a, b []float32) int { return len(a) - len(b) })
	if len(vectors[0]) == len(vectors[1]) {
		for i := range sum {
			sum[i] = vectors[0][i] + vectors[1][i]
		}
	}
	return [][]float32{sum}, nil
}
