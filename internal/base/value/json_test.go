package value

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) any {
	t.Helper()
	var parsed any
	if err := Unmarshal([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestJSONKeepsDigitsAndSortsKeys(t *testing.T) {
	parsed := parse(t, ` {"b": [9007199254740993, 1.50], "a": "<&>"} `)
	if got := string(JSON(parsed)); got != `{"a":"<&>","b":[9007199254740993,1.50]}` {
		t.Error(got)
	}
	if got := string(Indented(parse(t, `{"a":[1]}`))); got != "{\n  \"a\": [\n    1\n  ]\n}" {
		t.Error(got)
	}
}

func TestObjectSaysWhatItGot(t *testing.T) {
	for text, want := range map[string]string{
		"":      "no JSON value",
		"{} {}": "text follows",
		"{}]":   "text follows",
		`{"a":`: "unexpected EOF",
		"null":  "got null",
		"[]":    "got a list",
		`"{}"`:  "got a string",
		"1":     "got a number",
		"true":  "got a boolean",
	} {
		if _, err := Object([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestFromCopies(t *testing.T) {
	source := map[string]any{"ids": []int64{1<<53 + 1}}
	got, err := From(source)
	source["ids"].([]int64)[0] = 0
	if err != nil || string(JSON(got)) != `{"ids":[9007199254740993]}` {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := From(func() {}); err == nil {
		t.Error("a function became a value")
	}
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{`"a"`: "a", "1.50": "1.50", "false": "false", "null": "", "[]": "", "{}": ""} {
		if got, ok := Text(parse(t, text)); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v", text, got, ok)
		}
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"3", "3.0", true},
		{"300", "3e2", true},
		{"0", "-0.0e999999999", true},
		{"1e999999999", "1e999999999", true},
		{`{"a":[1,null]}`, `{"a":[1.0,null]}`, true},
		{"9007199254740993", "9007199254740992", false},
		{"1e999999999", "2e999999999", false},
		{"3", `"3"`, false},
		{"null", "false", false},
		{"[]", "{}", false},
		{`"a"`, `["a"]`, false},
		{"[1,2]", "[2,1]", false},
		{`{"a":null}`, `{"b":null}`, false},
	} {
		a, b := parse(t, c.a), parse(t, c.b)
		if Equal(a, b) != c.want || Equal(b, a) != c.want {
			t.Errorf("%s and %s: want %v", c.a, c.b, c.want)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	for _, seed := range []string{`{"a":[1e400,-0.0,"\ud800",null]}`, "12345678901234567890.5", "{} x", ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var parsed any
		if err := Unmarshal(data, &parsed); (err == nil) != json.Valid(data) {
			t.Fatalf("got %v, though json.Valid says %v", err, json.Valid(data))
		} else if err != nil {
			return
		}
		if again := parse(t, string(JSON(parsed))); !Equal(parsed, again) {
			t.Fatalf("%#v came back as %#v", parsed, again)
		}
	})
}
