package config

import (
	"reflect"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/scripted"
)

func settingsOf(t *testing.T, exported ...string) Settings {
	t.Helper()
	settings, err := load(t, exported, nil, nil).Settings()
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestDefaults(t *testing.T) {
	got := settingsOf(t, "ARCHMAX_TEMPERATURE=", "ARCHMAX_STREAMING= ", "ARCHMAX_PRICE_INPUT=")
	if want := (Settings{Streaming: true, PromptCache: true, PromptCacheTTL: "5m"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestEveryVariable(t *testing.T) {
	got := settingsOf(t, "ARCHMAX_API_BASE_URL=https://models.invalid/v1", "ARCHMAX_API_KEY= k\r", "ARCHMAX_MODEL=elm",
		"ARCHMAX_TEMPERATURE=0", "ARCHMAX_MAX_TOKENS=64", "ARCHMAX_STREAMING=0", "ARCHMAX_PROMPT_CACHE=Off", "ARCHMAX_PROMPT_CACHE_TTL=1H",
		"ARCHMAX_PRICE_INPUT=4", "ARCHMAX_PRICE_OUTPUT=20", "ARCHMAX_PRICE_CACHE_READ=.4", "ARCHMAX_PRICE_CACHE_WRITE=0")
	want := Settings{BaseURL: "https://models.invalid/v1", APIKey: "k", Model: "elm", Temperature: new(0.0), MaxTokens: 64, PromptCacheTTL: "1h",
		Prices: map[string]model.Price{model.DefaultPrice: {Input: 4, Output: 20, CacheRead: new(0.4), CacheWrite: new(0.0)}}}
	if !reflect.DeepEqual(got, want) || got.CheckEndpoint() != nil {
		t.Errorf("got %+v, %v", got, got.CheckEndpoint())
	}
	if got := settingsOf(t, "ARCHMAX_PRICE_OUTPUT=20").Prices[model.DefaultPrice]; got != (model.Price{Output: 20}) {
		t.Errorf("one rate gives %+v", got)
	}
}

func TestBooleans(t *testing.T) {
	for want, words := range map[bool][]string{true: {"1", "TRUE", "On", "yes"}, false: {"0", "False", "OFF", "no"}} {
		for _, word := range words {
			if settingsOf(t, "ARCHMAX_STREAMING="+word).Streaming != want {
				t.Errorf("%s is not %v", word, want)
			}
		}
	}
}

func TestMalformedValues(t *testing.T) {
	for name, c := range map[string]struct {
		values []string
		want   string
	}{
		"ARCHMAX_TEMPERATURE":       {[]string{"0,3", "-1", "NaN", "inf", "warm"}, "a number"},
		"ARCHMAX_MAX_TOKENS":        {[]string{"-8", "8k", "8,000", "8.5"}, "a whole number"},
		"ARCHMAX_PROMPT_CACHE":      {[]string{"maybe"}, "1, true"},
		"ARCHMAX_PROMPT_CACHE_TTL":  {[]string{"60m"}, "5m or 1h"},
		"ARCHMAX_PRICE_CACHE_WRITE": {[]string{"$3"}, "a number of US dollars"},
		"ARCHMAX_API_KEY":           {[]string{`"hunter2"`, "“hunter2”"}, "given without the quotes"},
	} {
		for _, text := range c.values {
			_, err := load(t, []string{name + "=" + text}, nil, nil).Settings()
			wantError(t, err, name+" must be "+c.want, "!"+text)
		}
	}
	_, err := load(t, nil, nil, dotenv("\nARCHMAX_MAX_TOKENS=0\nARCHMAX_STREAMING=2")).Settings()
	wantError(t, err, ".env:2: ARCHMAX_MAX_TOKENS", ".env:3: ARCHMAX_STREAMING")
}

func TestCheckEndpointNamesWhatIsMissing(t *testing.T) {
	wantError(t, Settings{}.CheckEndpoint(), "ARCHMAX_API_BASE_URL", "ARCHMAX_API_KEY", "ARCHMAX_MODEL")
	wantError(t, Settings{BaseURL: "http://localhost", Model: "elm"}.CheckEndpoint(), "!ARCHMAX_API_BASE_URL", "ARCHMAX_API_KEY", "!ARCHMAX_MODEL")
}

func TestScript(t *testing.T) {
	for url, want := range map[string]string{"script:a.yaml": "a.yaml", `Script: .\demo\a.yaml`: "demo/a.yaml", "http://script:80": "", "script": ""} {
		settings := Settings{BaseURL: url}
		if file, ok := scripted.File(url); file != want || ok != (want != "") || ok != (settings.CheckEndpoint() == nil) {
			t.Errorf("%q: got %q, %v, %v", url, file, ok, settings.CheckEndpoint())
		}
	}
}
