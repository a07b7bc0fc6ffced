package diag

import "testing"

func TestPlaceSaysWhatIsKnown(t *testing.T) {
	for want, d := range map[string]Diagnostic{
		"a.yaml":     {File: "a.yaml"},
		"a.yaml:3":   {File: "a.yaml", Line: 3},
		"a.yaml:3:7": {File: "a.yaml", Line: 3, Column: 7},
	} {
		if got := d.Place(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
