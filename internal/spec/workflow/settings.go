package workflow

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

const (
	engineName           = "archmax-harness"
	defaultMaxModelCalls = 50
	defaultGraderTurns   = 400
)

var (
	versions     = []string{"1", "2", "3"}
	settingsKeys = []string{"model", "timeoutMs", "memoryLimitBytes", "maxPtcCalls", "maxResultChars", "prompt_cache"}
)

// readRuntime returns the declared contract, or 0.
func readRuntime(runtime *yamldoc.Field) int {
	engine := runtime.Mapping("engine", "version").Get("engine")
	if name := engine.Str(); engine.Is(yamldoc.String) && name != engineName {
		runtime.At(engine.Position()).Errorf("runtime.unsupported", "The engine %s is not supported; the only one is %s.", yamldoc.Quote(name), engineName)
	}
	switch version := runtime.Get("version"); {
	case !version.Present():
	case !version.Is(yamldoc.String) && !version.Is(yamldoc.Number):
		version.Expected("1, 2 or 3")
	case slices.Contains(versions, version.Node.Text):
		contract, _ := strconv.Atoi(version.Node.Text)
		return contract
	default:
		runtime.At(version.Position()).Errorf("runtime.unsupported", "The version %s is not supported. Supported versions: %s.", yamldoc.Quote(version.Node.Text), yamldoc.Join(versions))
	}
	return 0
}

func readSettings(block *yamldoc.Field) Settings {
	block.Mapping(settingsKeys...)
	settings := Settings{
		Model:            block.Get("model").Text(),
		ScriptTimeout:    milliseconds(block.Get("timeoutMs"), 15_000),
		ScriptMemory:     int64(intOr(block.Get("memoryLimitBytes"), 1, 64<<20)),
		ScriptToolCalls:  -1,
		ScriptConsoleMax: intOr(block.Get("maxResultChars"), 1, 4000),
	}
	if calls := block.Get("maxPtcCalls"); !calls.Is(yamldoc.Null) {
		settings.ScriptToolCalls = intOr(calls, 0, 256)
	}
	cache := block.Get("prompt_cache").Mapping("enabled", "ttl")
	if enabled, ok := cache.Get("enabled").Bool(); ok {
		settings.PromptCache = &enabled
	}
	ttl := cache.Get("ttl")
	if settings.PromptCacheTTL = ttl.Str(); ttl.Is(yamldoc.String) && ttl.Node.Text != "5m" && ttl.Node.Text != "1h" {
		ttl.Warnf("value.ignored", "The ttl %s is neither 5m nor 1h, and acts as 5m.", yamldoc.Quote(ttl.Node.Text))
		settings.PromptCacheTTL = "5m"
	}
	return settings
}

func readTests(block *yamldoc.Field) Tests {
	concurrency := block.Mapping("maxConcurrency", "caseTimeoutMs", "judge").Get("maxConcurrency")
	if intOr(concurrency, 1, 1) != 1 {
		concurrency.Expected("1, since cases run one after another")
	}
	tests := Tests{CaseTimeout: milliseconds(block.Get("caseTimeoutMs"), 120_000)}
	if judge := block.Get("judge").Mapping("model", "modelOptions"); !judge.Missing() {
		options := judge.Get("modelOptions").Mapping("temperature", "maxTokens")
		tests.Judge = &Judge{Model: judge.Get("model").Str(), MaxTokens: intOr(options.Get("maxTokens"), 1, 0)}
		if temperature, ok := options.Get("temperature").Float(0); ok {
			tests.Judge.Temperature = &temperature
		}
	}
	return tests
}

func intOr(field *yamldoc.Field, least, fallback int) int {
	if number, ok := field.Int(least); ok {
		return number
	}
	return fallback
}

// milliseconds stops at about 146 years, so that adding to it cannot overflow.
func milliseconds(field *yamldoc.Field, fallback int) time.Duration {
	return min(time.Duration(intOr(field, 1, fallback)), math.MaxInt64/2/time.Millisecond) * time.Millisecond
}
