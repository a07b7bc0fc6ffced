package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/runtime/session"
)

// startsThree asks for each key once, whatever it is told.
func startsThree(ctx context.Context, request *model.Request) (*model.Response, error) {
	if slices.ContainsFunc(request.Messages, func(m *model.Message) bool { return m.Role == model.ToolResult }) {
		return say("Done.")(ctx, request)
	}
	return do(`archmax_start_item {"key":"a"}`, `archmax_start_item {"key":"b"}`, `archmax_start_item {"key":"c"}`)(ctx, request)
}

func TestWhereverABatchIsCutOffEachStartIsMadeAndCountsOnce(t *testing.T) {
	for name, grant := range map[string]string{"granted": "archmax_start_item", "asked": "{ tool: archmax_start_item, ask: true }"} {
		t.Run(name, func(t *testing.T) {
			for records, cutOff := int64(1), true; cutOff; records++ {
				r := newRig(t, "states: { sow: { triggers: { manual: }, instructions: Start., tools: { allow: ["+grant+"] } } }",
					"workflows/nursery/invariants.yaml", "[{ tool: archmax_start_item, limit: { max: 2, per: session } }]",
					"workflows/item/workflow.yaml", "states: { only: { triggers: { manual: }, instructions: Work. } }")
				launched := map[string]bool{}
				r.config.Launch = func(ctx context.Context, s Start) (Started, error) {
					launched[s.Origin.Key] = true
					return pretendToLaunch(ctx, s)
				}
				room := r.limitStore()
				room.Store(records)
				outcome, err := r.executor(slices.Repeat([]reply{startsThree}, 9)...).Send(t.Context(), Firing{SessionID: "s"})
				for cutOff = false; err != nil || outcome.Status == session.AwaitingDecision; {
					if err != nil && cutOff {
						t.Fatalf("after %d records: %v", records, err)
					} else if err != nil {
						cutOff = true
						room.Store(1 << 30)
					}
					if r.stored("s").Status == session.AwaitingDecision {
						outcome, err = r.executor().Decide(t.Context(), "s", Choice{To: session.Approve})
					} else {
						outcome, err = r.executor().Resume(t.Context(), "s")
					}
				}
				r.replies = nil // how many are needed depends on the cut
				s := r.stored("s")
				if got := fmt.Sprint(s.Status, slices.Sorted(maps.Keys(launched)), len(s.Starts), len(s.Effects.Unknown)); got != "completed[a b] 2 0" {
					t.Errorf("after %d records: %s", records, got)
				}
			}
		})
	}
}
