package engine

import (
	"cmp"
	"fmt"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/workspace"
)

const defaultImageBytes = 10_000_000

// Images lets the agent see the pictures and the scanned pages that it reads, and the pictures that its tools return.
type Images struct {
	// MaxBytes is the largest picture that is shown; 0 is 10 MB.
	MaxBytes int64
	// Keep is how many of the newest pictures a request shows; 0 is all.
	Keep int
}

// DefaultImages is what the command line and the server use.
func DefaultImages() *Images { return &Images{Keep: maxResultPictures} }

// maxBytes is 0 when pictures are off.
func (i *Images) maxBytes() int64 {
	if i == nil {
		return 0
	}
	return cmp.Or(i.MaxBytes, defaultImageBytes)
}

// A picture is a file that the tool result at an index of the conversation shows.
type picture struct {
	index int
	path  string
}

// shownPictures counts the pictures that the agent's next request has.
func (r *run) shownPictures() int {
	all, images := len(r.conversation.pictures), r.engine.config.Images
	if images == nil {
		return 0
	}
	return min(all, cmp.Or(images.Keep, all))
}

// withPictures returns the conversation with a message of pictures after each
// batch that read any. They are loaded for each request and never stored.
func (r *run) withPictures() []*model.Message {
	read, pictures, images := r.conversation.messages, r.attachPDFs(), r.engine.config.Images
	if len(pictures) == 0 {
		return read
	}
	var messages []*model.Message
	var shown *model.Message
	for i, message := range read {
		messages = append(messages, message)
		for len(pictures) > 0 && pictures[0].index == i {
			shown = cmp.Or(shown, &model.Message{Role: model.User})
			r.show(shown, pictures[0].path, images != nil && (images.Keep == 0 || len(pictures) <= images.Keep))
			pictures = pictures[1:]
		}
		if shown != nil && (i+1 == len(read) || read[i+1].Role != model.ToolResult) {
			messages, shown = append(messages, shown), nil
		}
	}
	return messages
}

// attachPDFs lets each result that shows a PDF load it, and returns the pictures that are no PDFs.
func (r *run) attachPDFs() (others []picture) {
	for _, shown := range r.conversation.pictures {
		if !workspace.IsPDF(shown.path) {
			others = append(others, shown)
		} else if r.engine.config.Images != nil {
			model.WithPDF(r.conversation.messages[shown.index], func() []byte { return r.tree.ShortPDF(shown.path) })
		}
	}
	return others
}

func (r *run) show(message *model.Message, path string, recent bool) {
	if !recent {
		message.Text = paragraphs(message.Text, fmt.Sprintf("The image '%s' is no longer shown.", path))
		return
	}
	image, err := r.tree.Image(path, r.engine.config.Images.maxBytes())
	if err != nil {
		message.Text = paragraphs(message.Text, fmt.Sprintf("The image '%s' cannot be shown: %v.", path, err))
		return
	}
	message.Text = paragraphs(message.Text, fmt.Sprintf("The image '%s':", path))
	message.Images = append(message.Images, image)
}
