package mcptools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax/internal/spec/connection"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestEveryKindOfHTTPServerGetsEveryDigit(t *testing.T) {
	newest := overHTTP(orchard(&mcp.ServerOptions{SupportedProtocolVersions: []string{"2026-07-28"}}), &mcp.StreamableHTTPOptions{Stateless: true})
	for name, handler := range map[string]http.HandlerFunc{
		"streams":                 overHTTP(orchard(nil), nil),
		"plain JSON":              overHTTP(orchard(nil), &mcp.StreamableHTTPOptions{JSONResponse: true}),
		"no sessions":             overHTTP(orchard(nil), &mcp.StreamableHTTPOptions{Stateless: true}),
		"an old version":          overHTTP(orchard(&mcp.ServerOptions{SupportedProtocolVersions: []string{"2025-03-26"}}), nil),
		"only the newest version": newest,
		"no method initialize": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Mcp-Protocol-Version") == "2026-07-28" {
				newest(w, r)
			} else {
				status(404, `{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"Method not found"}}`)(w, r)
			}
		},
	} {
		t.Run(name, func(t *testing.T) { connectFarm(t, listen(t, handler).keys()).wantEcho() })
	}
}

func TestHeaders(t *testing.T) {
	server := orchard(&mcp.ServerOptions{SupportedProtocolVersions: []string{"2025-06-18"}})
	seen := make(chan http.Header, 1)
	addTool(server, "look", func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		seen <- call.Extra.Header
		return says(""), nil
	})
	for keys, want := range map[string]string{
		"":                                      "||2025-06-18",
		"credential: farm-token":                "Bearer " + testSecret + "||2025-06-18",
		"credential: farm-token\nheader: x-key": "|" + testSecret + "|2025-06-18",
	} {
		if got := connectFarm(t, listen(t, overHTTP(server, nil)).keys()+keys).call("look", "{}"); got != "" {
			t.Fatal(got)
		}
		if header := <-seen; header.Get("Authorization")+"|"+header.Get("X-Key")+"|"+header.Get("Mcp-Protocol-Version") != want {
			t.Errorf("%q: got %v", keys, header)
		}
	}
}

func TestRedirectsStayAtTheOrigin(t *testing.T) {
	other, serve := listen(t, overHTTP(orchard(nil), nil)), overHTTP(orchard(nil), nil)
	s := listen(t, func(w http.ResponseWriter, r *http.Request) {
		target := map[string]string{"/mcp": "/mcp/", "/away": other.URL + "/mcp?key=hunter2", "/loop": "/loop"}[r.URL.Path]
		switch {
		case target != "":
			http.Redirect(w, r, target, http.StatusTemporaryRedirect)
		case r.Header.Get("X-Key") == testSecret:
			serve(w, r)
		}
	})
	at := func(path string) *farm {
		return connectFarm(t, "credential: farm-token\nheader: X-Key\nurl: "+s.URL+path)
	}
	at("/mcp").wantEcho()
	wantPhrases(t, at("/loop").err, "not followed")
	wantPhrases(t, at("/away").err, "redirects to "+other.URL+"/mcp,", "!hunter2")
	if count := other.requests.Load(); count != 0 {
		t.Errorf("the other origin got %d requests", count)
	}
}

func TestAFailureToConnectNamesTheWayOut(t *testing.T) {
	denies := listen(t, status(http.StatusUnauthorized, "Bad key\n\x1b[2J"+testSecret)).keys()
	wantPhrases(t, connectFarm(t, denies).err, "status 401", "name a credential", "oauth: {}", "in "+connection.File("farm"))
	wantPhrases(t, connectFarm(t, denies+"credential: farm-token").err, "Bad key [2J[hidden]", "the credential 'farm-token'")
	page := listen(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>") })
	wantPhrases(t, connectFarm(t, page.keys()).err, "text/html", "Streamable HTTP endpoint")
	page.Close()
	wantPhrases(t, connectFarm(t, "url: "+page.URL+"?key=hunter2").err, "connection 'farm'", "refused", "is running", "!hunter2")
}

// counting is a server whose tool pick counts its runs.
func counting(runs *atomic.Int32) http.HandlerFunc {
	server := orchard(nil)
	addTool(server, "pick", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		runs.Add(1)
		return says("picked"), nil
	})
	return overHTTP(server, nil)
}

func TestCallsOutliveALostSession(t *testing.T) {
	var runs atomic.Int32
	s := listen(t, counting(&runs))
	f := connectFarm(t, s.keys())
	s.become(counting(&runs))
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { wantPhrases(t, f.call("pick", "{}"), "picked") })
	}
	calls.Wait()
	if runs.Load() != 20 {
		t.Errorf("20 calls ran %d times", runs.Load())
	}
}

