package script

import (
	"reflect"
	"strings"
	"testing"
)

func TestSourceForms(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{``, "(no output)"},
		{`6 * 7;;`, "→ 42"},
		{`"plain"`, "→ plain"},
		{`""`, "→ "},
		{`null`, "→ null"},
		{`({ a: [1] })`, "→ {\n  \"a\": [\n    1\n  ]\n}"},
		{`Promise.resolve(1) // done`, "→ 1"},
		{`1; let a = 2`, "(no output)"},
		{`if (true) 1`, "(no output)"},
		{"1\nfunction f() {}", "(no output)"},
		{"let a = 1\n++a\na", "→ 2"},
		{"const f = () => {}\n[1].length", "→ 1"},
		{`return await 1, 2; 3`, "→ 2"},
		{"return\n1", "(no output)"},
		{`if (false) return 1; else return Promise.resolve(2)`, "→ 2"},
		{`for (const n of [1, 2]) try { return n } catch { return "caught" } finally { console.log("last") }`, "last\n→ 1"},
		{`for (;;) try { return 1 } finally { break }; 2`, "→ 2"},
		{`switch (1) { case 0 ? 0 : 1: return "one"; default: return }`, "→ one"},
		{`[1].map((n) => { return n + 1 }).concat({ return() { return 3 } }.return()).join()`, "→ 2,3"},
		{`if (1) /return }/.test("") ? 0 : console.log(4 / 2 / 1)`, "2"},
		{"`${{ a: `import x from \"y\"` }.a} export default` /* import z from 'z' */", `→ import x from "y" export default`},
		{"\uFEFFconst a = `x\r\ny`;\r\nreturn a.length\r\n", "→ 3"},
		{"#!/usr/bin/env node\nreturn 010 + 09", "→ 17"},
		{`sloppy = 1`, "→ 1"},
		{`"use strict"; strict = 1`, "ReferenceError: 'strict' is not defined\n    at main.js:1"},
		{"import {\n  tools as t,\n  args,\n} from '@archmax-ai/harness/sandbox'\nimport * as all from \"@archmax-ai/harness\";\nt === tools && all.tools === t", "→ true"},
		{`export const a = 1; export function b() { return 2 } export class C {} export { a }; a + b() + C.name`, "→ 3C"},
		{`export default () => console.log("called")`, "(no output)"},
		{`const JSON = 1, Promise = 2, Error = 3, String = 4, tools = 5; [tools]`, "→ [\n  5\n]"},
		{`[3, 1, 2].toSorted().findLast((n) => /(?<=a)\p{L}/u.test("aé")) ?? 0`, "→ 3"},
		{`[typeof fetch, typeof require, typeof process, typeof setTimeout, typeof URL, typeof Intl, typeof std, typeof os, typeof ok].every((t) => t === "undefined")`, "→ true"},
		{`SANDBOX_CONTRACT.context + SANDBOX_CONTRACT.version`, "→ ptc3"},
		{`"a\0b\ud800é😀"`, "→ a\x00b\uFFFDé😀"},
		{`console.info(1n, new Set([1]), new Map([[1, 2]]), undefined, NaN, new TypeError("x")); console.error({ a: "b" })`, "1 [1] [[1,2]] undefined NaN TypeError: x\n[error] {\"a\":\"b\"}"},
		{`const loop = {}; loop.loop = loop; console.warn(loop)`, "[warn] [circular reference]"},
		{`throw "text"`, "Error: text"},
		{`throw { code: 7 }`, `Error: {"code":7}`},
		{"import {\n} from '@archmax-ai/harness'\nfunction f() {\n  throw new RangeError('far')\n}\nconsole.log('before')\nreturn f()", "before\nRangeError: far\n    at f (main.js:4)\n    at main.js:7"},
		{"console.log('ran')\nimport pad from 'left-pad'", "ImportError: cannot import \"left-pad\": a script can import only from \"@archmax-ai/harness\"\n    at main.js:2:17"},
		{`await import("node:fs").catch((error) => error.message.includes("node:fs"))`, "→ true"},
		{"\nreturn (n: number) => n", "SyntaxError: expecting ','\n    at main.js:2:10"},
	} {
		t.Run(c.source, func(t *testing.T) {
			wantText(t, Run(t.Context(), request(Agent, c.source)), c.want)
			wantText(t, newREPL(t).Eval(t.Context(), request(Agent, c.source)), c.want)
		})
	}
}

func TestErrorNamesItsPlace(t *testing.T) {
	err := Run(t.Context(), request(Code, "export default function main() {\n  JSON.parse('1', () => null.x)\n}")).Err
	if want := "TypeError: cannot read property 'x' of null, at <anonymous> (main.js:2)"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestCheck(t *testing.T) {
	type place struct {
		code         string
		line, column int
	}
	for source, want := range map[string][]place{
		`for (;;) {}`: nil,
		`import { ok } from "@archmax-ai/harness/sandbox"; return ok()`: nil,
		`import "@archmax-ai/harness-extra"`:                            {{importCode, 1, 8}},
		"import a from 'a' with { type: 'json' }\nexport * from 'b'":    {{importCode, 1, 15}, {importCode, 2, 15}},
		"function f() {\n  return import('c')\n}\nlet = = 1":            {{importCode, 2, 10}, {syntaxCode, 4, 7}},
		"export default () => 'é' 1":                                    {{syntaxCode, 1, 26}},
		"if (a) return 'é' + * 2":                                       {{syntaxCode, 1, 21}},
		"import type { Hook } from '@archmax-ai/harness'":               {{syntaxCode, 1, 13}},
		"const a = 1\r\nconst a = 2":                                    {{syntaxCode, 2, 9}},
		"}); (function () {":                                            {{syntaxCode, 1, 1}},
		strings.Repeat("[", 3000):                                       {{syntaxCode, 1, 2000}},
		strings.Repeat(" ", maxSourceBytes+1):                           {{syntaxCode, 0, 0}},
	} {
		var got []place
		problems := Check("C:/a:b.js", source)
		for _, p := range problems {
			got = append(got, place{p.Code, p.Line, p.Column})
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%.80q: got %v, want %v", source, problems, want)
		}
	}
}
