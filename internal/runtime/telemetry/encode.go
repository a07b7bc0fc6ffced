package telemetry

import (
	"math"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"

	"github.com/archmax/archmax/internal/base/value"
)

type object = map[string]any

// statusCodes is needed because OTLP numbers them in another order than the API.
var statusCodes = [...]int{codes.Unset: 0, codes.Ok: 1, codes.Error: 2}

// encode writes an ExportTraceServiceRequest as OTLP's JSON has it: ids in
// hexadecimal, enums as numbers and 64-bit integers as strings. The spans are of
// one provider, and there is at least one.
func encode(spans []sdk.ReadOnlySpan) []byte {
	byScope := map[[2]string][]object{}
	for _, span := range spans {
		scope := [2]string{span.InstrumentationScope().Name, span.InstrumentationScope().Version}
		byScope[scope] = append(byScope[scope], encodeSpan(span))
	}
	var scopes []object
	for scope, encoded := range byScope {
		scopes = append(scopes, object{"scope": object{"name": scope[0], "version": scope[1]}, "spans": encoded})
	}
	origin := object{"attributes": encodeAttributes(spans[0].Resource().Attributes())}
	return value.JSON(object{"resourceSpans": []object{{"resource": origin, "scopeSpans": scopes}}})
}

func encodeSpan(span sdk.ReadOnlySpan) object {
	encoded := object{
		"traceId": span.SpanContext().TraceID().String(), "spanId": span.SpanContext().SpanID().String(),
		"name": span.Name(), "kind": int(span.SpanKind()),
		"startTimeUnixNano": nanoseconds(span.StartTime()), "endTimeUnixNano": nanoseconds(span.EndTime()),
		"attributes": encodeAttributes(span.Attributes()),
		"status":     object{"code": statusCodes[span.Status().Code], "message": span.Status().Description},
		"events": each(span.Events(), func(event sdk.Event) object {
			return object{"name": event.Name, "timeUnixNano": nanoseconds(event.Time), "attributes": encodeAttributes(event.Attributes)}
		}),
		"links": each(span.Links(), func(link sdk.Link) object {
			return object{"traceId": link.SpanContext.TraceID().String(), "spanId": link.SpanContext.SpanID().String(), "attributes": encodeAttributes(link.Attributes)}
		}),
	}
	if span.Parent().HasSpanID() {
		encoded["parentSpanId"] = span.Parent().SpanID().String()
	}
	return encoded
}

func nanoseconds(t time.Time) string { return strconv.FormatInt(t.UnixNano(), 10) }

func encodeAttributes(attributes []attribute.KeyValue) []object {
	return each(attributes, func(a attribute.KeyValue) object { return object{"key": a.Key, "value": encodeValue(a.Value)} })
}

func encodeValue(v attribute.Value) object {
	switch v.Type() {
	case attribute.BOOL:
		return object{"boolValue": v.AsBool()}
	case attribute.INT64:
		return object{"intValue": strconv.FormatInt(v.AsInt64(), 10)}
	case attribute.FLOAT64:
		if number := v.AsFloat64(); !math.IsNaN(number) && !math.IsInf(number, 0) {
			return object{"doubleValue": number}
		}
	case attribute.STRINGSLICE:
		return object{"arrayValue": object{"values": each(v.AsStringSlice(), func(text string) object { return object{"stringValue": text} })}}
	}
	// Our spans hold no other type but strings, and one that slipped in is still readable.
	return object{"stringValue": v.String()}
}

func each[T any](items []T, encode func(T) object) []object {
	encoded := make([]object, len(items))
	for i, item := range items {
		encoded[i] = encode(item)
	}
	return encoded
}
