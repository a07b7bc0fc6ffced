package requesttypes

import (
	"strings"
	"testing"
)

func TestOnlyWrongBodiesGetComplaints(t *testing.T) {
	const hello = `[{"role":"user","content":"Hello"}]`
	cases := []struct {
		Body
		complaint string
	}{
		{Body{Chat, `{"model":"m","messages":` + hello + `}`}, ""},
		{Body{Chat, `{"model":"m","messages":[{"role":"tool","content":"4"}]}`}, "tool_call_id"},
		{Body{Chat, `{"model":"m","messages":[{"role":"user","content":"Hello","mood":1}]}`}, "mood"},
		{Body{Responses, `{"model":"m","input":` + hello + `}`}, ""},
		{Body{Responses, `{"model":"m","input":` + hello + `,"max_tokens":9}`}, "max_tokens"},
		{Body{Messages, `{"model":"m","max_tokens":9,"messages":` + hello + `}`}, ""},
		{Body{Messages, `{"model":"m","messages":` + hello + `}`}, "max_tokens"},
	}
	var bodies []Body
	for _, c := range cases {
		bodies = append(bodies, c.Body)
	}
	for i, got := range Check(t, bodies...) {
		if want := cases[i].complaint; (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want a complaint about %q", cases[i].JSON, got, want)
		}
	}
}
