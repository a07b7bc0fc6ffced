package archmax_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/archmax/archmax"
	"github.com/archmax/archmax/internal/testenv"
)

func TestAWorkspacesConnectionsServeStatesAndFallbacks(t *testing.T) {
	down := testenv.Model(t, func(testenv.ModelCall) testenv.ModelAnswer {
		return testenv.ModelAnswer{Status: http.StatusUnauthorized}
	})
	backup := testenv.Model(t, func(call testenv.ModelCall) testenv.ModelAnswer {
		return testenv.ModelAnswer{Say: call.Model + " " + call.Header.Get("Authorization")}
	})
	for state, want := range map[string]string{", model: backup/m2": "m2 Bearer second 20", "": "m3 Bearer second 30"} {
		agent := newAgent(t, archmax.Config{
			FS: files("workflows/w/workflow.yaml", "instructions: Work.\nstates: { a: { triggers: { manual: }"+state+" } }",
				".archmax/connections/backup.yml", "version: 1\nkind: llm\ncredential: backup-key\nbaseUrl: "+backup+
					"\nrates: { m2: { input: 0, output: 2000000 }, m3: { input: 0, output: 3000000 } }"),
			Env:            []string{"ARCHMAX_API_BASE_URL=" + down, "ARCHMAX_API_KEY=first", "ARCHMAX_MODEL=m1", "ARCHMAX_PRICE_OUTPUT=9000000", "ARCHMAX_CREDENTIAL_BACKUP_KEY=second"},
			FallbackModels: []string{"backup/m3"},
		})
		outcome := must(agent.Send(t.Context(), archmax.Firing{Message: "Go"}))
		if got := fmt.Sprint(outcome.Reply, " ", *outcome.Usage.CostUSD); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestABadEndpointOptionIsNamed(t *testing.T) {
	_, err := archmax.New(t.Context(), archmax.Config{FS: files(), Workflow: "w", Env: []string{}, Endpoint: archmax.Endpoint{ContextWindow: 128}})
	if err == nil || !strings.Contains(err.Error(), "Config.Endpoint.ContextWindow") {
		t.Errorf("got %v", err)
	}
}
