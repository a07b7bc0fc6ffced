package session

import (
	"bytes"
	"fmt"
	"testing"
)

// These records stand for users' journals, and are never changed.
const storedDecisions = `{"v":1,"ts":1,"entries":[{"decided":{"state":"treasurer","edge":"approve"}}]}
{"v":1,"ts":2,"entries":[{"used":{"state":"treasurer","subject":"bank__transfer"}}]}
{"v":1,"ts":3,"entries":[{"lapse":true}]}`

func TestStoredDecisionsKeepTheirMeaning(t *testing.T) {
	records := bytes.Split([]byte(storedDecisions), []byte("\n"))
	for i, want := range []string{"approve 0 false", "approve 1 false", "approve 1 true"} {
		s, err := Replay("s", records[:i+1], false)
		if err != nil {
			t.Fatal(err)
		}
		if a := s.Approval("treasurer"); fmt.Sprint(a.Edge, " ", a.Calls("bank__transfer"), a.Lapsed) != want {
			t.Errorf("after record %d: %+v", i+1, a)
		}
	}
}

const storedBriefings = `{"v":2,"ts":1,"entries":[{"turn":{"workflow":"w","specHash":"h","enter":"sow"}},{"message":{"role":"user","text":"Go"}}]}
{"v":2,"ts":2,"entries":[{"briefing":{"state":"sow","clock":"2031-05-04T11:00:00+02:00","trigger":"manual","variables":["trigger"],"limits":["One"],"callsLeft":2,"mustReset":true}},{"message":{"role":"assistant","text":"Done"}}]}
{"v":2,"ts":3,"entries":[{"briefing":{"parked":"Say so.","limits":[]}}]}`

func TestStoredBriefingsKeepTheirMeaning(t *testing.T) {
	s, err := Replay("s", bytes.Split([]byte(storedBriefings), []byte("\n")), false)
	if err != nil || len(s.Briefings) != 2 || len(s.Messages) != 2 {
		t.Fatalf("got %+v, %v", s, err)
	}
	first, second := s.Briefings[0], s.Briefings[1]
	got := fmt.Sprintln(first.State, first.Clock.Format("15:04-07"), first.Trigger, first.Variables, *first.Limits, first.CallsLeft, first.MustReset,
		first.Messages, first.Visit, second.Parked, *second.Limits, second.Messages)
	if got != "sow 11:00+02 manual [trigger] [One] 2 true 1 1 Say so. [] 2\n" {
		t.Error(got)
	}
}
