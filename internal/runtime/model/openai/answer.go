package openai

import (
	"bufio"

	"github.com/archmax/archmax/internal/runtime/model/transport"
)

// A formReader builds an answer from the JSON of one form.
type formReader interface {
	// event takes the next event of a stream, and reports whether it is the last.
	event(data []byte) (last bool, err error)
	// whole takes a response that was not streamed.
	whole(data []byte) error
	// answer fails unless the answer is complete. Done says that [DONE] was seen.
	answer(done bool) (*answer, error)
}

func (f form) newReader(watch *transport.Watcher) formReader {
	if f == responsesForm {
		return &responsesReader{watch: watch}
	}
	return &chatReader{watch: watch}
}

func readAnswer(body *bufio.Reader, reader formReader) (*answer, error) {
	done, err := transport.ReadBody(body, reader.whole, reader.event)
	if err != nil {
		return nil, err
	}
	return reader.answer(done)
}
