package archmax_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/archmax/archmax"
)

// This folder has the first sessions that waited on a call and on a decision with fields. It is never regenerated.
func TestStoredQuestionsCanStillBeAnswered(t *testing.T) {
	root := copyOfFixture(t, "sessions-asking")
	agent := newAgent(t, archmax.Config{Root: root, Env: fixtureModel})

	asked := must(agent.Session(t.Context(), "field")).Decision
	if asked.Instructions != "Post on Friday?" || asked.Quorum != 2 || asked.DueAt.Sub(asked.CreatedAt.Time) != 24*time.Hour {
		t.Errorf("the question is %+v", asked)
	}
	choice := archmax.Choice{To: "post", At: asked.CreatedAt.Time, Variables: map[string]any{"day": "Sunday"}}
	if _, err := agent.Decide(t.Context(), "field", choice); err == nil {
		t.Error("a day that the field does not list was accepted")
	}

	// The first of this session's two calls was approved and has run.
	must(agent.Decide(t.Context(), "call", archmax.Choice{To: "approve", Seq: 3}))
	if got := must(os.ReadFile(filepath.Join(root, "sessions/call/board/second.md"))); string(got) != "Closed on Monday" {
		t.Errorf("the second call wrote %q", got)
	}
}
