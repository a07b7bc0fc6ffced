package transport

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	json "github.com/go-json-experiment/json/v1"
)

// EndOfStream is the data with which some servers mark their last event.
const EndOfStream = "[DONE]"

// An Event is a server-sent event.
type Event struct {
	// Name is empty unless the server gave one.
	Name string
	// Data is valid only until the handler returns. It may be empty only in an event named "error".
	Data []byte
}

// ReadEvents passes each event to handle, until that reports the last one or the
// body ends. It reports whether handle saw the last one.
//
// It does not wait for the blank line after data that is complete, since some servers send none.
func ReadEvents(body *bufio.Reader, handle func(Event) (last bool, err error)) (complete bool, err error) {
	s := &stream{body: body, handle: handle}
	for !s.done {
		line, readErr := s.readLine()
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return false, readErr
		}
		if err := s.parseLine(line); err != nil {
			return false, err
		}
		if readErr != nil {
			err := s.endEvent()
			return s.done, err
		}
	}
	return true, nil
}

type stream struct {
	body   *bufio.Reader
	handle func(Event) (bool, error)
	line   []byte
	// afterCR makes the next LF a part of the last line's end. Looking ahead for it would hold that line back.
	afterCR bool
	// pending is the data so far of an event that spans lines.
	pending []byte
	name    string
	done    bool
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
		if len(s.pending)+len(s.line)+len(part) > maxValueBytes {
			return nil, valueTooLarge()
		}
		restOfCRLF := s.afterCR && part[0] == '\n'
		s.line, s.afterCR = append(s.line, bytes.TrimRight(part, "\r\n")...), part[len(part)-1] == '\r'
		_, _ = s.body.Discard(len(part)) // it is in the buffer
		if end >= 0 && !restOfCRLF {
			return s.line, nil
		}
	}
}

func (s *stream) parseLine(line []byte) error {
	if len(line) == 0 {
		return s.endEvent()
	}
	field, data, _ := bytes.Cut(line, []byte(":"))
	data = bytes.TrimSpace(data)
	switch string(field) {
	case "event":
		s.name = string(data)
	case "error": // llama.cpp sends an error in a field of its own.
		s.name = "error"
		return s.dispatch(data)
	case "data":
		if len(s.pending) == 0 && (string(data) == EndOfStream || json.Valid(data)) {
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
	s.pending, s.name = s.pending[:0], ""
	return err
}

func (s *stream) dispatch(data []byte) (err error) {
	s.done, err = s.handle(Event{Name: s.name, Data: data})
	return err
}
