package sdk_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheTypeScriptClient(t *testing.T) {
	t.Parallel()
	tarball, project := packTypeScript(t), t.TempDir()
	write(t, project, "package.json", `{"private": true, "type": "module"}`)
	write(t, project, "journey.ts", read(t, "typescript/test/journey.ts"))
	write(t, project, "manual.ts", manualExample(t, "ts"))
	npm(t, project, "install", tarball)
	// This checks the scripts against the types in the package.
	tools := filepath.Join(filepath.Dir(tarball), "node_modules")
	run(t, project, nil, filepath.Join(tools, ".bin", "tsc"), "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022",
		"--typeRoots", filepath.Join(tools, "@types"), "--types", "node", "journey.ts", "manual.ts")
	tryClient(t, project, "node", ".js")
}

func TestThePythonClient(t *testing.T) {
	t.Parallel()
	const install = "apt-get install python3 python3-venv"
	python3 := program(t, "python3", install)
	if exec.CommandContext(t.Context(), python3, "-c", "import ensurepip, sys; assert sys.version_info >= (3, 10)").Run() != nil {
		t.Skipf("Python 3.10 or later with venv is missing; install it with: %s", install)
	}
	source, project := t.TempDir(), t.TempDir()
	copySource(t, "python", source)
	write(t, project, "journey.py", read(t, "python/test/journey.py"))
	write(t, project, "manual.py", manualExample(t, "python"))
	run(t, project, nil, python3, "-m", "venv", "venv")
	python := filepath.Join(project, "venv", "bin", "python")
	run(t, project, nil, python, "-m", "pip", "wheel", "--no-deps", source)
	run(t, project, nil, python, "-m", "pip", "install", "--no-compile", only(t, project, "*.whl"))
	only(t, project, "venv/lib/*/site-packages/archmax_client/py.typed")
	tryClient(t, project, python, ".py")
}

// tryClient runs a project's journey and the manual's example against a new server.
func tryClient(t *testing.T, project, interpreter, extension string) {
	s := startServer(t)
	s.publish("desk", "testdata/desk")
	s.publish("notices", "../examples/starter")
	cutting, losing := &cuttingProxy{server: s.url}, &losingProxy{server: s.url, tries: map[string][]try{}}
	webhooks := listen(t, new(receiver).serve)
	var channel struct{ Secret string }
	check(t, json.Unmarshal([]byte(s.archmax("channel", "webhook", "desk/main", "tests", webhooks, "--json")), &channel))
	env := append(s.signIn(), "CUTTING_PROXY="+listen(t, cutting.serve), "LOSING_PROXY="+listen(t, losing.serve),
		"BUSY_PROXY="+listen(t, serveBusy), "WEBHOOK_RECEIVER="+webhooks, "WEBHOOK_SECRET="+channel.Secret)

	run(t, project, env, interpreter, "journey"+extension)
	cutting.verify(t)
	losing.verify(t)
	if said := run(t, project, env, interpreter, "manual"+extension); !strings.Contains(said, "The announcement is posted.") {
		t.Errorf("the manual's example printed %q", said)
	}
}

// manualExample gives the first block of a language in the manual's page.
func manualExample(t *testing.T, language string) string {
	_, rest, _ := strings.Cut(read(t, "../docs/clients.md"), "```"+language+"\n")
	block, _, found := strings.Cut(rest, "```")
	if !found {
		t.Fatalf("the manual has no example in %s", language)
	}
	return block
}

var builtTarball built

// packTypeScript gives the path of the package. The tools that built it are beside it.
func packTypeScript(t *testing.T) string {
	for _, name := range []string{"node", "npm"} {
		program(t, name, "apt-get install nodejs npm")
	}
	return builtTarball.get(t, func() string {
		dir := filepath.Join(shared, "typescript")
		copySource(t, "typescript", dir)
		npm(t, dir, "ci", "--ignore-scripts")
		npm(t, dir, "pack")
		return only(t, dir, "*.tgz")
	})
}

func npm(t *testing.T, dir string, args ...string) {
	t.Helper()
	run(t, dir, nil, "npm", append(args, "--prefer-offline", "--no-audit", "--no-fund")...)
}

// only gives the one file that fits a pattern.
func only(t *testing.T, dir, pattern string) string {
	t.Helper()
	found, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(found) != 1 {
		t.Fatalf("%s finds %q: %v", pattern, found, err)
	}
	return found[0]
}
