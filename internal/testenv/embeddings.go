package testenv

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// An EmbeddingCall is a request to a scripted /embeddings endpoint.
type EmbeddingCall struct {
	Model   string
	Input   []string
	Request *http.Request `json:"-"`
}

// Embeddings is a scripted embedding model. Each topic is some words, and a text's vector says of each topic whether the
// text has one of them. A text counts as 10 tokens. If refuse is given and returns a status, that is the answer.
func Embeddings(topics []string, refuse func(EmbeddingCall) (status int, body string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		call := EmbeddingCall{Request: r}
		if err := json.NewDecoder(r.Body).Decode(&call); err != nil || !strings.HasSuffix(r.URL.Path, "/embeddings") {
			http.NotFound(w, r)
			return
		}
		if refuse != nil {
			if status, body := refuse(call); status != 0 {
				http.Error(w, body, status)
				return
			}
		}
		var data []any
		for index, text := range slices.Backward(call.Input) { // Only the index says which text a vector is for.
			vector := make([]float64, len(topics)+1)
			vector[len(topics)] = 0.1
			for i, topic := range topics {
				if slices.ContainsFunc(strings.Fields(topic), func(word string) bool { return strings.Contains(strings.ToLower(text), word) }) {
					vector[i] = 1
				}
			}
			data = append(data, map[string]any{"index": index, "embedding": vector})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data, "usage": map[string]int{"prompt_tokens": 10 * len(data)}})
	}
}
