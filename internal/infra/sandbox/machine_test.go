//go:build linux

package sandbox

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/archmax/archmax/internal/testenv"
)

func TestAMachineRunsWhatWasBaked(t *testing.T) {
	t.Parallel()
	n := newNode(t, Options{}).bake(Recipe{Image: testenv.SandboxImage(t), InitScript: "echo baked >note; rm /bin/vi"})
	if !strings.Contains(n.snapshot.Image, "/tests/root@sha256:") {
		t.Errorf("the image %s is not pinned", n.snapshot.Image)
	}
	m := n.start(Boot{})
	result := run(t, m, Command{Line: `cat note; pwd; echo "$WHO" >/dev/stderr; [ -e /bin/vi ] || exit 3`, Env: map[string]string{"WHO": "it's me"}})
	if result.ExitCode != 3 || result.Stdout != "baked\n/workspace\n" || result.Stderr != "it's me\n" || result.Duration <= 0 {
		t.Errorf("got %+v", result)
	}
	expect(t, m, `touch f && chown nobody:nogroup f && stat -c %u:%g f && su nobody -c 'id -u; touch /tmp/x; touch /etc/x || echo refused'`, "65534:65534\n65534\nrefused")
	_, err := m.Exec(t.Context(), Command{Line: "true", Dir: "nowhere"})
	wantInvalid(t, err, `no folder "nowhere"`)
	expect(t, m, "rm -r /workspace", "")
	expect(t, m, "pwd", "/workspace")
	_, err = n.Start(t.Context(), Boot{Snapshot: n.snapshot, Layers: n.layers})
	wantInvalid(t, err, "already running")

	must(t, m.Stop(t.Context()))
	must(t, m.Stop(t.Context()))
	if _, err := m.Exec(t.Context(), Command{Line: "true"}); !errors.Is(err, ErrStopped) {
		t.Errorf("after Stop: %v", err)
	}
	expect(t, n.start(Boot{}), "ls", "note")
}

func TestAKeptLayerGoesOnAtAnotherNode(t *testing.T) {
	t.Parallel()
	first := busyboxNode(t, "mkdir -p old/deep; touch old/deep/a gone")
	m := first.start(Boot{})
	expect(t, m, `rm -r old gone; mkdir old; echo x >old/new; ln old/new hard; ln -s /etc soft; mkfifo pipe; touch "$(printf 'caf\351')"
		chown 7:8 hard; chmod 4700 hard; chmod 0 old; touch -d '2020-01-02 03:04:05' hard`, "")
	hash, err := m.Keep(t.Context())
	must(t, err)
	if left, _ := os.ReadDir(first.path(machinesDir)); len(left) > 0 {
		t.Errorf("the local copy stayed: %v", left)
	}

	second := newNode(t, Options{})
	second.layers, second.snapshot = first.layers, first.snapshot
	for range 2 {
		m = second.start(Boot{From: hash})
		expect(t, m, `rm -f caf?; find . | sort | xargs; stat -c '%u:%g %a %h %Y' old/new; stat -c %a old; readlink soft; [ -p pipe ]`,
			". ./hard ./old ./old/new ./pipe ./soft\n7:8 4700 2 1577934245\n0\n/etc")
		hash, err = m.Keep(t.Context())
		must(t, err)
	}
}

func TestFilesAreResolvedInsideTheMachine(t *testing.T) {
	t.Parallel()
	m, ctx := busyboxNode(t, "").start(Boot{}), t.Context()
	read := func(path string) ([]byte, error) {
		content, err := m.ReadFile(ctx, path)
		if err != nil {
			return nil, err
		}
		defer content.Close()
		return io.ReadAll(content)
	}
	large := make([]byte, 3<<20)
	_, _ = rand.Read(large)
	for path, content := range map[string][]byte{"new/-a $(b) 'c'": large, "/empty": nil} {
		must(t, m.WriteFile(ctx, path, bytes.NewReader(content)))
		if got, err := read(path); err != nil || !bytes.Equal(got, content) {
			t.Errorf("%s: read %d bytes of %d: %v", path, len(got), len(content), err)
		}
	}
	abandoned, err := m.ReadFile(ctx, "new/-a $(b) 'c'")
	must(t, err)
	must(t, abandoned.Close())

	outside := t.TempDir()
	must(t, os.WriteFile(outside+"/file", []byte("the host's"), 0o644))
	expect(t, m, "ln -s "+outside+" out", "")
	for _, path := range []string{"out/file", "../../../../../../../.." + outside + "/file", "nothing"} {
		if _, err := read(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", path, err)
		}
	}
	expect(t, m, "mkdir -p "+outside, "")
	must(t, m.WriteFile(ctx, "out/file", strings.NewReader("the machine's")))
	if got, _ := os.ReadFile(outside + "/file"); string(got) != "the host's" {
		t.Errorf("the host's file holds %q", got)
	}

	_, err = read("/dev/zero")
	wantInvalid(t, err, "not a file")
	wantInvalid(t, m.WriteFile(ctx, "new", bytes.NewReader(large)), "not a file")
	wantInvalid(t, m.WriteFile(ctx, "/empty/below", bytes.NewReader(large)), "cannot write")
	if err := m.WriteFile(ctx, "cut", iotest.ErrReader(io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a broken upload gave %v", err)
	}
}
