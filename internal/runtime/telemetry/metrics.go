package telemetry

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	sdk "go.opentelemetry.io/otel/sdk/metric"

	"github.com/archmax/archmax/internal/runtime/config"
)

// Metrics exports a server's metrics in the background, as protobuf. It must be closed.
type Metrics struct{ *sdk.MeterProvider }

// OpenMetrics is [Open] for metrics.
func OpenMetrics(env config.Env) *Metrics {
	if !metricsSignal.wanted(env) {
		return nil
	}
	m, err := newMetrics(env)
	if err != nil {
		otel.Handle(fmt.Errorf("archmax exports no metrics: %w", err))
	}
	return m
}

func newMetrics(env config.Env) (*Metrics, error) {
	to, destinationErr := metricsSignal.destination(env)
	from, resourceErr := newResource(env)
	if err := errors.Join(destinationErr, resourceErr); err != nil {
		return nil, err
	}
	otlp, err := otlpmetrichttp.New(context.Background(),
		otlpmetrichttp.WithEndpointURL(to.origin()),
		otlpmetrichttp.WithHeaders(to.headers),
		otlpmetrichttp.WithCompression(otlpmetrichttp.NoCompression),
		otlpmetrichttp.WithTLSClientConfig(nil),
		otlpmetrichttp.WithRetry(otlpmetrichttp.RetryConfig(retries)),
		otlpmetrichttp.WithHTTPClient(to.client()),
	)
	if err != nil {
		return nil, err
	}
	return &Metrics{sdk.NewMeterProvider(sdk.WithReader(sdk.NewPeriodicReader(otlp, sdk.WithTimeout(to.timeout))), sdk.WithResource(from))}, nil
}

// Close sends the latest figures, and gives up on them after two seconds.
func (m *Metrics) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
	defer cancel()
	if err := m.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}
