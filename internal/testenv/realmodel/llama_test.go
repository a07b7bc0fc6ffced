//go:build models

// Package realmodel runs archmax on real models. Start it with make test-models.
package realmodel

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/testenv"
)

const repository = "../../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// binary gives the archmax to test: the one that ARCHMAX_TEST_BINARY names, or else a new build.
func binary(t *testing.T) string {
	if given := os.Getenv("ARCHMAX_TEST_BINARY"); given != "" {
		return given
	}
	dir := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", dir, repository+"/cmd/archmax").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return filepath.Join(dir, "archmax")
}

func cached(file string) string { return filepath.Join(os.Getenv("ARCHMAX_TEST_CACHE"), file) }

func serveChat(t *testing.T) string {
	args := []string{"--ctx-size", "16384", "--flash-attn", "on", "--jinja", "--model"}
	if own := os.Getenv("ARCHMAX_TEST_GGUF"); own != "" {
		return serve(t, append(args, own)...)
	}
	return serve(t, append(args, cached("smollm3.gguf"), "--chat-template-file", "tools.jinja")...)
}

// serve starts llama.cpp on loopback, and gives its base URL.
func serve(t *testing.T, args ...string) string {
	port := testenv.FreePort(t)
	args = append(args, "--host", "127.0.0.1", "--port", port, "--parallel", "1", "--poll", "0")
	var log bytes.Buffer
	server := exec.CommandContext(t.Context(), "llama-server", args...)
	server.Stdout, server.Stderr = &log, &log
	must(t, server.Start())
	ended := make(chan struct{})
	go func() {
		_ = server.Wait()
		close(ended)
	}()
	t.Cleanup(func() { <-ended })
	for url := "http://127.0.0.1:" + port; ; {
		select {
		case <-ended:
			t.Fatalf("llama-server ended:\n%s", &log)
		case <-time.After(200 * time.Millisecond):
		}
		if health, err := http.Get(url + "/health"); err == nil {
			if health.Body.Close(); health.StatusCode == http.StatusOK {
				return url + "/v1"
			}
		}
	}
}
