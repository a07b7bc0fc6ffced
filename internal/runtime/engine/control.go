package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/runtime/model"
	"github.com/archmax/archmax/internal/spec/policy"
	"github.com/archmax/archmax/internal/spec/workflow"
)

// A field is one argument of a control tool. Its table gives both the schema
// that the model sees and the check of what the model sends.
type field struct {
	name     string
	kind     string // string, boolean, object, or array (of strings)
	required bool
	about    string
}

// A control is a tool that steers the session, such as archmax_advance. Its error
// refuses the call, but the change in its result is still stored.
type control struct {
	name   string
	about  string
	fields []field
	run    func(*run, context.Context, *call) (result, error)
}

var (
	reasonField  = field{"reason", "string", true, "Why, in one sentence."}
	messageField = field{"message", "string", false, "What to tell the person."}
)

func controls() []control {
	return []control{
		{workflow.ToolAdvance, "Leave the current state, after your other calls have done its task.", []field{
			{"to", "string", true, "One of the next states."}, reasonField, messageField,
			{"evidence", "array", false, "For a human state: paths of files the reviewer should see."},
		}, (*run).advance},
		{workflow.ToolReset, "Go back to the first state, to handle a new request.", []field{reasonField}, (*run).reset},
		{workflow.ToolWait, "Pause until an outside event or a later time, if your task says to wait.", []field{
			{"reason", "string", true, "What you are waiting for."},
			{"until", "string", false, "A duration such as 30m or 2d, or a date or time such as 2031-05-04T09:00Z."}, messageField,
		}, (*run).wait},
		{workflow.ToolRaise, "Give up and end the session as failed, only if your task cannot be done at all. Call it alone.", []field{
			{"code", "string", true, "A short identifier, such as supplier-unknown."}, reasonField, messageField,
		}, (*run).raise},
		{workflow.ToolGetVariables, "Read the values of variables. Without arguments, it reads all.", []field{
			{"name", "string", false, "One variable."}, {"path", "string", false, "Only for a part of a list or an object, such as lines.0.amount."},
		}, (*run).getVariables},
		{workflow.ToolSetVariables, "Set one or more variables.", []field{
			{"variables", "object", true, `Each name with its whole value, such as {"unit_price": 4.5}.`}, {"lock", "boolean", false, "Keep them from being changed again."},
		}, (*run).setVariables},
		{workflow.ToolGetHistory, "Read the session's messages and its trail of states, oldest first.", nil, (*run).getHistory},
		{workflow.ToolAddMessage, "Say something to the person.", []field{{"text", "string", true, "What to say."}}, (*run).addMessage},
	}
}

func controlTools() []*tool {
	var tools []*tool
	for _, control := range controls() {
		unspoken := slices.DeleteFunc(slices.Clone(control.fields), func(f field) bool { return f == messageField })
		tools = append(tools, &tool{
			Tool: policy.Builtin(control.name), lane: controlLane, run: control.perform,
			spec:       &model.Tool{Name: control.name, Description: control.about, Parameters: schemaOf(control.fields)},
			graderSpec: &model.Tool{Name: control.name, Description: control.about, Parameters: schemaOf(unspoken)},
		})
	}
	return tools
}

func (ctl control) perform(ctx context.Context, r *run, c *call) result {
	var res result
	err := checkFields(ctl.fields, c.args)
	if err == nil {
		res, err = ctl.run(r, ctx, c)
	}
	if err != nil {
		refusal := failed("%s rejected: %s.", ctl.name, strings.TrimSuffix(err.Error(), "."))
		refusal.change = res.change
		return refusal
	}
	return res
}

func schemaOf(fields []field) []byte {
	var properties []string
	required := []string{}
	for _, f := range fields {
		items := ""
		if f.kind == "array" {
			items = `,"items":{"type":"string"}`
		}
		properties = append(properties, fmt.Sprintf(`%q:{"type":%q%s,"description":%s}`, f.name, f.kind, items, value.JSON(f.about)))
		if f.required {
			required = append(required, f.name)
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s}`, strings.Join(properties, ","), value.JSON(required))
}

// checkFields treats null as absent, since models send it for optional arguments.
func checkFields(fields []field, args map[string]any) error {
	for _, f := range fields {
		var kind string
		switch given := args[f.name].(type) {
		case nil:
			if f.required {
				return fmt.Errorf("'%s' is required", f.name)
			}
			continue
		case string:
			if kind = "string"; f.required && blank(given) {
				return fmt.Errorf("'%s' must not be empty", f.name)
			}
		case bool:
			kind = "boolean"
		case map[string]any:
			kind = "object"
		case []any:
			kind = "array"
		}
		if kind != f.kind {
			return fmt.Errorf("'%s' must be of type %s, not %s", f.name, f.kind, value.Kind(args[f.name]))
		}
	}
	return nil
}

// text is a string argument, or "" if it is absent.
func (c *call) text(name string) string {
	text, _ := c.args[name].(string)
	return text
}
