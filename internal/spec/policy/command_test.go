package policy_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

func onCommand(pattern string) string {
	return fmt.Sprintf("{ tool: sandbox_exec, args: { command: %q } }", pattern)
}

func granting(t tester, pattern string) *policy.Policy {
	return build(t, "", "tools: { allow: ["+onCommand(pattern)+"] }")
}

func denying(t tester, pattern string) *policy.Policy {
	return build(t, "", "tools: { allow: [sandbox_exec], forbid: ["+onCommand(pattern)+"] }")
}

func decideLine(p *policy.Policy, line string, variables map[string]any) policy.Verdict {
	return p.Decide(policy.Call{State: "stage", Caller: policy.Agent, Tool: tool("sandbox_exec"), Args: map[string]any{"command": line}, Variables: variables})
}

type lines struct{ allowed, blocked []string }

func (l lines) check(t *testing.T, pattern string, p *policy.Policy, variables map[string]any) {
	t.Helper()
	for i, line := range append(l.allowed, l.blocked...) {
		if got := decideLine(p, line, variables); got.Allowed != (i < len(l.allowed)) {
			t.Errorf("under %q, %q gave %+v", pattern, line, got)
		}
	}
}

func TestAWildcardInACommandMatchesNoShellSyntax(t *testing.T) {
	for pattern, want := range map[string]lines{
		"jq *": {
			[]string{"jq . a", `jq '.a | .b' x.json`, `jq ".a > 1; \$x" x`, `jq .a\|.b x`, "jq '.a\n| .b' x", "jq . *.json a#b é", `jq '$(x)' ''`, "jq "},
			[]string{
				"jq . a; rm b", "jq . a && rm b", "jq . a || rm b", "jq . a | sh", "jq . a & rm b", "jq . a &", "jq . a;", "jq . a\nrm b", "jq . a > b", "jq . < b", "jq . 2>&1",
				"jq $(rm b)", "jq `rm b`", `jq "$(rm b)"`, "jq \"`rm b`\"", "jq <(rm b)", "jq $((1))", "jq $[1]", "jq $TOKEN", `jq "${a:=b}"`, "jq <<< a", "jq <<E\nx\nE",
				"jq . #'\nrm b\n#'", "jq . # a", "jq \\\n a", "jq \\\r\nrm b", `jq $'\'; rm b; #'`, "jq () { rm b; }", "jq 'a", "jq @(a|b)", "jq a\x00; rm b",
			},
		},
		"*":                         {[]string{"jq . a; rm b"}, nil},
		"**":                        {[]string{"cat /a | sh"}, nil},
		"cat data/**":               {[]string{"cat data/a/b", "cat data"}, []string{"cat data/a; rm /b"}},
		"ls ?[!a]":                  {[]string{"ls xy"}, []string{"ls ;x", "ls x&"}},
		"make && make test":         {[]string{"make && make test"}, nil},
		"grep * log | head -*":      {[]string{"grep 'a|b' log | head -3"}, []string{"grep a | sh log | head -3", "grep a log | head -3; rm b", "grep ' log | head -'", "grep # log | head -3"}},
		"jq '* | *' f":              {[]string{"jq '.a | .b' f"}, []string{"jq '' | sh '' f"}},
		`echo "*" > *.txt`:          {[]string{`echo "a; b" > c.txt`}, []string{`echo "$(rm b)" > c.txt`, `echo "a" > b > c.txt`}},
		`curl -H "Key: $TOKEN" *`:   {[]string{`curl -H "Key: $TOKEN" a`}, []string{`curl -H "Key: $TOKEN" $TOKEN`}},
		"echo $(cat *)":             {[]string{"echo $(cat a)"}, []string{"echo $(cat a; rm b)", "echo $(cat a) $(rm b)"}},
		"echo $((*))":               {nil, []string{"echo $((a))"}},
		"A=* jq *":                  {[]string{"A=1 jq ."}, []string{"A=1 rm jq b"}},
		"{ls *,cat * | wc}":         {[]string{"ls a", "cat a | wc"}, []string{"ls a | wc"}},
		"python3 - <<'END'\n*\nEND": {[]string{"python3 - <<'END'\na = 1; b = '$(c)'\nprint(a)\nEND"}, []string{"python3 - <<'END'\na\nEND\nrm b\ncat <<'END'\nEND", "python3 - <<'END'\na\nEND\nrm b\nEND"}},
		"!rm *":                     {[]string{"ls a"}, []string{"rm b", "ls; rm b", `"rm" b`, "ls > b"}},
	} {
		want.check(t, pattern, granting(t, pattern), nil)
	}
}

