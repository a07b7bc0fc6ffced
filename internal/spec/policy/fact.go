package policy

import (
	"slices"

	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// FactKey returns the entry of a fact that a call and its result are about, or nil for a fact without a key.
func FactKey(fact *workflow.Fact, args map[string]any, result any) (*string, error) {
	if fact.Key == nil {
		return nil, nil
	}
	if err := checkSpelling(fact.Key, args); err != nil {
		return nil, err
	}
	key, err := (&expr.Env{Args: args, Result: result}).Key(fact.Key)
	if err != nil {
		return nil, err
	}
	return &key, nil
}

// FactValue returns what a fact keeps of a call's result.
func FactValue(fact *workflow.Fact, args map[string]any, result any) (any, error) {
	if fact.Value == nil {
		return result, nil
	}
	if err := checkSpelling(fact.Value, args); err != nil {
		return nil, err
	}
	return (&expr.Env{Args: args, Result: result}).Value(fact.Value)
}

// Outdates reports whether a call of the tool outdates some of a fact.
func Outdates(fact *workflow.Fact, tool string) bool {
	names := func(tool string) bool { return slices.Contains(fact.OutdatedBy, tool) }
	return names(tool) || slices.ContainsFunc(judgedAs(tool), names)
}

// OutdatedKey returns the entry that such a call outdates, or nil if it outdates the whole fact.
func OutdatedKey(fact *workflow.Fact, args map[string]any) *string {
	if fact.Key == nil || fact.Key.Reads(expr.Result) {
		return nil
	}
	key, _ := FactKey(fact, args, nil) // without a key, all entries go
	return key
}
