package textfile

import (
	"bufio"
	"bytes"
	"io"
)

// WithoutLoneCR reads each CR that no LF follows as an LF, so that a reader who looks for LF finds every line's end.
func WithoutLoneCR(r io.Reader) io.Reader {
	const smallest = 16 // larger reads go past the buffer
	return loneCRReader{bufio.NewReaderSize(r, smallest)}
}

type loneCRReader struct{ source *bufio.Reader }

func (l loneCRReader) Read(into []byte) (int, error) {
	n, err := l.source.Read(into)
	for rest := into[:n]; ; {
		at := bytes.IndexByte(rest, '\r')
		if at < 0 {
			return n, err
		}
		next := rest[at+1:]
		if len(next) == 0 && err == nil {
			next, err = l.source.Peek(1)
		}
		if len(next) == 0 || next[0] != '\n' {
			rest[at] = '\n'
		}
		rest = rest[at+1:]
	}
}
