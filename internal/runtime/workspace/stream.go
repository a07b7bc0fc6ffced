package workspace

import (
	"bytes"
	"context"
	"errors"
	"io"

	"golang.org/x/text/encoding"

	"github.com/archmax/archmax/internal/base/textfile"
)

// chunkBytes is how much of a file is in memory at a time.
const chunkBytes = 64 << 10

const errNUL fault = "holds a NUL byte"

// A stream reads a file until its call is cancelled.
type stream struct {
	ctx   context.Context
	place *place
	file  io.ReadCloser
	// text makes a NUL byte end the stream with errNUL.
	text bool
}

func (p *place) stream(ctx context.Context) (*stream, error) {
	file, err := p.open()
	if err != nil {
		return nil, err
	}
	return &stream{ctx: ctx, place: p, file: file}, nil
}

// textStream fails with errNUL for a binary file: at once if its extension says
// so, and otherwise when the NUL byte is reached.
func (p *place) textStream(ctx context.Context) (*stream, error) {
	if binaryType(p.canonical) != "" {
		return nil, p.fail(errNUL)
	}
	s, err := p.stream(ctx)
	if err == nil {
		s.text = true
	}
	return s, err
}

// decodedStream is textStream for a reader, who gets UTF-16 as UTF-8, and no byte-order mark.
func (p *place) decodedStream(ctx context.Context, assumed encoding.Encoding) (*stream, error) {
	s, err := p.textStream(ctx)
	if err == nil {
		s.file = readCloser{textfile.NewReader(s.file, assumed), s.file}
	}
	return s, err
}

type readCloser struct {
	io.Reader
	io.Closer
}

func (s *stream) Read(into []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, s.place.fail(err)
	}
	n, err := s.file.Read(into)
	if s.text && bytes.IndexByte(into[:n], 0) >= 0 {
		return 0, s.place.fail(errNUL)
	}
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, s.place.fail(err)
}

func (s *stream) Close() error { return s.file.Close() }

// readAll returns the rest of the stream, or false if that is more than most bytes.
func (s *stream) readAll(most int64) (data []byte, fits bool, err error) {
	var all bytes.Buffer
	if s.place.info != nil {
		all.Grow(int(min(s.place.info.Size(), most)) + bytes.MinRead)
	}
	size, err := all.ReadFrom(io.LimitReader(s, most+1))
	return all.Bytes(), size <= most, err
}
