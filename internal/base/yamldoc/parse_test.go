package yamldoc

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/archmax/archmax/internal/base/textfile"
	"github.com/archmax/archmax/internal/base/value"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"":            `null`,
		"# only this": `null`,
		"[yes, no, on, 2040-01-31, 1_000, 0b1, 1:30, =]":          `["yes","no","on","2040-01-31","1_000","0b1","1:30","="]`,
		"[true, True, FALSE, tRue, ~, null, NULL, '', 'true']":    `[true,true,false,"tRue",null,null,null,"","true"]`,
		"[0777, 0o17, 0xFF, +5, -007, .5, -.5e+3, 5., 1.50, 1e3]": `[777,15,255,5,-7,0.5,-0.5e+3,5,1.50,1e3]`,
		"123456789012345678901234567890.000000000000000000001":    `123456789012345678901234567890.000000000000000000001`,
		"[!!str 1, ! 2, !!int '3', !!map {}]":                     `["1","2",3,{}]`,
		"{007: a, true: b, ~: c}":                                 `{"007":"a","true":"b","~":"c"}`,
		"a: &x {b: 1}\nc: {<<: *x}":                               `{"a":{"b":1},"c":{"<<":{"b":1}}}`,
		"&k a: 1\nb: {*k : 2}":                                    `{"a":1,"b":{"a":2}}`,
		"\uFEFFa: |\r\n  one\r\n  two\r\n":                        `{"a":"one\ntwo\n"}`,
		"%YAML 1.2\n---\na: 1\n...\n":                             `{"a":1}`,
		"a: |\n  one\u2028two\n":                                  `{"a":"one\u2028two\n"}`,
		"a: |\n  one\u2029two\n":                                  `{"a":"one\u2029two\n"}`,
		"a: |\n  one\u0085two\n":                                  "{\"a\":\"one\u0085two\\n\"}",
		"{a:, b: Is it? Yes}":                                     `{"a":null,"b":"Is it? Yes"}`,
	} {
		node, err := Parse(text)
		if got := string(value.JSON(node.Value())); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestPositionsCountCharacters(t *testing.T) {
	root, err := Parse("\uFEFFz: &v 1\r\nété: [é, *v]\r\n")
	if err != nil {
		t.Fatal(err)
	}
	second := root.Entries[1]
	got := fmt.Sprint(root.Entries[0].Position, second.Key, second.Position, second.Value.Items[1].Position)
	if want := "{1 1}été{2 1} {2 10}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: 2\n'a': 3":  "line 3, column 1: the key 'a' is repeated; it is first on line 1",
		"a: 1\n---\nb: 2":     "line 2, column 1: a second document",
		"a:\n\tb: 1":          "indent with spaces",
		"a:\u00a0b\nc: 1":     "no-break space",
		"```yaml\na: 1\n```":  "from Markdown",
		"a: Note: this":       "holds ': ' in quotes",
		"a: *.csv":            "starts with * in quotes",
		"a: **/b":             "starts with * in quotes",
		"a: !tmp/**":          "starts with ! in quotes",
		"a: [${{b}}]":         "holds ${{ in quotes",
		"a: {{b}}":            "a key must be text",
		"a: [b\nc: 1":         "that starts on line 1",
		"a: 1\né: \x01":       "line 2, column 4: control characters",
		"a: .inf":             "not a finite number",
		"a: !!int b":          "does not fit",
		"a: &loop [b, *loop]": "line 1, column 14: the alias '*loop' stands inside",
	} {
		var syntax *Error
		if _, err := Parse(text); !errors.As(err, &syntax) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	fill := func(unit string) string { return strings.Repeat(unit, textfile.MaxBytes/len(unit)) }
	nest := func(depth int, inner string) string {
		return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
	}
	hundred := "a: &a [" + strings.Repeat("x,", 99) + "]\n"
	bomb := "k0: &k0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("k%d: &k%[1]d [*k%d, *k%[2]d]\n", i, i-1)
	}
	for name, c := range map[string]struct{ text, want string }{
		"alias bomb":             {bomb, "more than 100000 values"},
		"aliases at the limit":   {hundred + "b: [" + strings.Repeat("*a,", 1000) + "]", ""},
		"aliases past the limit": {hundred + "b: [" + strings.Repeat("*a,", 1001) + "]", "more than 100000 values"},
		"long text aliased":      {"a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 100) + "]", "4 MiB"},
		"depth at the limit":     {nest(MaxDepth, ""), ""},
		"depth past the limit":   {nest(MaxDepth+1, ""), "100 levels"},
		"depth through an alias": {"- &a " + nest(60, "") + "\n- " + nest(60, "*a"), "100 levels"},
		"unclosed nesting":       {strings.Repeat("[", 50_000), "100 levels"},
		"tiny values":            {"[" + fill("a,") + "]", "limit is 200000"},
		"comments":               {fill("- a #\n#\n"), "limit is 200000"},
		"directives":             {strings.Repeat("%TAG !a! b\n", 1000), "%TAG"},
		"long number":            {"0x" + strings.Repeat("f", 2000), "a number is longer"},
		"long key":               {"? " + strings.Repeat("k", 2000), "a key is longer"},
		"long text":              {"a: |\n" + fill("  some words of text, and then more words\n"), ""},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(c.text)
		runtime.ReadMemStats(&after)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		if spent := (after.TotalAlloc - before.TotalAlloc) >> 20; spent > 32 {
			t.Errorf("%s: allocated %d MiB", name, spent)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a: &x [1, -.5e3, 0xF, {b: ~}]\nc: *x\nd: |\n  text\n? e\n: !!str 1\n")
	f.Add("%YAML 1.2\n---\n- 'a'\n- \"b\\n\" # c\n- >-\n  d\u2028\n...\n")
	f.Fuzz(func(t *testing.T, text string) {
		node, err := Parse(text)
		if err != nil {
			if syntax := new(Error); !errors.As(err, &syntax) || syntax.Reason == "" {
				t.Fatalf("unexplained error %#v", err)
			}
			return
		}
		var again any
		if err := value.Unmarshal(node.AppendJSON(nil), &again); err != nil || !value.Equal(node.Value(), again) {
			t.Fatalf("%#v does not survive JSON: %v", node.Value(), err)
		}
	})
}
