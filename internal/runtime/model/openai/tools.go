package openai

import (
	"crypto/sha256"
	"encoding/json"
	"runtime"
	"strings"
	"sync"
	"weak"

	"github.com/archmax/archmax/internal/runtime/model"
)

type toolKey struct {
	tool weak.Pointer[model.Tool]
	form form
}

// toolEncodings keeps a tool's bytes for as long as the tool itself lives.
var toolEncodings sync.Map

func encodedTool(tool *model.Tool, form form) []byte {
	key := toolKey{weak.Make(tool), form}
	if encoded, found := toolEncodings.Load(key); found {
		return encoded.([]byte)
	}
	encoded := elements(wireTool(tool, form))
	if _, raced := toolEncodings.LoadOrStore(key, encoded); !raced {
		runtime.AddCleanup(tool, func(key toolKey) { toolEncodings.Delete(key) }, key)
	}
	return encoded
}

func wireTool(tool *model.Tool, form form) any {
	type function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
	}
	described := function{wireName(tool.Name), tool.Description, tool.Parameters}
	if len(described.Parameters) == 0 {
		described.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	if form == responsesForm {
		return struct {
			Type string `json:"type"`
			function
			Strict bool `json:"strict"`
		}{"function", described, false}
	}
	return struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}{"function", described}
}

const (
	lettersAndDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	hashLength       = 9
	longestName      = 64
)

// shortHash gives 9 letters and digits, which every server takes as an id.
func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	for i, b := range sum[:hashLength] {
		sum[i] = lettersAndDigits[int(b)%len(lettersAndDigits)]
	}
	return string(sum[:hashLength])
}

// wireName gives a name that servers would refuse an alias, which depends on
// the name alone and so is the same in every request and process.
func wireName(name string) string {
	plain := strings.Map(func(r rune) rune {
		if r == '-' || strings.ContainsRune(lettersAndDigits, r) {
			return r
		}
		return '_'
	}, name)
	if plain == name && name != "" && len(name) <= longestName {
		return name
	}
	return plain[:min(len(plain), longestName-hashLength-1)] + "_" + shortHash(name)
}

// realName undoes wireName. It looks in the history too, since a model may call
// a tool that only an earlier state offered.
func realName(called string, request *model.Request) string {
	for _, tool := range request.Tools {
		if tool.Name == called {
			return called
		}
	}
	for _, tool := range request.Tools {
		if wireName(tool.Name) == called {
			return tool.Name
		}
	}
	for _, message := range request.Messages {
		for _, call := range message.ToolCalls {
			if wireName(call.Name) == called {
				return call.Name
			}
		}
	}
	return called
}
