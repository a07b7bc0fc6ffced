package session

import (
	"slices"
	"strings"
	"testing"
)

func started(id string) Entry { return Entry{Started: &ActingCall{CallID: id, Tool: "refund"}} }

func callIDs(calls []ActingCall) string {
	var ids []string
	for _, call := range calls {
		ids = append(ids, call.CallID)
	}
	return strings.Join(ids, " ")
}

func TestACallWithAnUnknownEffectIsFlaggedAndKeepsItsToolClosed(t *testing.T) {
	timedOut := Entry{Finished: &Finish{CallID: "c1", Unknown: "It timed out."}}
	inScript := Entry{Finished: &Finish{CallID: "c1", Within: []string{"script"}}}
	done, notDone := Entry{Mark: &Mark{CallID: "c1", Done: true}}, Entry{Mark: &Mark{CallID: "c1"}}
	for name, c := range map[string]struct {
		then            []Entry
		flagged, closed bool
	}{
		"it finished":                       {[]Entry{{Finished: &Finish{CallID: "c1"}}, completed}, false, false},
		"it timed out":                      {[]Entry{timedOut}, true, true},
		"the turn was cancelled during it":  {[]Entry{cancelled}, true, true},
		"a crash, then a resume":            {[]Entry{{Resume: true}}, true, true},
		"a new turn after a cancelled one":  {[]Entry{cancelled, nextTurn}, true, true},
		"a new turn after a completed one":  {[]Entry{timedOut, completed, nextTurn}, true, false},
		"marked as not done":                {[]Entry{timedOut, notDone}, false, false},
		"marked as done":                    {[]Entry{timedOut, done}, false, true},
		"marked as done, then a decision":   {[]Entry{timedOut, done, moved(StepHuman, "pay")}, false, false},
		"not marked, then a decision":       {[]Entry{timedOut, moved(StepHuman, "pay")}, true, true},
		"its script ended":                  {[]Entry{inScript, {StepEnded: "script"}, {Lost: "c1"}}, false, false},
		"its script was cut off afterwards": {[]Entry{inScript, {Lost: "c1"}}, true, true},
	} {
		effects := replayed(t, slices.Concat([]Entry{firstTurn, started("c1")}, c.then)...).Effects
		same(t, name+": flagged", callIDs(effects.Unknown) == "c1", c.flagged)
		same(t, name+": closed", callIDs(effects.Closed) == "c1", c.closed)
	}
}
