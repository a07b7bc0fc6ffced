package archmax_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/testenv"
)

// After an edit to a prompt or a built-in tool, run archmax test --record in each example.
func TestTheExamplesReplayWithoutAModel(t *testing.T) {
	played := 0
	for _, root := range must(filepath.Glob("examples/*/workflows")) {
		config := archmax.Config{FS: os.DirFS(filepath.Dir(root)), Env: []string{"ARCHMAX_API_BASE_URL="}}
		config.OnEvent = func(e archmax.Event) {
			if e.Scope == "recording" {
				t.Error(e.Message)
			}
		}
		for _, config.Workflow = range must(archmax.Workflows(config)) {
			if _, err := archmax.RunCases(t.Context(), config, archmax.CaseOptions{}); err == nil {
				t.Fatal("there is a model")
			}
			for _, result := range must(archmax.RunCases(t.Context(), config, archmax.CaseOptions{Replay: true})).Results {
				if played++; result.Verdict.Status != "passed" {
					t.Errorf("%s: %s", root, result.Verdict.Failures)
				}
			}
		}
	}
	if played < 5 {
		t.Errorf("only %d cases were found", played)
	}
}

func TestARecordingHoldsNoKeyAndItsReplayNeedsNone(t *testing.T) {
	const key, token = "sk-the-models-own-key", "the-servers-own-token"
	var reached atomic.Int64
	endpoint := testenv.Model(t, func(call testenv.ModelCall) testenv.ModelAnswer {
		if reached.Add(1); call.Answers() == 0 {
			return testenv.ModelAnswer{Tool: "office__stamp", Args: `{"form": 7}`}
		}
		return testenv.ModelAnswer{Say: "Stamped."}
	})
	server := testenv.Tools(t, func(header http.Header, _ string) string {
		reached.Add(1)
		return "Stamped for " + header.Get("Authorization")
	})
	authored := files(
		".archmax/connections/office.yml", "version: 1\nkind: mcp\ncredential: office\nurl: "+server,
		"workflows/desk/workflow.yaml", "states: { stamp: { triggers: { manual: }, tools: { allow: [office__stamp] } } }",
		"workflows/desk/tests/forms/seven.test.yaml", "title: T\ndescription: D\nrealTools: [office__stamp]\nsteps: [{ send: Form 7 }, { reply: { includes: Stamped } }]")
	config := archmax.Config{Root: t.TempDir(), Env: []string{
		"ARCHMAX_API_BASE_URL=" + endpoint, "ARCHMAX_API_KEY=" + key, "ARCHMAX_MODEL=scripted", "ARCHMAX_CREDENTIAL_OFFICE=" + token,
	}}
	if err := os.CopyFS(config.Root, authored); err != nil {
		t.Fatal(err)
	}
	run := func(options archmax.CaseOptions) string {
		return strings.Join(must(archmax.RunCases(t.Context(), config, options)).Results[0].Verdict.Failures, "; ")
	}
	failures := run(archmax.CaseOptions{Record: true})
	saved := string(must(os.ReadFile(filepath.Join(config.Root, "workflows/desk/tests/recordings/forms/seven.json"))))
	if failures != "" || !strings.Contains(saved, "Stamped for Bearer [hidden]") || strings.Contains(saved, "-own-") || strings.Contains(saved, "127.0.0.1") {
		t.Errorf("%s\n%s", failures, saved)
	}

	config.SystemPrompt = "Your key is " + key
	if failures := run(archmax.CaseOptions{Record: true}); !strings.Contains(failures, "was not written") || strings.Contains(failures, key) {
		t.Errorf("a prompt with the key gave %q", failures)
	}

	config.SystemPrompt, config.Env = "", []string{}
	reached.Store(0)
	if failures := run(archmax.CaseOptions{Replay: true}); failures != "" || reached.Load() != 0 {
		t.Errorf("the replay reached out %d times, with the failures %q", reached.Load(), failures)
	}
}
