package cases

import (
	"cmp"
	"context"
	"fmt"

	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
)

func readReachedState(f stepField) step {
	state := f.state(f.Field)
	return structural(func(_ context.Context, o *engine.Outcome) Record {
		moves := countSteps(o, func(s session.Step) bool {
			return s.To == state && s.Moves()
		})
		return compare(moves > 0, fmt.Sprintf("a move to '%s'", state), describeTrail(o)).about(state)
	})
}

func readNoTraversal(f stepField) step {
	readTrue(f.Field)
	return structural(func(_ context.Context, o *engine.Outcome) Record {
		others := countSteps(o, func(s session.Step) bool { return s.Kind != session.StepTrigger })
		return compare(others == 0, "a trail of triggers only", describeTrail(o))
	})
}

func readTriggerArrival(f stepField) step {
	id := f.Text()
	return structural(func(_ context.Context, o *engine.Outcome) Record {
		arrivals := countSteps(o, func(s session.Step) bool { return s.Kind == session.StepTrigger && s.Reason == id })
		return compare(arrivals > 0, fmt.Sprintf("the trigger '%s'", id), describeTrail(o)).about(id)
	})
}

func readTrail(f stepField) step {
	needsOneOf(f.Mapping("to", "kind", "reason", "count"), "to", "kind", "reason")
	to, reason, anyReason := f.state(f.Get("to")), f.Get("reason").Str(), !f.Get("reason").Present()
	kind := f.Get("kind").OneOf(session.StepTrigger, session.StepAgent, session.StepCode, session.StepGrader,
		session.StepReset, session.StepHuman, session.StepTimeout, session.StepCall, session.StepOnError, session.StepSubWorkflow)
	count, _ := f.Get("count").Required().Int(0)
	expected := counted(count, clause("%s ", kind)+"step") + clause(" to '%s'", to)
	if !anyReason {
		expected += fmt.Sprintf(" with the reason %q", reason)
	}
	return structural(func(_ context.Context, o *engine.Outcome) Record {
		found := countSteps(o, func(s session.Step) bool {
			return fits(to, s.To) && fits(kind, s.Kind) && (anyReason || s.Reason == reason)
		})
		return compare(found == count, expected, fmt.Sprintf("%d in %s", found, describeTrail(o)))
	})
}

func readRanWorkflow(f stepField) step {
	f.Mapping("workflow", "status", "count")
	slug, status := readSlug(f.Get("workflow").Required()), cmp.Or(f.Get("status").OneOf("ok", "error"), "ok")
	count, exact := f.Get("count").Int(0)
	runs := "a run"
	if exact {
		runs = counted(count, "run")
	}
	expected := fmt.Sprintf("%s of '%s' with the status %s", runs, slug, status)
	return content(func(_ context.Context, o *engine.Outcome) Record {
		found := countSteps(o, func(s session.Step) bool {
			return s.Kind == session.StepSubWorkflow && s.Workflow == slug && s.Status == status
		})
		return compare(exact && found == count || !exact && found > 0, expected, fmt.Sprintf("%d in %s", found, describeTrail(o)))
	})
}

func countSteps(o *engine.Outcome, counts func(session.Step) bool) (n int) {
	for _, step := range o.AuditTrail {
		if counts(step) {
			n++
		}
	}
	return n
}

func describeTrail(o *engine.Outcome) string {
	if len(o.AuditTrail) == 0 {
		return "an empty trail, after " + describeOutcome(o)
	}
	return "the trail " + latest(o.AuditTrail, " → ", func(s session.Step) string {
		name := s.To
		if about := cmp.Or(s.Workflow, s.Tool); about != "" {
			name = about + " " + s.Status
		}
		return fmt.Sprintf("%s (%s%s)", name, s.Kind, clause(" %q", cut(s.Reason, maxItemChars)))
	})
}
