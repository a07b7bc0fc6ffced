package yamldoc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
)

// maxInt is the largest integer that every JSON reader keeps exactly.
const maxInt = min(1<<53-1, math.MaxInt)

// Str returns a string, which may be empty.
func (f *Field) Str() string {
	if f.Is(Number) || f.Is(Bool) {
		f.Invalidf("must be a string, got %s; put it in quotes", f.Node.Describe())
	} else if f.expect(String, "a string") {
		return f.Node.Text
	}
	return ""
}

// Text returns a string that is not blank, untrimmed.
func (f *Field) Text() string {
	text := f.Str()
	if f.Is(String) && strings.TrimSpace(text) == "" {
		f.Invalidf("must not be blank")
		return ""
	}
	return text
}

// OneOf returns a string that is among choices.
func (f *Field) OneOf(choices ...string) string {
	switch {
	case f.Is(String) && slices.Contains(choices, f.Node.Text):
		return f.Node.Text
	case f.Is(String):
		f.Errorf(cmp.Or(f.code, CodeInvalid), "%s cannot be %s. %s", f, Quote(f.Node.Text), Choices{f.Node.Text, "Valid values", choices})
	case f.Present():
		f.Expected("one of " + Join(choices))
	}
	return ""
}

// Strings returns the strings of a list, and reports the other items.
func (f *Field) Strings() []string {
	var list []string
	for _, item := range f.Items() {
		if text := item.Str(); item.Is(String) {
			list = append(list, text)
		}
	}
	return list
}

// Bool returns a boolean, and whether the field has one.
func (f *Field) Bool() (truth, ok bool) {
	ok = f.expect(Bool, "true or false")
	return ok && f.Node.Text == "true", ok
}

// Int returns a whole number from least up to 2^53-1, and whether the field has one.
func (f *Field) Int(least int) (int, bool) {
	if !f.Present() {
		return 0, false
	}
	want := fmt.Sprintf("an integer of at least %d", least)
	if f.Is(Number) {
		if exact := value.Exact(json.Number(f.Node.Text)); exact != nil && exact.IsInt() {
			rounded, _ := exact.Float64()
			if rounded > maxInt {
				want = fmt.Sprintf("at most %d", maxInt)
			} else if rounded >= float64(least) {
				return int(rounded), true
			}
		}
	}
	f.Expected(want)
	return 0, false
}

// Float returns a finite number from least up, and whether the field has one.
func (f *Field) Float(least float64) (float64, bool) {
	if f.Is(Number) {
		if number, err := json.Number(f.Node.Text).Float64(); err == nil && number >= least {
			return number, true
		}
	}
	if f.Present() {
		f.Expected(fmt.Sprintf("a number of at least %v", least))
	}
	return 0, false
}
