//go:build models

package realmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// An answer is one that the scripted model gave, as a case's recording holds it.
type answer struct {
	Text  string
	Calls []struct {
		ID, Name string
		Args     json.RawMessage
	}
}

// scriptedAnswers gives the recorded answers in the order in which the case asks for them.
func (e example) scriptedAnswers(t *testing.T) []answer {
	data, err := os.ReadFile(filepath.Join(repository, "examples", e.workspace, "workflows", e.workflow, "tests", "recordings", e.id+".json"))
	must(t, err)
	var recording struct {
		Sessions []struct{ Requests []struct{ Answer answer } }
	}
	must(t, json.Unmarshal(data, &recording))
	var answers []answer
	var addSession func()
	addSession = func() {
		requests := recording.Sessions[0].Requests
		recording.Sessions = recording.Sessions[1:]
		for _, request := range requests {
			answers = append(answers, request.Answer)
			for _, call := range request.Answer.Calls {
				if strings.HasPrefix(call.Name, "archmax_workflow_") {
					addSession()
				}
			}
		}
	}
	addSession()
	return answers
}

// stream writes the answer as an endpoint would.
func (a answer) stream(w http.ResponseWriter) error {
	type object = map[string]any
	calls := []object{}
	for i, call := range a.Calls {
		calls = append(calls, object{"index": i, "id": call.ID, "function": object{"name": call.Name, "arguments": string(call.Args)}})
	}
	chunk, err := json.Marshal(object{"choices": []object{{"delta": object{"content": a.Text, "tool_calls": calls}, "finish_reason": "stop"}}})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, err = fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", chunk)
	return err
}

// A weak model ends a session early or goes round in circles, and either says little about the cache. Here
// llama.cpp reads and counts each request, but the answers are scripted, so every build has the same sessions.
func TestTheCacheOnScriptedAnswers(t *testing.T) {
	archmax, folder, results := binary(t), resultsFolder(t), map[example][]result{}
	for _, e := range examples {
		t.Run(e.name(), func(t *testing.T) {
			script := e.scriptedAnswers(t)
			m := &meter{t: t, baseURL: serveChat(t), seed: 1, limit: len(script), script: script}
			res := e.run(t, archmax, m, filepath.Join(folder, e.name()+".scripted"))
			if results[e] = []result{res}; !res.Passed {
				t.Errorf("the case fails on its own recording's answers: %v", res.Failures)
			}
		})
	}
	t.Logf("\n%s", table(results))
}
