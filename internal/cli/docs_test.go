package cli

import (
	"bufio"
	"bytes"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archmax/archmax/internal/testenv"
)

const readme = "../../README.md"

func manualPages(t *testing.T) []string {
	pages, _ := filepath.Glob("../../docs/*.md")
	if len(pages) == 0 {
		t.Fatal("docs/ has no pages")
	}
	return append(pages, readme)
}

func textOf(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

// Each page with shell blocks has a script in testdata/docs, which sets the scene and runs them.
func TestTheManualsCommandsWork(t *testing.T) {
	t.Parallel()
	for _, path := range manualPages(t) {
		name, p := strings.TrimSuffix(filepath.Base(path), ".md"), &manualPage{text: textOf(t, path)}
		for _, block := range fence.FindAllStringSubmatch(p.text, -1) {
			if slices.Contains([]string{"sh", "bash", "shell"}, block[1]) {
				p.unrun = append(p.unrun, block[2])
			}
		}
		if len(p.unrun) == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, program := range []string{"bash", "curl", "git"} {
				testenv.Program(t, program, "apt-get install "+program)
			}
			script := filepath.Join("testdata", "docs", name+".txtar")
			var root []byte
			if strings.Contains(textOf(t, script), "root.tar") {
				root = testenv.SandboxArchive(t)
			}
			t.Cleanup(func() {
				if len(p.unrun) > 0 && !t.Failed() {
					t.Errorf("%s neither runs nor omits:\n%s", script, strings.Join(p.unrun, "\n"))
				}
			})
			testscript.Run(t, testscript.Params{
				Files: []string{script}, RequireExplicitExec: true,
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"block": p.block, "start": p.start, "swap": p.swap, "omit": p.omit, "save": p.save,
					"server": signedInServer, "keep": keep, "paste": paste, "embeddings": serveEmbeddings,
					"receivers": receivers(t), "refunds-example": refundsExample, "heard": heard,
				},
				Setup: func(env *testscript.Env) error {
					env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
					if root == nil {
						return nil
					}
					return os.WriteFile(filepath.Join(env.WorkDir, "root.tar"), root, 0o600)
				},
			})
		})
	}
}

// A manualPage gives a script the commands that deal with its shell blocks.
type manualPage struct {
	text  string
	unrun []string
}

// save <path> writes the page's example whose first line is a comment with that path.
func (p *manualPage) save(ts *testscript.TestScript, _ bool, args []string) {
	_, rest, _ := strings.Cut(p.text, "# "+args[0]+"\n")
	example, _, _ := strings.Cut(rest, "```")
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o700))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(example), 0o600))
}

func (p *manualPage) find(ts *testscript.TestScript, text string) int {
	i := slices.IndexFunc(p.unrun, func(block string) bool { return strings.Contains(block, text) })
	if i < 0 {
		ts.Fatalf("no block that is left has %q", text)
	}
	return i
}

// swap <old> <new> gives a placeholder or an example host its local value.
func (p *manualPage) swap(ts *testscript.TestScript, _ bool, args []string) {
	p.find(ts, args[0])
	for i, block := range p.unrun {
		p.unrun[i] = strings.ReplaceAll(block, args[0], args[1])
	}
}

// omit <start of a line> <reason> leaves out a command that no test can run.
func (p *manualPage) omit(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) != 2 {
		ts.Fatalf("omit takes the start of a line, and the reason")
	}
	i := p.find(ts, args[0])
	if p.unrun[i] = regexp.MustCompile(`(?m)^`+regexp.QuoteMeta(args[0])+`.*\n`).ReplaceAllString(p.unrun[i], ""); p.unrun[i] == "" {
		p.unrun = slices.Delete(p.unrun, i, i+1)
	}
}

var elsewhere = regexp.MustCompile(`\w+://[^\s/:]+|--runtime|--image|--cli`)

func (p *manualPage) take(ts *testscript.TestScript, text string) string {
	i := p.find(ts, text)
	block := p.unrun[i]
	p.unrun = slices.Delete(p.unrun, i, i+1)
	for _, place := range elsewhere.FindAllString(block, -1) {
		if place != "http://127.0.0.1" {
			ts.Fatalf("%s could reach another host; swap it", place)
		}
	}
	return block
}

// block <text> [more lines] runs the block that has the text, and wants each of its commands to succeed.
func (p *manualPage) block(ts *testscript.TestScript, _ bool, args []string) {
	// The option -e overlooks a failure to the left of &&.
	lines := strings.ReplaceAll(p.take(ts, args[0]), " && ", "; ") + strings.Join(args[1:], "\n")
	ts.Logf("%s", lines)
	ts.Check(ts.Exec("bash", "-euo", "pipefail", "-c", lines))
}

// start <text> runs a block that starts an empty server, on a free port. It sets SERVER and LINK to what that prints.
func (p *manualPage) start(ts *testscript.TestScript, _ bool, args []string) {
	var log bytes.Buffer
	n := &node{Cmd: exec.Command("bash", "-c", "exec "+p.take(ts, args[0]))}
	n.Dir, n.Env, n.Stderr = ts.MkAbs("."), environ("ARCHMAX_ADDR=127.0.0.1:0"), &log
	out, _ := n.StdoutPipe()
	ts.Check(n.Start())
	ts.Defer(n.kill)
	n.out = bufio.NewReader(out)
	if n.url = lastWord(n.out); n.url == "" {
		ts.Fatalf("%v: %s", n.Wait(), &log)
	}
	lastWord(n.out)
	ts.Setenv("SERVER", n.url)
	ts.Setenv("LINK", lastWord(n.out))
}

// serveEmbeddings starts a scripted embedding model, and sets EMBEDDINGS to its base URL.
func serveEmbeddings(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewServer(testenv.Embeddings([]string{"refund money"}, nil))
	ts.Defer(server.Close)
	ts.Setenv("EMBEDDINGS", server.URL)
}

// signedInServer is where most pages begin: at a server, signed in, with the invoices example published as the agent billing.
func signedInServer(ts *testscript.TestScript, _ bool, settings []string) {
	serve(ts, false, settings)
	ts.Check(ts.Exec("bash", "-ec", `
		echo 'correct horse' | archmax login $LINK --org Example --email owner@example.com
		archmax init example --template invoices
		archmax agent create Billing --template invoices
		archmax file put billing replies.yaml example/replies.yaml
		archmax connection set billing scripted --kind llm --base-url script:replies.yaml
		archmax profile set billing --model scripted/any
		archmax env publish billing`))
}
