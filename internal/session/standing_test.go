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
	for i, want := range []string{"map[treasurer:{approve map[]}]", "map[treasurer:{approve map[bank__transfer:1]}]", "map[]"} {
		if s, err := Replay("s", records[:i+1], false); err != nil || fmt.Sprint(s.Standing) != want {
			t.Errorf("after record %d: %+v, %v", i+1, s, err)
		}
	}
}
