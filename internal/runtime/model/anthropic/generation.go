package anthropic

import (
	"strconv"
	"strings"
)

// A generation is what a model's id tells. It is zero for an id that names no Claude model, such as a deployment's name.
type generation struct {
	family string
	// version is 46 for Claude 4.6.
	version int
}

// generationOf reads ids such as claude-opus-4-6, us.anthropic.claude-sonnet-4-20250514-v1:0 and claude-3-5-haiku@20241022.
func generationOf(id string) (g generation) {
	_, name, _ := strings.Cut(strings.ToLower(id), "claude-")
	weight := 10
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-.@:_", r) }) {
		number, err := strconv.Atoi(word)
		switch {
		case err == nil && len(word) == 1:
			g.version, weight = g.version+number*weight, weight/10
		case err != nil && g.family == "":
			g.family = word
		default:
			return g
		}
	}
	return g
}

// maxTokens is a limit on the answer that the model accepts, and that leaves room for thinking.
func (g generation) maxTokens() int {
	switch {
	case g.version >= 37:
		return 32_000
	case g.version > 0:
		return 4096
	}
	return 8192
}

// window is what every Claude model takes, on every platform. It is 0 for another model.
func (g generation) window() int {
	if g.version == 0 {
		return 0
	}
	return 200_000
}

// needsBudget reports a model that cannot decide for itself how long to think.
func (g generation) needsBudget() bool { return g.version > 0 && g.version < 46 }

// bindsThinking reports a model that refuses its own thinking once anything before it has changed.
func (g generation) bindsThinking() bool { return g.version >= 51 }

// changesTools reports a model whose tools can be added and withdrawn in the middle of a conversation.
func (g generation) changesTools() bool {
	return g.version >= 55 || g.version >= 50 && g.family != "sonnet" && g.family != "haiku"
}
