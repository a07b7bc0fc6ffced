package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A Choice is the answer to a pending decision.
type Choice struct {
	// To is the target of one of the state's transitions. For a call it is "approve" or "reject".
	To      string
	Comment string
	// Seq, unless 0, must be a pending decision's, so that an answer to an earlier question
	// cannot decide a later one. If several sub-workflows ask, it picks one, and 0 picks the first.
	Seq int
	// Variables has the fields, or the call's arguments, that the person has
	// changed. It holds anything that encodes as JSON.
	Variables map[string]any
	// By names everybody who made this choice. The decision's quorum and notBy
	// are checked against it. If it is empty, the choice stands for the quorum.
	By []string
	// At is when the choice was made, and zero means now. From the decision's
	// due time on, the session takes the timeout's route instead.
	At time.Time
	// TimeOut takes the timeout's route now. It is for a host that keeps a timer, and needs no To.
	TimeOut bool
}

// CheckChoice checks a choice against the decision alone, and changes nothing. It leaves out who
// decides and when. Decide also checks the workflow's conditions, and so may still refuse.
func CheckChoice(decision *session.Decision, choice Choice) error {
	_, err := ChosenValues(decision, choice)
	return err
}

// ChosenValues is CheckChoice, and returns the fields that are set, or the call's arguments, as the choice leaves them.
func ChosenValues(decision *session.Decision, choice Choice) (map[string]any, error) {
	anyFile := func(string) (int64, error) { return 0, nil }
	chosen, err := readChoice(decision, choice, workflow.CheckEnv{Now: cmp.Or(choice.At, time.Now()), FileSize: anyFile})
	return chosen.values, err
}

// A ruling is a choice that fits its decision.
type ruling struct {
	Choice
	edge workflow.Transition
	// values are the fields that are set, or the call's arguments. changed has those of them that the person changed.
	values, changed map[string]any
}

// declines reports whether an edge turns the request down or sends it back.
func declines(edge workflow.Transition) bool {
	return edge.Type == session.Reject || edge.Type == "refine"
}

func readChoice(decision *session.Decision, choice Choice, env workflow.CheckEnv) (ruling, error) {
	edge, err := chosenEdge(decision, choice)
	if err != nil {
		return ruling{}, err
	}
	chosen := ruling{Choice: choice, edge: edge, values: decision.Editable(), changed: map[string]any{}}
	for _, name := range slices.Sorted(maps.Keys(choice.Variables)) {
		held, editable := chosen.values[name]
		if !editable {
			return ruling{}, notEditable(decision, name)
		}
		given, err := value.From(choice.Variables[name])
		switch {
		case err != nil:
			return ruling{}, invalid("'%s' is not JSON: %w", name, err)
		case nestedDeeperThan(given, maxNesting) || value.Size(given) > maxVariableBytes:
			return ruling{}, invalid("'%s' is larger than the limit of 8 MiB, or nested deeper than %d levels", name, maxNesting)
		case value.Equal(given, held):
			continue
		case decision.Call != nil && held != nil && value.Kind(given) != value.Kind(held):
			return ruling{}, refused("the argument '%s' must be %s, not %s", name, value.Kind(held), value.Kind(given))
		case decision.Call == nil && given == nil:
			return ruling{}, refused("the field '%s' cannot be null; give it a value, or leave it out to keep the one it has", name)
		}
		chosen.values[name], chosen.changed[name] = given, given
	}
	return chosen, chosen.checkFields(decision.Fields, env)
}

// checkFields lets a person decline whatever the agent has filled in, and accept only values that fit.
func (chosen ruling) checkFields(fields []session.Field, env workflow.CheckEnv) error {
	for _, field := range fields {
		v := chosen.values[field.Name]
		if v == nil {
			delete(chosen.values, field.Name)
		}
		if _, changed := chosen.changed[field.Name]; !changed && declines(chosen.edge) {
			continue
		}
		if v == nil {
			return refused("the field '%s' has no value; give it one among the decision's variables", field.Name)
		}
		if err := session.ParamOf(field).Check(v, env); err != nil {
			return refused("the field '%s' %w", field.Name, err)
		}
	}
	return nil
}

func notEditable(decision *session.Decision, name string) error {
	what, names := fmt.Sprintf("a field of the state '%s'", decision.State), slices.Sorted(maps.Keys(decision.Editable()))
	if decision.Call != nil {
		what = "an argument of this call"
	}
	if len(names) == 0 {
		return refused("'%s' is not %s, which has none", clip(name, maxNameBytes), what)
	}
	return refused("'%s' is not %s; you can change %s", clip(name, maxNameBytes), what, quoted(names))
}

func checkSeq(decision *session.Decision, choice Choice) error {
	if choice.Seq != 0 && choice.Seq != decision.Seq {
		return refused("the answer is to decision %d, but the session now awaits decision %d", choice.Seq, decision.Seq)
	}
	return nil
}

func chosenEdge(decision *session.Decision, choice Choice) (workflow.Transition, error) {
	if err := checkSeq(decision, choice); err != nil {
		return workflow.Transition{}, err
	}
	var valid []string
	for _, edge := range decision.Choices() {
		if edge.To == choice.To {
			return edge, nil
		}
		valid = append(valid, edge.To)
	}
	if decision.Call != nil {
		return workflow.Transition{}, refused("'%s' is not an answer about the call of %s; choose one of %s", choice.To, decision.Call.Tool, quoted(valid))
	}
	return workflow.Transition{}, refused("'%s' is not a transition of the state '%s'; choose one of %s", choice.To, decision.State, quoted(valid))
}

// checkDeciders holds the people whom a choice names to the decision's notBy and quorum.
// If it names nobody, the notice says that these were not checked.
func (chosen ruling) checkDeciders(decision *session.Decision) (notice []Event, err error) {
	needed := decision.Quorum
	if chosen.edge.Type == session.Reject {
		needed = 1
	}
	if len(chosen.By) == 0 {
		if needed > 1 {
			notice = append(notice, warning("decision", fmt.Sprintf("This decision takes %d people. Nobody is signed in here, so one decision stands for all of them.", needed)))
		}
		return notice, nil
	}
	people := map[string]bool{}
	for _, person := range chosen.By {
		switch as := decision.BarredAs(person); {
		case blank(person) || len(person) > maxPersonBytes:
			return nil, invalid("a decider's name must be 1 to %d bytes of text", maxPersonBytes)
		case as == workflow.Requester:
			return nil, refused("%s started this turn or sent input to it, and so may not decide", person)
		case as != "":
			return nil, refused("%s decided at '%s', and so may not decide here", person, as)
		}
		people[strings.ToLower(person)] = true
	}
	if len(people) < needed {
		return nil, refused("this decision takes %d different people, and the choice names %d", needed, len(people))
	}
	return nil, nil
}
