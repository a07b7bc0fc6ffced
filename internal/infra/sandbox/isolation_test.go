//go:build linux

package sandbox

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMachineSeesNothingOfTheServerOrAnother(t *testing.T) {
	t.Setenv("SERVER_KEY", "of-the-server")
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a machine reached the server") }))
	defer server.Close()
	n := busyboxNode(t, "echo baked >shared")
	one, other := n.start(Boot{Name: "one"}), n.start(Boot{Name: "other"})
	expect(t, other, "echo changed >shared; touch /tmp/own /dev/shm/own; sleep 99 &", "")
	for line, want := range map[string]string{
		"cat shared; find /tmp /dev/shm -type f; " + countSleepers:                     "baked\n0",
		"cat /proc/*/environ | grep -c of-the-server || true":                          "0",
		"ls " + n.options.Dir + " || grep -c " + n.options.Dir + " /proc/mounts || :":  "0",
		"wget -qO- " + server.URL + " || ls /sys/class/net | grep -v '^sit\\|^tunl'":   "lo",
		"ls /proc/$$/fd /proc/1/fd >fds; grep -c '^[3-9]$' fds || true":                "0",
		"grep -E '^(CapBnd|NoNewPrivs|Seccomp):' /proc/self/status | xargs":            "CapBnd: 00000000a00405fb NoNewPrivs: 1 Seccomp: 2",
		"awk '$1 == 0 && $2 != 0 { print \"mapped\" }' /proc/self/uid_map":             "mapped",
		"unshare -U true || mount -t tmpfs x /tmp || mknod disk b 8 0 || echo refused": "refused",
	} {
		expect(t, one, line, want)
	}
	info, err := os.Stat(n.options.Dir)
	must(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is now %v", info.Mode())
	}
}

func TestSecretsReachNoFileArgumentOrLog(t *testing.T) {
	t.Parallel()
	secret := rand.Text()
	env := map[string]string{"KEY": secret}
	var log bytes.Buffer
	n := newNode(t, Options{Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	output, err := n.tryBake(Recipe{InitScript: `echo "key $KEY"`, Env: env, Secrets: []string{secret}})
	if err != nil || output != "key [hidden]\n" || strings.Contains(strings.Join(n.snapshot.Env, ""), secret) {
		t.Fatalf("baked %+v with %q: %v", n.snapshot, output, err)
	}
	m := n.start(Boot{})
	expect(t, m, `echo "[$KEY]"`, "[]")

	ended := make(chan Result)
	go func() {
		// The cut falls where the secret would be.
		line := `touch begun; until [ -e go ]; do usleep 10000; done; head -c 524280 /dev/zero; echo $KEY; head -c 999999 /dev/zero`
		result, _ := m.Exec(t.Context(), Command{Line: line, Env: env, Secrets: []string{secret}})
		ended <- result
	}()
	await(t, m, "begun")
	files, _ := filepath.Glob("/proc/*/cmdline")
	_ = filepath.WalkDir(n.options.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return nil
	})
	sawCommand := false
	for _, path := range files {
		content, _ := os.ReadFile(path)
		if sawCommand = sawCommand || bytes.Contains(content, []byte("head -c 524280")); bytes.Contains(content, []byte(secret)) {
			t.Errorf("%s holds the secret", path)
		}
	}
	expect(t, m, "touch go", "")
	if result := <-ended; !sawCommand || !result.Truncated || !strings.Contains(result.Stdout, "[hidden]") || strings.Contains(result.Stdout+log.String(), secret[:6]) {
		t.Errorf("saw the command: %v; output: %q; log: %s", sawCommand, strings.ReplaceAll(result.Stdout, "\x00", ""), &log)
	}
	_, err = m.Exec(t.Context(), Command{Line: "true", Env: map[string]string{"KEY": secret + "\x00"}})
	if wantInvalid(t, err, "KEY"); strings.Contains(err.Error(), secret) {
		t.Error(err)
	}
}

func TestWithoutARuntimeCallsSayWhatToInstall(t *testing.T) {
	t.Parallel()
	dir, ctx := filepath.Join(t.TempDir(), "sandbox"), t.Context()
	host := Open(Options{Dir: dir, Runtime: "no-such-runtime"})
	must(t, errors.Join(host.Recover(ctx), host.Prune(ctx, 0)))
	_, bakeErr := host.Bake(ctx, Recipe{}, nil, nil)
	_, startErr := host.Start(ctx, Boot{})
	for _, err := range []error{bakeErr, startErr} {
		if _, ok := errors.AsType[*Unavailable](err); !ok || !strings.Contains(err.Error(), "apt-get install runc") {
			t.Errorf("got %v", err)
		}
	}
	if support := host.Support(ctx); support.Ready || !strings.Contains(support.String(), "apt-get install runc") {
		t.Errorf("got %+v", support)
	}
	must(t, host.Close())
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder was made: %v", err)
	}
	if report := (Support{Ready: true, CPULimit: true}).String(); !strings.Contains(report, "NOT enforced") || !strings.Contains(report, "memory, process") {
		t.Errorf("got %q", report)
	}
}
