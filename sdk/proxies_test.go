package sdk_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func listen(t *testing.T, handler http.HandlerFunc) string {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

// forward sends a request on to the server. If that fails, it drops the client's connection.
func forward(r *http.Request, server string) *http.Response {
	request, err := http.NewRequestWithContext(r.Context(), r.Method, server+r.URL.RequestURI(), r.Body)
	if err != nil {
		panic(err)
	}
	request.Header = r.Header.Clone()
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	return response
}

// A cuttingProxy breaks its first stream in the middle of the third event. It ends its second
// properly after two events, as a node does when it stops. Later streams pass whole.
type cuttingProxy struct {
	server string
	mu     sync.Mutex
	// resumedAfter has each stream's Last-Event-ID.
	resumedAfter []string
}

func (p *cuttingProxy) serve(w http.ResponseWriter, r *http.Request) {
	var stream, events int
	if strings.HasSuffix(r.URL.Path, "/events") {
		p.mu.Lock()
		p.resumedAfter = append(p.resumedAfter, r.Header.Get("Last-Event-ID"))
		stream = len(p.resumedAfter)
		p.mu.Unlock()
	}
	response := forward(r, p.server)
	defer response.Body.Close()
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	send := func(text string) {
		fmt.Fprint(w, text)
		w.(http.Flusher).Flush()
	}
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadString('\n')
		if strings.HasPrefix(line, "id: ") {
			events++
		}
		switch {
		case stream == 1 && events == 3 && strings.HasPrefix(line, "data: "):
			send(line[:len(line)/2])
			panic(http.ErrAbortHandler)
		case stream == 2 && events == 3:
			return
		}
		if send(line); err != nil {
			return
		}
	}
}

func (p *cuttingProxy) verify(t *testing.T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A client may not get to read what came just before the break, so the second stream can begin earlier.
	if got := p.resumedAfter; len(got) < 3 || got[0] != "0" || !slices.Contains([]string{"0", "1", "2"}, got[1]) ||
		!slices.Contains([]string{"2", "3", "4"}, got[2]) {
		t.Errorf("the streams began after the events %q", got)
	}
}

// A losingProxy lets the first request to a route take effect, and loses the answer. It refuses
// the second with Retry-After, and passes the third.
type losingProxy struct {
	server string
	mu     sync.Mutex
	tries  map[string][]try
}

type try struct {
	key string
	at  time.Time
}

// askedWait is longer than a client's own second pause.
const askedWait = 2 * time.Second

func (p *losingProxy) serve(w http.ResponseWriter, r *http.Request) {
	route := r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]
	p.mu.Lock()
	p.tries[route] = append(p.tries[route], try{r.Header.Get("Idempotency-Key"), time.Now()})
	number := len(p.tries[route])
	p.mu.Unlock()
	if number == 2 {
		w.Header().Set("Retry-After", fmt.Sprint(askedWait.Seconds()))
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	response := forward(r, p.server)
	defer response.Body.Close()
	if number == 1 && response.StatusCode < http.StatusBadRequest {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	_, _ = io.Copy(w, response.Body) // The client notices an answer that breaks off.
}

func (p *losingProxy) verify(t *testing.T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if grants := p.tries["tenant-sessions"]; len(grants) != 1 {
		t.Errorf("a request that is not safe to repeat was sent %d times", len(grants))
	}
	starts := p.tries["sessions"]
	if len(starts) != 3 || starts[0].key == "" || starts[1].key != starts[0].key || starts[2].key != starts[0].key {
		t.Fatalf("the start was not sent three times with one key: %v", starts)
	}
	// A timer may fire a little early.
	if waited := starts[2].at.Sub(starts[1].at); waited < askedWait-50*time.Millisecond {
		t.Errorf("the client was asked to wait for %s, and came back after %s", askedWait, waited)
	}
}

func serveBusy(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Retry-After", "3600")
	http.Error(w, "Down for maintenance", http.StatusServiceUnavailable)
}

// A receiver keeps the server's webhooks. GET /<session> waits for that session's, and answers with its body and signature.
type receiver struct{ bySession sync.Map }

type webhook struct {
	header http.Header
	body   []byte
}

func (r *receiver) of(session string) chan webhook {
	kept, _ := r.bySession.LoadOrStore(session, make(chan webhook, 1))
	return kept.(chan webhook)
}

func (r *receiver) serve(w http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodGet {
		select {
		case sent := <-r.of(strings.TrimPrefix(request.URL.Path, "/")):
			for _, name := range []string{"Webhook-Id", "Webhook-Timestamp", "Webhook-Signature"} {
				w.Header().Set(name, sent.header.Get(name))
			}
			_, _ = w.Write(sent.body) // The client notices an answer that breaks off.
		case <-request.Context().Done():
		}
		return
	}
	var event struct{ Data struct{ SessionID string } }
	body, err := io.ReadAll(request.Body)
	if err != nil || json.Unmarshal(body, &event) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	select {
	case r.of(event.Data.SessionID) <- webhook{request.Header.Clone(), body}:
	default: // The session's first one is enough.
	}
}
