//go:build linux

package sandbox

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// pipeTo returns a file whose content goes to w. drain passes on what has been written so far. What
// comes later is dropped, so a process left in the background neither holds the caller up nor breaks.
func pipeTo(w io.Writer) (end *os.File, drain func(), err error) {
	pipe, end, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	_ = end.Chmod(0o666) // for the machine's users to open /dev/stdout
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(w, pipe)
	}()
	return end, func() {
		_ = pipe.SetReadDeadline(time.Now())
		<-copied
		_ = pipe.SetReadDeadline(time.Now().Add(time.Second))
		waiting, _ := unix.IoctlGetInt(int(end.Fd()), unix.TIOCINQ)
		// All is read before any is written, as w may be slow.
		if rest, _ := io.ReadAll(io.LimitReader(pipe, int64(waiting))); len(rest) > 0 {
			_, _ = w.Write(rest)
		}
		_ = pipe.SetReadDeadline(time.Time{})
		_ = end.Close()
		go func() {
			_, _ = io.Copy(io.Discard, pipe)
			_ = pipe.Close()
		}()
	}, nil
}

// A firstByte keeps the first byte written to it.
type firstByte struct {
	value   byte
	written chan struct{}
	once    sync.Once
}

func newFirstByte() *firstByte { return &firstByte{written: make(chan struct{})} }

func (f *firstByte) Write(p []byte) (int, error) {
	if len(p) > 0 {
		f.once.Do(func() {
			f.value = p[0]
			close(f.written)
		})
	}
	return len(p), nil
}

// A capture keeps the start and the end of a stream.
type capture struct {
	half       int
	head, tail []byte
	total      int
}

func newCapture(size int) *capture { return &capture{half: size / 2} }

func (c *capture) Write(p []byte) (int, error) {
	c.total += len(p)
	n := min(len(p), c.half-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if len(c.tail) > 2*c.half {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.half:]...)
	}
	return len(p), nil
}

func (c *capture) truncated() bool { return c.total > 2*c.half }

// String returns valid UTF-8.
func (c *capture) String() string {
	if !c.truncated() {
		return asText(string(c.head) + string(c.tail))
	}
	return asText(fmt.Sprintf("%s\n[%d bytes left out]\n%s", c.head, c.total-2*c.half, c.tail[len(c.tail)-c.half:]))
}

func asText(output string) string { return strings.ToValidUTF8(output, "\uFFFD") }

const (
	masked = "[hidden]"
	// Shorter secrets are not masked. A value such as 1 would be found everywhere, and the masks would give it away.
	minSecret = 4
)

// A masker replaces secrets in a stream, wherever its writes cut them. Secrets that overlap get one mask.
type masker struct {
	out     io.Writer
	secrets [][]byte
	// held is output that may be the start of a secret. Its first covered
	// bytes belong to a secret that is already masked.
	held    []byte
	covered int
}

func newMasker(out io.Writer, secrets []string) *masker {
	m := &masker{out: out}
	for _, secret := range secrets {
		// A shell drops the line end that a pasted secret often has.
		if secret = strings.TrimSpace(secret); len(secret) >= minSecret {
			m.secrets = append(m.secrets, []byte(secret))
		}
	}
	return m
}

func (m *masker) Write(p []byte) (int, error) {
	if m.secrets == nil {
		return m.out.Write(p)
	}
	m.held = append(m.held, p...)
	safe := len(m.held)
	for _, secret := range m.secrets {
		for at := max(len(m.held)-len(secret)+1, 0); at < safe; at++ {
			if m.held[at] == secret[0] && bytes.HasPrefix(secret, m.held[at:]) {
				safe = at
			}
		}
	}
	return len(p), m.emit(safe)
}

func (m *masker) flush() { _ = m.emit(len(m.held)) }

// emit passes on the first n bytes held.
func (m *masker) emit(n int) error {
	var spans [][2]int
	for _, secret := range m.secrets {
		for at := 0; ; at++ {
			next := bytes.Index(m.held[at:], secret)
			if at += next; next < 0 || at >= n {
				break
			}
			spans = append(spans, [2]int{at, at + len(secret)})
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	var text []byte
	done := m.covered
	for _, span := range spans {
		if span[0] >= done {
			text = append(append(text, m.held[done:span[0]]...), masked...)
		}
		done = max(done, span[1])
	}
	text = append(text, m.held[min(done, n):n]...)
	m.held, m.covered = append(m.held[:0], m.held[n:]...), max(done-n, 0)
	_, err := m.out.Write(text)
	return err
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}
