package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/spec/connection"
)

// Connection gives the endpoint's settings as the keys of an llm connection.
func (s Settings) Connection() connection.Keys {
	keys := connection.Keys{Kind: connection.LLM, BaseURL: s.BaseURL, KeyHeader: s.KeyHeader, Temperature: s.Temperature, MaxOutputTokens: s.MaxTokens}
	keys.API, keys.ContextWindow, keys.ReasoningEffort = s.AllModels.API, s.AllModels.ContextWindow, s.AllModels.ReasoningEffort
	keys.Models = s.ByModel
	return keys
}

// modelKeys reads the variables that can differ between models.
func (r *reader) modelKeys() (all connection.ModelKeys, byModel map[string]connection.ModelKeys) {
	apis := perModel(r, "ARCHMAX_API", connection.ParseAPI)
	windows := perModel(r, "ARCHMAX_CONTEXT_WINDOW", connection.ParseContextWindow)
	efforts := perModel(r, "ARCHMAX_REASONING_EFFORT", connection.ParseReasoningEffort)
	for _, id := range slices.Concat(slices.Collect(maps.Keys(apis)), slices.Collect(maps.Keys(windows)), slices.Collect(maps.Keys(efforts))) {
		keys := connection.ModelKeys{API: apis[id], ContextWindow: windows[id], ReasoningEffort: efforts[id]}
		switch {
		case id == "":
			all = keys
		case byModel == nil:
			byModel = map[string]connection.ModelKeys{id: keys}
		default:
			byModel[id] = keys
		}
	}
	return all, byModel
}

// perModel reads a variable such as "200k, gpt-5-mini=400k". The value for all models has the empty key.
func perModel[T any](r *reader, name string, parse func(string) (T, error)) map[string]T {
	const exceptions = ", and may have exceptions after commas, each as <model>=<value>"
	values := map[string]T{}
	for _, entry := range listOf(r.text(name)) {
		at := strings.LastIndex(entry, "=")
		id := strings.TrimSpace(entry[:max(at, 0)])
		parsed, err := parse(entry[at+1:])
		if _, twice := values[id]; err == nil && twice {
			err = errors.New("one value for each model")
		}
		if err != nil {
			r.reject(name, err.Error()+exceptions)
			return nil
		}
		values[id] = parsed
	}
	return values
}

// listOf splits at commas and semicolons. A comma in a number, as in 128,000, does not count.
func listOf(text string) (entries []string) {
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ';' }) {
		if len(entries) > 0 && len(piece) == 3 && strings.Trim(piece, "0123456789") == "" {
			entries[len(entries)-1] += "," + piece
		} else if piece = strings.TrimSpace(piece); piece != "" {
			entries = append(entries, piece)
		}
	}
	return entries
}

func (r *reader) keyHeader(name string) string {
	if r.get(name) == "" {
		return ""
	}
	header, err := connection.ParseKeyHeader(r.get(name))
	if err != nil {
		r.reject(name, err.Error())
	}
	return header
}

func (r *reader) fallbacks(name string) []string {
	names := strings.FieldsFunc(r.text(name), func(r rune) bool { return r == ',' || r == ';' || r == ' ' || r == '\t' })
	if len(names) > connection.MaxFallbacks || strings.ContainsAny(r.get(name), "[]"+quotes) {
		r.reject(name, fmt.Sprintf("at most %d model ids with only commas between them, such as gpt-5-mini,backup/m2", connection.MaxFallbacks))
	}
	if len(names) == 0 {
		return nil
	}
	return names
}
