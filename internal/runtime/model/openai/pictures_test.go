package openai

import (
	"context"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/outgoing"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

func withPicture(bytes int) *model.Message {
	return &model.Message{Role: model.User, Text: "This one?", Images: []model.Image{{MediaType: "image/png", Data: make([]byte, bytes)}}}
}

func TestAModelThatRefusesPicturesIsToldOfThem(t *testing.T) {
	refusal := refuses("Invalid content type. image_url is only supported by certain models.")
	s := serve(t, refusal, ripe, ripe, refusal)
	wantPhrases(t, s.ask(withPicture(3)).ok(t).warnings[0], "sent again without them")
	wantPhrases(t, s.last().body, "This one?", "You cannot see these images", "!image_url")
	s.ask(withPicture(3)).ok(t)
	wantPhrases(t, s.last().body, "image_url")
	s.ask(user("No picture.")).wantError(t, "only supported")
}

func TestAPictureIsNotMeteredByItsBytes(t *testing.T) {
	var metered int64
	meter := func(_ context.Context, attempt transport.Attempt) (transport.Settle, error) {
		metered = attempt.RequestBytes
		return func(transport.Consumed) {}, nil
	}
	complete(t.Context(), serve(t, ripe).model("pip", transport.Options{Meter: meter}), model.Request{Messages: []*model.Message{withPicture(1 << 20)}}).ok(t)
	if metered < outgoing.MaxPictureTokens || metered > outgoing.MaxPictureTokens+1000 {
		t.Errorf("%d bytes were metered", metered)
	}
}
