package rewrite

import (
	"slices"
	"strings"
	"testing"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"

	"github.com/archmax/archmax/internal/runtime/script/quickjs"
)

var samples = []string{
	"const a = 1, { b } = c; let d\n(e)",
	"if (a) return /}/g; else return\nb",
	"class A extends (B) { static { f() } static async *class() { yield /}/ } #p = 1\n get return() { return 2 } }\nA",
	"outer: for await (const x of /a/.b) { try { continue outer } catch { return x } finally { } }",
	"x = a ? async b => await /}/ : c => {}\n/}/.test(`${{ function: 1 }}}`)",
	"do return 1; while (0) a++\n/2/ 3",
	"switch (a) { case b ? c : d: return; default: /}/ }",
	"function* g() { yield\n/}/; return yield* h } async\nfunction f() { await /2/ 3 }",
	"let\nyield; let = 1; async (a) / 2; new new A()()?.[0]?.b",
	"var n = 010; with (a) return n <!-- old\n--> older",
	"import d, { a as b,\n c } from '@archmax-ai/harness'\nexport default async function main() {}\n(b)",
	"export { a as default }; export * as n from 'm'; export let z; export default class {}\nimport('m')",
}

func TestRewrite(t *testing.T) {
	for source, want := range map[string]string{
		"let a, b = 1\nconst { c } = d; var e; { let f }": "var a=void 0, b = 1;\nvar { c } = d; var e; { let f }",
		"class A {} [A]":                        "var A=class A {}; [A]",
		"export default function f() {}":        ";$archmax.main=f; function f() {}",
		"import {\nok } from '" + harness + "'": ";\n",
	} {
		if got := Rewrite(source, true).Code; got != want {
			t.Errorf("%q became %q, want %q", source, got, want)
		}
	}
}

// FuzzRewrite holds the rewriter against the engine's parser and a second one.
func FuzzRewrite(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if len(source) > 1000 {
			return
		}
		checkRewrite(t, source)
	})
}

func checkRewrite(t *testing.T, text string) {
	vm := quickjs.New(noHost{})
	defer vm.Close()
	compile := func(code string) error {
		_, err := vm.Compile("fuzz.js", code)
		return err
	}
	fresh, repl := Rewrite(text, false), Rewrite(text, true)
	source := fresh.source
	for _, script := range []*Script{fresh, repl} {
		lines := strings.Count(script.Code, "\n")
		if lines != strings.Count(source, "\n") {
			t.Fatalf("lines moved: %q", script.Code)
		}
		script.Position(script.Offset(lines+1, len(script.Code)))
		for _, p := range script.Problems {
			script.Position(p.Offset)
		}
	}

	// Modules are not function bodies, and a global script has no new.target.
	if strings.Contains(source, "import") || strings.Contains(source, "export") || strings.Contains(source, "target") {
		return
	}
	// Only a source that closes no bracket of its wrapper fits both.
	isBody := compile("(async function(){\n"+source+"\n})") == nil && compile("[async function(){\n"+source+"\n}]") == nil
	for _, script := range []*Script{fresh, repl} {
		err := compile(script.Code)
		accepted := err == nil && len(script.Problems) == 0
		if isBody && !accepted || !isBody && accepted && script == fresh {
			t.Fatalf("valid: %v, but became %q: %v %v", isBody, script.Code, err, script.Problems)
		}
	}
	if tree, err := js.Parse(parse.NewInputString(source), js.Options{Inline: true}); isBody && err == nil {
		if want := endsInExpression(tree.List); fresh.HasValue != want {
			t.Fatalf("HasValue is %v, want %v", fresh.HasValue, want)
		}
	}
}

func endsInExpression(statements []js.IStmt) bool {
	for _, statement := range slices.Backward(statements) {
		switch statement.(type) {
		case *js.EmptyStmt, *js.Comment:
		case *js.ExprStmt, *js.DirectivePrologueStmt:
			return true
		default:
			return false
		}
	}
	return false
}

type noHost struct{}

func (noHost) Receive([]string) {}
func (noHost) OutOfMemory()     { panic("out of memory") }

func BenchmarkRewrite(b *testing.B) {
	source := strings.Repeat(strings.Join(samples[:8], ";\n")+";\n", 100)
	b.SetBytes(int64(len(source)))
	for b.Loop() {
		Rewrite(source, true)
	}
}