func TestAHeaderMismatchListsTheToolsAgain(t *testing.T) {
	var runs atomic.Int32
	server := orchard(&mcp.ServerOptions{SupportedProtocolVersions: []string{"2026-07-28"}})
	pick := func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return says(fmt.Sprintf("run %d in row %s", runs.Add(1), call.Extra.Header.Get("Mcp-Param-Row"))), nil
	}
	addTool(server, "pick", pick)
	serve := overHTTP(server, &mcp.StreamableHTTPOptions{Stateless: true})
	s := listen(t, serve)
	f := connectFarm(t, s.keys())
	server.AddTool(&mcp.Tool{Name: "pick", InputSchema: json.RawMessage(`{"type":"object","properties":{"row":{"type":"string","x-mcp-header":"Row"}}}`)}, pick)
	wantPhrases(t, f.call("pick", `{"row":"B"}`), "run 1 in row B")

	// Behind a proxy that drops the header, no list helps.
	s.become(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Mcp-Param-Row")
		serve(w, r)
	})
	wantPhrases(t, f.call("pick", `{"row":"B"}`), "failed: status 400", "Mcp-Param-Row", "!unknown")
}

func TestAServerThatStopsAndComesBack(t *testing.T) {
	s := listen(t, overHTTP(orchard(nil), nil))
	s.Config.SetKeepAlivesEnabled(false) // a call that met a dying connection might have been sent
	f := connectFarm(t, s.keys())
	s.Close()
	wantPhrases(t, f.call("echo", "{}"), "the call was not sent", "connection 'farm'", "!unknown")

	listener, err := net.Listen("tcp", s.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	again := &httptest.Server{Listener: listener, Config: &http.Server{Handler: overHTTP(orchard(nil), nil)}}
	again.Start()
	defer again.Close()
	f.wantEcho()
}

func TestACallThatMayHaveRunIsNeverSentAgain(t *testing.T) {
	streams := func(events string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				http.NotFound(w, r)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, events)
		}
	}
	huge := strings.Repeat("p", maxMessageBytes+1)
	for name, test := range map[string]struct {
		reply http.HandlerFunc
		want  string
	}{
		"a hang-up":                  {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "effect is unknown"},
		"a gateway's error":          {status(502, ""), "effect is unknown: status 502: Bad Gateway"},
		"a cut stream":               {streams(": wait\n\n"), "effect is unknown"},
		"a stream that is lost":      {streams("id: 1\nretry: 1\ndata:\n\n"), "effect is unknown"},
		"a result past the limit":    {answers(`"` + huge + `"`), "limit of 16 MiB"},
		"an event past the limit":    {streams("data: " + huge), "exceeded 16777216 bytes"},
		"a refusal":                  {status(429, "Slow down"), "failed: status 429: Slow down"},
		"a refusal of the arguments": {status(400, `{"error":{"message":"No such row"}}`), "failed: status 400: No such row"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			serve := overHTTP(orchard(nil), nil)
			s := listen(t, serve)
			f := connectFarm(t, s.keys())
			var posts atomic.Int32
			s.become(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					posts.Add(1)
				}
				test.reply(w, r)
			})
			wantPhrases(t, f.call("echo", "{}"), "connection 'farm'", test.want)
			if posts.Load() != 1 {
				t.Errorf("%d requests were posted", posts.Load())
			}
			s.become(serve)
			f.wantEcho()
		})
	}
}

func TestAnErrorInAnswerKeepsTheSession(t *testing.T) {
	server := orchard(nil)
	addTool(server, "fail", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return nil, io.ErrNoProgress })
	s := listen(t, overHTTP(server, nil))
	f := connectFarm(t, s.keys())
	before := s.requests.Load()
	wantPhrases(t, f.call("fail", "{}"), io.ErrNoProgress.Error(), "!unknown")
	f.wantEcho()
	if count := s.requests.Load() - before; count != 2 {
		t.Errorf("two calls took %d requests", count)
	}
}

func TestCancellingAndClosingReachTheTool(t *testing.T) {
	server, started, stopped := orchard(nil), make(chan bool), make(chan bool, 2)
	addTool(server, "ripen", func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		started <- true
		<-ctx.Done()
		stopped <- true
		return says("late"), nil
	})
	f := connectFarm(t, listen(t, overHTTP(server, nil)).keys())
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-started; cancel() }()
	if _, err := f.run(ctx, "ripen", "{}"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-stopped
	f.wantEcho()

	go func() { <-started; f.Close() }()
	wantPhrases(t, f.call("ripen", "{}"), "effect is unknown", "closed")
	<-stopped
}
