package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/archmax/archmax/internal/cli/command"
	"github.com/archmax/archmax/internal/cli/remote"
	"github.com/archmax/archmax/internal/cli/remote/client"
	"github.com/archmax/archmax/internal/service/content"
	"github.com/archmax/archmax/internal/service/content/versions"
	"github.com/archmax/archmax/internal/service/environments"
	"github.com/archmax/archmax/internal/testenv"
)

// A node is archmax serve in a process of its own.
type node struct {
	*exec.Cmd
	url      string
	out, log *bufio.Reader
}

func startNode(dir string, settings ...string) (*node, error) {
	n := &node{Cmd: exec.Command("archmax", "serve", "--addr", "127.0.0.1:0")}
	n.Dir, n.Env = dir, environ(append([]string{"ARCHMAX_LOG_LEVEL=warn"}, settings...)...)
	out, _ := n.StdoutPipe()
	log, _ := n.StderrPipe()
	if err := n.Start(); err != nil {
		return nil, err
	}
	n.out, n.log = bufio.NewReader(out), bufio.NewReader(log)
	if n.url = lastWord(n.out); n.url == "" {
		said, _ := io.ReadAll(n.log)
		return nil, fmt.Errorf("%w: %s", n.Wait(), said)
	}
	return n, nil
}

func lastWord(r *bufio.Reader) string {
	line, _ := r.ReadString('\n')
	return strings.TrimSpace(line[strings.LastIndex(line, " ")+1:])
}

func (n *node) kill() {
	_ = n.Process.Kill()
	_ = n.Wait()
}

// serve starts an empty server in a script's folder, and sets LINK to what it prints.
func serve(ts *testscript.TestScript, _ bool, settings []string) {
	n, err := startNode(ts.MkAbs("."), settings...)
	ts.Check(err)
	ts.Defer(n.kill)
	lastWord(n.out)
	ts.Setenv("SERVER", n.url)
	ts.Setenv("LINK", lastWord(n.out))
	ts.Setenv("HOME", ts.MkAbs(".home"))
}

