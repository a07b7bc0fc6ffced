package transport

import "net/http"

// overflowPhrases are how servers say that a request has too many tokens. Bedrock's "too many tokens" is not among them: it is a rate limit.
var overflowPhrases = []string{
	"context_length_exceeded", "maximum context length", "exceeds the context window", // OpenAI, OpenRouter, vLLM, Mistral
	"input tokens exceed the configured limit", "the input or output tokens must be reduced", // OpenAI
	"prompt is too long", "exceed context limit", "context_window_exceeded", // Anthropic
	"input is too long", "too many input tokens", "too many total text bytes", // Bedrock
	"input token count",                                                                           // Gemini
	"maximum prompt length",                                                                       // xAI
	"exceeded model token limit",                                                                  // Kimi
	"reduce the length of the messages",                                                           // Groq, Cerebras
	"exceeds the available context size", "context size has been exceeded", "exceed_context_size", // llama.cpp
	"greater than the context length", "loaded with context length of only", "context overflow", // LM Studio
	"prompt too long", "exceeds the context length", // Ollama
	"longer than the model's context length", "longer than the maximum model length", // Together, SGLang, vLLM
	"context window exceeds limit",                       // MiniMax
	"prompt exceeds max length",                          // Z.ai
	"range of input length",                              // Alibaba
	"contextwindowexceedederror",                         // LiteLLM
	"tokens_limit_reached", "max_prompt_tokens_exceeded", // GitHub
}

func (f *Failure) overflow() bool { return f.Mentions(overflowPhrases...) }

// TooLarge reports a refusal of the request's bytes. It counts as an overflow, unless leaving out pictures can avoid it.
func (f *Failure) TooLarge() bool {
	return f.status == http.StatusRequestEntityTooLarge || f.Mentions("entity too large", "request_too_large")
}
