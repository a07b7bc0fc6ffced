// Package telemetry sends spans and metrics to the collector that OpenTelemetry's standard variables name.
package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"

	"github.com/archmax/archmax/internal/runtime/config"
)

const (
	defaultTimeout = 10 * time.Second
	flushLimit     = 2 * time.Second
)

// A Provider exports its spans in the background. It must be closed.
type Provider struct {
	*sdk.TracerProvider
	abandon context.CancelFunc
}

// Open returns nil unless env names a collector. Tracing never fails a run: what
// goes wrong, here or later, goes to OpenTelemetry's error handler.
func Open(env config.Env) *Provider {
	if !tracesSignal.wanted(env) {
		return nil
	}
	p, err := newProvider(env)
	if err != nil {
		otel.Handle(fmt.Errorf("archmax exports no traces: %w", err))
	}
	return p
}

func newProvider(env config.Env) (*Provider, error) {
	to, destinationErr := tracesSignal.destination(env)
	from, resourceErr := newResource(env)
	if err := errors.Join(destinationErr, resourceErr); err != nil {
		return nil, err
	}
	abandoned, abandon := context.WithCancel(context.Background())
	spans, err := newExporter(abandoned, to)
	if err != nil {
		abandon()
		return nil, err
	}
	return &Provider{sdk.NewTracerProvider(sdk.WithBatcher(spans), sdk.WithResource(from)), abandon}, nil
}

// Close sends the spans that wait, and gives up on them after two seconds.
func (p *Provider) Close() {
	defer p.abandon()
	defer time.AfterFunc(flushLimit, p.abandon).Stop()
	_ = p.Shutdown(context.Background()) // a failed export has been reported
}

func get(env config.Env, name string) string { return strings.TrimSpace(env.Get(name)) }

// A signal is a kind of telemetry, as the variables spell it.
type signal string

const (
	tracesSignal  signal = "TRACES"
	metricsSignal signal = "METRICS"
)

func (s signal) wanted(env config.Env) bool {
	_, endpoint := s.setting(env, "ENDPOINT")
	return endpoint != "" && !strings.EqualFold(get(env, "OTEL_SDK_DISABLED"), "true") && !strings.EqualFold(get(env, "OTEL_"+string(s)+"_EXPORTER"), "none")
}

// setting prefers the signal's own variable to the one for all signals.
func (s signal) setting(env config.Env, setting string) (name, text string) {
	if name = "OTEL_EXPORTER_OTLP_" + string(s) + "_" + setting; get(env, name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + setting
	}
	return name, get(env, name)
}

// destination shows no value in its errors, since the address and the headers hold keys.
func (s signal) destination(env config.Env) (destination, error) {
	name, protocol := s.setting(env, "PROTOCOL")
	if strings.EqualFold(protocol, "grpc") {
		return destination{}, fmt.Errorf("%s is grpc; set it to http/protobuf, and use the collector's HTTP port, usually 4318", name)
	}
	name, endpoint := s.setting(env, "ENDPOINT")
	address, err := url.Parse(endpoint)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return destination{}, fmt.Errorf("%s must be an address such as http://localhost:4318", name)
	}
	if !strings.Contains(name, string(s)) {
		address.Path = cmp.Or(address.Path, "/")
		address = address.JoinPath("v1", strings.ToLower(string(s)))
	}
	to := destination{address: address, headers: map[string]string{"User-Agent": "archmax"}, timeout: defaultTimeout, protobuf: strings.EqualFold(protocol, "http/protobuf")}
	if name, text := s.setting(env, "TIMEOUT"); text != "" {
		milliseconds, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return destination{}, fmt.Errorf("%s must be a whole number of milliseconds", name)
		}
		to.timeout = cmp.Or(time.Duration(milliseconds)*time.Millisecond, defaultTimeout)
	}
	headers, err := pairs(s.setting(env, "HEADERS"))
	for _, header := range headers {
		to.headers[http.CanonicalHeaderKey(string(header.Key))] = header.Value.AsString()
	}
	return to, err
}

func newResource(env config.Env) (*resource.Resource, error) {
	const variable, serviceName = "OTEL_RESOURCE_ATTRIBUTES", attribute.Key("service.name")
	given, err := pairs(variable, get(env, variable))
	// Of two attributes with one key, the later counts.
	attributes := append([]attribute.KeyValue{serviceName.String("archmax")}, given...)
	if name := get(env, "OTEL_SERVICE_NAME"); name != "" {
		attributes = append(attributes, serviceName.String(name))
	}
	return resource.NewSchemaless(attributes...), err
}

func pairs(variable, text string) (list []attribute.KeyValue, err error) {
	for pair := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, escaped, found := strings.Cut(pair, "=")
		key = strings.TrimSpace(key)
		plain, err := url.PathUnescape(strings.TrimSpace(escaped))
		if !found || err != nil || key == "" || strings.ContainsAny(key, ` :"'`) {
			return nil, fmt.Errorf("%s must be name=value pairs between commas, without quotes, and with %%2C for a comma and %%25 for a percent sign in a value", variable)
		}
		list = append(list, attribute.String(key, plain))
	}
	return list, nil
}
