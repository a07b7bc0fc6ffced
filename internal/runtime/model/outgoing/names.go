package outgoing

import (
	"crypto/sha256"
	"strings"

	"github.com/archmax/archmax/internal/runtime/model"
)

const (
	lettersAndDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	hashLength       = 9
	longestName      = 64
)

// ShortHash gives 9 letters and digits, which every server takes as an id.
func ShortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	for i, b := range sum[:hashLength] {
		sum[i] = lettersAndDigits[int(b)%len(lettersAndDigits)]
	}
	return string(sum[:hashLength])
}

// ToolName gives a name that servers would refuse an alias, which depends on
// the name alone and so is the same in every request and process.
func ToolName(name string) string {
	plain := strings.Map(func(r rune) rune {
		if r == '-' || strings.ContainsRune(lettersAndDigits, r) {
			return r
		}
		return '_'
	}, name)
	if plain == name && name != "" && len(name) <= longestName {
		return name
	}
	return plain[:min(len(plain), longestName-hashLength-1)] + "_" + ShortHash(name)
}

// RealName undoes ToolName. It looks in the history too, since a model may call
// a tool that only an earlier state offered.
func RealName(called string, request *model.Request) string {
	for _, tool := range request.Tools {
		if tool.Name == called {
			return called
		}
	}
	for _, tool := range request.Tools {
		if ToolName(tool.Name) == called {
			return tool.Name
		}
	}
	for _, message := range request.Messages {
		for _, call := range message.ToolCalls {
			if ToolName(call.Name) == called {
				return call.Name
			}
		}
	}
	return called
}
