package release

import (
	"slices"
	"strings"
	"testing"
)

const (
	refunds     = "workflows/refunds/workflow.yaml"
	refundRules = "workflows/refunds/invariants.yaml"
	helper      = "workflows/helper/workflow.yaml"

	smallGrant = `{ tool: refund, when: "args.amount <= 100 && args.amount <= facts.order.total" }`
	askedGrant = `{ tool: mail, ask: { when: "args.to != vars.customer", approvers: [a@example.com], quorum: 2, notBy: [requester], timeout: 1h } }`
)

var shop = files{
	refunds: `facts:
  user: { from: find_user, once: true }
  order: { from: get_order, outdatedBy: [refund] }
states:
  triage:
    triggers: { manual: }
    instructions: Sort it.
    tools: { allow: [find_user, get_order] }
    transitions:
      - { to: small, description: Small, when: vars.amount <= 100 }
      - { to: manager, description: Large }
  small:
    tools: { allow: [` + smallGrant + `, ` + askedGrant + `] }
  manager:
    type: human
    instructions: Refund ${{amount}}?
    fields: [{ name: amount, type: number, maximum: 1000 }]
    quorum: 2
    notBy: [requester]
    timeout: { after: 24h, to: director }
    transitions: [{ to: large, type: approve, description: Pay }, { to: closed, type: reject, description: Decline }]
  director:
    type: human
    instructions: Refund it?
    timeout: { after: 7d, to: closed }
    transitions: [{ to: large, type: approve, description: Pay }, { to: closed, type: reject, description: Decline }]
  large:
    tools: { allow: [{ tool: refund, when: [{ that: args.amount <= facts.order.total, else: Too much. }] }] }
  closed: { instructions: Say so. }
`,
	refundRules: `- { tool: refund, require: args.amount <= facts.order.total }
- { tool: refund, when: args.amount > 100, onlyAfter: [{ state: manager, edge: approve }, { state: director, edge: approve }] }
- { tool: refund, limit: { sum: args.amount, max: 5000, per: day } }
- { tool: mail, when: args.to != vars.customer, asked: true }
`,
	helper: "facts: { order: { from: get_order } }\nstates: { work: { triggers: { manual: }, tools: { allow: [" + smallGrant + "] } } }",
}

func TestVerifyWithConditions(t *testing.T) {
	const (
		small    = "manual → triage → small: refund"
		withinIt = "args.amount <= facts.order.total"
	)
	delegates := []string{refunds, "[find_user,", "[archmax_workflow_helper, find_user,"}
	onlyRule := func(rule string, edits ...string) []string {
		return append([]string{refundRules, "", "- " + rule}, edits...)
	}
	forGold := func(condition string) []string {
		return onlyRule(`{ tool: mail, require: "`+condition+`" }`, refunds, "vars.amount <= 100", `"`+condition+`"`)
	}
	for name, c := range map[string]struct {
		edits []string
		// want has the path, the condition and the example of each broken rule.
		want string
	}{
		"as written":        {},
		"a higher bound":    {[]string{refunds, "args.amount <= 100", "args.amount <= 500"}, small + " when args.amount <= 500 && " + withinIt + " | args.amount > 100 | args.amount = 500"},
		"a clause left out": {[]string{refunds, " && " + withinIt, ""}, small + " when args.amount <= 100 | " + withinIt + " | "},
		"a second grant":    {[]string{refunds, smallGrant, smallGrant + ", { tool: refund, when: " + withinIt + " }"}, small + " when " + withinIt + " | args.amount > 100 | args.amount = 101"},
		"a denial instead":  {[]string{refunds, "args.amount <= 100 && ", "", refunds, "  small:\n    tools: {", "  small:\n    tools: { forbid: [{ tool: '*', when: args.amount > 99 }],"}, ""},
		"a denial with a glob": {
			onlyRule("{ tool: mail, when: args.n > 5, never: true }", refunds, "states:", "tools: { forbid_always: [{ tool: mail, args: { to: a }, when: args.n > 5 }] }\nstates:", refunds, askedGrant, "mail"),
			"manual → triage → small: mail | args.n > 5 | args.n = 6",
		},
		"one alternative":       {[]string{refundRules, ", { state: director, edge: approve }", ""}, "manual → triage → manager → (timeout) director → (approve) large: refund when " + withinIt + " | args.amount > 100 | args.amount = 101"},
		"a timeout that pays":   {[]string{refunds, "24h, to: director", "24h, to: large"}, "manual → triage → manager → (timeout) large: refund when " + withinIt + " | args.amount > 100 | args.amount = 101"},
		"nobody asked":          {[]string{refunds, askedGrant, "mail"}, "manual → triage → small: mail | args.to != vars.customer | "},
		"asked by another":      {[]string{refunds, askedGrant, "mail, { tool: mail, ask: true }"}, ""},
		"asked too late":        {onlyRule("{ tool: mail, when: args.n > 5, asked: true }", refunds, "args.to != vars.customer", "args.n > 9"), "manual → triage → small: mail (asking a person when args.n > 9) | args.n > 5 | args.n = 9"},
		"a child's own fact":    {delegates, "manual → triage → (workflow helper) work: refund when args.amount <= 100 && " + withinIt + " | " + withinIt + " | "},
		"the caller's denial":   {slices.Concat(delegates, []string{refunds, "states:", "tools: { forbid_always: [{ tool: refund, when: args.amount > facts.order.total }] }\nstates:"}), ""},
		"a fact that lasts":     {append(forGold("facts.user.gold"), refunds, askedGrant, "mail"), ""},
		"a fact that changes":   {append(forGold("facts.order.gold"), refunds, askedGrant, "mail"), "manual → triage → small: mail | facts.order.gold | facts.order.gold = false"},
		"a variable":            {append(forGold("vars.amount <= 100"), refunds, askedGrant, "mail"), "manual → triage → small: mail | vars.amount <= 100 | vars.amount = 101"},
		"reading, by its grant": {onlyRule("{ tool: read_file, paths: hr/**, require: vars.ok }", refunds, "states:", "tools: { allow_always: [grep, copy_file, { tool: read_file, when: vars.ok }] }\nstates:"), ""},
		"reading large results": {
			onlyRule("{ tool: read_file, require: vars.ok }", refunds, "states:", "tools: { allow_always: [{ tool: read_file, when: vars.ok }] }\nstates:"),
			"manual → triage: read_file when vars.ok | vars.ok | vars.ok = false",
		},
	} {
		t.Run(name, func(t *testing.T) {
			proof := must(Verify(shop.with(t, c.edits...).fs(), "refunds", nil, Host{}))
			var got []string
			for _, finding := range proof.Invariants {
				if path := finding.Counterexample; path != nil {
					got = append(got, strings.Join([]string{path.Text, path.Condition, path.Example}, " | "))
				}
			}
			counterexamples(t, proof)
			same(t, strings.Join(got, "; "), c.want)
		})
	}
}

