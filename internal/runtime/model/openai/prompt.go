package openai

import (
	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
)

// addSystemText adds System and SystemTail as the paragraphs of one JSON string.
func (e *encoder) addSystemText(request *model.Request) {
	switch {
	case request.System == "":
		e.Add(value.AppendString(nil, request.SystemTail))
	case request.SystemTail == "":
		e.Add(e.client.prompts.Get(request.System))
	default:
		system, tail := e.client.prompts.Get(request.System), value.AppendString(nil, "\n\n"+request.SystemTail)
		e.Add(system[:len(system)-len(`"`)])
		e.Add(tail[len(`"`):])
	}
}
