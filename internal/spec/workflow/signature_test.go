package workflow

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/archmax/archmax/internal/base/value"
)

func declared(t *testing.T, keys string) Param {
	t.Helper()
	param, found := mustParse(t, inParam(keys)).Trigger("t").Requires.Param("v")
	if !found {
		t.Fatal("no entry v")
	}
	return param
}

func TestCheck(t *testing.T) {
	env := CheckEnv{
		Now: time.Date(2040, 3, 1, 1, 0, 0, 0, time.FixedZone("", 2*3600)), // still 29 February in UTC
		FileSize: func(path string) (int64, error) {
			if path == "secret.csv" {
				return 0, errors.New("denied")
			}
			return int64(len(path)) * 200, nil
		},
	}
	for _, c := range []struct{ keys, pass, fail, firstProblem string }{
		{"", `null, 1, {}`, ``, ""},
		{"type: string", `""`, `null, 1`, "must be a string, got null"},
		{"type: integer", `6, 6.0, 1e3, 12345678901234567890123`, `"6", 6.5, 9007199254740993.5`, `must be an integer, got the string "6"`},
		{"type: number", `-0.5`, `1e999, true`, "must be a number, got the number 1e999"},
		{"type: boolean", `false`, `"true"`, "must be a boolean"},
		{"type: object", `{}`, `[], null`, "must be an object, got a list"},
		{"type: date", `"2040-02-29"`, `"2041-02-29", "2040-2-9", " 2040-02-29", "2040-02-29T00:00:00Z", "+040-02-01"`, "must be a date"},
		{"type: date-time", `"2040-06-30t23:59:60.25z", "2040-01-01T00:00:00-23:59"`,
			`"2040-01-01T00:00:00", "2040-01-01 00:00:00Z", "2040-01-01T24:00:00Z", "2040-01-01T0:00:00Z", "2040-01-01T00:00:61Z", "2040-01-01T00:00:00+24:00", "2040-02-30T00:00:00Z"`, "must be a date-time"},
		{"type: file", `"a", "/a/b.txt"`, `"secret.csv", "/secret.csv", "", "/", "a//b", "a/../b", "./a", "a\\b", "a/"`, "can read, got 'secret.csv': denied"},
		{"type: file, accept: [.CSV], maxSize: 1KB", `"a.csv"`, `"long.txt", "csv", "ab.csv"`, "ending in one of .CSV"},
		{"type: string, format: email", `"a.b+c@port.example"`, `"a@port", "a@-b.example", "a b@c.example", "a@b.example\n"`, "an e-mail address"},
		{"type: string, format: url", `"https://port.example/a?b#c", "http://[::1]:80"`, `"ftp://a.example", "https://u:p@a.example", "https://a.example/b c", "https:///a", "/a"`, "http or https URL"},
		{"type: string, format: phone", `"+4712345678"`, `"4712345678", "+0123", "+1234567890123456"`, "E.164"},
		{"type: string, pattern: 'b+', enum: [abba, ob, c], minLength: 3", `"abba"`, `"c", "bbb", "ob"`, "must match /b+/"},
		{"type: string, minLength: 2, maxLength: 2, content: html", `"é😀"`, `"é", "abc"`, "at least 2 characters, got 1"},
		{"type: array, minItems: 1, maxItems: 2", `[1], [1, 2]`, `[], [1, 2, 3]`, "at least 1 items, got 0"},
		{"type: integer, minimum: 0, maximum: 9007199254740992", `0, 9007199254740992`, `9007199254740993, -1`, "must be at most 9007199254740992"},
		{"type: date, minimum: today, maximum: 2040-03-02", `"2040-02-29", "2040-03-02"`, `"2040-02-28", "2040-03-03"`, "at least today (2040-02-29)"},
		{"type: date-time, maximum: now", `"2040-03-01T05:00:00+06:00"`, `"2040-02-29T23:00:00.001Z"`, "at most now (2040-02-29T23:00:00Z)"},
	} {
		param := declared(t, c.keys)
		var pass, fail []any
		if err := errors.Join(value.Unmarshal([]byte("["+c.pass+"]"), &pass), value.Unmarshal([]byte("["+c.fail+"]"), &fail)); err != nil {
			t.Fatal(err)
		}
		for _, v := range pass {
			if err := param.Check(v, env); err != nil {
				t.Errorf("%s: %v", c.keys, err)
			}
		}
		for i, v := range fail {
			if err := param.Check(v, env); err == nil || i == 0 && !strings.Contains(err.Error(), c.firstProblem) {
				t.Errorf("%s: %#v gave %v", c.keys, v, err)
			}
		}
	}
}