// keep sets a variable to what the last command printed.
func keep(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

const (
	mainEnv    = "/agents/billing/environments/main"
	stagingEnv = "/agents/billing/environments/staging"
)

// A deployment is data with an agent in it, on which nodes come and go.
type deployment struct {
	t        testing.TB
	dir, key string
	settings []string
	node     *node
	api      *client.Client
}

func (d *deployment) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func deploy(t testing.TB, settings ...string) *deployment {
	d := &deployment{t: t, dir: t.TempDir(), settings: settings}
	admin := exec.Command("archmax", "admin", "init", "--org", "Acme", "--email", "owner@example.com")
	admin.Dir, admin.Env = d.dir, environ(settings...)
	key, err := admin.Output()
	d.check(err)
	d.key = strings.TrimSuffix(string(key), "\n")
	d.start()
	t.Cleanup(func() { d.node.kill() })
	d.check(d.post("/agents", map[string]any{"name": "Billing", "template": "blank"}))
	return d
}

func (d *deployment) start() {
	var err error
	d.node, err = startNode(d.dir, d.settings...)
	d.check(err)
	d.api = client.New(d.node.url, d.key)
}

func (d *deployment) post(path string, body any) error {
	return d.api.Call(context.Background(), http.MethodPost, path, body, nil)
}

// round is the number that all of some content's numbered files hold.
func (d *deployment) round(env, commit string) int {
	d.t.Helper()
	files, err := client.List[versions.File](context.Background(), d.api, env+"/files", map[string][]string{"folder": {"round"}, "commit": {commit}}, 0)
	if d.check(err); len(files) == 0 {
		return 0
	}
	if len(files) != filesInARound || slices.ContainsFunc(files, func(f versions.File) bool { return f.Hash != files[0].Hash }) {
		d.t.Fatalf("%s at %q is a mix: %v", env, commit, files)
	}
	var round int
	d.check(d.api.Call(context.Background(), http.MethodGet, env+"/files/"+files[0].Path+"?commit="+commit, nil, &round))
	return round
}

const filesInARound = 10

// rounds gives those in staging's draft, in its current version and in main's.
func (d *deployment) rounds() (rounds [3]int) {
	var staging, main environments.Environment
	d.check(errors.Join(d.api.Call(context.Background(), http.MethodGet, stagingEnv, nil, &staging), d.api.Call(context.Background(), http.MethodGet, mainEnv, nil, &main)))
	rounds = [3]int{d.round(stagingEnv, ""), d.round(stagingEnv, staging.Commit.String()), d.round(mainEnv, main.Commit.String())}
	if main.PendingChanges > 0 || d.round(mainEnv, "") != rounds[2] || (staging.PendingChanges == 0) != (rounds[0] == rounds[1]) {
		d.t.Fatalf("the drafts do not fit the rounds %v: %+v, %+v", rounds, staging, main)
	}
	return rounds
}

func TestAKillLeavesTheOldStateOrTheNew(t *testing.T) {
	git := testenv.Program(t, "git", "apt-get install git")
	testenv.OnBothDatabases(t, func(t *testing.T, database string) {
		d, random := deploy(t, "ARCHMAX_DATABASE="+database), rand.New(rand.NewPCG(1, 2))
		d.check(d.post("/agents/billing/environments", map[string]any{"name": "staging", "parent": "main"}))
		step := func(which, round int) error {
			if which > 0 {
				return d.post(stagingEnv+[]string{"", "/publish", "/promote"}[which], nil)
			}
			var files []map[string]string
			for i := range filesInARound {
				files = append(files, map[string]string{"path": fmt.Sprintf("round/%d/n", i), "content": fmt.Sprint(round)})
			}
			return d.post(stagingEnv+"/files", map[string]any{"files": files})
		}
		cutOff := 0
		for kill := range 15 {
			// A whole round shows how long each step takes, so that the kill can fall inside one.
			var took [3]time.Duration
			whole, victim := 2*kill+1, kill%3
			for which := range 3 {
				started := time.Now()
				d.check(step(which, whole))
				took[which] = time.Since(started)
			}
			want := [3]int{whole, whole, whole}
			for which := range victim {
				d.check(step(which, whole+1))
				want[which]++
			}
			dead := make(chan struct{})
			time.AfterFunc(time.Duration(random.Float64()*1.2*float64(took[victim])), func() { d.node.kill(); close(dead) })
			acknowledged := step(victim, whole+1) == nil
			<-dead
			d.start()
			d.check(d.post(stagingEnv+"/files", map[string]any{"files": []any{map[string]any{"path": "AGENTS.md", "content": d.prompt()}}}))
			got, old := d.rounds(), want
			if want[victim]++; got != want && (got != old || acknowledged) {
				t.Fatalf("after a kill in step %d, acknowledged %t: %v, want %v or %v", victim, acknowledged, got, old, want)
			}
			if !acknowledged {
				cutOff++
			}
		}
		t.Logf("%d of the kills cut a request off", cutOff)
		remote := strings.Replace(d.node.url, "//", "//x:"+d.key+"@", 1) + "/git/acme/billing.git"
		if output, err := exec.Command(git, "clone", "--mirror", "-c", "transfer.fsckObjects=true", remote, t.TempDir()).CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
	})
}

// prompt lets a test save what is there already, which waits for a dead node's last commit to land.
func (d *deployment) prompt() string {
	var profile content.Profile
	d.check(d.api.Call(context.Background(), http.MethodGet, stagingEnv+"/profile", nil, &profile))
	return profile.Prompt
}

func TestAStopLetsARequestFinish(t *testing.T) {
	t.Parallel()
	d := deploy(t, "ARCHMAX_LOG_LEVEL=info")
	body, sender := io.Pipe()
	stored := make(chan error, 1)
	// The server asks for the body once it is handling the request.
	handling := make(chan struct{})
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() { close(handling) }})
	go func() {
		stored <- d.api.Send(ctx, client.Request{Method: http.MethodPut, Path: mainEnv + "/storage/ledger/n", Body: body, Size: 2}, nil)
	}()
	<-handling
	d.check(d.node.Process.Signal(syscall.SIGTERM))
	for line := ""; !strings.Contains(line, `"stopping"`); {
		var err error
		line, err = d.node.log.ReadString('\n')
		d.check(err)
	}
	fmt.Fprint(sender, "42")
	sender.Close()
	d.check(errors.Join(<-stored, d.node.Wait()))

	d.start()
	var n int
	if d.check(d.api.Call(t.Context(), http.MethodGet, mainEnv+"/storage/ledger/n", nil, &n)); n != 42 {
		t.Errorf("got %d", n)
	}
}

