package web_test

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"testing"

	_ "github.com/archmax/archmax/internal/cli" // so that a change to the binary runs the journeys again
	"github.com/archmax/archmax/internal/testenv"
	"github.com/archmax/archmax/web"
)

func TestJourneysInABrowser(t *testing.T) {
	node := testenv.Program(t, "node", "apt-get install nodejs npm")
	testenv.Program(t, cmp.Or(os.Getenv("ARCHMAX_CHROMIUM"), "chromium"), "apt-get install chromium")
	const playwright = "node_modules/@playwright/test/cli.js"
	if _, err := os.Stat(playwright); err != nil {
		t.Skip("the npm packages are missing; install them with: npm ci --prefix web")
	}
	if _, err := fs.Stat(web.Build(), "index.html"); err != nil {
		t.Skip("the app is not built; build it with: make web")
	}
	// The test cache watches what a test opens.
	if _, err := os.ReadDir("e2e"); err != nil {
		t.Fatal(err)
	}
	output, err := exec.CommandContext(t.Context(), node, playwright, "test").CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(output, []byte(" skipped\n")) {
		t.Skip("a journey lacks a program; install it with: apt-get install runc busybox-static")
	}
}