func TestAWildcardThatIsAWholeArgumentMatchesPaths(t *testing.T) {
	anyPath := lines{
		[]string{"jq . data/a.json", "jq . /a/b/c /d", "jq '.a / 2' a/", "jq /", "jq https://a//b", "jq . a"},
		[]string{"jq . a/b; rm c", "jq . a/b > c", "jq $(cat a/b)", "jq/a b", "a/jq b"},
	}
	for pattern, want := range map[string]lines{
		"jq *":                anyPath,
		"jq **":               anyPath,
		"{jq,yq} *":           anyPath,
		"*":                   {[]string{"cat /a | sh"}, nil},
		"cp * out/*":          {[]string{"cp a/b/c out/d"}, []string{"cp a out/../d"}},
		"grep * log | tail *": {[]string{"grep a/b log | tail c/d/e"}, []string{"grep a/b log | sh | tail c"}},
		"diff * -- *":         {[]string{"diff a/b/c -- d/e/f", "diff a -- d/e", "diff a/b -- d"}, nil},
		"cat reports/*":       {[]string{"cat reports/a"}, []string{"cat reports/../b", "cat reports/a /b"}},
		"cat *.txt":           {nil, []string{"cat a/b.txt"}},
		`cat "a * b"`:         {nil, []string{`cat "a /../ b"`}},
		"cat ${{v}}*":         {[]string{"cat a"}, []string{"cat a/b"}},
		"A=* jq * > *":        {[]string{"A=1 jq a/b > c"}, []string{"A=/a jq a > c", "A=1 jq a > /c"}},
		"* --version":         {nil, []string{"/tmp/a --version"}},
	} {
		want.check(t, pattern, granting(t, pattern), map[string]any{"v": ""})
	}
	texts := []string{""}
	for i := 0; len(texts[i]) < 5; i++ {
		texts = append(texts, texts[i]+"a", texts[i]+"/", texts[i]+" ")
	}
	one, two := granting(t, "jq *"), granting(t, "diff * -- *")
	for _, text := range texts {
		lines{allowed: []string{"jq " + text}}.check(t, "jq *", one, nil)
		lines{allowed: []string{"diff " + text + " -- " + text}}.check(t, "diff * -- *", two, nil)
	}
	lines{[]string{"jq . a"}, []string{"jq . a/b"}}.check(t, "a denial of !jq *", denying(t, "!jq *"), nil)
}

func TestAVariableBringsNoShellSyntaxIntoACommand(t *testing.T) {
	for _, c := range []struct {
		pattern, value string
		allowed        bool
	}{
		{"cat ${{v}}", "data/a*.txt", true}, {"cat ${{v}} | wc", "a", true}, {"cat '${{v}}'", "a; b", true}, {"cat a${{v}}", "", true},
		{"cat ${{v}}", "a; rm b", false}, {"cat ${{v}}", "$(rm b)", false}, {"cat '${{v}}'", "'; rm b; '", false}, {"${{v}}", "ls; rm b", false}, {"cat ${{v}} | wc", "#", false},
	} {
		line := strings.Replace(c.pattern, "${{v}}", c.value, 1)
		if got := decideLine(granting(t, c.pattern), line, map[string]any{"v": c.value}); got.Allowed != c.allowed {
			t.Errorf("under %q, %q gave %+v", c.pattern, line, got)
		}
	}
}

