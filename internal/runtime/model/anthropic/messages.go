package anthropic

import (
	"slices"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
)

const system model.Role = "system"

// turns writes messages as the API wants them: the user speaks first and last, the two
// sides take turns, and the results of one answer's calls are blocks of one message.
type turns struct {
	*encoder
	// role is that of the open message, and is empty before the first.
	role model.Role
	// pending is the open message's last piece, which is held back until it is known whether a marker goes into it.
	pending []byte
}

func (e *encoder) addMessages(request *model.Request, records []record, offer *offer) {
	t := &turns{encoder: e}
	e.OpenList("messages")
	previous, pdfs := lastAnswer(request.Messages), 0
	for i, message := range request.Messages {
		switch {
		case message.Role != model.Assistant:
			withPDF := model.PDFOf(message) != nil && pdfs < maxPDFs && !e.quirks.has(noPDFs)
			blocks := userBlocks(message, withPDF)
			t.add(model.User, blocks)
			if withPDF {
				pdfs++
				e.excess += int64(len(blocks) - len(message.Text) - maxPDFTokens)
			}
			// Against a budget, Claude thinks only at the start of its turn. A note would be that start, so the user's words begin another.
			if e.budgeted && i > 0 && isNote(request.Messages[i-1]) {
				t.add(model.User, textBlock("(Go on.)"))
			}
		case !blank(message.Text) || len(message.ToolCalls) > 0:
			// The previous request ended here. The API looks only 20 blocks back for its cache, so this place is marked too.
			t.endUser(i == previous)
			own := records[i]
			if offer != nil && own.Tools != nil {
				t.add(system, offer.change(*own.Tools))
			}
			if e.generation.bindsThinking() && own.Prefix != e.prefix {
				own.Content = nil
			}
			t.add(model.Assistant, assistantBlocks(message, own.Content))
		}
	}
	t.endUser(true)
	if offer != nil {
		names := namesOf(request.Tools)
		if changes := offer.change(names); changes != nil {
			e.record.Tools = &names
			t.add(system, changes)
		}
	}
	e.Add(t.pending)
	e.Text("]}]")
	e.excess += outgoing.PictureExcess(request)
}

// add takes blocks as [outgoing.Elements] makes them.
func (t *turns) add(role model.Role, blocks []byte) {
	if len(blocks) == 0 {
		return
	}
	t.Add(t.pending)
	t.pending = t.summed(blocks)
	if role != t.role {
		t.narrowed = t.narrowed || role == system
		if t.role != "" {
			t.Text("]},")
		}
		t.Text(`{"role":"` + string(role) + `","content":[`)
		t.role, t.pending = role, blocks[len(","):]
	}
}

// endUser makes sure that the user has spoken, and may mark the last block.
func (t *turns) endUser(mark bool) {
	if t.role != model.User {
		t.add(model.User, textBlock("(no message)"))
	}
	if mark && t.marker != "" {
		t.Add(t.pending[:len(t.pending)-len("}")])
		t.pending = []byte(t.marker + "}")
	}
}

// lastAnswer is the index of the latest message that a model wrote, or -1.
func lastAnswer(messages []*model.Message) int {
	for i, message := range slices.Backward(messages) {
		if message.Role == model.Assistant && !isNote(message) {
			return i
		}
	}
	return -1
}

func isNote(message *model.Message) bool {
	return len(message.ToolCalls) == 1 && message.ToolCalls[0].Name == model.NoteTool
}
