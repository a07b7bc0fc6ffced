package cases

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A variableCheck is all that a step asks of one variable.
type variableCheck struct {
	name     string
	path     value.Path
	expected *yamldoc.Node // nil if only the lock is asked about
	locked   *bool
}

func readExpectedVariables(f stepField) step {
	f.Mapping("expect", "path", "locked")
	var checks []*variableCheck
	byName := map[string]*variableCheck{}
	of := func(name string) *variableCheck {
		if byName[name] == nil {
			byName[name] = &variableCheck{name: name}
			checks = append(checks, byName[name])
		}
		return byName[name]
	}
	expect := f.Get("expect").Required()
	for _, entry := range byVariable(expect) {
		of(entry.Key).expected = entry.Node
	}
	for _, entry := range byVariable(f.Get("path")) {
		if path := readInnerPath(entry); byName[entry.Key] != nil {
			of(entry.Key).path = path
		} else if expect.Is(yamldoc.Mapping) {
			entry.AtKey().Invalidf("selects in a variable that has no value in expect")
		}
	}
	for _, entry := range byVariable(f.Get("locked")) {
		locked, _ := entry.Bool()
		of(entry.Key).locked = &locked
	}
	if len(checks) == 0 && !f.Failed() {
		f.Invalidf("names no variable, so it would check nothing")
	}
	return step{structural: true, assert: func(_ context.Context, c *conversation) []Record {
		var records []Record
		for _, check := range checks {
			records = append(records, check.against(c.outcome.Variables)...)
		}
		return records
	}}
}

func readInnerPath(field *yamldoc.Field) value.Path {
	dotted := field.Text()
	path := value.Path(strings.Split(strings.TrimSpace(dotted), "."))
	if dotted != "" && slices.Contains(path, "") {
		field.Expected("keys and indexes joined by dots, as in rows.-1.crop")
	}
	return path
}

func (c *variableCheck) against(variables map[string]session.Variable) []Record {
	variable, set := variables[c.name]
	if !set {
		return []Record{compare(false, c.name+" to be set", "these variables: "+yamldoc.Join(slices.Sorted(maps.Keys(variables))))}
	}
	var records []Record
	if c.expected != nil {
		expected := c.expected.Value()
		wanted := fmt.Sprintf("%s = %s", slices.Concat(value.Path{c.name}, c.path), showValue(expected))
		seen, found := c.path.In(variable.Value)
		if !found {
			return []Record{compare(false, wanted, "nothing at that path in "+showValue(variable.Value))}
		}
		records = append(records, compare(value.Equal(expected, seen), wanted, showValue(seen)))
	}
	if c.locked != nil {
		words := map[bool]string{true: "locked", false: "unlocked"}
		records = append(records, compare(variable.Locked == *c.locked, c.name+" "+words[*c.locked], "it "+words[variable.Locked]))
	}
	return records
}