func TestPatternsMustSuitBothDialects(t *testing.T) {
	for _, pattern := range []string{
		`^[A-Z]{3}-\d{2,}$`, `(?:a|b)+?(?<tail>c)*`, `[\w-][^\]\-][-a][a-c-e][[]`, `\p{Lu}\P{Letter}`, `\/\.\x41\0\b`, `a-b`, `[^^]`, "a\n", `\d-\d`,
	} {
		if err := checkPattern(pattern); err != nil {
			t.Errorf("%s: %v", pattern, err)
		}
	}
	for _, pattern := range []string{
		`(`, `(?<=a)`, `(a)\1`, `\u0041`, `(?i)a`, `(?P<n>a)`, `(?<1>a)`, `(?<n>a)(?<n>b)`, `\pL`, `\p{Greek}`, `[\p{lu}]`, `\z`, `\A`, `\Qa\E`,
		`[[:alpha:]]`, `[]a]`, `a{`, `a{,2}`, `a]`, `\-`, `\_`, `[\w-a]`, `^*`, `\b+`, `\01`, `\x{41}`, strings.Repeat("a", 1001),
	} {
		if checkPattern(pattern) == nil {
			t.Errorf("%s is accepted", pattern)
		}
	}
}

func TestSchemaAndPromptLine(t *testing.T) {
	for keys, want := range map[string][2]string{
		"": {`{}`, "v"},
		`type: integer, description: "Two\nlines", minimum: 0, maximum: 1e2`: {`{"type":"integer","description":"Two\nlines","minimum":0,"maximum":1e2}`, "v (integer, at least 0, at most 1e2): Two lines"},
		"type: date, minimum: today":                                         {`{"type":"string","format":"date"}`, "v (date, at least today)"},
		"type: file, accept: [.pdf], maxSize: 2MB":                           {`{"type":"string","format":"file"}`, `v (file, ending in [".pdf"], at most 2000000 bytes)`},
		"type: array, minItems: 0":                                           {`{"type":"array","items":{},"minItems":0}`, "v (array, at least 0 items)"},
		"type: string, format: email":                                        {`{"type":"string","format":"email"}`, "v (string, an e-mail address)"},
		"type: string, format: url":                                          {`{"type":"string","format":"uri","pattern":"^https?://"}`, "v (string, an http or https URL without credentials)"},
		"type: string, format: phone":                                        {`{"type":"string","pattern":"^\\+[1-9][0-9]{1,14}$"}`, "v (string, a phone number in E.164 form such as +14155550100)"},
		"type: string, pattern: a, enum: [a], content: text":                 {`{"type":"string","pattern":"a","enum":["a"],"contentMediaType":"text/plain"}`, `v (string, matching /a/, one of ["a"], written as text)`},
	} {
		param := declared(t, keys)
		same(t, keys, string(Signature{param, {Name: "a"}}.Schema()), `{"type":"object","properties":{"v":`+want[0]+`,"a":{}},"required":["v","a"]}`)
		same(t, keys, param.String(), want[1])
	}
	same(t, "empty", string(Signature(nil).Schema()), `{"type":"object","properties":{},"required":[]}`)
}
