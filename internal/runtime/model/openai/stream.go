package openai

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/archmax/archmax/internal/base/value"
)

const maxEventBytes = 32 << 20

// A formReader builds an answer from the JSON of one form.
type formReader interface {
	// event takes the next event of a stream, and reports whether it is the last.
	event(data []byte) (last bool, err error)
	// whole takes a response that was not streamed.
	whole(data []byte) error
	// answer fails unless the answer is complete. Done says that [DONE] was seen.
	answer(done bool) (*answer, error)
}

func (f form) newReader(watch *watcher) formReader {
	if f == responsesForm {
		return &responsesReader{watch: watch}
	}
	return &chatReader{watch: watch}
}

func cutShort() error {
	return &failure{message: "the response ended before the answer was complete", passing: true}
}

func eventTooLarge() error {
	return &failure{message: "the response holds a JSON value larger than the limit of 32 MiB"}
}

// decode fails for good on JSON of another shape, and for now on broken JSON.
func decode(data []byte, into any) error {
	if err := value.CountText(data).Check(); err != nil {
		return &failure{message: "the response " + err.Error()}
	}
	err := json.Unmarshal(data, into)
	if err == nil {
		return nil
	}
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		return &failure{message: "the response is not valid JSON: " + err.Error(), passing: true}
	}
	return notAnAnswer(data)
}

func notAnAnswer(data []byte) error {
	return &failure{message: "the response is not a model's answer, so check the base URL: " + string(data[:min(len(data), maxErrorBytes)])}
}

// readAnswer goes by the body's first character: servers mislabel the content
// type, and some stream or do not whatever they were asked.
func readAnswer(body *bufio.Reader, reader formReader) (*answer, error) {
	first, err := skipSpace(body)
	if errors.Is(err, io.EOF) {
		return nil, cutShort()
	} else if err != nil {
		return nil, err
	}
	done := true
	if first == '{' || first == '[' || first == '<' {
		err = readWhole(body, reader)
	} else {
		done, err = (&stream{body: body, reader: reader}).read()
	}
	if err != nil {
		return nil, err
	}
	result, err := reader.answer(done)
	if err != nil {
		return nil, err
	}
	if failed := result.unusable(); failed != nil {
		if result.Usage != nil || !failed.passing {
			failed.finished = result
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
	data, err := io.ReadAll(io.LimitReader(body, maxEventBytes+1))
	switch {
	case err != nil:
		return err
	case len(data) > maxEventBytes:
		return eventTooLarge()
	case data[0] == '<':
		return notAnAnswer(data)
	case data[0] == '[':
		return parseFailure(0, data)
	}
	return reader.whole(data)
}

// A stream reads server-sent events. It does not wait for the blank line after
// data that is complete, since some servers send none.
type stream struct {
	body   *bufio.Reader
	reader formReader
	line   []byte
	// afterCR makes the next LF a part of the last line's end. Looking ahead for it would hold that line back.
	afterCR bool
	// pending is the data so far of an event that spans lines.
	pending []byte
	isError bool
	done    bool
}

// read reports whether the stream marked its end.
func (s *stream) read() (bool, error) {
	for !s.done {
		line, readErr := s.readLine()
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return false, readErr
		}
		if err := s.take(line); err != nil {
			return false, err
		}
		if readErr != nil {
			err := s.endEvent()
			return s.done, err
		}
	}
	return true, nil
}

// readLine reads up to a CR, an LF or both. Its result is good until the next call.
func (s *stream) readLine() ([]byte, error) {
	s.line = s.line[:0]
	for {
		if _, err := s.body.Peek(1); err != nil {
			return s.line, err
		}
		part, _ := s.body.Peek(s.body.Buffered())
		end := bytes.IndexAny(part, "\r\n")
		if end >= 0 {
			part = part[:end+1]
		}
		if len(s.pending)+len(s.line)+len(part) > maxEventBytes {
			return nil, eventTooLarge()
		}
		restOfCRLF := s.afterCR && part[0] == '\n'
		s.line, s.afterCR = append(s.line, bytes.TrimRight(part, "\r\n")...), part[len(part)-1] == '\r'
		_, _ = s.body.Discard(len(part)) // it is in the buffer
		if end >= 0 && !restOfCRLF {
			return s.line, nil
		}
	}
}

func (s *stream) take(line []byte) error {
	if len(line) == 0 {
		return s.endEvent()
	}
	field, data, _ := bytes.Cut(line, []byte(":"))
	data = bytes.TrimSpace(data)
	switch string(field) {
	case "event":
		s.isError = string(data) == "error"
	case "error": // llama.cpp
		return parseFailure(0, data)
	case "data":
		if len(s.pending) == 0 && (string(data) == "[DONE]" || json.Valid(data)) {
			return s.dispatch(data)
		}
		if len(data) > 0 {
			s.pending = append(append(s.pending, data...), '\n')
		}
	}
	return nil
}

func (s *stream) endEvent() (err error) {
	if len(s.pending) > 0 {
		err = s.dispatch(s.pending)
	}
	s.pending, s.isError = s.pending[:0], false
	return err
}

// dispatch takes data that is no object, such as "ping", for a keep-alive.
func (s *stream) dispatch(data []byte) (err error) {
	switch {
	case string(data) == "[DONE]":
		s.done = true
	case s.isError, data[0] == '[' && bytes.Contains(data, []byte(`"error"`)):
		err = parseFailure(0, data)
	case data[0] == '{':
		s.done, err = s.reader.event(data)
	}
	return err
}
