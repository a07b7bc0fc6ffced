package script

import (
	"encoding/binary"
	"errors"
	"io"
)

// A frame is one message between the host and a worker. The two take turns:
// the host writes only to a worker that is reading, so neither can block the
// other on a full pipe.
type frame struct {
	kind       byte
	head, body string
	number     uint32
}

// From the host.
const (
	jobFrame      = 'J' // head: a job; body: the input
	resolvedFrame = 'R' // number: the call; body: its result
	rejectedFrame = 'E' // number: the call; head: the rule that blocked it; body: the message
	resetFrame    = 'X' // drop the REPL
)

// From the worker. The prelude writes the first three.
const (
	callFrame    = 'c' // number: the call; head: the tool; body: its arguments, empty if too large
	historyFrame = 'h' // number: the call; body: the filter of toolCalls
	consoleFrame = 'l' // body: the start of a line; number: the characters in all of it
	waitingFrame = 'w' // nothing can run until a call ends
	doneFrame    = 'd' // head: an outcome; body: the value, or a verdict's reason
	memoryFrame  = 'm' // the heap is full
)

// greeting is a worker's first line. The host skips whatever other init functions have printed before it.
const greeting = "archmax script worker 1\n"

type mode int

const (
	once  mode = iota // run in a fresh sandbox, then drop it
	keep              // run in the worker's REPL
	check             // only parse
)

type job struct {
	Mode         mode
	Kind         Kind
	Contract     int
	Name, Source string
	Tools        []string
	Unlisted     []string
	Memory       int64
	ConsoleChars int
}

type outcome struct {
	Error    *scriptError
	HasValue bool
	Verdict  string
	Problems []Problem
	Heavy    bool // the heap grew so large that the worker is not worth keeping
}

const headerBytes = 13

var errFrameSize = errors.New("a message is too large")

func (f frame) writeTo(w io.Writer) error {
	data := make([]byte, 1, headerBytes+len(f.head)+len(f.body))
	data[0] = f.kind
	data = binary.BigEndian.AppendUint32(data, f.number)
	data = binary.BigEndian.AppendUint32(data, uint32(len(f.head)))
	data = binary.BigEndian.AppendUint32(data, uint32(len(f.body)))
	_, err := w.Write(append(append(data, f.head...), f.body...))
	return err
}

func readFrame(r io.Reader, limit uint32) (frame, error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	head, body := binary.BigEndian.Uint32(header[5:]), binary.BigEndian.Uint32(header[9:])
	if head > limit || body > limit {
		return frame{}, errFrameSize
	}
	data := make([]byte, head+body)
	_, err := io.ReadFull(r, data)
	return frame{kind: header[0], number: binary.BigEndian.Uint32(header[1:]), head: string(data[:head]), body: string(data[head:])}, err
}
