//go:build models

package realmodel

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"testing"
)

// outOfRequests is how the meter ends a model that goes round in circles.
const outOfRequests = "the evaluation allows no more requests"

// A count is what llama.cpp reports for one request. Input includes Cached.
type count struct{ Input, Cached, Output int }

// A meter stands between archmax and llama.cpp for one run. It seeds each request, limits
// their number, and keeps llama.cpp's own counts, so that no figure rests on the binary under test.
type meter struct {
	t           *testing.T
	baseURL     string
	seed, limit int
	// script, if set, has the answers that archmax gets. llama.cpp then only reads the requests.
	script []answer
	// log gets each request as a line of JSON.
	log io.Writer

	mu       sync.Mutex
	requests int
	counts   []count
}

func (m *meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests++; m.requests > m.limit {
		http.Error(w, outOfRequests, http.StatusBadRequest)
		return
	}
	if err := m.forward(w, r); err != nil {
		m.t.Errorf("request %d: %v", m.requests, err)
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func (m *meter) forward(w http.ResponseWriter, r *http.Request) error {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
		return err
	}
	// With one seed for a whole run, a model that has repeated itself would be likelier to go on doing so.
	fields["seed"], _ = json.Marshal(m.seed*1000 + m.requests)
	if m.script != nil {
		fields["max_tokens"] = []byte("1")
	}
	var body bytes.Buffer
	if err := json.NewEncoder(io.MultiWriter(&body, m.log)).Encode(fields); err != nil {
		return err
	}
	// llama.cpp may close a connection just as it is used again.
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post(m.baseURL+r.URL.Path, "application/json", &body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	m.counts = append(m.counts, countIn(reply))
	if m.script != nil {
		return m.script[m.requests-1].stream(w)
	}
	w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	w.WriteHeader(response.StatusCode)
	_, err = w.Write(reply)
	return err
}

// countIn finds the timings in a reply, streamed or not.
func countIn(reply []byte) (c count) {
	for line := range bytes.Lines(reply) {
		var chunk struct {
			Timings *struct {
				Cached int `json:"cache_n"`
				Read   int `json:"prompt_n"`
				Output int `json:"predicted_n"`
			}
		}
		if json.Unmarshal(bytes.TrimPrefix(line, []byte("data: ")), &chunk) == nil && chunk.Timings != nil {
			c = count{Input: chunk.Timings.Cached + chunk.Timings.Read, Cached: chunk.Timings.Cached, Output: chunk.Timings.Output}
		}
	}
	return c
}
