package workflow

import (
	"fmt"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/diag"
)

// The helpers below put a fragment into an otherwise clean workflow.

func atRoot(keys string) string { return smallest + keys }

func inState(keys string) string { return withStates("a: { triggers: { manual: }, " + keys + " }") }

func withStates(states ...string) string {
	return "instructions: Be brief.\nstates:\n  " + strings.Join(states, "\n  ") + "\n"
}

// leading gives a start state a with the keys, and a state b with its own.
func leading(keys, target string) string {
	return withStates("a: { triggers: { manual: }, "+keys+" }", "b: { "+target+" }")
}

func inTrigger(keys string) string { return withStates("a: { triggers: { t: { " + keys + " } } }") }

func inParam(keys string) string { return inTrigger("requires: [{ name: v, " + keys + " }]") }

const (
	asHuman  = "type: human, instructions: Well?, "
	asGrader = "type: grader, instructions: Judge., "
	asCode   = "type: code, script: scripts/a.js, "
	toB      = "transitions: [{ to: b, description: Done. }]"
	bareToB  = "transitions: [{ to: b }]"
	v2, v3   = "runtime: { version: 2 }", "runtime: { version: 3 }"
)

// findingCases gives each text with all its findings, as "class code field",
// where class L does not load, E is an error that loads, and W is a warning.
// "~" stands for states.a and "^" for the first input of its trigger t.
var findingCases = [][2]string{
	{smallest, ""},
	{"states: [", "L file.syntax"},
	{"just text", "L file.syntax"},
	{atRoot("instructions: Again."), "L file.syntax"},

	{atRoot("colour: red"), "L key.unknown colour"},
	{atRoot("settings: { prompt_cache: { size: 1 } }"), "L key.unknown settings.prompt_cache.size"},
	{inState("tools: { allow_always: [] }"), "L key.unknown ~.tools.allow_always"},
	{inState("<<: {}"), "L key.unknown ~.<<"},
	{"instructions: x\nstate: { a: }", "L key.unknown state"},
	{withStates("a: { trigger: { manual: } }"), "L key.unknown ~.trigger"},
	{leading("transition: [{ to: b }]", ""), "L key.unknown ~.transition"},
	{leading("transitions: [{ to: b, descriptio: x }]", ""), "L key.unknown ~.transitions.0.descriptio"},

	{atRoot("budget: { maxModelCalls: 0 }\n" + v3), "L key.contract budget"},
	{atRoot("extensions: {}\n" + v3), "L key.contract extensions"},
	{inState("before: 1, after: []") + v3, "L key.contract ~.before, L key.contract ~.after"},
	{inState(asCode) + v2, "L key.contract ~.type, L key.contract ~.script"},
	{inState("type: code") + v2, "L key.contract ~.type"},
	{leading(asGrader+toB, "") + "runtime: { version: 1 }", "L key.contract ~.type"},
	{inParam("type: string, minimum: 1") + v2, "L key.contract ^.minimum"},
	{inState("after: [], locks: [v]") + "budget: {}\nextensions: {}\n" + v2, ""},
	{inState(asCode) + v3, ""},

	{atRoot("title: 1"), "L value.invalid title"},
	{atRoot("disabled: no"), "L value.invalid disabled"},
	{atRoot("metadata: []"), "L value.invalid metadata"},
	{atRoot("settings:"), "L value.invalid settings"},
	{atRoot("settings: { model: { id: a } }"), "L value.invalid settings.model"},
	{atRoot("settings: { maxPtcCalls: -1 }"), "L value.invalid settings.maxPtcCalls"},
	{atRoot("tests: { maxConcurrency: 4 }"), "L value.invalid tests.maxConcurrency"},
	{atRoot("runtime: { version: [2] }"), "L value.invalid runtime.version"},
	{"instructions: ' '\nstates: { a: { triggers: { manual: } } }", "L value.invalid instructions"},
	{"instructions: x\nstates: [a]", "L value.invalid states"},
	{withStates("a: text"), "L value.invalid ~"},
	{withStates("a: { triggers: [manual] }"), "L value.invalid ~.triggers"},
	{withStates("a: { triggers: { ' ': } }"), "L value.invalid ~.triggers. "},
	{leading("type: Human, script: scripts/a.js, evidence: [], "+bareToB, ""), "L value.invalid ~.type"},
	{leading("type: human, instructions: 1, "+toB, ""), "L value.invalid ~.instructions"},
	{leading(asHuman+"transitions: b", ""), "L value.invalid ~.transitions"},
	{leading(asHuman+"transitions: [b]", ""), "L value.invalid ~.transitions.0"},
	{leading("transitions: [{ description: x }]", ""), "L value.invalid ~.transitions.0.to"},
	{leading("transitions: [{ to: b, description: 1 }]", ""), "L value.invalid ~.transitions.0.description"},
	{leading("transitions: [{ to: b, description: x, type: ok }]", ""), "L value.invalid ~.transitions.0.type"},
	{inState("requires: [a.b]"), "L value.invalid ~.requires.0"},
	{inState("type: code, script: scripts/../a.js"), "L value.invalid ~.script"},
	{inState("type: code, script: scripts/a.ts"), "L value.invalid ~.script"},
	{inState("after: { script: scripts/a.js }"), "L value.invalid ~.after.script"},
	{inState("after: [{ rubric: {} }]"), "L value.invalid ~.after.0.rubric.instructions"},
	{inState("skills: { allow: [Tides] }"), "L value.invalid ~.skills.allow.0"},
	{inState("mounts: { allow: [a/, { mount: a, access: write }], forbid: ['a*'] }"),
		"L value.invalid ~.mounts.allow.0, L value.invalid ~.mounts.allow.1.access, L value.invalid ~.mounts.forbid.0"},
	{inState("tools: { allow: [1, { paths: a }] }"), "L value.invalid ~.tools.allow.0, L value.invalid ~.tools.allow.1.tool"},
	{inState("tools: { allow: [{ tool: ls, paths: [], args: { n: 3 } }] }"), "L value.invalid ~.tools.allow.0.paths, L value.invalid ~.tools.allow.0.args.n"},
	{inTrigger("session: '${{a}}', message: true"), "L value.invalid ~.triggers.t.session, L value.invalid ~.triggers.t.message"},
	{inParam("type: text, minLength: 1"), "L value.invalid ^.type"},

	{atRoot("runtime: { engine: other }"), "L runtime.unsupported runtime"},
	{atRoot("runtime: { version: 4 }"), "L runtime.unsupported runtime"},
	{"instructions: x", "L states.empty states"},
	{"instructions: x\nstates:", "L states.empty states"},
	{"instructions: x\nstates: {}", "L states.empty states"},
	{leading("transitions: [{ to: c }]", ""), "L state.undefined ~.transitions.0.to"},
	{inState("on_error: c"), "L state.undefined ~.on_error"},

	{leading(asCode+bareToB, asCode), ""},
	{leading(asHuman+bareToB, "instructions: x"), "L edge.undescribed ~.transitions.0.description"},
	{leading("instructions: x, "+bareToB, asCode), "L edge.undescribed ~.transitions.0.description"},
	{leading("instructions: x, "+bareToB, ""), ""},
	{leading(bareToB, "instructions: x"), ""},
	{leading(bareToB, "instructions: ' '"), "L edge.undescribed ~.transitions.0.description"},
	{leading(asGrader+bareToB, ""), "L edge.undescribed ~.transitions.0.description"},

	{inState("type: code"), "L script.placement ~.script"},
	{inState("script: scripts/a.js"), "L script.placement ~.script"},
	{inState("before: hooks/a.js"), "L hook.shape ~.before"},
	{inState("before: { script: hooks/a.js, max_iterations: 0 }"), "L hook.shape ~.before"},
	{inState("after: [{}, { script: hooks/a.js, name: a }]"), "L hook.shape ~.after, L hook.shape ~.after"},
	{inState("after: { rubric: { instructions: x }, max_iterations: 1 }"), "L hook.shape ~.after"},
	{inState("after: [{ rubric: x }, { tide: 1 }, { tide: x, max_iterations: 1 }]"), "L hook.shape ~.after, L hook.shape ~.after, L hook.shape ~.after"},

	{leading(asHuman+"locks: [v], "+toB, ""), "L locks.invalid ~.locks"},
	{leading("locks: [v], "+toB, "locks: [v]"), "L locks.invalid states.b.locks"},
	{inState("locks: [title, v, v]"), "L locks.invalid ~.locks.0, L locks.invalid ~.locks.2"},
	{withStates("a:", "b:"), "L trigger.none states"},
	{leading("", "triggers: { manual: }"), "L trigger.duplicate states"},
	{inTrigger("entry: a, name: b"), "L trigger.key ~.triggers.t.entry, L trigger.key ~.triggers.t.name"},
	{inTrigger("requires: [v, { name: v }], returns: [trigger]"), "L signature.name ~.triggers.t.requires.1, L signature.name ~.triggers.t.returns.0"},
	{inTrigger("requires: [v, note, title], returns: [v]"), ""},

	{inParam("minLength: 1"), "L signature.rule ^.minLength"},
	{inParam("type: integer, enum: [a]"), "L signature.rule ^.enum"},
	{inParam("type: string, format: uuid"), "L signature.rule ^.format"},
	{inParam("type: string, format: url, pattern: a"), "L signature.rule ^.pattern"},
	{inParam("type: string, pattern: '(?=a)'"), "L signature.rule ^.pattern"},
	{inParam("type: string, enum: []"), "L signature.rule ^.enum"},
	{inParam("type: string, enum: [a, A, a]"), "L signature.rule ^.enum"},
	{inParam("type: string, minLength: 3, maxLength: 2"), "L signature.rule ^.minLength"},
	{inParam("type: array, maxItems: -1"), "L signature.rule ^.maxItems"},
	{inParam("type: number, minimum: 1e1, maximum: 9"), "L signature.rule ^.minimum"},
	{inParam("type: number, minimum: today"), "L signature.rule ^.minimum"},
	{inParam("type: date, maximum: now"), "L signature.rule ^.maximum"},
	{inParam("type: date, minimum: today, maximum: 2001-01-01"), ""},
	{inParam("type: date-time, minimum: '2040-01-01T03:00:00Z', maximum: '2040-01-01T04:00:00+02:00'"), "L signature.rule ^.minimum"},
	{inParam("type: file, accept: [.csv, .CSV]"), "L signature.rule ^.accept"},
	{inParam("type: file, accept: [.tar.gz]"), "L signature.rule ^.accept"},
	{inParam("type: file, maxSize: 2GB"), "L signature.rule ^.maxSize"},

	{inState("tools: { allow: ['*'], forbid: ['*'] }"), "L grant.wildcard ~.tools.allow.0"},
	{atRoot("tools: { forbid_always: [{ tool: a, args: { b: '${{B}}' } }] }"), "L guard.reference tools.forbid_always.0"},
	{inState("tools: { allow: [{ tool: a, paths: '${{b' }] }"), "L guard.reference ~.tools.allow.0"},
	{inState("tools: { forbid: [{ tool: a, paths: [b, '{c'] }] }"), "L guard.glob ~.tools.forbid.0"},
	{inState(`tools: { allow: [{ tool: a, paths: 'b\${{c}}' }] }`), "L guard.glob ~.tools.allow.0"},
	{inState(`tools: { allow: [{ tool: a, paths: ['{${{b}},c}/**', 'b\\${{c}}'] }] }`), ""},

	{withStates("A_1: { triggers: { manual: } }"), "E slug.invalid states.A_1"},
	{withStates("'': { triggers: { manual: } }"), "E slug.invalid states"},
	{inState("type: grader"), "E state.incomplete ~.instructions, E state.incomplete ~.transitions"},
	{inState(asHuman + "transitions: [{ to: a, description: x }]"), "E human.edge ~.transitions.0.to"},
	{leading(asHuman+"transitions: [{ to: b, description: x, type: refine }, { to: c, description: y, type: refine }]", "") + "  c:", "E human.edge ~.transitions"},
	{leading(asHuman+"transitions: [{ to: b, description: x, type: none }, { to: c, description: y, type: none }]", "") + "  c:", ""},
	{leading(asHuman+"after: { script: hooks/a.js }, "+toB, ""), "E state.unused-key ~.after"},
	{leading(asGrader+"budget: { maxTurns: 1, maxParks: 1 }, evidence: [], "+toB, ""), "E state.unused-key ~.budget.maxParks, E state.unused-key ~.evidence"},
	{inState(asCode+"instructions: x, model: m, budget: { maxParks: 1 }") + "settings: { model: m }",
		"E state.unused-key ~.instructions, E state.unused-key ~.model, E state.unused-key ~.budget"},

	{"states: { a: { triggers: { manual: } } }", "W instructions.missing instructions"},
	{leading("transitions: [{ to: a, description: x }, { to: b, description: y }]", ""), "W instructions.missing ~.instructions"},
	{atRoot("disabled: true"), "W workflow.disabled disabled"},
	{atRoot("disabled: false"), ""},
	{inState("model: m") + "settings: { model: m }", "W model.redundant ~.model"},
	{inState("requires: [v, v]"), "W requires.duplicate ~.requires"},
	{withStates("a: { locks: [v], triggers: { t: { requires: [v] } } }"), "W locks.input ~.locks"},
	{inTrigger(`type: webhook, session: From, message: Body, dedupe: header.X-Id, status: 200, when: 'headers["x-kind"] == payload.kind'`), ""},
	{inTrigger("session: From"), "L value.invalid ~.triggers.t.session"},
	{inTrigger("type: webhook, status: 204"), "L value.invalid ~.triggers.t.status"},
	{inTrigger("type: webhook, dedupe: header."), "L value.invalid ~.triggers.t.dedupe"},
	{inTrigger("type: webhook, when: vars.paid"), "L expr.invalid ~.triggers.t.when"},
	{inTrigger("type: mcp, when: payload.paid"), "W trigger.host-key ~.triggers.t"},
	{inTrigger("cron: x, colour: red, size: 2"), "W trigger.host-key ~.triggers.t, W trigger.host-key ~.triggers.t"},
	{leading("", "transitions: [{ to: a, description: x }]"), "W state.unreachable states.b"},
	{leading("on_error: b", ""), ""},
	{leading("instructions: x, transitions: [{ to: b, description: x }, { to: b, description: y }]", ""), "W edge.duplicate ~.transitions.1.to"},
	{atRoot("settings: { prompt_cache: { ttl: 2h } }"), "W value.ignored settings.prompt_cache.ttl"},
	{inState("approvers: [pilot]"), "W value.ignored ~.approvers"},
	{inState("before: { rubric: { instructions: x, max_iterations: 1 } }"), "W value.ignored ~.before.rubric.max_iterations"},
}

