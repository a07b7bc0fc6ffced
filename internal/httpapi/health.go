package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/infra/db"
)

const plainText = "text/plain; charset=utf-8"

func diskFull(status int) *problem.Problem {
	return problem.New(status, "server.disk_full", "The server's disk is full, so it cannot store anything. "+
		"Free some space for its database and its blobs, or enlarge the disk, and try again. It needs no restart.")
}

func (s *Server) healthRoutes() {
	s.handle("GET /healthz", func(c *call) error {
		c.send(http.StatusOK, plainText, []byte("ok\n"))
		return nil
	})
	s.handle("GET /readyz", func(c *call) error {
		ctx, cancel := context.WithTimeout(c, 2*time.Second)
		defer cancel()
		if err := s.app.Ready(ctx); db.IsFull(err) {
			s.Log.Warn("a disk is full", "error", err)
			return diskFull(http.StatusServiceUnavailable)
		} else if err != nil {
			s.Log.Warn("the database does not answer", "error", err)
			return problem.New(http.StatusServiceUnavailable, "server.not_ready", "The database does not answer.")
		}
		c.send(http.StatusOK, plainText, []byte("ok\n"))
		return nil
	})
	metrics.ExposeMetadata(true) // without its TYPE, a histogram is read as loose series
	s.handle("GET /metrics", func(c *call) error {
		c.w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		s.metrics.WritePrometheus(c.w)
		metrics.WriteProcessMetrics(c.w)
		ctx, cancel := context.WithTimeout(c, 2*time.Second)
		defer cancel()
		if err := s.app.Meters.WritePrometheus(ctx, c.w); err != nil {
			s.Log.Warn("some metrics are missing", "error", err)
		}
		return nil
	})
}

// observe names a request by its route. Its URL could hold a link's token, and its body a secret.
func (s *Server) observe(c *call, took time.Duration, refusal *problem.Problem, fault error) {
	route, status := cmp.Or(c.r.Pattern, "/"), cmp.Or(c.w.status, http.StatusOK)
	s.metrics.GetOrCreateCounter(fmt.Sprintf(`archmax_http_requests_total{route=%q,status="%d"}`, route, status)).Inc()
	s.metrics.GetOrCreatePrometheusHistogram(fmt.Sprintf(`archmax_http_request_seconds{route=%q}`, route)).Update(took.Seconds())
	level, facts := slog.LevelInfo, []any{"route", route, "status", status, "ms", float64(took.Microseconds()) / 1000, "from", c.address()}
	if c.caller != nil {
		facts = append(facts, "organization", c.caller.Organization.Slug, "user", c.caller.Email)
	}
	if c.agent != nil {
		facts = append(facts, "agent", c.agent.View().Slug)
	}
	switch {
	case fault != nil:
		level, facts = slog.LevelError, append(facts, "error", fault.Error())
	case refusal != nil:
		facts = append(facts, "code", refusal.Code)
	case route == "GET /healthz" || route == "GET /readyz" || route == "GET /metrics":
		level = slog.LevelDebug
	}
	s.Log.Log(c, level, "request", facts...)
}
