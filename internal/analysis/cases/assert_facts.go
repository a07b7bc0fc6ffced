package cases

import (
	"context"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/session"
)

// A factCheck is what a step asks of one fact, or of one of its entries.
type factCheck struct {
	// path is the fact's name, and the key of an entry if one is meant.
	path value.Path
	// matches is nil if the value must be missing.
	matches  matcher
	expected any
}

func readExpectedFacts(f stepField) step {
	f.Mapping("expect", "missing")
	var checks []factCheck
	for _, entry := range f.Get("expect").Mapping().Entries() {
		f.checkFact(entry.AtKey(), entry.Key, false)
		checks = append(checks, factCheck{value.Path{entry.Key}, readMatcher(entry), entry.Node.Value()})
	}
	for _, item := range f.Get("missing").OneOrMany() {
		path := strings.SplitN(item.Text(), ".", 2)
		f.checkFact(item, path[0], len(path) > 1)
		checks = append(checks, factCheck{path: path})
	}
	if len(checks) == 0 && !f.Failed() {
		f.Invalidf("names no fact, so it would check nothing")
	}
	return step{structural: true, assert: func(ctx context.Context, c *conversation) (records []Record) {
		facts := factsByName(c.outcome.Facts)
		for _, check := range checks {
			records = append(records, check.against(ctx, facts))
		}
		return records
	}}
}

// checkFact refuses a name that could never be set, since a check that it is missing could not fail.
func (f stepField) checkFact(at *yamldoc.Field, name string, keyed bool) {
	w := f.suite.workflow
	if fact := w.Fact(name); fact == nil {
		var names []string
		for _, declared := range w.Facts {
			names = append(names, declared.Name)
		}
		at.Invalidf("names %s, which is no fact of the workflow. %s", yamldoc.Quote(name), yamldoc.Choices{Got: name, Label: "Facts", Valid: names})
	} else if keyed && fact.Key == nil {
		at.Invalidf("names an entry of the fact %s, which has no key", yamldoc.Quote(name))
	}
}

// factsByName gives a fact that has a key as an object of its entries.
func factsByName(list []session.Fact) map[string]any {
	facts := map[string]any{}
	for _, fact := range list {
		if fact.Key == nil {
			facts[fact.Name] = fact.Value
			continue
		}
		if facts[fact.Name] == nil {
			facts[fact.Name] = map[string]any{}
		}
		facts[fact.Name].(map[string]any)[*fact.Key] = fact.Value
	}
	return facts
}

func (c factCheck) against(ctx context.Context, facts map[string]any) Record {
	name := slices.Concat(value.Path{"facts"}, c.path).String()
	seen, set := c.path.In(facts)
	if c.matches == nil {
		return compare(!set, name+" to be missing", showValue(seen))
	}
	wanted := name + " to match " + showValue(c.expected)
	if !set {
		return compare(false, wanted, "that it is missing")
	}
	matches, err := c.matches(ctx, seen)
	if err != nil {
		return compare(false, wanted, err.Error())
	}
	// A matcher takes a null as left out.
	return compare(matches && (c.expected != nil || seen == nil), wanted, showValue(seen))
}
