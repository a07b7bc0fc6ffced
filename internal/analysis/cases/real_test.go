package cases

import (
	"context"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/runtime/engine"
)

func TestAnActingOutsideToolRunsOnlyIfTheCaseListsIt(t *testing.T) {
	for name, c := range map[string]struct {
		outside, readOnly bool
		keys              string
		refused           bool
	}{
		"it acts":              {outside: true, refused: true},
		"another is listed":    {outside: true, keys: "realTools: [studio__kiln]\n", refused: true},
		"it is listed":         {outside: true, keys: "realTools: [studio__shelf]\n"},
		"it only reads":        {outside: true, readOnly: true},
		"it is the host's own": {},
	} {
		t.Run(name, func(t *testing.T) {
			s, ran := newStudio(t, pottery, potteryReplies), false
			s.setup.Tools = []engine.Tool{{Name: "studio__shelf", Outside: c.outside, ReadOnly: c.readOnly, Run: func(context.Context, engine.ToolCall) (string, error) {
				ran = true
				return "a real shelf", nil
			}}}
			result := s.play(c.keys + "steps: [{ send: A bowl }]")
			told := strings.Contains(strings.Join(s.toolResults(), ""), "realTools")
			if ran == c.refused || told != c.refused || (len(result.RefusedTools) == 1) != c.refused {
				t.Errorf("ran: %t; the model read %q; refused: %v", ran, s.toolResults(), result.RefusedTools)
			}
		})
	}
}

func TestRealToolsTakesOnlyNames(t *testing.T) {
	for written, says := range map[string]string{`true`: "realTools", `["studio__*"]`: "no pattern", `[write_file]`: "built-in", `[archmax_workflow_kiln]`: "a sub-workflow's too"} {
		result := newStudio(t, pottery, potteryReplies).play("realTools: " + written + "\nsteps: [{ send: Hello }]")
		if !strings.Contains(result.Error, says) {
			t.Errorf("%s gives the error %q", written, result.Error)
		}
	}
}
