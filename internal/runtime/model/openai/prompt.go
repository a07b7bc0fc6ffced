package openai

import (
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

// cachedPrompts is how many system prompts a client keeps encoded. A workflow has few, and all its sessions share them.
const cachedPrompts = 32

// encodedPrompt returns a request's System as a JSON string.
func (c *Client) encodedPrompt(system string) []byte {
	encoded, found := c.prompts.Get(system)
	if !found {
		encoded = value.AppendString(nil, system)
		c.prompts.Add(system, encoded)
	}
	return encoded
}

// addSystemText adds System and SystemTail as the paragraphs of one JSON string.
func (e *encoder) addSystemText(request *model.Request) {
	switch {
	case request.System == "":
		e.add(value.AppendString(nil, request.SystemTail))
	case request.SystemTail == "":
		e.add(e.client.encodedPrompt(request.System))
	default:
		system, tail := e.client.encodedPrompt(request.System), value.AppendString(nil, "\n\n"+request.SystemTail)
		e.add(system[:len(system)-len(`"`)])
		e.add(tail[len(`"`):])
	}
}
