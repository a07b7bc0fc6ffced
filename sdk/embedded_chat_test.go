package sdk_test

import (
	"cmp"
	"os"
	"testing"
)

func TestTheEmbeddedChatInABrowser(t *testing.T) {
	t.Parallel()
	chromium := program(t, cmp.Or(os.Getenv("ARCHMAX_CHROMIUM"), "chromium"), "apt-get install chromium")
	if _, err := os.Stat("../web/node_modules/playwright-core"); err != nil {
		t.Skip("Playwright is missing; install it with: npm ci --prefix web")
	}
	const example = "../examples/embedded-chat"
	tarball, project := packTypeScript(t), t.TempDir()
	copySource(t, example, project)
	npm(t, project, "install", tarball)
	npm(t, project, "run", "build")

	s := startServer(t)
	s.publish("shop", example+"/agent")
	backEnd := command(t, project, append(s.signIn(), "PORT=0"), "node", "server.js")
	backEnd.Stderr = t.Output()
	run(t, ".", append(s.signIn(), "ARCHMAX_CHROMIUM="+chromium, "SHOP="+startListening(t, backEnd)), "node", "testdata/visit.mjs")
}
