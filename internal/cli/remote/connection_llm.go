package remote

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/spec/connection"
)

// addModelKeys puts into the body the options of an llm connection that can be given for each model.
func (r *runner) addModelKeys() error {
	models := map[string]map[string]any{}
	if err := errors.Join(
		addPerModel(r, models, "api", "api", connection.ParseAPI),
		addPerModel(r, models, "context-window", "contextWindow", connection.ParseContextWindow),
		addPerModel(r, models, "reasoning-effort", "reasoningEffort", connection.ParseReasoningEffort),
	); err != nil {
		return err
	}
	if len(models) > 0 {
		r.body["models"] = models
	}
	return r.addRates()
}

// addPerModel reads each value of a flag: as <model>=<value> it is for one model, and else for the connection.
func addPerModel[T any](r *runner, models map[string]map[string]any, flag, key string, parse func(string) (T, error)) error {
	given, _ := r.cmd.Flags().GetStringArray(flag)
	for _, text := range given {
		into, at := r.body, strings.LastIndex(text, "=")
		if id := strings.TrimSpace(text[:max(at, 0)]); id != "" {
			if models[id] == nil {
				models[id] = map[string]any{}
			}
			into = models[id]
		}
		if into[key] != nil {
			return command.Usagef("give --%s once for the connection, and once for each model that differs", flag)
		}
		parsed, err := parse(text[at+1:])
		if err != nil {
			return command.Usagef("--%s must be %v", flag, err)
		}
		into[key] = parsed
	}
	return nil
}

func (r *runner) addRates() error {
	given, _ := r.cmd.Flags().GetStringSlice("rate")
	rates := map[string]connection.Rate{}
	for _, text := range given {
		id, numbers, _ := strings.Cut(text, "=")
		rate, valid := parseRate(numbers)
		if id = strings.TrimSpace(id); !valid || id == "" {
			return command.Usagef("give --rate as <model>=<input>/<output>, such as gpt-5-mini=0.25/2, or with the cache's rates as <model>=<input>/<output>/<read>/<write>")
		}
		if _, twice := rates[id]; twice {
			return command.Usagef("--rate is given twice for %s; remove one", id)
		}
		rates[id], r.body["rates"] = rate, rates
	}
	return nil
}

// parseRate lets either of the cache's rates be empty or left out.
func parseRate(text string) (_ connection.Rate, valid bool) {
	var numbers [4]*float64
	for i, part := range strings.Split(text, "/") {
		if part = strings.TrimPrefix(strings.TrimSpace(part), "$"); part == "" {
			continue
		}
		number, err := strconv.ParseFloat(part, 64)
		if i >= len(numbers) || err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return connection.Rate{}, false
		}
		numbers[i] = &number
	}
	if numbers[0] == nil || numbers[1] == nil {
		return connection.Rate{}, false
	}
	return connection.Rate{Input: *numbers[0], Output: *numbers[1], CacheRead: numbers[2], CacheWrite: numbers[3]}, true
}
