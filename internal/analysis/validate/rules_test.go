package validate

import "testing"

func TestTheToolsOfFacts(t *testing.T) {
	fact := func(keys, want string) example {
		return example{root: "facts: { crop: { " + keys + " } }", a: allow("weigh_crop, sell_crop"), want: want}
	}
	hooked := fact("from: count_trees", "W fact.tool facts.crop.from")
	hooked.b, hooked.files = "before: { script: hooks/count.js }", files{"workflows/orchard/hooks/count.js": "export default () => ok()"}
	runExamples(t, []example{
		fact("from: weigh_crop, outdatedBy: sell_crop", ""),
		fact("from: [weigh_crop, weigh_corp]", "E fact.tool facts.crop.from.1"),
		fact("from: read_file", "E fact.tool facts.crop.from"),
		fact("from: 'weigh*'", "E value.invalid facts.crop.from"),
		fact("from: weigh_crop, outdatedBy: sell_crops", "E fact.tool facts.crop.outdatedBy"),
		fact("from: weigh_crop, outdatedBy: burn_everything", "W fact.tool facts.crop.outdatedBy"),
		hooked,
	})
}

func TestConditionsThatTrustTheModel(t *testing.T) {
	const (
		sell      = "{ tool: sell, when: args.price >= vars.price }"
		untrusted = "W condition.untrusted "
	)
	// third adds a state c after b.
	third := func(b, keys, want string) example {
		return example{a: "requires: [price]", b: b + " }\n  c: { " + keys, want: want}
	}
	const human = "type: human, instructions: Sell?, transitions: [{ to: c, description: Sell }]"
	const cheap = "transitions: [{ to: c, description: Cheap, when: vars.price < 5 }]"
	runExamples(t, []example{
		{a: allow(sell), want: untrusted + "~.tools.allow.0.when"},
		{root: forbidAlways(sell), want: untrusted + "tools.forbid_always.0.when"},
		{a: "locks: [price]", b: allow(sell), want: untrusted + "states.b.tools.allow.0.when"},
		{a: allow("{ tool: sell, ask: { when: vars.price > 5 } }"), want: untrusted + "~.tools.allow.0.ask.when"},
		{a: allow("{ tool: sell, when: vars.price > 5, ask: true }")},
		{a: "triggers: { manual: { requires: [price] } }, " + allow(sell)},
		{a: "triggers: { manual: { requires: [price] }, chat: }, " + allow(sell), want: untrusted + "~.tools.allow.0.when"},
		{a: "triggers: { manual: { requires: [prices] } }, " + allow(sell), want: "W guard.unbacked ~.tools.allow.0.when"},
		{a: "type: code, script: scripts/a.js, locks: [price]", b: allow(sell), files: files{"workflows/orchard/scripts/a.js": "export default () => {}"}},
		third(human, allow(sell), ""),
		third(human, "locks: [price], "+allow(sell), untrusted+"states.c.tools.allow.0.when"),
		third(human+", timeout: { after: 1h, to: c }", allow(sell), "W decision.timeout states.b.timeout.to, "+untrusted+"states.c.tools.allow.0.when"),
		third(cheap, "", untrusted+"states.b.transitions.0.when"),
		third(cheap+", locks: [price]", "", untrusted+"states.b.transitions.0.when"),
		third(cheap+", locks: [price]", allow(sell), ""),
	})
	report := example{root: "facts: { prices: { from: quote } }", a: allow("quote, " + sell)}.validate(t)
	contains(t, report.Diagnostics[0].Message, "Read facts.prices instead, or lock it: add price to the requires of every trigger")
}

func TestConditionsAndDecisionsThatCannotWork(t *testing.T) {
	const sell = "{ tool: sell, when: args.price > 5 }"
	// The timeout leads to d, which comes after the approval's target.
	const late = "type: human, instructions: Sell?, timeout: { after: 1d, to: d }, transitions: [{ to: c, type: approve, description: Sell }] }\n" +
		"  c: { transitions: [{ to: d, description: Packed }] }\n  d: { "
	human := func(keys, want string) example {
		return example{b: "type: human, transitions: [{ to: a, type: approve, description: Sell }], " + keys, want: want}
	}
	runExamples(t, []example{
		{a: allow(sell + ", sell"), want: "W condition.idle ~.tools.allow"},
		{a: allow("{ tool: sell, ask: { when: args.price > 50 } }, { tool: sell, ask: { when: args.price > 5 } }"), want: "E ask.bypassed ~.tools.allow"},
		{a: allow("{ tool: sell, when: args.price > 50, ask: true }, { tool: sell, ask: { when: args.price > 5 } }")},
		{a: allow("{ tool: sell, when: args.pears, ask: true }, { tool: sell, when: args.plums, ask: { when: args.price > 5 } }"), want: "W ask.bypassed ~.tools.allow"},
		{root: allowAlways(sell), a: allow("sell"), want: "W condition.idle ~.tools.allow"},
		{a: allow("{ tool: weather, when: args.day > 0 && args.days > 0 }"), want: "W condition.argument ~.tools.allow.0.when"},
		{a: both("sell", sell+", { tool: archmax_advance, when: now.getHours() > 17 }")},
		{a: allow("{ tool: sell, ask: { quorum: 2, approvers: [a@example.com] } }"), want: "E decision.quorum ~.tools.allow"},
		human("instructions: Sell?, quorum: 2, approvers: [a@example.com, A@example.com]", "E decision.quorum states.b.quorum"),
		human("instructions: Sell?, quorum: 3, approvers: [a@example.com, 'group:growers']", ""),
		human("instructions: Sell?, timeout: { after: 1d, to: a }", "W decision.timeout states.b.timeout.to"),
		{b: late + allow("sell"), want: "W decision.timeout states.b.timeout.to"},
		{b: late + "instructions: Say goodbye."},
		human("instructions: 'Sell at ${{price}}?'", "W guard.unbacked states.b.instructions"),
		human("instructions: 'Sell at ${{price}}?', fields: [price]", ""),
	})
}
