// Package client calls a server's API, and remembers the keys that archmax login got.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/base/value"
)

const maxProblemBytes = 1 << 20

// A Client gives a refusal as a *problem.Problem.
type Client struct {
	// Server is an origin.
	Server string
	Key    string
	http   *http.Client
}

// New makes one that keeps a sign-in's cookie, and takes its key to no other address.
func New(server, key string) *Client {
	jar, _ := cookiejar.New(nil) // it never fails
	return &Client{server, key, &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

// Escape makes a file's path fit in a URL, and keeps its slashes.
func Escape(path string) string { return strings.ReplaceAll(url.PathEscape(path), "%2F", "/") }

// A Request goes to a Path below /api/v1, which may have a query.
type Request struct {
	Method, Path string
	Header       http.Header
	Body         io.Reader
	// Size lets the server refuse a Body before it is sent. It may be left out.
	Size int64
}

// Open gives the answer's body, to be closed.
func (c *Client) Open(ctx context.Context, r Request) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, c.Server+"/api/v1"+r.Path, r.Body)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, r.Header)
	if r.Size > 0 {
		request.ContentLength = r.Size
		request.Header.Set("Expect", "100-continue")
	}
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from the server at %s: %w", c.Server, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var refusal problem.Problem
	if json.NewDecoder(io.LimitReader(response.Body, maxProblemBytes)).Decode(&refusal) != nil || refusal.Code == "" {
		return nil, fmt.Errorf("%s answered %s, and not as archmax does; check the address", c.Server, response.Status)
	}
	return nil, &refusal
}

// Send decodes the answer into out, unless either is empty.
func (c *Client) Send(ctx context.Context, r Request, out any) error {
	body, err := c.Open(ctx, r)
	if err != nil {
		return err
	}
	defer body.Close()
	answer, err := io.ReadAll(body)
	if err != nil || len(answer) == 0 || out == nil {
		return err
	}
	if err := value.Unmarshal(answer, out); err != nil {
		return fmt.Errorf("%s did not answer as archmax does; check the address: %w", c.Server, err)
	}
	return nil
}

// Call sends in as JSON, unless it is nil.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	r := Request{Method: method, Path: path}
	if in != nil {
		r.Header, r.Body = http.Header{"Content-Type": {"application/json"}}, bytes.NewReader(value.JSON(in))
	}
	return c.Send(ctx, r, out)
}

// List follows a list's pages, for at most so many items, or with 0 for all.
func List[T any](ctx context.Context, c *Client, path string, query url.Values, most int) ([]T, error) {
	const largestPage = 1000
	items, paging := []T{}, url.Values{}
	maps.Copy(paging, query)
	for {
		var page struct {
			Items []T
			Next  string
		}
		if most > 0 {
			paging.Set("limit", fmt.Sprint(min(largestPage, most-len(items))))
		} else if len(items) > 0 { // A route that gives all its items at once takes no limit.
			paging.Set("limit", fmt.Sprint(largestPage))
		}
		if err := c.Call(ctx, http.MethodGet, path+"?"+paging.Encode(), nil, &page); err != nil {
			return nil, err
		}
		if items = append(items, page.Items...); page.Next == "" || len(items) == most {
			return items, nil
		}
		paging.Set("cursor", page.Next)
	}
}