func statuses(proof Proof) (all []string) {
	for _, finding := range proof.Invariants {
		all = append(all, finding.Status)
	}
	return all
}

func TestALimitIsLeftToTheEngineUnlessACandidateLoosensIt(t *testing.T) {
	own := []string{Proved, Proved, Enforced, Proved}
	same(t, statuses(must(Verify(shop.fs(), "refunds", nil, Host{}))), own)
	for edit, want := range map[string][]string{"max: 4000, per: day": own, "max: 6000, per: day": append(own, Broken), "max: 10, per: month": append(own, Broken)} {
		candidate := shop.with(t, refundRules, "max: 5000, per: day", edit)
		same(t, statuses(must(Verify(candidate.fs(), "refunds", shop.fs(), Host{}))), want)
	}
}

func TestEachChangeOfARuleInBothDirections(t *testing.T) {
	spec := func(from, to string) []string { return []string{refunds, from, to} }
	rule := func(from, to string) []string { return []string{refundRules, from, to} }
	for _, c := range []struct {
		edits         []string
		forward, back string
	}{
		{spec("args.amount <= 100", "args.amount <= 500"), "+small guard", "-small guard"},
		{spec("args.amount <= 100", "args.amount in [5, 10]"), "-small guard", "+small guard"},
		{spec("args.amount <= 100", "args.amount * 2 <= 100"), "+small guard", "+small guard"},
		{spec("args.amount <= 100", "!(100.0 < args.amount)"), "~workflow", "~workflow"},
		{spec(smallGrant, strings.Replace(smallGrant, "<= 100", "< 50", 1)+", "+strings.Replace(smallGrant, "<= 100", "<= 100 && args.amount >= 50", 1)), "~workflow", "~workflow"},
		{spec("Too much.", "No."), "~prompt", "~prompt"},
		{spec("vars.amount <= 100", "vars.amount <= 50"), "-triage route", "+triage route"},
		{spec(", when: vars.amount <= 100", ""), "+triage route", "-triage route"},
		{spec("get_order] }", "get_order], forbid: [{ tool: get_order, when: args.id > 5 }] }"), "-triage denial", "+triage denial"},

		{spec("outdatedBy: [refund]", "outdatedBy: [refund], maxAge: 1h"), "+fact", "+fact"},
		{spec("from: get_order", "from: [get_order, find_user]"), "+fact", "+fact"},
		{spec("from: get_order", "from: get_order, value: result"), "~workflow", "~workflow"},
		{spec("facts:", "facts:\n  spare: { from: find_user }"), "~fact", "~fact"},

		{spec(askedGrant, "mail"), "+small guard", "+small approval, -small guard"},
		{spec(`"args.to != vars.customer"`, `"args.to != vars.customer && args.n > 5"`), "+small guard", "+small approval, -small guard"},
		{spec("[a@example.com]", "[a@example.com, b@example.com]"), "+small approvers", "-small approvers"},
		{spec("quorum: 2, notBy: [requester], ", ""), "+small approvers, +small approvers", "-small approvers, -small approvers"},
		{spec("timeout: 1h", "timeout: 2h"), "+small approval", "-small approval"},
		{spec(askedGrant, "{ tool: mail, when: args.n > 5, ask: { when: args.to != vars.customer, approvers: [a@example.com], notBy: [requester], timeout: 1h } }, "+askedGrant), "+small approvers", "-small approvers"},

		{spec("    quorum: 2\n", ""), "+manager approvers", "-manager approvers"},
		{spec("    notBy: [requester]\n", ""), "+manager approvers", "-manager approvers"},
		{spec("Refund ${{amount}}?", "Refund?"), "+manager evidence, ~manager prompt", "-manager evidence, ~manager prompt"},
		{spec("maximum: 1000", "maximum: 2e3"), "+manager approval", "-manager approval"},
		{spec("type: number", "type: integer, minimum: 1"), "-manager approval", "+manager approval"},
		{spec("1000 }]", "1000 }, note]"), "+manager approval", "+manager approval"},
		{spec("24h", "1s"), "+manager approval", "+manager approval"},
		{spec("7d", "1d"), "-director approval", "+director approval"},
		{spec("    timeout: { after: 7d, to: closed }\n", ""), "+director approval, -director route", "+director route"},
		{spec("7d, to: closed", "7d, to: large"), "+director route, -director route", "+director route, -director route"},
		{spec("24h, to: director", "24h, to: small"), "+manager route, -manager route", "+manager route, -manager route, +large bypass"},

		{spec("facts:", "originalSlug: returns\nfacts:"), "+workflow", "+workflow"},
		{spec("facts:", "originalSlug: refunds\nfacts:"), "~workflow", "~workflow"},

		{rule("> 100", "> 500"), "+invariant", "-invariant"},
		{rule(", { state: director, edge: approve }", ""), "-invariant", "+invariant"},
		{rule("require: args.amount <= facts.order.total", "require: [facts.order.total >= args.amount, args.amount > 0]"), "-invariant", "+invariant"},
		{rule("when: args.to != vars.customer, asked", "asked"), "-invariant", "+invariant"},
		{rule("max: 5000", "max: 5000.01"), "+invariant", "-invariant"},
		{rule("max: 5000, per: day", "max: 10, per: month"), "+invariant", "+invariant"},
		{rule("per: day", "per: day, by: args.to"), "+invariant", "+invariant"},
		{rule("{ tool: refund, limit", "{ tool: 'ref*', limit"), "+invariant, -invariant", "+invariant, -invariant"},
	} {
		before, after := shop.fs(), shop.with(t, c.edits...).fs()
		brief := func(diff PermissionDiff) string {
			return strings.NewReplacer("refunds/ ", "", "refunds/", "").Replace(summary(diff))
		}
		if forward, back := brief(must(Compare(before, after, Host{}))), brief(must(Compare(after, before, Host{}))); forward != c.forward || back != c.back {
			t.Errorf("%q\n got %q and back %q\nwant %q and back %q", c.edits, forward, back, c.forward, c.back)
		}
	}
}

func TestRemovingTheApprovalThatATimeoutLeadsPastWidens(t *testing.T) {
	before := shop.with(t, refunds, "7d, to: closed }\n    transitions: [", "7d, to: large }\n    transitions: [ ")
	diff := must(Compare(before.fs(), before.with(t, refunds, "[ { to: large, type: approve, description: Pay },", "[").fs(), Host{}))
	same(t, summary(diff), "+refunds/director route, -refunds/director route")

	// The timeout's target comes after the approval's, until that transition is removed.
	const onward = "  large:\n    transitions: [{ to: small, description: Go on }]\n"
	before = shop.with(t, refunds, "7d, to: closed", "7d, to: small").with(t, refunds, "  large:\n", onward)
	diff = must(Compare(before.fs(), before.with(t, refunds, onward, "  large:\n").fs(), Host{}))
	same(t, summary(diff), "+refunds/director route, -refunds/large route")
}
