package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/archmax/archmax/internal/runtime/model"
)

func TestSpansNestAndHoldNoContent(t *testing.T) {
	r := newRig(t, "settings: { model: elm }\n"+beds("tools: { allow: [water, archmax_workflow_lab] }", ""), labFile, "settings: { model: oak }\n"+beds("", ""))
	r.tool("water", func(context.Context, ToolCall) (string, error) { return "", errors.New("PRIVATE") })
	recorder := tracetest.NewSpanRecorder()
	r.config.Tracing = sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder))
	r.fire(Firing{Message: "PRIVATE", Variables: map[string]any{"bed": "PRIVATE"}}, do(`water {"a":"PRIVATE"}`, "PRIVATE {}", callsLab), say("PRIVATE"), say("PRIVATE"))

	paths := map[trace.SpanID]string{}
	var all []string
	for _, span := range recorder.Started() {
		paths[span.SpanContext().SpanID()] = paths[span.Parent().SpanID()] + "/" + span.Name()
		all = append(all, paths[span.SpanContext().SpanID()])
		r.has(fmt.Sprint(span.Name(), span.Attributes(), span.Status(), span.Events()), "!PRIVATE")
	}
	r.same(len(recorder.Ended()), len(all))
	for _, want := range []string{"chat elm", "execute_tool water", "execute_tool archmax_workflow_lab/invoke_agent lab/state sow/chat oak"} {
		r.same(slices.Contains(all, "/invoke_agent nursery/state sow/"+want), true)
	}
}

func TestAChatSpanNamesItsProvider(t *testing.T) {
	r, recorder := newRig(t, beds("", "")), tracetest.NewSpanRecorder()
	r.config.Tracing = sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder))
	r.config.Models = func(model.Purpose, string) (model.Model, error) { return smallModel{rig: r}, nil }
	r.send(say(""))
	r.same(slices.Contains(recorder.Ended()[0].Attributes(), attribute.String("gen_ai.provider.name", "acme")), true)
}
