package connection

import (
	"strings"
	"testing"
)

const llmFile = "version: 1\nkind: llm\nbaseUrl: https://models.invalid\ncredential: key\n"

func TestModelKeysAsPeopleTypeThem(t *testing.T) {
	c, findings := Parse("a", llmFile+"api: Messages\nkeyHeader: api-key\ncontextWindow: 128k\nreasoningEffort: LOW\nmodels: { big: { contextWindow: 1000000, api: responses } }")
	if c == nil || c.API != "messages" || c.KeyHeader != "api-key" || c.ContextWindow != 128_000 || c.ReasoningEffort != "low" ||
		c.Models["big"] != (ModelKeys{API: "responses", ContextWindow: 1e6}) {
		t.Fatalf("got %+v, %v", c, findings)
	}
	other := c.Keys
	if other.KeyHeader = "X-Debug"; c.SameDestination(other) {
		t.Error("a key in another header is sent in another way")
	}
	for text, want := range map[string]string{
		"api: claude":                        "api must be chat, responses or messages",
		"keyHeader: 'Bearer sk-secret'":      "keyHeader must be only the name",
		"keyHeader: Host":                    "keyHeader must be only the name",
		"contextWindow: [1]":                 "contextWindow must be a number of tokens",
		"models: { a: { reasoningEffort: }}": "models.a.reasoningEffort must be none",
		"models: { a: { window: 8k } }":      "unknown key 'window'",
	} {
		if _, findings := Parse("a", llmFile+text); len(findings) != 1 || !strings.Contains(findings[0].Message, want) || strings.Contains(findings[0].Message, "sk-secret") {
			t.Errorf("%s: got %v", text, findings)
		}
	}
}

func TestParseContextWindow(t *testing.T) {
	for text, want := range map[string]int{
		"131072": 131072, "128K": 128_000, " 128 k": 128_000, "1.05m": 1_050_000, "1,048,576": 1 << 20, "200_000": 200_000, "200 000": 200_000,
		"": 0, "128": 0, "1,5m": 0, "12,8000": 0, "128.000": 0, "4096.5": 0, "-8k": 0, "nan": 0, "1e5": 0, "128kb": 0, "101m": 0,
	} {
		if got, err := ParseContextWindow(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}

func TestCleanSecretJoinsOnlyJSON(t *testing.T) {
	for given, want := range map[string]string{"\uFEFF{\r\n  \"key\": \"a b\\n\"\r\n}\r\n": `{"key":"a b\n"}`, " a\nb ": "a\nb", `{"a": 1}`: `{"a": 1}`} {
		if got := CleanSecret(given); got != want {
			t.Errorf("%q: got %q", given, got)
		}
	}
}
