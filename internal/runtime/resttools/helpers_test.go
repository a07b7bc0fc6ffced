package resttools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/spec/connection"
	"github.com/archmax/archmax/internal/spec/openapi"
)

const testSecret = "pe/ar-7731"

// A shop is an API on loopback, with the connection to it.
type shop struct {
	*testing.T
	*API
	server   *httptest.Server
	document *openapi.Document
	tools    map[string]engine.Tool

	mu       sync.Mutex
	answer   http.HandlerFunc
	received []received
}

type received struct {
	*http.Request
	body string
}

// newShop takes a whole document, or else its paths. keys are more lines of the connection's file.
func newShop(t *testing.T, document, keys string) *shop {
	t.Helper()
	s := &shop{T: t, tools: map[string]engine.Tool{}, answer: answers(200, "application/json", `{"ok":true}`)}
	s.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.received = append(s.received, received{r, string(body)})
		answer := s.answer
		s.mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(s.server.Close)
	c, findings := connection.Parse("shop", "version: 1\nkind: openapi\nspec: shop.yaml\ncredential: key\nbaseUrl: "+s.server.URL+"/v2/\n"+keys)
	if c == nil {
		t.Fatal(findings)
	}
	if !strings.HasPrefix(document, "openapi:") {
		document = "openapi: 3.1.0\npaths: " + document
	}
	var err error
	if s.document, err = openapi.Read(document); err != nil {
		t.Fatal(err)
	}
	s.API = &API{Connection: c, Source: func(context.Context, *connection.Connection) (string, error) { return testSecret, nil }}
	tools, err := s.Tools(t.Context(), s.document)
	if err != nil {
		t.Fatal(err)
	}
	for _, tool := range tools {
		s.tools[c.OwnName(tool.Name)] = tool
	}
	return s
}

func answers(status int, mediaType, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func (s *shop) become(answer http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer, s.received = answer, nil
}

func (s *shop) requests() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.received
}

func (s *shop) run(name, args string) (string, error) {
	tool, found := s.tools[name]
	if !found {
		return "", errors.New("no such tool: " + s.document.Find(name).Problem)
	}
	call := engine.ToolCall{Args: []byte(args), Files: fstest.MapFS{"scratchpad/a.pdf": {Data: []byte("%PDF")}}}
	if !tool.ReadOnly {
		call.IdempotencyKey = "k-1"
	}
	return tool.Run(s.Context(), call)
}

// sent gives the request of a call as text, or why none was sent.
func (s *shop) sent(name, args string) string {
	before := len(s.requests())
	_, err := s.run(name, args)
	all := s.requests()
	if len(all) == before {
		return fmt.Sprint(err)
	}
	r := all[len(all)-1]
	var headers strings.Builder
	_ = r.Header.Write(&headers)
	return fmt.Sprintf("%s %s\n%s\n%s", r.Method, r.RequestURI, strings.ReplaceAll(headers.String(), "\r", ""), r.body)
}

// has takes a leading ! to mean that the phrase must be absent.
func (s *shop) has(got any, phrases ...string) {
	s.Helper()
	for _, phrase := range phrases {
		if bare, absent := strings.CutPrefix(phrase, "!"); strings.Contains(fmt.Sprint(got), bare) == absent {
			s.Errorf("want %q in: %.1500v", phrase, got)
		}
	}
}