func summary(w *Workflow, findings []diag.Diagnostic) string {
	var lines []string
	for _, d := range findings {
		class := "E"
		if d.Severity == diag.Warning {
			class = "W"
		} else if w == nil {
			class = "L"
		}
		lines = append(lines, strings.TrimSpace(class+" "+d.Code+" "+d.Field))
	}
	return strings.Join(lines, ", ")
}

func TestFindings(t *testing.T) {
	expand := strings.NewReplacer("~", "states.a", "^", "states.a.triggers.t.requires.0")
	for _, c := range findingCases {
		if got, want := summary(Parse("harbour", c[0], "")), strings.TrimSpace(expand.Replace(c[1])); got != want {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, want)
		}
	}
}

func TestFindingsHavePlacesAndHelp(t *testing.T) {
	_, findings := Parse("Harbour", `instructions: Be brief.
states:
  quay:
    on_eror: office
    triggers: { manual: { require: [ship] } }
    transitions:
      - { description: Très bien, to: ofice }
  office:
    type: human
    budget:
      maxTurns: "2"
`, "\n---\ntitle: x\n---\n")
	var got []string
	for _, d := range findings {
		message, _, _ := strings.Cut(d.Message, " Known keys")
		got = append(got, fmt.Sprintf("%s:%d:%d %s: %s", strings.TrimPrefix(d.File, "workflows/Harbour/"), d.Line, d.Column, d.Field, message))
	}
	same(t, "findings", "\n"+strings.Join(got, "\n"), `
WORKFLOW.md:1:1 : WORKFLOW.md opens with a frontmatter block. It holds only prose; move the keys to workflow.yaml.
workflow.yaml:0:0 workflow: The workflow's directory 'Harbour' is not a slug (`+SlugRule+`).
workflow.yaml:4:5 states.quay.on_eror: states.quay has the unknown key 'on_eror'. Did you mean 'on_error'?
workflow.yaml:5:27 states.quay.triggers.manual: Trigger 'manual' has the key 'require', which is kept for a host and otherwise ignored. Did you mean 'requires'?
workflow.yaml:7:39 states.quay.transitions.0.to: State 'quay' has an edge to 'ofice', which is not a state. Did you mean 'office'? States: quay, office.
workflow.yaml:8:3 states.office.instructions: The human state 'office' needs instructions that say what to decide.
workflow.yaml:8:3 states.office.transitions: The human state 'office' needs at least one transition to choose.
workflow.yaml:11:17 states.office.budget.maxTurns: states.office.budget.maxTurns must be an integer of at least 1, got the string "2".`)
}
