package openai

import (
	"cmp"
	"fmt"

	"github.com/archmax/archmax/internal/runtime/model"
)

// usage has the token counts under every name they go by. They are floats
// because some gateways write 12.0.
type usage struct {
	Prompt        float64      `json:"prompt_tokens"`
	Completion    float64      `json:"completion_tokens"`
	Total         float64      `json:"total_tokens"`
	PromptDetails cacheDetails `json:"prompt_tokens_details"`
	CacheHit      float64      `json:"prompt_cache_hit_tokens"`
	Cached        float64      `json:"cached_tokens"`
	CacheRead     float64      `json:"cache_read_input_tokens"`
	CacheCreation float64      `json:"cache_creation_input_tokens"`

	Input        float64      `json:"input_tokens"`
	Output       float64      `json:"output_tokens"`
	InputDetails cacheDetails `json:"input_tokens_details"`

	costs
}

type cacheDetails struct {
	Read  float64 `json:"cached_tokens"`
	Write float64 `json:"cache_write_tokens"`
}

// counts is nil if nothing was counted: no call is free, so zeros mean unknown.
func (u *usage) counts() *model.Usage {
	input, output := tokens(u.Prompt, u.Input), tokens(u.Completion, u.Output)
	if input == 0 && output == 0 {
		return nil
	}
	if input > 0 {
		output = max(output, tokens(u.Total)-input) // Gemini gateways leave thinking out
	}
	return &model.Usage{
		InputTokens:         input,
		OutputTokens:        output,
		CacheReadTokens:     tokens(u.PromptDetails.Read, u.InputDetails.Read, u.CacheHit, u.CacheRead, u.Cached),
		CacheCreationTokens: tokens(u.PromptDetails.Write, u.InputDetails.Write, u.CacheCreation),
		CostUSD:             u.dollars(),
	}
}

// tokens takes the first count given, bounded so that it can neither lower nor
// overflow a session's sum.
func tokens(counts ...float64) int64 { return int64(min(max(cmp.Or(counts...), 0), 1<<40)) }

// checkPromptLength warns once about a server that drops part of a long prompt
// without saying so, as Ollama does.
func (m *remote) checkPromptLength(request *model.Request, counted *model.Usage) {
	const mostBytesPerToken = 10
	if counted == nil || counted.InputTokens == 0 {
		return
	}
	sent := len(request.System)
	for _, message := range request.Messages {
		sent += len(message.Text)
	}
	if counted.InputTokens*mostBytesPerToken < int64(sent) && m.remember(shortensPrompts) != 0 {
		request.Progress.Warn(fmt.Sprintf("model %s at %s counted only %d tokens for %d bytes of text, so it may have dropped part of the prompt: raise the server's context length",
			m.id, m.client.host, counted.InputTokens, sent))
	}
}
