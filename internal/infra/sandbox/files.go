//go:build linux

package sandbox

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// The machine itself reads and writes its files, so no link can lead out of it.
const (
	readScript = `[ -e "$1" ] || { printf m >&5; exit; }
[ -f "$1" ] || { printf k >&5; exit; }
printf + >&5; exec cat "$1"`
	writeScript = `[ -e "$1" ] && [ ! -f "$1" ] && { printf k >&5; exit; }
printf + >&5; mkdir -p "${1%/*}/" && exec cat >"$1"`
)

// ReadFile streams a regular file. A relative path starts at the snapshot's WorkDir.
func (m *Machine) ReadFile(ctx context.Context, path string) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancel(ctx)
	content, filling := io.Pipe()
	context.AfterFunc(ctx, func() { _ = filling.CloseWithError(ctx.Err()) })
	c := call{script: readScript, stdout: filling, verdict: newFirstByte()}
	var err error
	ended := make(chan struct{})
	go func() {
		defer cancel()
		err = m.transfer(ctx, "read", path, c)
		_ = filling.CloseWithError(err)
		close(ended)
	}()
	select {
	case <-c.verdict.written:
		if c.verdict.value == accepted {
			return fileReader{content, cancel}, nil
		}
		<-ended
	case <-ended:
	}
	if err != nil {
		return nil, err
	}
	return fileReader{content, cancel}, nil
}

type fileReader struct {
	io.Reader
	cancel func()
}

func (f fileReader) Close() error {
	f.cancel()
	return nil
}

// WriteFile makes or replaces a regular file, and makes its folders. If content fails, part of it may be written.
func (m *Machine) WriteFile(ctx context.Context, path string, content io.Reader) error {
	if path == "" || strings.HasSuffix(path, "/") {
		return invalid("%q is not the path of a file", path)
	}
	input, feeding, err := os.Pipe()
	if err != nil {
		return err
	}
	c := call{script: writeScript, stdin: input, stdout: io.Discard, verdict: newFirstByte()}
	ended := make(chan error, 1)
	go func() {
		err := m.transfer(ctx, "write", path, c)
		_ = input.Close()
		ended <- err
	}()
	// Nothing is sent before the script runs, as a runc that fails to start it would swallow some.
	select {
	case <-c.verdict.written:
	case err := <-ended:
		_ = feeding.Close()
		return err
	}
	source := &meter{ctx: ctx, from: content}
	_, _ = io.Copy(feeding, source)
	_ = feeding.Close()
	if err := <-ended; source.err == nil {
		return err
	}
	return source.err
}

func (m *Machine) transfer(ctx context.Context, verb, path string, c call) error {
	absolute, err := m.resolve(path)
	if err != nil {
		return err
	}
	complaint := newCapture(1 << 10)
	c.args, c.stderr = []string{absolute}, complaint
	switch ended, err := m.call(ctx, c); {
	case err != nil:
		return err
	case c.verdict.value == missing:
		return fmt.Errorf("%s %q: %w", verb, path, fs.ErrNotExist)
	case c.verdict.value == wrongKind:
		return invalid("%q is a folder or a device, not a file", path)
	case ended.exitCode != 0:
		return invalid("cannot %s %q: %s", verb, path, strings.TrimSpace(complaint.String()))
	}
	return nil
}
