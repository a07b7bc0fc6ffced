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
