//go:build linux

package sandbox

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/testenv"
)

// folderLayers keeps layers as files.
type folderLayers string

func (f folderLayers) Put(_ context.Context, content io.Reader) (string, error) {
	data, err := io.ReadAll(content)
	if err != nil {
		return "", err
	}
	hash := fmt.Sprintf("%x", sha256.Sum256(data))
	return hash, os.WriteFile(filepath.Join(string(f), hash), data, 0o600)
}

func (f folderLayers) Open(_ context.Context, hash string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(string(f), hash))
}

// A node is a Host with its layers and, once it has baked, a snapshot.
type node struct {
	*Host
	t        testing.TB
	layers   folderLayers
	snapshot Snapshot
}

func newNode(t testing.TB, options Options) *node {
	t.Helper()
	if options.Dir == "" {
		options.Dir = testenv.SandboxDir(t)
	}
	n := &node{Host: Open(options), t: t, layers: folderLayers(t.TempDir())}
	if support := n.Support(t.Context()); !support.Ready {
		t.Skip(support.Missing)
	}
	t.Cleanup(func() { must(t, errors.Join(n.Close(), remove(context.WithoutCancel(t.Context()), options.Dir))) })
	return n
}

// busyboxNode has baked BusyBox with an init script.
func busyboxNode(t testing.TB, script string) *node {
	t.Helper()
	return newNode(t, Options{}).bake(Recipe{InitScript: script})
}

func (n *node) tryBake(recipe Recipe) (log string, err error) {
	if recipe.Image == "" && recipe.Archive == nil {
		recipe.Archive = bytes.NewReader(testenv.SandboxArchive(n.t))
	}
	n.snapshot, err = n.Bake(n.t.Context(), recipe, n.layers, func(p Progress) { log += p.Output })
	return log, err
}

func (n *node) bake(recipe Recipe) *node {
	n.t.Helper()
	if log, err := n.tryBake(recipe); err != nil {
		n.t.Fatalf("%v\n%s", err, log)
	}
	return n
}

func (n *node) start(boot Boot) *Machine {
	n.t.Helper()
	boot.Snapshot, boot.Layers = n.snapshot, n.layers
	m, err := n.Start(n.t.Context(), boot)
	must(n.t, err)
	return m
}

func run(t testing.TB, m *Machine, command Command) Result {
	t.Helper()
	result, err := m.Exec(t.Context(), command)
	must(t, err)
	return result
}

// expect runs a line that must succeed and print want.
func expect(t testing.TB, m *Machine, line, want string) {
	t.Helper()
	if result := run(t, m, Command{Line: line}); result.ExitCode != 0 || strings.TrimSpace(result.Stdout) != want {
		t.Errorf("%s\ngave %+v\nwant %q", line, result, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantInvalid(t testing.TB, err error, text string) {
	t.Helper()
	if _, ok := errors.AsType[*Invalid](err); !ok || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an *Invalid that says %q", err, text)
	}
}

type entry struct {
	tar.Header
	content string
}

func file(name, content string) entry {
	return entry{tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}, content}
}

func link(kind byte, name, target string) entry {
	return entry{Header: tar.Header{Typeflag: kind, Name: name, Linkname: target, Mode: 0o777}}
}

func tarOf(t testing.TB, entries ...entry) []byte {
	t.Helper()
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, e := range entries {
		must(t, w.WriteHeader(&e.Header))
		_, err := io.WriteString(w, e.content)
		must(t, err)
	}
	must(t, w.Close())
	return archive.Bytes()
}