func TestADenialIsTriedOnEveryCommandOfALine(t *testing.T) {
	for pattern, want := range map[string]lines{
		"rm *": {
			[]string{"ls; cat a | wc", "echo 'rm x'", "echo rm x", "git rm x", "[ -f a ] && echo $HOME", "sh -c 'ls a'"},
			[]string{
				"rm x", "rm -rf /tmp/x", "true; rm x", "true && rm x", "ls | rm x", "true\nrm x", " rm x", "rm\tx", "echo $(rm x)", "echo `rm x`", "(rm x)", "if true; then rm x; fi",
				"A=1 rm x", "> log rm x", `"rm" x`, `r\m x`, "/bin/rm x", "cat <<E\n$(rm x)\nE", "sh -c 'true; rm x'", "eval 'rm x'", "sudo -u a rm x", "ls | xargs rm",
				"$A x", "$(echo rm) x", "{rm,x}", "/bin/r? x", `$'\x72m' x`, "rm x\n'", strings.Repeat("true;", 1001),
			},
		},
		"curl * | sh": {[]string{"curl a | wc"}, []string{"true; curl a/b | sh; true"}},
		"!jq *":       {[]string{"jq . a"}, []string{"ls", "jq . a; rm b", "jq . a > b"}},
	} {
		want.check(t, pattern, denying(t, pattern), nil)
	}
	parent := build(t, `tools: { forbid_always: [{ tool: "*", args: { command: "rm *" } }] }`, "")
	lines{[]string{"ls"}, []string{"true; rm x"}}.check(t, "a caller's rm *", granting(t, "*").Under(parent, "stage", nil), nil)
}

func TestTheModelIsToldWhyACommandIsRefused(t *testing.T) {
	jq := granting(t, "jq *")
	for got, want := range map[string]string{
		decideLine(jq, "jq . a; rm b", nil).Reason:                      "stands only for plain words and quoted text",
		decideLine(jq, "jq . a/b; rm c", nil).Reason:                    "stands only for plain words and quoted text",
		decideLine(granting(t, "cat *.txt"), "cat a/b.txt", nil).Reason: "only if it is a whole argument",
		decideLine(jq, "jq 'a", nil).Reason:                             "not a valid shell line: 1:4",
		decideLine(denying(t, "rm *"), "$A x", nil).Reason:              "a program's name is computed",
		strings.Join(jq.Guards("stage", nil), "\n"):                     "matches 'jq *'; a wildcard or a variable",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in %q", want, got)
		}
	}
}

func TestACommandGuardIsWithinAnotherOnlyIfItsLinesAre(t *testing.T) {
	patterns := []string{"*", "**", "jq *", "jq . *", "jq * | wc", "jq . a", "jq . a; rm b", "jq '*", "jq '*'", "jq ${{v}}", "jq $A*", "rm b", "!jq *", "!jq . a; rm b", "jq a/**", "jq a/* > b",
		"jq -*", "jq -r *", "jq a/*", "jq a/b *", "j*"}
	tried := []string{"jq . a", "jq . a | wc", "jq . a; rm b", "jq 'a'", "jq $A", "jq a/b > b", "jq a/b", "rm b", "true; rm b", "ls", "ls | wc", "$A", "jq -r a/b", "jq a/b /c/d", "jq . a/b", "jq a/b | wc"}
	for list, within := range map[string]func(inner, outer workflow.ToolEntry) bool{"allow": policy.GrantWithin, "forbid": policy.DenialGlobsWithin} {
		entry := func(pattern string) workflow.ToolEntry {
			return parse(t, "show", machine("", "tools: { allow: ["+onCommand(pattern)+"] }")).State("stage").Access.AllowTools[0]
		}
		matches := func(pattern, line string) bool {
			if list == "allow" {
				return decideLine(granting(t, pattern), line, map[string]any{"v": ". a"}).Allowed
			}
			return !decideLine(denying(t, pattern), line, map[string]any{"v": ". a"}).Allowed
		}
		for _, inner := range patterns {
			for _, outer := range patterns {
				if !within(entry(inner), entry(outer)) {
					continue
				}
				for _, line := range tried {
					if matches(inner, line) && !matches(outer, line) {
						t.Errorf("in %s, %q is taken to be within %q, but only it matches %q", list, inner, outer, line)
					}
				}
			}
		}
		for _, pair := range [][2]string{{"jq . *", "jq *"}, {"jq . a", "jq *"}, {"jq * | wc", "**"}} {
			if !within(entry(pair[0]), entry(pair[1])) {
				t.Errorf("in %s, %q is not taken to be within %q", list, pair[0], pair[1])
			}
		}
	}
}

