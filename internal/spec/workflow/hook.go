package workflow

import (
	"fmt"
	"slices"

	"github.com/archmax/archmax/internal/base/yamldoc"
)

const iterationsKey = "max_iterations"

func (p *parser) readHooks(phase *yamldoc.Field) []Hook {
	return keep(p.Document, phase, phase.OneOrMany(), func(item *yamldoc.Field) (Hook, bool) {
		kind, problem := hookKind(item, phase.Key)
		if problem != "" {
			phase.At(item.Position()).Errorf("hook.shape", "The hook at %s %s.", item, problem)
			return Hook{}, false
		}
		switch kind.Key {
		case ScriptHook:
			return Hook{Kind: ScriptHook, Value: readScript(kind, "hooks"), MaxIterations: intOr(item.Get(iterationsKey), 0, 0)}, true
		case RubricHook:
			return readRubric(kind, phase.Key), true
		}
		return Hook{Kind: kind.Key, Value: kind.Str()}, true
	})
}

// hookKind returns the field of a hook's one kind key, or says why it fits no form.
func hookKind(hook *yamldoc.Field, phase string) (kind *yamldoc.Field, problem string) {
	if !hook.Is(yamldoc.Mapping) {
		return nil, "must be a mapping such as { script: hooks/check.js }, got " + hook.Node.Describe()
	}
	kinds := slices.DeleteFunc(hook.Entries(), func(entry *yamldoc.Field) bool { return entry.Key == iterationsKey })
	if len(kinds) != 1 {
		keys := make([]string, len(kinds))
		for i, kind := range kinds {
			keys[i] = kind.Key
		}
		return nil, fmt.Sprintf("must have one kind key (script, rubric or a custom kind), with only %s beside a script; it has %s", iterationsKey, yamldoc.Join(keys))
	}
	switch kind, iterates := kinds[0], hook.Get(iterationsKey).Present(); {
	case iterates && kind.Key == RubricHook:
		return nil, "has " + iterationsKey + " beside rubric; move it inside"
	case iterates && kind.Key != ScriptHook:
		return nil, fmt.Sprintf("has the custom kind %s, which takes no %s", yamldoc.Quote(kind.Key), iterationsKey)
	case iterates && phase == "before":
		return nil, "cannot have " + iterationsKey + ": only an after hook can ask for a correction"
	case kind.Key == RubricHook && !kind.Is(yamldoc.Mapping):
		return nil, "must have the form { rubric: { instructions: … } }, but its rubric is " + kind.Node.Describe()
	case kind.Key != RubricHook && !kind.Is(yamldoc.String):
		return nil, fmt.Sprintf("must give %s a string, got %s", yamldoc.Quote(kind.Key), kind.Node.Describe())
	default:
		return kind, ""
	}
}

func readRubric(rubric *yamldoc.Field, phase string) Hook {
	rubric.Mapping("instructions", iterationsKey, "model", "metadata").Get("metadata").Mapping()
	hook := Hook{Kind: RubricHook, Value: rubric.Get("instructions").Required().Text(), Model: rubric.Get("model").Text()}
	iterations := rubric.Get(iterationsKey)
	if count, given := iterations.Int(0); given && phase == "before" {
		iterations.Warnf("value.ignored", "%s has no effect: only an after hook can ask for a correction.", iterations)
	} else {
		hook.MaxIterations = count
	}
	return hook
}
