// Package meters keeps a node's metrics of sessions and models, for /metrics and for an OpenTelemetry collector.
package meters

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// These are the buckets that OpenTelemetry's GenAI conventions advise.
var (
	secondBuckets = []float64{0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92}
	tokenBuckets  = []float64{1, 4, 16, 64, 256, 1024, 4096, 16384, 65536, 262144, 1048576, 4194304, 16777216, 67108864}
)

// Waits is what waits in the whole cluster, so every node reports the same.
type Waits struct {
	// Queued counts the sessions that are due and that no node has taken up.
	Queued                       int64
	OldestQueued, OldestDecision time.Duration
}

// Meters is safe for concurrent use.
type Meters struct {
	waits    func(context.Context) (Waits, error)
	scraped  *metrics.Set
	sessions metric.Int64Counter
	duration metric.Float64Histogram
	tokens   metric.Int64Histogram

	mu     sync.Mutex
	series map[seriesKey]series
}

// New calls waits whenever the metrics are read.
func New(provider metric.MeterProvider, waits func(context.Context) (Waits, error)) (*Meters, error) {
	m, meter := &Meters{waits: waits, scraped: metrics.NewSet(), series: map[seriesKey]series{}}, provider.Meter("archmax/server")
	var errs [7]error
	m.sessions, errs[0] = meter.Int64Counter("archmax.sessions", metric.WithUnit("{session}"))
	m.duration, errs[1] = meter.Float64Histogram("gen_ai.client.operation.duration", metric.WithUnit("s"), metric.WithExplicitBucketBoundaries(secondBuckets...))
	m.tokens, errs[2] = meter.Int64Histogram("gen_ai.client.token.usage", metric.WithUnit("{token}"), metric.WithExplicitBucketBoundaries(tokenBuckets...))
	var depth metric.Int64ObservableGauge
	var queueAge, decisionAge metric.Float64ObservableGauge
	depth, errs[3] = meter.Int64ObservableGauge("archmax.queue.depth", metric.WithUnit("{session}"))
	queueAge, errs[4] = meter.Float64ObservableGauge("archmax.queue.age", metric.WithUnit("s"))
	decisionAge, errs[5] = meter.Float64ObservableGauge("archmax.decision.age", metric.WithUnit("s"))
	_, errs[6] = meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		w, err := waits(ctx)
		if err == nil {
			o.ObserveInt64(depth, w.Queued)
			o.ObserveFloat64(queueAge, w.OldestQueued.Seconds())
			o.ObserveFloat64(decisionAge, w.OldestDecision.Seconds())
		}
		return err
	}, depth, queueAge, decisionAge)
	return m, errors.Join(errs[:]...)
}

// SessionReached counts a session that has ended its turn or begun to wait.
func (m *Meters) SessionReached(mode, outcome string) {
	about := []attribute.KeyValue{attribute.String("mode", mode), attribute.String("outcome", outcome)}
	m.scraped.GetOrCreateCounter("archmax_sessions_total" + labels(about)).Inc()
	m.sessions.Add(context.Background(), 1, metric.WithAttributes(about...))
}

// A ModelCall is one attempt of a request to a model.
type ModelCall struct {
	Provider, Model           string
	Took                      time.Duration
	Failed                    bool
	InputTokens, OutputTokens int64
}

// ModelCalled records a call under the names of OpenTelemetry's GenAI conventions.
func (m *Meters) ModelCalled(call ModelCall) {
	var failure attribute.KeyValue
	if call.Failed {
		failure = attribute.String("error.type", "model-error")
	}
	timed := m.seriesOf(seriesKey{"gen_ai_client_operation_duration_seconds", call.Provider, call.Model, failure}, secondBuckets)
	timed.scraped.Update(call.Took.Seconds())
	m.duration.Record(context.Background(), call.Took.Seconds(), timed.about)
	if call.InputTokens+call.OutputTokens == 0 {
		return // The endpoint reported no usage.
	}
	count := func(kind string, tokens int64) {
		counted := m.seriesOf(seriesKey{"gen_ai_client_token_usage", call.Provider, call.Model, attribute.String("gen_ai.token.type", kind)}, tokenBuckets)
		counted.scraped.Update(float64(tokens))
		m.tokens.Record(context.Background(), tokens, counted.about)
	}
	count("input", call.InputTokens)
	count("output", call.OutputTokens)
}

type seriesKey struct {
	name, provider, model string
	// more is one more attribute, unless it is zero.
	more attribute.KeyValue
}

// A series is kept once it is made, since spelling its attributes costs far more than recording a value.
type series struct {
	scraped *metrics.PrometheusHistogram
	about   metric.MeasurementOption
}

func (m *Meters) seriesOf(key seriesKey, buckets []float64) series {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known, found := m.series[key]; found {
		return known
	}
	about := []attribute.KeyValue{key.more, attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.provider.name", key.provider), attribute.String("gen_ai.request.model", key.model)}
	if !key.more.Valid() {
		about = about[1:]
	}
	m.series[key] = series{m.scraped.GetOrCreatePrometheusHistogramExt(key.name+labels(about), buckets), metric.WithAttributes(about...)}
	return m.series[key]
}

// A member chooses a model's name, and it must not break the line that it stands in.
var inLabel = strings.NewReplacer(`\`, "_", `"`, "_", "\n", "_")

// labels spells attributes as Prometheus does.
func labels(attributes []attribute.KeyValue) string {
	pairs := make([]string, len(attributes))
	for i, a := range attributes {
		pairs[i] = strings.ReplaceAll(string(a.Key), ".", "_") + `="` + inLabel.Replace(a.Value.AsString()) + `"`
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

// WritePrometheus writes the metrics as text. It leaves out the waits if the database does not answer.
func (m *Meters) WritePrometheus(ctx context.Context, to io.Writer) error {
	m.scraped.WritePrometheus(to)
	w, err := m.waits(ctx)
	if err != nil {
		return fmt.Errorf("measure the queue: %w", err)
	}
	metrics.WriteGaugeFloat64(to, "archmax_queue_depth", float64(w.Queued))
	metrics.WriteGaugeFloat64(to, "archmax_queue_age_seconds", w.OldestQueued.Seconds())
	metrics.WriteGaugeFloat64(to, "archmax_decision_age_seconds", w.OldestDecision.Seconds())
	return nil
}