// onePlainCommand reads a line by the quoting rules of POSIX alone, without the parser.
func onePlainCommand(line string) bool {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == '\'':
			if c == quote {
				quote = 0
			}
		case c == '\\':
			i++
		case c == '`', c == '$' && i+1 < len(line) && strings.IndexByte("({[_ABCabc", line[i+1]) >= 0:
			return false
		case quote == '"':
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case strings.IndexByte(";&|<>()\n", c) >= 0, c == '#' && line[i-1] == ' ' && line[i-2] != '\\':
			return false
		}
	}
	return quote == 0
}

func FuzzCommandGuard(f *testing.F) {
	for _, seed := range []string{". a", "'.a | .b' x", `"a\"; b"`, "a; rm b", `$'\''`, "#'\n'", "<<E\n$(a)\nE", "\\\n", "a[;]", "${a[b]}"} {
		f.Add(seed, "* | *")
	}
	jq := granting(f, "jq *")
	f.Fuzz(func(t *testing.T, rest, pattern string) {
		if line := "jq " + rest; decideLine(jq, line, nil).Allowed && !onePlainCommand(line) {
			t.Errorf("%q is admitted", line)
		}
		// No pattern may make the guard panic.
		w, _ := workflow.Parse("show", machine("", "tools: { allow: ["+onCommand(pattern)+"], forbid: ["+onCommand(pattern+"x")+"] }"), "")
		if w != nil {
			decideLine(policy.New(w, theatre), rest, map[string]any{"v": rest})
		}
	})
}

// The lines are made of punctuation and one letter, so all that they can run is the two functions.
func TestRealShellsRunAnAdmittedLineAsOneCommand(t *testing.T) {
	token := rapid.SampledFrom([]string{"'", "'", `"`, `"`, `\`, `\`, " ", "m", "m", ";", "|", "\n", "#", "$", "(", ")", "`", "{", "}", "[", "]", "!", "\r", "<", ">", "';m;'", `";m;"`})
	jq, admitted := granting(t, "jq *"), map[string]bool{}
	for seed := range 8000 {
		line := "jq " + strings.Join(rapid.SliceOfN(token, 2, 8).Example(seed), "")
		if decideLine(jq, line, nil).Allowed {
			admitted[line] = true
		}
	}
	script := "jq() { printf j; }; m() { printf m; }\n"
	for line := range admitted {
		script += "eval '" + strings.ReplaceAll(line, "'", `'\''`) + "'\n"
	}
	if len(admitted) < 200 {
		t.Fatalf("only %d lines are admitted", len(admitted))
	}
	for _, shell := range []string{"bash", "sh"} {
		command := exec.CommandContext(t.Context(), shell)
		command.Dir, command.Env, command.Stdin = t.TempDir(), []string{"PATH=" + t.TempDir()}, strings.NewReader(script)
		output, err := command.CombinedOutput()
		if errors.Is(err, exec.ErrNotFound) {
			t.Skipf("install %s", shell)
		}
		if written, _ := os.ReadDir(command.Dir); err != nil || string(output) != strings.Repeat("j", len(admitted)) || len(written) > 0 {
			t.Errorf("%s wrote %v and %q: %v", shell, written, strings.Trim(string(output), "j"), err)
		}
	}
}
