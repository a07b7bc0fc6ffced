package resttools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/archmax/archmax/internal/base/lists"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/openapi"
)

// Probe finds out whether the API answers, and says in a sentence what it has found. It calls a GET that needs
// the credential and no argument, or else asks for the base URL. It tells nothing of what a successful answer holds.
func (a *API) Probe(ctx context.Context, document *openapi.Document) (string, error) {
	if _, err := a.authorizer(connection.Placement{}).Secret(ctx); err != nil {
		return "", err
	}
	guarded := lists.Filter(document.Operations, func(o *openapi.Operation) bool { return o.Problem == "" && o.Credential.As != connection.AsNothing })
	chosen := &openapi.Operation{OperationSummary: openapi.OperationSummary{Method: http.MethodGet}}
	at := slices.IndexFunc(guarded, func(o *openapi.Operation) bool {
		return o.OnlyReads() && a.OnlyReads(true, o.Name, o.ID) && !slices.ContainsFunc(o.For(a.Connection).Parameters, func(p openapi.Parameter) bool { return p.Required })
	})
	if at >= 0 {
		chosen = guarded[at]
	} else if len(guarded) > 0 {
		chosen.Credential = guarded[0].Credential
	}
	e := a.endpoint(chosen)
	r, err := e.request(engine.ToolCall{Args: []byte("{}")})
	if err != nil {
		return "", err
	}
	got, _, err := e.send(ctx, r)
	switch {
	case err != nil:
		return "", errors.New("the API could not be reached: " + a.secrets.Shown(err.Error()))
	case at >= 0 && got.status/100 == 2:
		return fmt.Sprintf("%s %s answered with status %d.", e.Method, e.Path, got.status), nil
	case at < 0 && got.status != http.StatusUnauthorized && got.status/100 != 5:
		return fmt.Sprintf("The base URL answered with status %d. No operation reads without arguments, so the credential may still be wrong.", got.status), nil
	}
	return "", errors.New(a.secrets.Shown(e.statusError(got).Error()))
}
