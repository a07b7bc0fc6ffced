package intake

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/problem"
	"github.com/archmax/archmax/internal/spec/expr"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// whyUnwanted says why a trigger's when drops a request, and gives "" if the request is wanted.
// A request that lacks a field is dropped, since a sender's events differ in shape. Any other failure is a mistake in
// the condition. It refuses the request, so that the sender shows the failure and the event is not lost.
func whyUnwanted(when workflow.Conditions, payload any, headers map[string]any) (string, error) {
	env := &expr.Env{Other: map[string]any{workflow.PayloadRoot: payload, workflow.HeadersRoot: headerObject(headers)}}
	for _, condition := range when {
		holds, err := env.Bool(condition.That)
		switch failure, failed := errors.AsType[*expr.Error](err); {
		case failed && failure.Missing == nil:
			return "", problem.Invalid("trigger.when", "The trigger's when cannot be worked out for this request: %s.", failure.Reason)
		case failed:
			return cmp.Or(condition.Else, "The trigger's when reads "+strings.Join(failure.Missing, ".")+", which the request does not have."), nil
		case !holds:
			return cmp.Or(condition.Else, "This does not hold: "+workflow.Conditions{condition}.String()), nil
		}
	}
	return "", nil
}

// A headerObject finds a header by its name in any letter case.
type headerObject map[string]any

func (h headerObject) Get(name string) (any, bool) {
	text, found := h[strings.ToLower(name)]
	return text, found
}

func (h headerObject) Keys() []string { return slices.Collect(maps.Keys(h)) }
