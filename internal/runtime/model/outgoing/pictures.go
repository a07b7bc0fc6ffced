package outgoing

import (
	"encoding/base64"
	"slices"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// MaxPictureTokens is above what providers are known to count for one picture, whatever the size of its file.
const MaxPictureTokens = 50_000

// PictureExcess is how many of a request's bytes cannot become tokens, because they are the base64 of large pictures.
func PictureExcess(request *model.Request) (bytes int64) {
	for _, message := range request.Messages {
		for _, image := range message.Images {
			bytes += int64(max(0, base64.StdEncoding.EncodedLen(len(image.Data))-MaxPictureTokens))
		}
	}
	return bytes
}

func hasPictures(message *model.Message) bool { return len(message.Images) > 0 }

// RefusesPictures reports whether the request may succeed without its pictures. Unlike a quirk, that is not
// remembered: the fault may lie with one picture, and other sessions must still get theirs.
func RefusesPictures(failed *transport.Failure, request *model.Request) bool {
	return slices.ContainsFunc(request.Messages, hasPictures) &&
		(failed.TooLarge() || failed.Mentions("image", "vision", "multimodal", "multi-modal", "must be a string"))
}

// WithoutPictures tells the model what it is missing, so that it does not make up their content.
func WithoutPictures(request *model.Request) *model.Request {
	plain := *request
	plain.Messages = slices.Clone(request.Messages)
	for i, message := range plain.Messages {
		if hasPictures(message) {
			plain.Messages[i] = &model.Message{Role: message.Role, Text: message.Text + "\n\n[You cannot see these images: the model's endpoint refused them.]"}
		}
	}
	return &plain
}
