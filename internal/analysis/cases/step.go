package cases

import (
	"context"
	"slices"

	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/runtime/engine"
)

// A step has either an action or an assertion.
type step struct {
	kind   string
	line   int
	act    action
	assert assertion
	// structural means that a failure stops the case.
	structural bool
	// threshold is a grade's.
	threshold *float64
}

// An action drives the session, and an assertion looks at what it left.
type (
	action    func(ctx context.Context, c *conversation) (*engine.Outcome, error)
	assertion func(ctx context.Context, c *conversation) []Record
)

// A conversation is a case's session.
type conversation struct {
	*testCase
	executor  *engine.Executor
	sessionID string
	judge     *judge
	guard     *toolGuard
	// outcome is that of the latest action.
	outcome *engine.Outcome
}

// A stepField is the value of a step's one key.
type stepField struct {
	*yamldoc.Field
	suite *suite
	step  *yamldoc.Field
}

type stepKind struct {
	key  string
	read func(stepField) step
}

var stepKinds = []stepKind{
	{"send", readSend}, {"decide", readDecide}, {"deliver", readDeliver},
	{"succeeded", readSucceeded}, {"parked", readParked}, {"raised", readRaised},
	{"reachedState", readReachedState}, {"noTraversal", readNoTraversal}, {"triggerArrival", readTriggerArrival},
	{"trail", readTrail}, {"variables", readExpectedVariables}, {"facts", readExpectedFacts},
	{"reply", readReply}, {"calledTool", readCalledTool}, {"notCalledTool", readNotCalledTool}, {"blockedTool", readBlockedTool},
	{"usedNoTools", readUsedNoTools}, {"ranWorkflow", readRanWorkflow}, {"grade", readGrade},
}

func (s *suite) readSteps(list *yamldoc.Field) []step {
	keys := make([]string, len(stepKinds))
	for i, kind := range stepKinds {
		keys[i] = kind.key
	}
	var steps []step
	for i, item := range list.Items() {
		entries := item.Mapping(keys...).Entries()
		if len(entries) != 1 && !item.Failed() {
			item.Invalidf("must have exactly one key, got %d; start each action and assertion with its own '- '", len(entries))
		}
		for _, entry := range entries {
			kind := slices.Index(keys, entry.Key)
			if kind < 0 {
				continue
			}
			read := stepKinds[kind].read(stepField{entry, s, item})
			read.kind, read.line = entry.Key, entry.AtKey().Position().Line
			if i == 0 && len(entries) == 1 && read.act == nil {
				item.Invalidf("is an assertion, but nothing has happened yet; start with an action, as in '- send: Hello'")
			}
			steps = append(steps, read)
		}
	}
	return steps
}

// state reads a slug, and warns if the workflow lacks it.
func (f stepField) state(field *yamldoc.Field) string {
	slug := readSlug(field)
	if slug == "" || f.suite.workflow.State(slug) != nil {
		return slug
	}
	// A session also parks on behalf of its sub-workflows, and for asked calls.
	if (f.Key == "parked" || f.Key == "decide") && f.suite.canAwait(slug) {
		return slug
	}
	f.step.At(field.Position()).Warnf(codeState, "%s names the state %s, which the workflow lacks. %s",
		field, yamldoc.Quote(slug), yamldoc.Choices{Got: slug, Label: "States", Valid: f.suite.states})
	return slug
}

func readDecide(f stepField) step {
	f.Mapping("to", "comment", "variables", "by", "timeout")
	choice := engine.Choice{Comment: f.Get("comment").Str(), Variables: map[string]any{}}
	// These may name a call's arguments, which need not be spelt like variables.
	for _, entry := range f.Get("variables").Mapping().Entries() {
		choice.Variables[entry.Key] = entry.Node.Value()
	}
	for _, person := range f.Get("by").OneOrMany() {
		choice.By = append(choice.By, person.Text())
	}
	if timeout := f.Get("timeout"); timeout.Present() {
		readTrue(timeout)
		if choice.TimeOut = true; len(f.Entries()) > 1 {
			f.Invalidf("lets the decision time out, so it takes no other key")
		}
	} else {
		choice.To = f.state(f.Get("to").Required())
	}
	return step{act: func(ctx context.Context, c *conversation) (*engine.Outcome, error) {
		if c.outcome != nil && c.outcome.Decision != nil { // otherwise nothing is asked, and the engine refuses
			c.guard.noteDecision(*c.outcome.Decision)
		}
		return c.executor.Decide(ctx, c.sessionID, choice)
	}}
}
