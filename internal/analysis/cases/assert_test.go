package cases

import (
	"strings"
	"testing"
)

const (
	greeted  = "send: Hello"
	inReview = "send: A bowl"
	inKiln   = inReview + "\n- decide: { to: firing, comment: Sound }"
	fired    = inKiln + "\n- deliver: { trigger: pyrometer, variables: { heat: 1222 } }"
	refused  = "send: A plastic cup"
)

func TestAssertions(t *testing.T) {
	for _, c := range []struct {
		actions, assertion string
		// seen is a part of what a failure shows, and empty for a pass.
		seen string
	}{
		{greeted, "succeeded: true", ""},
		{fired, "succeeded: true", ""},
		{inReview, "succeeded: true", "a park for decision in 'review'"},
		{refused, "succeeded: true", `a raise of 'not-clay' in 'intake' with the reason "Plastic melts in a kiln"`},

		{inReview, "parked: true", ""},
		{inReview + "\n- send: Well", "parked: { channel: decision, state: review }", ""},
		{inKiln, "parked: input", ""},
		{inKiln, "parked: decision", "a park for input in 'firing'"},
		{inKiln, "parked: { state: review }", "a park for input in 'firing'"},
		{fired, "parked: {}", "a turn that completed in 'firing'"},

		{refused, "raised: true", ""},
		{refused, "raised: not-clay", ""},
		{refused, "raised: { reason: /MELTS/i }", ""},
		{refused, "raised: { reason: Plastic melts }", "Plastic melts in a kiln"},
		{refused, "raised: not", "'not-clay'"},
		{refused + "\n- " + greeted, "raised: true", "completed"},

		{fired, "reachedState: review", ""},
		{inReview, "reachedState: intake", `the trail intake (trigger "manual") → review (agent "Dry")`},
		{greeted + "\n- " + greeted, "noTraversal: true", ""},
		{inReview, "noTraversal: true", "review (agent"},
		{fired, "triggerArrival: pyrometer", ""},
		{inReview, "triggerArrival: Dry", "the trail"},
		{inKiln + "\n- send: Ready", "trail: { kind: trigger, reason: manual, count: 2 }", ""},
		{inReview + "\n- send: Well", "trail: { kind: trigger, count: 1 }", ""},
		{fired, "trail: { to: firing, kind: human, reason: Sound, count: 1 }", ""},
		{fired, "trail: { to: firing, count: 1 }", "2 in the trail"},
		{fired, "trail: { reason: '', count: 4 }", "0 in the trail"},
		{fired, "ranWorkflow: { workflow: glaze, count: 0 }", ""},
		{fired, "ranWorkflow: { workflow: glaze }", "0 in the trail"},

		{fired, "variables: { expect: { heat: 1222.0, load: 10 }, path: { load: pieces.-1.cone }, locked: { heat: true, load: false } }", ""},
		{fired, "variables: { expect: { load: 9007199254740992 }, path: { load: id } }", "9007199254740993"},
		{fired, "variables: { expect: { load: { id: 9007199254740993 } } }", `"pieces"`},
		{fired, "variables: { expect: { heat: /1222/ } }", "1222"},
		{fired, "variables: { expect: {}, locked: { load: true } }", "it unlocked"},

		{fired, "facts: { expect: { shelf: /real/, shelves: { stoneware: { cm: 20 } } }, missing: shelves.earthenware }", ""},
		{fired, "facts: { expect: { shelves: { stoneware: { cm: 21 } } } }", `{"stoneware":{"cm":20}}`},
		{fired, "facts: { expect: { shelf: null } }", "a real shelf"},
		{fired, "facts: { missing: shelves.stoneware }", `{"cm":20}`},
		{greeted, "facts: { expect: { shelf: /real/ } }", "that it is missing"},
		{greeted, "facts: { missing: [shelf, shelves] }", ""},

		{fired, "reply: { includes: [Finding a shelf, A potter will look, \"kiln.\\nCome\"], excludes: [Sound, pyrometer, a real shelf, come] }", ""},
		{greeted, "reply: { includes: welcome }", `"Welcome to\nthe studio."`},
		{fired, "reply: { excludes: /potter/ }", "A potter will"},
		{refused, "reply: { includes: Sorry }", "no text at all, after a raise"},

		{fired, "calledTool: { name: studio__shelf, input: { size: { cm: 20 }, glazes: /ash/, owner: '${{trigger}}' } }", ""},
		{fired, "calledTool: { name: shelf }", ""},
		{fired, "calledTool: { name: studio__shelf, input: { clay: earthenware } }", ""},
		{fired, "calledTool: { name: studio__shelf, input: { clay: raku } }", `studio__shelf {"clay":"earthenware"} (rejected)`},
		{fired, "calledTool: { name: archmax_note }", "archmax_wait"},
		{fired, "notCalledTool: { name: archmax_advance, input: { to: firing } }", ""},
		{fired, "notCalledTool: { name: archmax_wait }", `"reason":"Firing"`},
		{fired, "blockedTool: { name: studio__shelf }", ""},
		{fired, "blockedTool: { name: studio__shelf, input: { clay: stoneware } }", "(completed)"},
		{greeted, "usedNoTools: true", ""},
		{refused, "usedNoTools: true", "archmax_raise"},
	} {
		result := newStudio(t, pottery, potteryReplies).play("steps:\n- " + c.actions + "\n- " + c.assertion)
		switch {
		case result.Error != "":
			t.Errorf("%s: %s", c.assertion, result.Error)
		case (result.Verdict.Status == Passed) != (c.seen == "") || !strings.Contains(result.Records[0].Seen, c.seen):
			t.Errorf("%s\n got %+v\nwant to see %q", c.assertion, result.Records, c.seen)
		}
	}
}

func TestVariablesGiveARecordForEachValueAndLock(t *testing.T) {
	result := newStudio(t, pottery, potteryReplies).play(`variables: { owner: Guild }
steps:
- send: A bowl
- variables:
    expect: { owner: Market, gone: 1, load: 6 }
    path: { load: pieces.2.cone }
    locked: { trigger: true, gone: true, load: false, owner: true }
- succeeded: true`)
	var details []string
	for _, record := range result.Records {
		details = append(details, record.Status+": "+record.Detail)
	}
	same(t, "records", details, []string{
		`failed: expected owner = "Market", but saw "Guild"`,
		"passed: owner locked",
		"failed: expected gone to be set, but saw these variables: load, owner, trigger",
		`failed: expected load.pieces.2.cone = 6, but saw nothing at that path in {"id":9007199254740993,"pieces":[{"cone":6},{"cone":10}]}`,
		"passed: trigger locked",
		"not-executed: ",
	})
	same(t, "line", result.Records[0].Line, 6)
}

func TestARefusedStartIsAnOutcome(t *testing.T) {
	s := newStudio(t, "states: { intake: { triggers: { manual: { requires: [owner] } } } }", potteryReplies)
	result := s.play("steps: [{ send: Hello }, { noTraversal: true }, { usedNoTools: true }, { succeeded: true }]")
	same(t, "records", statuses(result), "1 noTraversal passed, 2 usedNoTools passed, 3 succeeded failed")
	same(t, "error", result.Error, "")
	contains(t, result.Records[2].Detail, "a rejected turn", "'owner' is not set")
}
