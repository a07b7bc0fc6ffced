package transport

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// ReadBody passes a response that is one JSON object to whole. Of a stream, it passes each object
// to event, until that reports the last one. It reports whether the answer's end was seen.
//
// It goes by the body's first character: servers mislabel the content type, and some stream or do not whatever they were asked.
func ReadBody(body *bufio.Reader, whole func([]byte) error, event func([]byte) (last bool, err error)) (done bool, err error) {
	switch first, err := skipSpace(body); {
	case errors.Is(err, io.EOF):
		return false, CutShort()
	case err != nil:
		return false, err
	case first == '{' || first == '[' || first == '<':
		return true, readWhole(body, whole)
	}
	return ReadEvents(body, func(next Event) (bool, error) { return readEvent(next, event) })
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

func readWhole(body io.Reader, whole func([]byte) error) error {
	data, err := ReadAll(body)
	switch {
	case err != nil:
		return err
	case data[0] == '<':
		return NotAnAnswer(data)
	case data[0] == '[':
		return ParseFailure(0, data)
	}
	return whole(data)
}

// readEvent ignores data that is no object, such as "ping", which only keeps the connection alive.
func readEvent(event Event, handle func([]byte) (bool, error)) (last bool, err error) {
	switch data := event.Data; {
	case string(data) == EndOfStream:
		return true, nil
	case event.Name == "error", data[0] == '[' && bytes.Contains(data, []byte(`"error"`)):
		return false, ParseFailure(0, data)
	case data[0] == '{':
		return handle(data)
	}
	return false, nil
}
