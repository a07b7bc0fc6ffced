package session

import (
	"bytes"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/base/value"
)

func TestAListThatGoesOnIsStoredByItsNewItem(t *testing.T) {
	for _, c := range []struct {
		before, after string
		appended      bool
	}{
		{`[1,{"a":2}]`, `[1,{"a":2},3]`, true},
		{`[1,2,3]`, `[3,null]`, true},
		{`[1,2,3]`, `[1,2,4]`, false},
		{`[1,2]`, `[1,2.0,3]`, false},
		{`[1]`, `[1,2,3]`, false},
		{`[1]`, `[2]`, false},
		{`"text"`, `[1,2]`, false},
		{`[1]`, `[]`, false},
	} {
		var before, after any
		same(t, "decoding", []error{value.Unmarshal([]byte(c.before), &before), value.Unmarshal([]byte(c.after), &after)}, []error{nil, nil})
		first := Entry{Set: map[string]Variable{"list": {Value: before}}}
		want := map[string]Variable{"list": {Value: after, Locked: true}, "other": {Value: "x"}}
		record := Encode(time.UnixMilli(1), replayed(t, first).EntriesToSet(want))
		same(t, c.after+" needs version 3", bytes.HasPrefix(record, []byte(`{"v":3,`)), c.appended)
		s, err := Replay("s", append(recordsOf(first), record), true)
		if err != nil {
			t.Fatal(err)
		}
		same(t, c.before+" set to "+c.after, s.Variables, want)
	}
}
