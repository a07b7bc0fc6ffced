// Package resttools gives the engine the operations of REST APIs as tools.
//
// A call's arguments are checked in arguments.go, and become a request in request.go, styles.go and body.go.
// call.go sends it and judges a failure, and answer.go turns the answer into a result.
package resttools

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/openapi"
)

// An API is an openapi connection with what the host provides for it. It is safe for concurrent use.
type API struct {
	*connection.Connection
	Source toolhttp.CredentialSource
	// Tokens is set if the connection has oauth.
	Tokens toolhttp.TokenSource
	// Transport is by default one that all connections share.
	Transport http.RoundTripper

	secrets toolhttp.Secrets
}

// Tools gives a tool for each operation, and calls none. If only the credential is missing, it gives them with the error.
func (a *API) Tools(ctx context.Context, document *openapi.Document) (tools []engine.Tool, _ error) {
	for _, operation := range document.Operations {
		if operation.Problem == "" {
			tools = append(tools, a.endpoint(operation).tool())
		}
	}
	if _, err := a.authorizer(connection.Placement{}).Secret(ctx); err != nil {
		return tools, fmt.Errorf("%s cannot be used: %w", a.service(), err)
	}
	return tools, nil
}

// service names the API in errors and outages.
func (a *API) service() string { return "connection '" + a.Slug + "'" }

func (a *API) authorizer(placement connection.Placement) toolhttp.Authorizer {
	return toolhttp.Authorizer{
		Connection: a.Connection, Source: a.Source, Tokens: a.Tokens, Placement: placement, Secrets: &a.secrets,
		Via: cmp.Or(a.Transport, toolhttp.DefaultTransport()),
	}
}

// An endpoint is one operation of one API.
type endpoint struct {
	*openapi.Operation
	api                  *API
	readOnly, idempotent bool
	checker              checker
}

func (a *API) endpoint(operation *openapi.Operation) *endpoint {
	e := &endpoint{Operation: operation.For(a.Connection), api: a}
	e.readOnly, e.idempotent = a.OnlyReads(e.OnlyReads(), e.Name, e.ID), a.ListsIdempotent(e.Name, e.ID)
	e.checker.schema = e.Arguments()
	return e
}

func (e *endpoint) tool() engine.Tool {
	return engine.Tool{
		Name: e.api.ToolName(e.Name), Connection: e.api.Slug, Description: e.Description, Parameters: e.checker.schema, Paths: e.Paths(),
		Outside: true, ReadOnly: e.readOnly, Idempotent: e.idempotent, Run: e.call,
	}
}
