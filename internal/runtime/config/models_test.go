package config

import (
	"reflect"
	"testing"

	"github.com/archmax/archmax/internal/spec/connection"
)

func TestModelVariablesAsPeopleTypeThem(t *testing.T) {
	got := settingsOf(t, "ARCHMAX_API=Chat, big=RESPONSES", "ARCHMAX_API_KEY_HEADER= api-key ", "ARCHMAX_REASONING_EFFORT=big = High",
		"ARCHMAX_CONTEXT_WINDOW=128,000,big=1M; llama3:8b=8K,", "ARCHMAX_FALLBACK_MODELS=a/b, c,")
	want := connection.Keys{Kind: connection.LLM, API: "chat", KeyHeader: "api-key", ContextWindow: 128_000, Models: map[string]connection.ModelKeys{
		"big": {API: "responses", ContextWindow: 1e6, ReasoningEffort: "high"}, "llama3:8b": {ContextWindow: 8000},
	}}
	if !reflect.DeepEqual(got.Connection(), want) || !reflect.DeepEqual(got.FallbackModels, []string{"a/b", "c"}) {
		t.Errorf("got %+v", got)
	}
}

func TestMalformedModelVariables(t *testing.T) {
	for pair, want := range map[string]string{
		"ARCHMAX_API=anthropic":                     "ARCHMAX_API must be chat, responses or messages",
		"ARCHMAX_API=chat,messages":                 "one value for each model",
		"ARCHMAX_API_KEY_HEADER=api-key: sk-secret": "only the name of the header",
		"ARCHMAX_CONTEXT_WINDOW=128":                "such as 128000 or 128k",
		"ARCHMAX_CONTEXT_WINDOW=128.000":            "such as 128000 or 128k",
		"ARCHMAX_REASONING_EFFORT=hard":             "none, minimal, low",
		"ARCHMAX_FALLBACK_MODELS=[a, b]":            "only commas between them",
		"ARCHMAX_FALLBACK_MODELS=a,b,c,d,e,f,g,h,i": "at most 8",
	} {
		_, err := load(t, nil, nil, dotenv(pair)).Settings()
		wantError(t, err, want)
	}
}
