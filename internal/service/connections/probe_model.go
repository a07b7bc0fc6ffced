package connections

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/assemble"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/connection"
)

const (
	maxModelListBytes = 8 << 20
	// madeUpModel is what a probe asks for, so that no model can work on its request.
	madeUpModel = "archmax-connection-test"
)

// modelProbe has the model client make its request, so that the key is sent exactly as it is for a session.
func (s *Service) modelProbe(c *connection.Connection, key func() (string, error)) probe {
	return func(ctx context.Context, result *ConnectionTest) (string, error) {
		ctx, done := context.WithCancel(model.WithOutageTracker(ctx, noRetries{}))
		defer done()
		lister := &modelLister{via: s.Outbound, done: done}
		router := assemble.Router{Usual: &assemble.Endpoint{Slug: c.Slug, Keys: c.Keys, Key: key, Transport: lister}}
		asked, err := router.Maker(assemble.CallHooks{})(assemble.Choice{Default: madeUpModel})
		if err != nil {
			return "", err
		}
		provider := model.InfoOf(asked).Provider
		lister.hasNoList = provider == "aws.bedrock" || provider == "gcp.vertex_ai"
		_, err = asked.Complete(ctx, &model.Request{Messages: []*model.Message{{Role: model.User, Text: "Test."}}, Progress: model.Quiet{}})
		if lister.found != "" || lister.err != nil || err == nil {
			result.Models = lister.models
			return lister.found, lister.err
		}
		// The client's error has no secrets in it, but starts with the made-up model.
		if _, refusal, refused := strings.Cut(err.Error(), " failed with status "); refused {
			return "", errors.New("the endpoint answered with status " + refusal)
		}
		if _, cause, failed := strings.Cut(err.Error(), " failed: "); failed {
			return "", errors.New("the endpoint could not be reached: " + cause)
		}
		return "", err
	}
}

type noRetries struct{}

func (noRetries) Down(string) bool { return true }

func (noRetries) Answered(string) {}

// A modelLister sends a request for the list of models in place of a call to one. It leaves refusals for the client to word.
type modelLister struct {
	via http.RoundTripper
	// hasNoList is set for the clouds. There the call itself is sent, and shows whether the key or only the model is refused.
	hasNoList bool
	// done ends the call once found or err is set.
	done   func()
	found  string
	models []string
	err    error
}

func (l *modelLister) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("Content-Type") != "application/json" { // it asks for an access token
		return l.via.RoundTrip(request)
	}
	if !l.hasNoList {
		_ = request.Body.Close()
		request = asListing(request)
	}
	response, err := l.via.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	switch status := response.StatusCode; {
	case l.hasNoList && (status == http.StatusOK || status == http.StatusBadRequest || status == http.StatusNotFound):
		l.found = "The endpoint answered, and did not refuse the key. It has no list of models, so test your model's id with a session."
	case status == http.StatusNotFound:
		l.err = errors.New("the endpoint has no list of models at /models. Check the base URL, which often ends in /v1. If it is right, test it with a session")
	case status == http.StatusOK:
		l.found, l.err = l.readList(response.Body)
	default:
		return response, nil
	}
	l.done()
	return nil, errors.Join(context.Canceled, response.Body.Close())
}

// asListing keeps a call's headers and query.
func asListing(call *http.Request) *http.Request {
	listing := call.Clone(call.Context())
	listing.Method, listing.Body, listing.GetBody, listing.ContentLength = http.MethodGet, nil, nil, 0
	listing.Header.Del("Content-Type")
	for _, ending := range []string{"/chat/completions", "/responses", "/messages"} {
		if base, found := strings.CutSuffix(call.URL.Path, ending); found {
			listing.URL.Path, listing.URL.RawPath = base+"/models", ""
		}
	}
	return listing
}

func (l *modelLister) readList(body io.Reader) (string, error) {
	text, _ := io.ReadAll(io.LimitReader(body, maxModelListBytes)) // half a list does not parse below
	var listed struct{ Data []struct{ ID string } }
	switch {
	case !json.Valid(text):
		return "", errors.New("the answer is no list of models. Check the base URL, which often ends in /v1")
	case json.Unmarshal(text, &listed) != nil:
		return "The endpoint answered.", nil
	}
	for _, entry := range listed.Data {
		l.models = append(l.models, entry.ID)
	}
	slices.Sort(l.models)
	return fmt.Sprintf("The endpoint answered. Models that it lists: %d.", len(listed.Data)), nil
}
