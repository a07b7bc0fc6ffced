package workflow_test

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/archmax/archmax/internal/spec/workflow"
)

func limitRule(t *testing.T, text string) workflow.Invariant {
	t.Helper()
	rules, findings := workflow.LoadInvariants(fstest.MapFS{"workflows/w/invariants.yaml": {Data: []byte(text)}}, "w")
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	return rules[len(rules)-1]
}

func TestATotalIsIdentifiedByWhatItCounts(t *testing.T) {
	const (
		when = `["args.currency == 'EUR'", args.amount > 0]`
		rule = `- { tool: shop__refund, when: ` + when + `, limit: { sum: args.amount, max: 5000, per: day, by: args.to } }`
		// Stored totals carry this id, so a release that gave another would start them all from zero.
		stored = "d94b3824dc9aa8bcf17d804d"
	)
	for _, edit := range []struct {
		old, new string
		same     bool
	}{
		{"", "", true},
		{"5000", "20", true},
		{"- {", "- { tool: other, never: true }\n- {", true},
		{"limit:", "onlyIn: [pay], limit:", true},
		{when, `'(args.amount>0) && args.currency=="EUR"'`, true},
		{"args.amount > 0", "{ that: args.amount > 0, else: No. }", true},
		{"shop__refund", "shop__pay", false},
		{"EUR", "USD", false},
		{"sum: args.amount", "sum: args.fee", false},
		{"sum: args.amount,", "", false},
		{"args.to", "args.from", false},
		{"day", "month", false},
	} {
		if id := limitRule(t, strings.Replace(rule, edit.old, edit.new, 1)).TotalID(); (id == stored) != edit.same {
			t.Errorf("after %q becomes %q, the id is %s", edit.old, edit.new, id)
		}
	}
}

func TestPeriodsAreThoseOfUTC(t *testing.T) {
	newYear := time.Date(2027, 1, 1, 0, 30, 0, 0, time.FixedZone("Berlin", 3600))
	for per, want := range map[string]string{workflow.PerDay: "2026-12-31", workflow.PerMonth: "2026-12", workflow.PerSession: ""} {
		if got := (workflow.Limit{Per: per}).Period(newYear); got != want {
			t.Errorf("per %s: got %q, want %q", per, got, want)
		}
	}
}
