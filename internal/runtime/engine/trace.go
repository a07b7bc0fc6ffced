package engine

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// Spans hold ids, slugs, outcomes and counts. They never hold what a person, a
// model or a tool wrote, and that includes the text of errors.

const tracerName = "github.com/archmax/archmax"

// startSpan names a span and its attributes as OpenTelemetry's GenAI conventions do.
func (r *run) startSpan(ctx context.Context, kind trace.SpanKind, operation, subjectKey, subject string) (context.Context, trace.Span) {
	return r.engine.tracer.Start(ctx, operation+" "+subject, trace.WithSpanKind(kind), trace.WithAttributes(
		attribute.String("gen_ai.operation.name", operation), attribute.String(subjectKey, subject),
		attribute.String("gen_ai.conversation.id", r.session.ID),
	))
}

func endSpan(span trace.Span, errorType string) {
	if errorType != "" {
		span.SetAttributes(attribute.String("error.type", errorType))
		span.SetStatus(codes.Error, "")
	}
	span.End()
}

func (r *run) traceInvocation(ctx context.Context) (context.Context, func(error)) {
	ctx, span := r.startSpan(ctx, trace.SpanKindInternal, "invoke_agent", "gen_ai.agent.name", r.Workflow.Slug)
	return ctx, func(err error) {
		status := r.session.Status
		span.SetAttributes(attribute.String("archmax.invocation", r.invocation), attribute.String("archmax.status", string(status)))
		switch {
		case err != nil && !r.begun:
			endSpan(span, "refused")
		case err != nil:
			endSpan(span, "aborted")
		case status == session.Rejected || status == session.Failed:
			endSpan(span, string(status))
		default:
			endSpan(span, "")
		}
	}
}

// A stateSpan covers one visit, or the part of it that an invocation sees.
type stateSpan struct {
	trace.Span
	visit int
}

// follow moves the span on when the session has entered a state.
func (s *stateSpan) follow(ctx context.Context, r *run) context.Context {
	if s.Span == nil || s.visit != r.session.Visit.Number {
		s.end()
		s.visit = r.session.Visit.Number
		_, s.Span = r.engine.tracer.Start(ctx, "state "+r.session.Position, trace.WithAttributes(attribute.String("archmax.state", r.session.Position)))
	}
	return trace.ContextWithSpan(ctx, s.Span)
}

func (s *stateSpan) end() {
	if s.Span != nil {
		s.End()
	}
}

func (r *run) traceChat(ctx context.Context, by speaker, purpose model.Purpose) (context.Context, func(*model.Response)) {
	ctx, span := r.startSpan(ctx, trace.SpanKindClient, "chat", "gen_ai.request.model", by.ID)
	span.SetAttributes(attribute.String("archmax.purpose", string(purpose)))
	if by.Provider != "" {
		span.SetAttributes(attribute.String("gen_ai.provider.name", by.Provider))
	}
	return ctx, func(response *model.Response) {
		if response == nil {
			endSpan(span, "model-error")
			return
		}
		if other := response.Fallback; other != nil {
			span.SetName("chat " + other.ID)
			span.SetAttributes(attribute.String("gen_ai.request.model", other.ID), attribute.String("gen_ai.provider.name", other.Provider),
				attribute.String("archmax.fallback_for", by.ID))
		}
		if spend := r.spendOf(by, response); spend != nil && span.IsRecording() {
			span.SetAttributes(
				attribute.String("gen_ai.response.model", spend.Model),
				attribute.Int64("gen_ai.usage.input_tokens", spend.InputTokens),
				attribute.Int64("gen_ai.usage.output_tokens", spend.OutputTokens),
				attribute.Int64("gen_ai.usage.cache_read.input_tokens", spend.CacheReadTokens),
				attribute.Int64("gen_ai.usage.cache_creation.input_tokens", spend.CacheCreationTokens),
			)
			if spend.CostUSD != nil {
				span.SetAttributes(attribute.Float64("archmax.cost_usd", *spend.CostUSD))
			}
		}
		endSpan(span, "")
	}
}

func (r *run) traceTool(ctx context.Context, c *call) (context.Context, func(status string)) {
	name := c.name
	if c.tool.spec == nil {
		name = "unknown" // a model made the name up
	}
	ctx, span := r.startSpan(ctx, trace.SpanKindInternal, "execute_tool", "gen_ai.tool.name", name)
	span.SetAttributes(attribute.String("gen_ai.tool.call.id", c.id))
	return ctx, func(status string) {
		if status == session.CallCompleted {
			status = ""
		}
		endSpan(span, status)
	}
}
