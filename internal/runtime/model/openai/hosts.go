package openai

import (
	"fmt"
	"path"
	"strings"
)

// A host is a provider whose ways are documented, so that they need not be learned from refusals.
type host struct {
	// pattern matches the host's name, as path.Match does.
	pattern string
	// provider is the value of OpenTelemetry's gen_ai.provider.name.
	provider string
	quirks   quirks
}

const (
	openAI = "openai"
	azure  = "azure.ai.openai"
)

var hosts = []host{
	{"api.openai.com", openAI, takesCacheFields},
	{"*.api.openai.com", openAI, takesCacheFields},
	{"*.openai.azure.*", azure, 0},
	{"*.cognitiveservices.azure.*", azure, 0},
	{"*.services.ai.azure.com", azure, 0},
	{"*.ai.azure.com", "azure.ai.inference", 0},
	{"generativelanguage.googleapis.com", "gcp.gemini", 0},
	{"*aiplatform.googleapis.com", "gcp.vertex_ai", 0},
	{"bedrock*.amazonaws.com", "aws.bedrock", 0},
	{"bedrock*.api.aws", "aws.bedrock", 0},
	{"api.anthropic.com", "anthropic", 0},
	{"api.deepseek.com", "deepseek", needsReasoningContent},
	{"api.moonshot.*", "moonshot_ai", needsReasoningContent},
	{"api.kimi.com", "moonshot_ai", needsReasoningContent},
	{"*.mistral.ai", "mistral_ai", needsShortIDs | needsAlternation},
	{"api.groq.com", "groq", noReasoningContent | noReasoningText},
	{"*.x.ai", "x_ai", 0},
	{"api.perplexity.ai", "perplexity", 0},
	{"api.cohere.*", "cohere", 0},
	{"*openrouter.ai", "openrouter", noReasoningText},
}

// hostOf calls an unknown server "openai", which OpenTelemetry's conventions use for the API as well as the company.
func hostOf(name string) host {
	for _, known := range hosts {
		if matches, _ := path.Match(known.pattern, strings.ToLower(name)); matches {
			return known
		}
	}
	return host{provider: openAI}
}

// quirksOf gives what is known of a model before any request.
func (h host) quirksOf(id string) quirks {
	id = strings.ToLower(id)
	known := h.quirks
	if strings.Contains(id, "gemini") {
		known |= needsAlternation // A call must follow a user's message or a tool's result, through any gateway.
		if strings.HasPrefix(h.provider, "gcp.") {
			known |= needsSignatures
		}
	}
	// Azure also serves other makers' models, which refuse OpenAI's newer fields.
	if h.provider == azure && gptVersion(id) > 0 {
		known |= takesCacheFields
	}
	if known.has(takesCacheFields) {
		known |= renamesMaxTokens
		if gptVersion(id) >= 5_06 {
			known |= responsesOnly | takesBreakpoints
		}
	}
	return known
}

// gptVersion is 506 for gpt-5.6-sol, and 0 for an id that names no GPT version.
func gptVersion(id string) int {
	var major, minor int
	_, _ = fmt.Sscanf(id, "gpt-%d.%d", &major, &minor) // What is missing stays 0.
	if major >= 30 {
		return major/10*100 + major%10 // Azure's names can lack the dot, as gpt-35-turbo does.
	}
	return major*100 + minor
}
