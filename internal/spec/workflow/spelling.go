package workflow

import "slices"

// Sources returns the expressions as they are written.
func (c Conditions) Sources() (sources []string) {
	for _, condition := range c {
		sources = append(sources, condition.That.String())
	}
	return sources
}

// Alike reports whether two lists have the same expressions, letter for letter.
func (c Conditions) Alike(other Conditions) bool {
	return slices.EqualFunc(c, other, func(a, b Condition) bool { return a.That.String() == b.That.String() })
}
