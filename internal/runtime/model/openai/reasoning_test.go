package openai

import (
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

func TestPlainReasoningGoesBackUnlessItIsRefused(t *testing.T) {
	s := serve(t, streams(delta(`"reasoning":"Soft "`), delta(`"reasoning":"skin.","content":"Ripe."`), finish("stop")),
		refuses("property 'reasoning' is unsupported"), ripe)
	s.ask(user("Ripe?"), s.ask().ok(t).message(), user("Sure?")).ok(t)
	s.requests()[1].wantJSON(t, "messages.1", `{"role":"assistant","content":"Ripe.","reasoning":"Soft skin."}`)
	wantPhrases(t, s.last().body, "!reasoning")
}

func TestThinkingBlocksAreJoinedAndGoBack(t *testing.T) {
	block := func(fields string) string { return delta(`"thinking_blocks":[{` + fields + `}]`) }
	s := serve(t, streams(block(`"type":"thinking","thinking":"Soft "`), block(`"type":"thinking","thinking":"skin.","signature":""`),
		block(`"type":"thinking","thinking":"","signature":"c2ln"`), block(`"type":"redacted_thinking","data":"AA"`), delta(`"content":"Ripe."`), finish("stop")), ripe)
	s.ask(user("Ripe?"), s.ask().ok(t).message(), user("Sure?")).ok(t)
	s.last().wantJSON(t, "messages.1.thinking_blocks", `[{"type":"thinking","thinking":"Soft skin.","signature":"c2ln"},{"type":"redacted_thinking","data":"AA"}]`)
}

func TestRefusedThinkingStaysOutAndLaterThinkingGoesBack(t *testing.T) {
	thinks := func(signature string) string {
		return events(delta(`"content":"Ripe.","reasoning_details":[{"type":"reasoning.text","text":"Hm.","signature":"`+signature+`"}]`), finish("stop"))
	}
	refusal := status(400, `{"error":{"message":"Provider returned error","metadata":{"raw":"Invalid `+"`signature` in `thinking`"+` block. The block is bound to a different conversation."}}}`)
	s := serve(t, raw(thinks("OLD")), refusal, raw(thinks("NEW")), ripe, ripe)
	ask := func(messages ...*model.Message) *outcome {
		return complete(t.Context(), s.model("claude", transport.Options{}), model.Request{Messages: messages}).ok(t)
	}
	old := ask(user("Ripe?"))
	fresh := ask(user("A summary."), old.message(), user("Sure?"))
	wantPhrases(t, s.requests()[1].body, "OLD")
	wantPhrases(t, s.last().body, "!OLD")

	// New messages, as after a restart.
	ask(user("A summary."), old.message(), user("Sure?"), fresh.message(), user("Thanks."))
	wantPhrases(t, s.last().body, "!OLD", "NEW")
	ask(user("Ripe?"), old.message(), user("In another session."))
	wantPhrases(t, s.last().body, "OLD")
}
