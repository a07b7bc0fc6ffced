package mcptools

import (
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/value"
)

func TestAResultOfManyValuesIsPassedOnAsTextOrRefused(t *testing.T) {
	s := listen(t, overHTTP(orchard(nil), nil))
	f := connectFarm(t, s.keys())
	rows := "[" + strings.Repeat(`{"k":1},`, value.MaxObjects) + "{}]"
	s.become(answers(`{"structuredContent":{"rows":` + rows + `}}`))
	if got := f.call("echo", "{}"); got != `{"rows":`+rows+`}` {
		t.Errorf("got %.100s", got)
	}
	s.become(answers(`{"content":` + rows + `}`))
	wantPhrases(t, f.call("echo", "{}"), "200,000 objects", "effect is unknown")
}
