package cli

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

const standInLog = ".standin.log"

// refundsExample copies the example into the script's folder, and starts its stand-in on a free port, at $STANDIN.
func refundsExample(ts *testscript.TestScript, _ bool, _ []string) {
	const example, connection = "../../examples/refunds", ".archmax/connections/payments.yml"
	ts.Check(os.RemoveAll(ts.MkAbs("example"))) // which the command server leaves, and a push would take along
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(example)))
	program := ts.MkAbs(".bin/standin")
	if output, err := exec.Command("go", "build", "-o", program, example+"/standin").CombinedOutput(); err != nil {
		ts.Fatalf("%v: %s", err, output)
	}
	log, err := os.Create(ts.MkAbs(standInLog))
	ts.Check(err)
	defer log.Close()
	standIn := exec.Command(program, "serve", "127.0.0.1:0")
	standIn.Stdout = log
	ts.Check(standIn.Start())
	ts.Defer(func() {
		_ = standIn.Process.Kill()
		_ = standIn.Wait()
	})
	url := strings.TrimSpace(awaitStandIn(ts, `http://\S+\n`))
	ts.Setenv("STANDIN", url)
	ts.Check(os.WriteFile(ts.MkAbs(connection), []byte(strings.Replace(ts.ReadFile(connection), "http://127.0.0.1:8090", url, 1)), 0o600))
}

// heard waits until the stand-in has printed what a pattern matches.
func heard(ts *testscript.TestScript, _ bool, args []string) { awaitStandIn(ts, args[0]) }

func awaitStandIn(ts *testscript.TestScript, pattern string) string {
	for tick, end := time.Tick(20*time.Millisecond), time.Now().Add(30*time.Second); ; <-tick {
		if found := regexp.MustCompile(pattern).FindString(ts.ReadFile(standInLog)); found != "" {
			return found
		} else if time.Now().After(end) {
			ts.Fatalf("the stand-in never printed %s:\n%s", pattern, ts.ReadFile(standInLog))
		}
	}
}
