package telemetry

import (
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/config"
)

func TestMetricsGoToTheCollectorAsProtobuf(t *testing.T) {
	c := collect(t)
	env, _ := config.Load([]string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + c.url + "/otlp", "OTEL_EXPORTER_OTLP_HEADERS=x-key=k"}, nil, nil)
	metrics := OpenMetrics(env)
	counter, err := metrics.Meter("test").Int64Counter("archmax.sessions")
	if err != nil {
		t.Fatal(err)
	}
	counter.Add(t.Context(), 1)
	metrics.Close()
	if len(c.requests) != 1 || c.reported != nil {
		t.Fatalf("there were %d requests, and %v", len(c.requests), c.reported)
	}
	if r := c.requests[0]; r.URL.Path != "/otlp/v1/metrics" || r.Header.Get("Content-Type") != "application/x-protobuf" || r.Header.Get("X-Key") != "k" || !strings.Contains(c.bodies[0], "archmax.sessions") {
		t.Errorf("got %s with %v", r.URL, r.Header)
	}
	if env, _ = config.Load([]string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + c.url, "OTEL_METRICS_EXPORTER=none"}, nil, nil); OpenMetrics(env) != nil {
		t.Error("they cannot be turned off")
	}
}