func TestAServerSendsItsSpansBeforeItStops(t *testing.T) {
	t.Parallel()
	batches := make(chan []byte, 100)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		batch, _ := io.ReadAll(r.Body)
		batches <- batch
	}))
	defer collector.Close()
	d := deploy(t, "ARCHMAX_DEMO=true", "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	const demo = "/agents/invoices/environments/main"
	var env environments.Environment
	d.check(d.api.Call(t.Context(), http.MethodGet, demo, nil, &env))
	d.check(d.post(demo+"/evaluations?wait=true", map[string]any{"workflow": "invoices"}))
	d.check(errors.Join(d.node.Process.Signal(syscall.SIGTERM), d.node.Wait()))
	var sent []byte
	for len(batches) > 0 {
		sent = append(sent, <-batches...)
	}
	for _, want := range []string{"firing evaluate", env.ID, "invoke_agent invoices", "execute_tool read_file"} {
		if !strings.Contains(string(sent), want) {
			t.Errorf("the spans lack %q", want)
		}
	}
}

func TestEveryRouteHasACommand(t *testing.T) {
	t.Parallel()
	type parameter struct{ Name, In string }
	var document struct {
		Paths map[string]map[string]struct{ Parameters []parameter }
	}
	d, sent := deploy(t), map[string][]string{}
	d.check(d.api.Call(t.Context(), http.MethodGet, "/openapi.json", nil, &document))
	shape := func(route string) string {
		return regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.Replace(route, " E", " /agents/{a}/environments/{e}", 1), "{}")
	}
	// archmax login calls the first six, and archmax profile set does the work of the next two. The last are for other clients.
	reached := []string{
		"GET /server", "POST /auth/setup", "POST /auth/login", "POST /auth/invitation", "POST /auth/accept", "POST /auth/logout",
		shape("PUT E/icon"), shape("DELETE E/icon"), shape("POST E/mcp"), shape("POST E/ag-ui/{workflow}"),
		shape("POST E/openapi/operations"), shape("POST E/openapi/import"), // archmax connection import does this in a folder
	}
	var visit func(commands []*cobra.Command)
	visit = func(commands []*cobra.Command) {
		for _, cmd := range commands {
			reached = append(reached, shape(cmd.Annotations["route"]), shape(cmd.Annotations["routeOfEnvironment"]))
			route := shape(cmd.Annotations["route"])
			sent[route] = append(sent[route], strings.Fields(cmd.Annotations["query"])...)
			visit(cmd.Commands())
		}
	}
	visit(remote.Commands(command.NewEnv()))
	for path, item := range document.Paths {
		for method, operation := range item {
			route := shape(strings.ToUpper(method) + " " + path)
			if !slices.Contains(reached, route) {
				t.Errorf("no command calls %s", route)
			}
			for _, name := range sent[route] {
				if !slices.Contains(operation.Parameters, parameter{name, "query"}) {
					t.Errorf("a command sends %s, which %s would refuse", name, route)
				}
			}
		}
	}
}
