package cases

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/engine"
	"github.com/archmax/archmax/internal/runtime/session"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// longestMatched leaves long texts out of what a call must match, since a model words them anew each time.
const longestMatched = 100

// A Composer writes the case that repeats a session. Give it the session's actions in order, and then its outside calls.
type Composer struct {
	steps []any
	mocks []composedMock
	// trail and messages are how much of the session has assertions, and asserted has those.
	trail, messages int
	asserted        map[string]bool
}

// An Input is what a send or a delivery brings. Files has the paths below tests/, by their variables.
type Input struct {
	Message   string            `json:"message,omitempty"`
	Trigger   string            `json:"trigger,omitempty"`
	Variables map[string]any    `json:"variables,omitempty"`
	Files     map[string]string `json:"files,omitempty"`
}

// Send adds a message.
func (c *Composer) Send(in Input) {
	if in.Trigger == workflow.ManualTrigger {
		in.Trigger = ""
	}
	if in.Trigger == "" && len(in.Variables)+len(in.Files) == 0 && in.Message == strings.TrimSpace(in.Message) && in.Message != "" {
		c.add("send", in.Message)
	} else {
		c.add("send", in)
	}
}

// Deliver adds the event that ended a wait.
func (c *Composer) Deliver(in Input) { c.add("deliver", in) }

// Decide adds a decision, without the names of those who made it.
func (c *Composer) Decide(choice engine.Choice) {
	if choice.TimeOut {
		c.add("decide", map[string]bool{"timeout": true})
		return
	}
	c.add("decide", struct {
		To        string         `json:"to"`
		Comment   string         `json:"comment,omitempty"`
		Variables map[string]any `json:"variables,omitempty"`
	}{choice.To, choice.Comment, choice.Variables})
}

func (c *Composer) add(key string, step any) { c.steps = append(c.steps, map[string]any{key: step}) }

// addOnce is for an assertion about the whole session so far.
func (c *Composer) addOnce(key string, step any) {
	if c.asserted == nil {
		c.asserted = map[string]bool{}
	}
	if text := key + string(value.JSON(step)); !c.asserted[text] {
		c.asserted[text] = true
		c.add(key, step)
	}
}

// Expect adds assertions on what the session has done since the last ones, and on where that has left it.
func (c *Composer) Expect(s *session.Session) {
	withResult := resultsOf(s.Messages)
	for _, message := range s.Messages[c.messages:] {
		for _, made := range message.ToolCalls {
			c.expectCall(withResult(made))
		}
	}
	for _, step := range s.Trail[c.trail:] {
		if step.Moves() {
			c.addOnce("reachedState", step.To)
		} else if step.Kind == session.StepSubWorkflow {
			c.addOnce("ranWorkflow", map[string]string{"workflow": step.Workflow, "status": step.Status})
		}
	}
	c.trail, c.messages = len(s.Trail), len(s.Messages)
	ownCodes := []string{session.CodeError, session.CodeInterrupted, session.CodeCancelled, session.CodeRecursionLimit}
	switch {
	case s.Status == session.Completed:
		c.add("succeeded", true)
	case s.Status == session.AwaitingDecision:
		c.add("parked", map[string]string{"channel": "decision", "state": s.Park.State()})
	case s.Status == session.AwaitingInput && !s.Park.Wait.Deferred:
		c.add("parked", map[string]string{"channel": "input", "state": s.Park.State()})
	case s.Status == session.Failed && !slices.Contains(ownCodes, s.End.Code):
		c.add("raised", map[string]string{"code": s.End.Code})
	}
}

func (c *Composer) expectCall(made call) {
	if strings.HasPrefix(made.tool, "archmax_") && !workflow.Starts(made.tool) || made.tool == workflow.ToolWriteTodos {
		return // The path and the sub-workflows have assertions of their own.
	}
	args, _ := value.Object(made.Args) // The engine stores only objects.
	key := map[bool]string{true: "blockedTool", false: "calledTool"}[made.status == session.CallRejected]
	c.addOnce(key, struct {
		Name  string         `json:"name"`
		Input map[string]any `json:"input,omitempty"`
	}{made.tool, toMatch(args)})
}

// toMatch gives a matcher for a call's short, plain arguments.
func toMatch(args map[string]any) map[string]any {
	matcher := map[string]any{}
	for name, arg := range args {
		switch arg := arg.(type) {
		case bool, json.Number:
			matcher[name] = arg
		case string:
			if _, _, isPattern := cutPattern(arg); len(arg) <= longestMatched && isPattern {
				matcher[name] = "/^" + regexp.QuoteMeta(arg) + "$/"
			} else if len(arg) <= longestMatched {
				matcher[name] = arg
			}
		}
	}
	return matcher
}

type composedMock struct {
	Tool      string         `json:"tool"`
	WhenInput map[string]any `json:"whenInput,omitempty"`
	Once      bool           `json:"once,omitempty"`
	Result    *string        `json:"result,omitempty"`
	Error     string         `json:"error,omitempty"`
}

// Answer adds a mock that gives a call the result that it had.
func (c *Composer) Answer(tool string, args map[string]any, result string, failed bool) {
	next := composedMock{Tool: tool, WhenInput: toMatch(args), Result: &result}
	if failed {
		next.Result, next.Error = nil, cmp.Or(strings.TrimSpace(strings.TrimPrefix(result, "Error: ")), "The call failed.")
	}
	for i, earlier := range c.mocks {
		c.mocks[i].Once = earlier.Once || earlier.Tool == tool && maps.Equal(earlier.WhenInput, next.WhenInput)
	}
	c.mocks = append(c.mocks, next)
}

// YAML gives the case's file. A call of one of the closed tools that no mock fits fails, where it might otherwise run for real.
func (c *Composer) YAML(title, description string, clock time.Time, closed []string) ([]byte, error) {
	// A mock that asks for less would also take the calls of one that asks for more.
	mocks := slices.SortedStableFunc(slices.Values(c.mocks), func(a, b composedMock) int { return len(b.WhenInput) - len(a.WhenInput) })
	for _, tool := range closed {
		if !slices.ContainsFunc(mocks, func(m composedMock) bool { return m.Tool == tool && len(m.WhenInput) == 0 }) {
			mocks = append(mocks, composedMock{Tool: tool, Error: "The session that this case was made from had no such call."})
		}
	}
	// Going through JSON keeps the keys in order and the numbers exact.
	var document yaml.Node
	err := yaml.Unmarshal(value.JSON(struct {
		Title       string         `json:"title"`
		Description string         `json:"description"`
		Clock       string         `json:"clock"`
		Mocks       []composedMock `json:"mocks,omitempty"`
		Steps       []any          `json:"steps"`
	}{value.Shorten(title, maxTitleChars-1), value.Shorten(description, maxDescriptionChars-1), clock.UTC().Format(time.RFC3339), mocks, c.steps}), &document)
	if err != nil {
		return nil, err
	}
	clearStyles(&document)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(&document), encoder.Close())
	return text.Bytes(), err
}

func clearStyles(node *yaml.Node) {
	node.Style = 0
	for _, child := range node.Content {
		clearStyles(child)
	}
}
