package main

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// A scriptedModel asks for a note to be written until a job's calls are used up. It never
// parses a request, which would cost more than the runtimes do.
type scriptedModel struct {
	job
	calls atomic.Int64
}

var note = strings.Repeat("A short note. ", 17)

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if _, err := request.ReadFrom(r.Body); err != nil {
		return
	}
	id := m.calls.Add(1)
	time.Sleep(m.latency)

	answer, why := `"content":"done"`, "stop"
	if written := bytes.Count(request.Bytes(), []byte(`"tool_call_id"`)); written+1 < m.job.calls {
		arguments := fmt.Sprintf(`{"file_path":"scratchpad/%d.txt","content":%q}`, written, note)
		answer, why = fmt.Sprintf(`"content":"","tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":"write_file","arguments":%q}}]`, id, arguments), "tool_calls"
	}
	const completion = `{"id":"chat-%d","object":%q,"created":1,"model":"scripted","choices":[{"index":0,%q:{"role":"assistant",%s},"finish_reason":%q}],` +
		`"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":110}}`
	if bytes.Count(request.Bytes(), []byte(`"stream":true`)) == 0 {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, completion, id, "chat.completion", "message", answer, why)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: "+completion+"\n\ndata: [DONE]\n\n", id, "chat.completion.chunk", "delta", answer, why)
}
