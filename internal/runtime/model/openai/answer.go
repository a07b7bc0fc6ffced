package openai

import (
	"bufio"
	"bytes"
	"errors"
	"io"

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

// readAnswer goes by the body's first character: servers mislabel the content
// type, and some stream or do not whatever they were asked.
func readAnswer(body *bufio.Reader, reader formReader) (*answer, error) {
	first, err := skipSpace(body)
	if errors.Is(err, io.EOF) {
		return nil, transport.CutShort()
	} else if err != nil {
		return nil, err
	}
	done := true
	if first == '{' || first == '[' || first == '<' {
		err = readWhole(body, reader)
	} else {
		done, err = transport.ReadEvents(body, func(event transport.Event) (bool, error) { return readEvent(event, reader) })
	}
	if err != nil {
		return nil, err
	}
	result, err := reader.answer(done)
	if err != nil {
		return nil, err
	}
	if failed := result.unusable(); failed != nil {
		if result.Usage != nil || !failed.Temporary {
			failed.Finished, failed.Usage = true, result.Usage
		}
		return nil, failed
	}
	return result, nil
}

func skipSpace(body *bufio.Reader) (byte, error) {
	for {
		r, _, err := body.ReadRune()
		if err != nil {
			return 0, err
		}
		if r != ' ' && r != '\t' && r != '\r' && r != '\n' && r != '\uFEFF' {
			return byte(min(r, 0xff)), body.UnreadRune()
		}
	}
}

func readWhole(body io.Reader, reader formReader) error {
	data, err := transport.ReadAll(body)
	switch {
	case err != nil:
		return err
	case data[0] == '<':
		return transport.NotAnAnswer(data)
	case data[0] == '[':
		return transport.ParseFailure(0, data)
	}
	return reader.whole(data)
}

// readEvent ignores data that is no object, such as "ping", which only keeps the connection alive.
func readEvent(event transport.Event, reader formReader) (last bool, err error) {
	switch data := event.Data; {
	case string(data) == transport.EndOfStream:
		return true, nil
	case event.Name == "error", data[0] == '[' && bytes.Contains(data, []byte(`"error"`)):
		return false, transport.ParseFailure(0, data)
	case data[0] == '{':
		return reader.event(data)
	}
	return false, nil
}
