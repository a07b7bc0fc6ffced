package workflow

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestRulesAreRead(t *testing.T) {
	w := mustParse(t, everything(t))
	berths, master, tug := w.Fact("berths"), w.State("master"), w.State("tow").Access.AllowTools[0]
	same(t, "fact", []any{berths.From, berths.OutdatedBy, berths.Key.String(), berths.Value.String(), berths.MaxAge, berths.Once, w.Fact("ship").Once},
		[]any{[]string{"reserve", "survey"}, []string{"dredge"}, "args.berth", "result.depth", 90 * time.Minute, false, true})
	same(t, "decision", []any{master.Fields[0].String(), master.Quorum, master.NotBy, master.Timeout},
		[]any{"fee (number, at most 900)", 2, []string{Requester}, Timeout{time.Hour, "tow"}})
	same(t, "grant", []any{tug.When.String(), tug.When[1].Else, tug.Ask.When.String(), tug.Ask.Approvers, tug.Ask.Quorum, tug.Ask.NotBy, tug.Ask.Timeout},
		[]any{"args.tugs > 0 && args.ship == facts.ship", "That is another ship.", "args.tugs > 2", []string{"pilots"}, 2, []string{"master"}, Timeout{After: 48 * time.Hour}})
}

func TestMistakesInRules(t *testing.T) {
	when := func(condition string) string {
		return leading("transitions: [{ to: b, description: Go }], tools: { allow: [{ tool: moor, when: "+condition+" }] }",
			"type: human, instructions: Moor?, fields: [fee], transitions: [{ to: a, description: No }]")
	}
	human := func(keys string) string {
		return leading("transitions: [{ to: b, description: Go }]", "type: human, instructions: Moor?, transitions: [{ to: a, description: No }], "+keys)
	}
	const at = " states.a.tools.allow.0.when"
	for text, want := range map[string]string{
		when(`"decisions.b.edge == 'approve' && decisions.b.fields.fee > 0"`): "",
		when(`"decisions.b.edge != 'rejected'"`):                              "L expr.invalid" + at,
		when("decisions.b.fields.free > 0"):                                   "L expr.invalid" + at,
		when("has(decisions.b.who)"):                                          "L expr.invalid" + at,
		when("has(decisions.a)"):                                              "L state.undefined" + at,
		when("has(facts.ship)"):                                               "L fact.unknown" + at,
		when("[]"):                                                            "L value.invalid" + at,
		when(""):                                                              "L value.invalid" + at,
		when("{ else: No. }"):                                                 "L value.invalid" + at + ".that",
		when("! args.late"):                                                   "L expr.invalid" + at,
		when("!has(args.late)"):                                               "L file.syntax",
		inState("transitions: [{ to: a, description: Go, when: args.x }]"):                                            "L expr.invalid states.a.transitions.0.when",
		inState("tools: { forbid: [{ tool: moor, ask: true }] }"):                                                     "L key.unknown states.a.tools.forbid.0.ask",
		inState("tools: { allow: [{ tool: archmax_reset, ask: true }] }"):                                             "L grant.control states.a.tools.allow.0",
		inState("tools: { allow: [{ tool: archmax_set_variables, when: 'false' }] }"):                                 "L grant.control states.a.tools.allow.0",
		strings.Replace(human("fields: [fee]"), "No }", "No }, { to: a, description: Cheap, when: vars.fee < 5 }", 1): "E human.edge states.b.transitions.1.to",
		// A state that was renamed must not leave a denial that never applies.
		atRoot(`tools: { forbid_always: [{ tool: moor, when: "decisions.?old.edge.orValue('') == 'reject'" }] }`): "L state.undefined tools.forbid_always.0.when",
		atRoot(`tools: { forbid_always: [{ tool: moor, when: "'old-name' in decisions" }] }`):                     "L state.undefined tools.forbid_always.0.when",
		inState("quorum: 2"): "L decision.invalid states.a.quorum",
		atRoot("facts: { ship: { from: radio, key: vars.x } }"):            "L expr.invalid facts.ship.key",
		atRoot("facts: { ship: { from: radio, once: true, maxAge: 1h } }"): "L fact.invalid facts.ship.once",
		atRoot("facts: { ship: { from: radio, maxAge: 60 } }"):             "L value.invalid facts.ship.maxAge",
		atRoot("facts: { ship: { from: radio, maxAge: 0 } }"):              "L value.invalid facts.ship.maxAge",
		atRoot("facts: { ship: }"):                                         "L value.invalid facts.ship",
		human("budget: { timeoutMs: 1000 }"):                               "E state.unused-key states.b.budget.timeoutMs",
		human("timeout: 24h"):                                              "L value.invalid states.b.timeout",
		human("timeout: { after: 24h }"):                                   "L value.invalid states.b.timeout.to",
		human("timeout: { after: 24h, to: b }"):                            "L decision.invalid states.b.timeout.to",
		human("notBy: [requestor]"):                                        "L state.undefined states.b.notBy.0",
		human("quorum: 0"):                                                 "L value.invalid states.b.quorum",
	} {
		if got := summary(Parse("harbour", text, "")); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestAFindingPointsIntoItsExpression(t *testing.T) {
	text := `instructions: Be brief.
tools:
  forbid_always:
    - { tool: a, when: args.x > 1 && facts.one }
    - { tool: b, when: 'args.x == ''é'' && facts.two' }
    - { tool: c, when: "args.x == \"a\" && args.y = 1" }
    - tool: d
      when: >-
        args.x > 1 &&

          facts.three
states: { a: { triggers: { manual: } } }
`
	for _, text := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
		_, findings := Parse("harbour", text, "")
		var places []string
		for _, d := range findings {
			places = append(places, fmt.Sprint(d.Line, ":", d.Column))
		}
		same(t, "places", places, []string{"4:38", "5:44", "6:51", "11:11"})
	}
}
