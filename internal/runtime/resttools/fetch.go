package resttools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/archmax/archmax/internal/runtime/toolhttp"
	"github.com/archmax/archmax/internal/spec/openapi"
)

const fetchTimeout = time.Minute

// Fetch downloads an OpenAPI document, without a credential. A nil transport is the default one.
func Fetch(ctx context.Context, via http.RoundTripper, address string) (*openapi.Source, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || request.URL.Host == "" {
		return nil, errors.New("the document's URL must start with https:// or http://")
	}
	request.Header.Set("User-Agent", "archmax")
	response, err := (&http.Client{Transport: cmp.Or(via, toolhttp.DefaultTransport())}).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("the document cannot be fetched: %w", failed.Err) // without the URL, which may hold a token
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the document's URL answered with status %d; if it needs a sign-in, download the file and import that", response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, openapi.MaxSourceBytes+1))
	if err != nil {
		return nil, fmt.Errorf("the document cannot be fetched: %w", err)
	}
	source, err := openapi.Open(data)
	if err != nil {
		return nil, err
	}
	// A server's address may be relative to the document's own.
	if base, err := response.Request.URL.Parse(cmp.Or(source.BaseURL, "/")); err == nil {
		base.User = nil
		source.BaseURL = base.String()
	}
	return source, nil
}
